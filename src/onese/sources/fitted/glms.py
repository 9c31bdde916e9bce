"""The CV estimators of glum and skglm."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from onese.sources import scorers
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Params, Reading, Request
from onese.sources.parameters import lineage


def read_glum(source: Any, request: Request) -> Reading:
    """Read a ``GeneralizedLinearRegressorCV``."""
    n_splits = len(source.deviance_path_)
    family = type(source.family_instance).__name__
    label = "Mean squared error" if family == "NormalDistribution" else "Deviance"
    grid = reading.penalty_grid("alpha", source.alphas_, source.l1_ratio)
    deviance = source.deviance_path_.reshape(n_splits, -1).T
    stored = reading.merged(
        grid,
        reading.scores(deviance, scorers.Scoring(label, False), request.how),
        reading.folds(
            KFold(n_splits) if source.cv is None or np.isscalar(source.cv) else source.cv,
            n_splits,
            request,
            classifier=family == "BinomialDistribution",
        ),
    )
    if hasattr(source, "train_deviance_path_"):
        stored["train"] = source.train_deviance_path_.mean(axis=0).ravel()
    # coef_path_ is by fold. The path on all rows is private, and only for the winning ratio.
    path = getattr(source, "_refit_coef_path", None)
    if path is not None:
        first = np.argmax(grid["params"]["l1_ratio"] == source.l1_ratio_)
        coefs = np.full((len(deviance), path.shape[1]), np.nan)
        coefs[first : first + len(path)] = path
        stored |= reading.stored_path(coefs, source.feature_names_)
        if not np.any(source.l1_ratio):  # ridge drops nothing, so a count would say nothing
            del stored["size"], stored["size_name"]
    return Reading(stored, reading.without_cv(source, alphas=None, l1_ratio=0))


def read_skglm(source: Any, request: Request) -> Reading:
    """Read a ``GeneralizedLinearEstimatorCV``."""
    classifier = bool(lineage(type(source.datafit)) & {"Logistic", "QuadraticSVC"})
    ratios = None
    if hasattr(source.penalty, "l1_ratio"):  # the penalty's own ratio is ignored
        ratios = 1.0 if source.l1_ratio is None else source.l1_ratio
    grid = reading.penalty_grid("alpha", source.alphas_, ratios)
    if "QuadraticSVC" in lineage(type(source.datafit)):  # there alpha is the SVM's C
        grid["known"] = {}
    scoring = scorers.describe_scorer("accuracy" if classifier else "neg_mean_squared_error")
    splitter = StratifiedKFold if classifier else KFold
    cv = splitter(source.cv, shuffle=True, random_state=source.random_state)
    stored = reading.merged(
        grid,
        reading.scores(np.reshape(source.scores_path_, (-1, source.cv)), scoring, request.how),
        reading.folds(cv, source.cv, request, classifier=classifier, redrawn=True),
    )
    parts = deepcopy((source.datafit, source.penalty, source.solver))
    return Reading(stored, make=partial(_make_skglm, type(source.best_estimator_), parts))


def _make_skglm(kind: type, parts: tuple[Any, Any, Any], params: Params) -> Any:
    datafit, penalty, solver = deepcopy(parts)  # scikit-learn's clone fails on these estimators
    return kind(datafit, type(penalty)(**vars(penalty) | dict(params)), solver)
