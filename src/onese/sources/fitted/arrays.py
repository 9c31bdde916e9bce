"""Tuples: ``(x, mean, se)``, what ``validation_curve`` returns, and catboost's results."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from onese.core import Curve, checks
from onese.sources import boosting, scorers
from onese.sources.assemble import assemble
from onese.sources.how import How
from onese.sources.metrics import higher_is_better, known_metric
from onese.sources.parameters import describe_parameters


def read(source: tuple[Any, ...], how: How) -> Curve:
    """Tell the kinds of tuple apart, and read one."""
    if len(source) == 2 and hasattr(source[0], "columns") and boosting.recognises(dict(source[0])):
        return boosting.read(dict(source[0]), replace(how, n_folds=how.n_folds or len(source[1])))
    how.refuse("se", "sd", because="a tuple has no named columns")
    how.refuse("sample_weight", "n_jobs", because="arrays have no estimator to fit")
    if callable(how.size) or isinstance(how.size, str):
        raise ValueError("With arrays, size= takes one size per candidate.")
    if len(source) == 3:
        return _summary(*source, how=how)
    if len(source) == 2 and np.ndim(source[0]) == np.ndim(source[1]) == 2:
        return validation_curve(*source, name=how.metric or "score", how=how)
    raise ValueError(
        "A tuple must be (x, mean, se), or the (train_scores, test_scores) of validation_curve. "
        "For values on each split, use Curve.from_folds(x, values, simpler=...)."
    )


def validation_curve(train: Any, test: Any, *, name: str, how: How) -> Curve:
    """Read (candidates, splits) arrays of scores, whose x values are in ``param``."""
    if not (isinstance(how.param, Mapping) and len(how.param) == 1):
        raise ValueError(
            "validation_curve doesn't return the values it tried. Pass them as "
            "param={'name': values}."
        )
    ((param, x),) = how.param.items()
    test = checks.numbers(test, "test_scores", len(x), ndim=2)
    scoring = scorers.orient(scorers.describe_name(name), test, how)
    return assemble(
        replace(how, param=param),
        **describe_parameters([{param: value} for value in x]),
        values=scoring.sign * test,
        train=scoring.sign * checks.numbers(train, "train_scores", len(x), ndim=2),
        size=how.size,
        metric=scoring.label,
        greater_is_better=scoring.greater_is_better,
        notes=scorers.unknown_splitter_notes(test.shape[1], how),
    )


def _summary(x: Any, mean: Any, se: Any, *, how: How) -> Curve:
    label, greater_is_better = how.metric, how.greater_is_better
    mean = checks.numbers(mean, "mean")
    if label is not None and label.startswith("neg_"):
        scoring = scorers.orient(scorers.describe_name(label), mean, how)
        label, greater_is_better, mean = scoring.label, False, -mean
    elif label is not None:
        known = known_metric(label)
        greater_is_better = higher_is_better(label, known, greater_is_better)
        label = known.label if known else label
    name = how.param or getattr(x, "name", None) or "x"
    if not isinstance(name, str):
        raise ValueError("With (x, mean, se), param= takes the name of x.")
    checks.axis_values(x, name)
    return assemble(
        replace(how, param=name),
        {name: x},
        mean=mean,
        se=se,
        size=how.size,
        metric=label,
        greater_is_better=bool(greater_is_better),
    )
