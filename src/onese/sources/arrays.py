"""Tuples: ``(x, mean, se)``, what ``validation_curve`` returns, and catboost's results."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from onese.core import checks
from onese.core.errors import KeywordError
from onese.core.metric import Stated
from onese.core.sizes import Sizes
from onese.core.splits import Splits
from onese.sources import boosting
from onese.sources.how import How
from onese.sources.parameters import by_name
from onese.sources.results import Results


def read(source: tuple[Any, ...], how: How) -> tuple[Results, How]:
    """Tell the kinds of tuple apart. Return the results, and ``how`` with ``param`` as a name."""
    if len(source) == 2 and hasattr(source[0], "columns") and boosting.recognises(dict(source[0])):
        return boosting.read(dict(source[0]), how, n_folds=len(source[1])), how
    if len(source) == 3:
        return _summary(*source, how=how)
    if len(source) == 2 and np.ndim(source[0]) == np.ndim(source[1]) == 2:
        return validation_curve(*source, name="score", how=how)
    raise ValueError(
        "A tuple must be (x, mean, se), or the (train_scores, test_scores) of validation_curve. "
        "For values on each split, use Curve.from_folds(x, values, simpler=...)."
    )


def validation_curve(
    train: np.ndarray, test: np.ndarray, *, name: str, how: How
) -> tuple[Results, How]:
    """Read (candidates, splits) arrays of scores, whose x values are in ``param``."""
    if not (isinstance(how.param, Mapping) and len(how.param) == 1):
        raise ValueError(
            "validation_curve doesn't return the values it tried. Pass them as "
            "param={'name': values}."
        )
    ((param, x),) = how.param.items()
    results = Results(
        kind="a pair of arrays",
        accepts=("size",),
        parameters=by_name({param: x}, from_search=True),
        metric=Stated(name, maximised=True),
        splits=Splits(checks.numbers(test, "test_scores", len(x), ndim=2)),
        train=checks.numbers(train, "train_scores", len(x), ndim=2).mean(axis=1),
        sizes=_sizes(how, len(x)),
    )
    return results, replace(how, param=param)


def _summary(x: np.ndarray, mean: object, se: object, *, how: How) -> tuple[Results, How]:
    name = how.param or getattr(x, "name", None) or "x"
    if not isinstance(name, str):
        raise ValueError("With (x, mean, se), param= takes the name of x.")
    n = len(checks.axis_values(x, name))
    results = Results(
        kind="a tuple of arrays",
        accepts=("size",),
        parameters=by_name({name: x}),
        metric=Stated(),
        mean=checks.numbers(mean, "mean", n),
        se=None if se is None else checks.numbers(se, "se", n),
        sizes=_sizes(how, n),
    )
    return results, how


def _sizes(how: How, length: int) -> Sizes | None:
    if callable(how.size) or isinstance(how.size, str):
        raise KeywordError("With arrays, ", {"size": ...}, " takes one size per candidate.")
    return None if how.size is None else Sizes(checks.numbers(how.size, "size", length))
