"""scikit-learn's lasso family, ``GraphicalLassoCV``, ``RFECV`` and ``ValidationCurveDisplay``."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import ValidationCurveDisplay

from onese.core.checks import one_of
from onese.core.curve import Params
from onese.core.metric import Stated
from onese.core.names import FEATURES, bare
from onese.core.sizes import Sizes
from onese.sizing.shortcuts import LarsToAlpha, between_knots
from onese.sizing.wrappers import configured
from onese.sources import arrays
from onese.sources.cv_results import split_values
from onese.sources.fitted.reading import (
    SQUARED_ERROR,
    Reading,
    Request,
    Winner,
    on_splitter,
    path_results,
    penalty_grid,
    without_cv,
)
from onese.sources.fitted.scorers import describe_scorer
from onese.sources.how import How
from onese.sources.parameters import by_name
from onese.sources.results import Results


def read_lasso(source: BaseEstimator, request: Request) -> Reading:
    """Read a ``LassoCV``, an ``ElasticNetCV`` or one of their multi-task forms."""
    # mse_path_ is squeezed, so only the grid tells which of its axes are which.
    grid = penalty_grid("alpha", source.alphas_, source.get_params().get("l1_ratio"))
    errors = np.reshape(source.mse_path_, (len(grid["alpha"].values), -1))
    starts_empty = np.ndim(source.alphas) == 0  # as an automatic grid does
    results = path_results(grid, SQUARED_ERROR, errors, closed_ends=(starts_empty, False))
    model, row = without_cv(source, precompute=False), int(errors.mean(axis=1).argmin())
    recipe = configured(model, {name: each.values[row] for name, each in grid.items()})
    return Reading(on_splitter(results, source.cv, request), model, Winner(row, source, recipe))


def read_lars(source: BaseEstimator, request: Request) -> Reading:
    """Read a least-angle path, with the sizes that it kept: those down to its own alpha."""
    alphas = source.cv_alphas_  # alphas_ holds the final fit's knots instead
    coefs = between_knots(source.alphas_, source.coef_path_, alphas)
    coefs[alphas < source.alpha_] = np.nan
    sizes = Sizes.of_path(coefs, getattr(source, "feature_names_in_", None))
    errors = np.reshape(source.mse_path_, (len(alphas), -1))
    results = path_results(penalty_grid("alpha", alphas), SQUARED_ERROR, errors, sizes=sizes)
    model = without_cv(source, LarsToAlpha if source.method == "lar" else None)
    row, recipe = np.abs(alphas - source.alpha_).argmin(), {"alpha": source.alpha_}
    winner = Winner(int(row), source, configured(model, recipe))
    return Reading(on_splitter(results, source.cv, request), model, winner)


def read_graphical(source: BaseEstimator, request: Request) -> Reading:
    """Read the log-likelihood at each alpha."""
    # The last row is the empirical covariance, scored for reference and never a candidate.
    scores = np.asarray(split_values(source.cv_results_, "score"))[:-1]
    grid = penalty_grid("alpha", source.cv_results_["alphas"][:-1])
    results = path_results(grid, Stated("Log-likelihood", certain=True), scores)
    return Reading(on_splitter(results, source.cv, request), without_cv(source))


def read_rfe(source: BaseEstimator, request: Request) -> Reading:
    """Read the score at each number of features."""
    counts = source.cv_results_["n_features"]
    results = path_results(
        by_name({"n_features": counts}),
        describe_scorer(source.scoring, source.estimator),
        split_values(source.cv_results_, "score"),
        sizes=Sizes(np.asarray(counts, dtype=float), FEATURES),
        closed_ends=(False, True),
        make_model=partial(_with_features, without_cv(source)),
    )
    classifier = is_classifier(source.estimator)
    return Reading(on_splitter(results, source.cv, request, classifier=classifier))


def _with_features(model: BaseEstimator, params: Params) -> BaseEstimator:
    return configured(model, {"n_features_to_select": params["n_features"]})


def read_display(source: ValidationCurveDisplay, how: How) -> tuple[Results, How]:
    """Read the scores behind the display, which keep their sign whatever it drew."""
    if not isinstance(how.param, Mapping):
        one_of(how.param, "param", (None, source.param_name, bare(source.param_name)))
        values = np.asarray(source.param_range).tolist()
        if bare(source.param_name) in ("max_features", "max_samples") and values.count(1) > 1:
            raise ValueError(
                f"The display turned {source.param_name}=1 (one) and 1.0 (all) into the same "
                f"number. Pass the values as given: param={{{source.param_name!r}: [...]}}."
            )
        how = replace(how, param={source.param_name: values})
    name = (source.score_name or "score").lower()
    if name.startswith("negative "):
        name = name.removeprefix("negative ")
        if name != "score" and np.nanmax(source.test_scores) <= 0:
            name = f"neg_{name}"
    return arrays.validation_curve(source.train_scores, source.test_scores, name=name, how=how)
