"""``LogisticRegressionCV``, in its older and newer layouts."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from onese.core.curve import Params
from onese.core.names import PENALTY, meaning
from onese.sizing.wrappers import configured
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Reading, Request
from onese.sources.fitted.scorers import describe_scorer


def read(source: BaseEstimator, request: Request) -> Reading:
    """Read the scores at each alpha (or C, if it was given Cs) and l1 ratio."""
    scores = _scores(source)
    penalty = getattr(source, "penalty", "deprecated")
    ratios = source.l1_ratios_
    if penalty in ("l1", "l2") or ratios[0] is None:  # any ratios given were ignored
        scores, ratios = scores[:1], None
    scores = scores.reshape(-1, scores.shape[-1])
    metric = describe_scorer("accuracy" if source.scoring in (None, "warn") else source.scoring)
    has_alphas = hasattr(source, "alphas_")  # scikit-learn 1.10 replaced C by alpha = 1 / C
    by_alpha = has_alphas and np.array_equal(getattr(source, "Cs", "deprecated"), "deprecated")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        name, penalties = ("alpha", source.alphas_) if by_alpha else ("C", source.Cs_)
    grid = reading.penalty_grid(name, penalties, ratios, PENALTY if by_alpha else meaning("C"))
    results = reading.path_results(grid, metric, scores)
    results = reading.on_splitter(results, source.cv, request, classifier=True)
    winner = None
    if source.refit and results.splits.key is not None:  # a new fit would make the same folds
        winner = reading.Winner(int(scores.sum(axis=1).argmax()), source, source)
    changes: dict[str, object] = {}
    if getattr(LogisticRegression(), "penalty", "deprecated") == "deprecated":
        changes = {"penalty": "deprecated", "l1_ratio": float(penalty == "l1")}
    model = reading.without_cv(source, LogisticRegression, **changes)
    if has_alphas and not by_alpha:
        return Reading(replace(results, make_model=partial(_with_alpha, model)), winner=winner)
    return Reading(results, model, winner)


def _with_alpha(model: BaseEstimator, params: Params) -> BaseEstimator:
    ratio = {name: value for name, value in params.items() if name != "C"}
    return configured(model, {"alpha": 1 / params["C"], **ratio})


def _scores(source: BaseEstimator) -> np.ndarray:
    """Return the scores as (ratios, penalties, splits)."""
    if not isinstance(source.scores_, dict):
        return np.moveaxis(source.scores_, 0, -1)
    one_each = source.solver == "liblinear" or getattr(source, "multi_class", None) == "ovr"
    if one_each and len(source.classes_) > 2:
        raise ValueError(
            "This one-vs-rest LogisticRegressionCV has a curve and a C for each class. Use a "
            "multinomial solver such as 'saga', or GridSearchCV, to choose one C."
        )
    scores = next(iter(source.scores_.values()))  # every class holds the same
    return np.atleast_3d(scores).T
