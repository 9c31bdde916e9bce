"""python-glmnet and glmstar, which both import as ``glmnet`` and both store a ready SE."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from onese.core.checks import one_of
from onese.sources import scorers
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Params, Reading, Request
from onese.sources.metrics import known_metric


def read_python_glmnet(source: Any, request: Request) -> Reading:
    """Read an ``ElasticNet`` or ``LogitNet``."""
    classifier = hasattr(source, "classes_")
    scoring = scorers.describe_scorer(source.scoring or ("accuracy" if classifier else "r2"))
    found = reading.scores(source.cv_mean_score_, scoring, request.how)
    stored = reading.merged(
        reading.penalty_grid("lambda", source.lambda_path_),
        reading.folds(source._cv, source.n_splits, request, classifier=classifier),
        {"mean": found.pop("values"), "se": source.cv_standard_error_, **found},
        {"n_folds": source.n_splits, "se_method": "folds"},
        _path(np.moveaxis(source.coef_path_, -1, 0), source.alpha, None),
    )
    return Reading(stored, make=partial(_make_python_glmnet, clone(source)))


def read_glmstar(source: Any, request: Request) -> Reading:
    """Read a path after ``cross_validation_path``."""
    how, path = request.how, source.score_path_
    metrics = [name for name in path.scores if f"SD({name})" in path.scores]
    asked = known_metric(how.metric)
    alias = next((name for name in metrics if asked and known_metric(name) == asked), None)
    name = alias or how.metric or path.family._default_scorers()[0].name
    one_of(name, "metric", tuple(metrics))
    mean, lambdas = path.scores[name].to_numpy(), path.scores.index.to_numpy()
    # Losses and scores share the frame; only the library's own winner tells them apart.
    greater_is_better = bool(path.scores[name][path.index_best[name]] > np.nanmin(mean))
    if how.greater_is_better not in (None, greater_is_better):
        how.refuse("greater_is_better", because=f"the source says which way {name!r} runs")
    known = known_metric(name)
    coefs = source.coefs_ if source.coefs_.ndim == 2 else source.coefs_.swapaxes(1, 2)
    stored = reading.merged(
        reading.penalty_grid("lambda", lambdas),
        {"mean": mean, "se": path.scores[f"SD({name})"].to_numpy(), "se_method": "folds"},
        {"metric": known.label if known else name, "greater_is_better": greater_is_better},
        _path(coefs[: len(mean)], source.alpha, getattr(source, "feature_names_in_", None)),
    )
    return Reading(stored, make=partial(_make_glmstar, clone(source)))


def _path(coefs: np.ndarray, l1_ratio: float, names: Any) -> dict[str, Any]:
    path = reading.stored_path(coefs, names)
    # Ridge drops nothing, so a count would say nothing.
    return path if l1_ratio else {name: path[name] for name in ("coefs", "feature_names")}


def _make_python_glmnet(model: Any, params: Params) -> Any:
    # It predicts only at the winner of a path of two or more values, so both are this one.
    return clone(model).set_params(lambda_path=params["lambda"] * np.array([1 + 1e-12, 1]))


def _make_glmstar(model: Any, params: Params) -> Any:
    return clone(model).set_params(lambda_values=np.array([params["lambda"]]))
