"""``LassoCV``, ``ElasticNetCV``, their multi-task forms, ``LassoLarsCV`` and ``LarsCV``."""

from typing import Any

import numpy as np

from onese.sizing.shortcuts import LarsToAlpha, between_knots
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Reading, Request
from onese.sources.scorers import Scoring

SQUARED_ERROR = Scoring("Mean squared error", greater_is_better=False)


def read(source: Any, request: Request) -> Reading:
    """Read a coordinate-descent path."""
    # mse_path_ is squeezed, so only the grid tells which of its axes are which.
    grid = reading.penalty_grid("alpha", source.alphas_, source.get_params().get("l1_ratio"))
    stored = _errors(source, grid, request)
    # An automatic grid starts where every coefficient is zero.
    stored["closed_ends"] = (np.ndim(source.alphas) == 0, False)
    winner = int(stored["values"].mean(axis=1).argmin()), source.coef_
    return Reading(stored, reading.without_cv(source, precompute=False), winner=winner)


def read_lars(source: Any, request: Request) -> Reading:
    """Read a least-angle path, with the sizes that it kept: those down to its own alpha."""
    alphas = source.cv_alphas_  # alphas_ holds the final fit's knots instead
    stored = _errors(source, reading.penalty_grid("alpha", alphas), request)
    coefs = between_knots(source.alphas_, source.coef_path_, alphas)
    coefs[alphas < source.alpha_] = np.nan
    stored |= reading.stored_path(coefs, getattr(source, "feature_names_in_", None))
    kind = LarsToAlpha if source.method == "lar" else None
    return Reading(stored, reading.without_cv(source, kind))


def _errors(source: Any, grid: dict[str, Any], request: Request) -> dict[str, Any]:
    errors = np.reshape(source.mse_path_, (len(grid["params"]["alpha"]), -1))
    return reading.merged(
        grid,
        reading.scores(errors, SQUARED_ERROR, request.how),
        reading.folds(source.cv, errors.shape[1], request),
    )
