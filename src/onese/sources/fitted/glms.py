"""The CV estimators of glum and skglm."""

from copy import deepcopy
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold, StratifiedKFold

from onese.core.curve import Params
from onese.core.names import PENALTY, meaning
from onese.core.sizes import Sizes
from onese.sizing import private
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Reading, Request, on_splitter, path_results, penalty_grid
from onese.sources.fitted.scorers import describe_scorer


def read_glum(source: BaseEstimator, request: Request) -> Reading:
    """Read a ``GeneralizedLinearRegressorCV``."""
    import glum

    n_splits, family = len(source.deviance_path_), source.family_instance
    metric = reading.SQUARED_ERROR
    if not isinstance(family, glum.NormalDistribution):
        metric = metric._replace(name="Deviance")
    grid = penalty_grid("alpha", source.alphas_, source.l1_ratio)
    deviance = source.deviance_path_.reshape(n_splits, -1).T
    is_winning_ratio = grid["l1_ratio"].values == source.l1_ratio_
    train, sizes = getattr(source, "train_deviance_path_", None), None
    if (path := private.glum_path(source)) is not None:  # coef_path_ is by fold
        coefs = np.full((len(deviance), path.shape[1]), np.nan)
        coefs[np.flatnonzero(is_winning_ratio)[: len(path)]] = path
        sizes = Sizes.of_path(coefs, source.feature_names_)
        sizes = sizes if np.any(source.l1_ratio) else sizes.without_counts()
    train = None if train is None else train.mean(axis=0).ravel()
    results = on_splitter(
        path_results(grid, metric, deviance, train=train, sizes=sizes),
        KFold(n_splits) if source.cv is None or np.isscalar(source.cv) else source.cv,
        request,
        classifier=isinstance(family, glum.BinomialDistribution),
    )
    row = int(np.argmax(is_winning_ratio & (grid["alpha"].values == source.alpha_)))
    model = reading.without_cv(source, alphas=None, l1_ratio=0)
    own = {"alpha": source.alpha_, "l1_ratio": source.l1_ratio_, "alphas": None}
    return Reading(results, model, reading.Winner(row, source, reading.without_cv(source, **own)))


def read_skglm(source: BaseEstimator, request: Request) -> Reading:
    """Read a ``GeneralizedLinearEstimatorCV``."""
    from skglm.datafits import Logistic, QuadraticSVC

    classifier = isinstance(source.datafit, Logistic | QuadraticSVC)
    ratios = None
    if hasattr(source.penalty, "l1_ratio"):  # the penalty's own ratio is ignored
        ratios = 1.0 if source.l1_ratio is None else source.l1_ratio
    is_cost = isinstance(source.datafit, QuadraticSVC)  # there alpha is the SVM's C
    parts = deepcopy((source.datafit, source.penalty, source.solver))
    results = path_results(
        penalty_grid("alpha", source.alphas_, ratios, meaning("alpha") if is_cost else PENALTY),
        describe_scorer("accuracy" if classifier else "neg_mean_squared_error"),
        np.reshape(source.scores_path_, (-1, source.cv)),
        make_model=partial(_make_skglm, type(source.best_estimator_), *parts),
    )
    splitter = StratifiedKFold if classifier else KFold
    cv = splitter(source.cv, shuffle=True, random_state=source.random_state)
    return Reading(on_splitter(results, cv, request, classifier=classifier, redrawn=True))


def _make_skglm(
    kind: type, datafit: object, penalty: object, solver: object, params: Params
) -> BaseEstimator:
    # scikit-learn's clone fails on these estimators.
    return kind(deepcopy(datafit), type(penalty)(**vars(penalty) | dict(params)), deepcopy(solver))
