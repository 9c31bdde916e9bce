"""python-glmnet and glmstar, which both import as ``glmnet`` and both store a ready SE."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, clone

from onese.core.curve import Params
from onese.core.metric import Stated
from onese.core.sizes import Sizes
from onese.core.splits import Splits
from onese.sizing import private
from onese.sizing.wrappers import configured
from onese.sources.cv_results import choose_metric
from onese.sources.fitted.reading import Reading, Request, on_splitter, path_results, penalty_grid
from onese.sources.fitted.scorers import describe_scorer


def read_python_glmnet(source: BaseEstimator, request: Request) -> Reading:
    """Read an ``ElasticNet`` or ``LogitNet``."""
    classifier = hasattr(source, "classes_")
    results = path_results(
        penalty_grid("lambda", source.lambda_path_),
        describe_scorer(source.scoring or ("accuracy" if classifier else "r2")),
        None,
        splits=Splits(se_method="folds"),
        mean=source.cv_mean_score_,
        se=source.cv_standard_error_,
        sizes=_sizes(np.moveaxis(source.coef_path_, -1, 0), source.alpha, None),
        make_model=partial(_make_python_glmnet, clone(source)),
    )
    cv = private.python_glmnet_splitter(source)
    return Reading(on_splitter(results, cv, request, source.n_splits, classifier=classifier))


def read_glmstar(source: BaseEstimator, request: Request) -> Reading:
    """Read a path after ``cross_validation_path``."""
    path = source.score_path_
    metrics = [name for name in path.scores if f"SD({name})" in path.scores]
    name = choose_metric(metrics, request.how.metric or private.glmstar_default_metric(source))
    mean = path.scores[name].to_numpy()
    # Losses and scores share the frame; only the library's own winner tells them apart.
    is_score = bool(path.scores[name][path.index_best[name]] > np.nanmin(mean))
    coefs = source.coefs_ if source.coefs_.ndim == 2 else source.coefs_.swapaxes(1, 2)
    results = path_results(
        penalty_grid("lambda", path.scores.index.to_numpy()),
        Stated(name, greater_is_better=is_score),
        None,
        accepts=("metric",),
        splits=Splits(se_method="folds"),
        mean=mean,
        se=path.scores[f"SD({name})"].to_numpy(),
        sizes=_sizes(coefs[: len(mean)], source.alpha, getattr(source, "feature_names_in_", None)),
        make_model=partial(_make_glmstar, clone(source)),
    )
    return Reading(results)


def _sizes(coefs: np.ndarray, l1_ratio: float, names: list[str] | None) -> Sizes:
    sizes = Sizes.of_path(coefs, names)
    return sizes if l1_ratio else sizes.without_counts()


def _make_python_glmnet(model: BaseEstimator, params: Params) -> BaseEstimator:
    # It predicts only at the winner of a path of two or more values, so both are this one.
    return configured(model, {"lambda_path": params["lambda"] * np.array([1 + 1e-12, 1])})


def _make_glmstar(model: BaseEstimator, params: Params) -> BaseEstimator:
    return configured(model, {"lambda_values": np.array([params["lambda"]])})
