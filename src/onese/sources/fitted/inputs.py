"""Check the data, and the keywords that need it, against the source."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree

from onese.core import Note
from onese.sizing import wrappers
from onese.sizing.measures import Data, count_rows, row_weights
from onese.sources.fitted.reading import Request

SOLVER_SLACK = 0.03  # relative: how far coefficients may move with a solver's tolerance
_ROW_COUNTS = ("n_samples_fit_", "n_samples_", "shape_fit_", "_n_samples")


def check(request: Request) -> None:
    """Refuse data that can't be what the source was fitted on."""
    X, y = request.X, request.y
    if X is None:
        return
    if y is None and _needs_y(request.whole):
        raise ValueError("X was given without y, which this model needs. Pass both, or neither.")
    if y is not None and count_rows(y) != count_rows(X):
        raise ValueError(
            f"X has {count_rows(X)} rows and y has {count_rows(y)}. Pass the data that the source "
            "was fitted on."
        )
    expected = getattr(request.whole, "n_features_in_", None)
    if expected is not None and getattr(X, "ndim", None) == 2 and X.shape[1] != expected:
        raise ValueError(
            f"X has {X.shape[1]} columns, but the source was fitted on {expected}. Pass the same "
            "data, as it was before any Pipeline step."
        )
    _check_rows(request)


def _check_rows(request: Request) -> None:
    """Refuse other rows than a search's own winner was fitted on, where it counted them."""
    *outer, source = wrappers.layers(request.whole)
    layers = wrappers.layers(getattr(source, "best_estimator_", None))
    if any(hasattr(layer, "steps") and type(layer) is not Pipeline for layer in outer + layers):
        return  # another library's Pipeline may resample
    steps = [step for layer in layers for _, step in getattr(layer, "steps", [])[:-1]]
    for step in [*steps, layers[-1]]:
        # Read from vars, since a frozen step passes on the counts of another fit.
        own = vars(step) if type(step).__module__.startswith("sklearn.") else {}
        given = count_rows(request.X)
        fitted = next((np.ravel(own[name])[0] for name in _ROW_COUNTS if name in own), given)
        if own and isinstance(step, BaseDecisionTree):  # it leaves out rows of no weight
            fitted = step.tree_.n_node_samples[0]
            given = int(np.count_nonzero(row_weights(step, data(request))))
        elif "n_samples_seen_" in own and request.how.sample_weight is None:
            fitted = max(given, np.max(step.n_samples_seen_))  # it leaves out missing values
        if fitted != given:
            raise ValueError(
                f"The source's {type(step).__name__} counted {fitted:.0f} rows, not the {given} "
                "given. Pass the X and y it was fitted on, and sample_weight= if it had weights."
            )


def check_size_keywords(request: Request, *, can_fit: bool) -> None:
    """Refuse the keywords for measuring sizes where nothing will be measured."""
    how = request.how
    if how.size is not None and not callable(how.size):
        raise ValueError("With a fitted source, size= takes a function of the fitted model.")
    if not can_fit:
        how.refuse("size", "sample_weight", "n_jobs", because="the source has no estimator to fit")
    if request.X is None:
        how.refuse("size", "sample_weight", "n_jobs", because="nothing is fitted without X and y")


def data(request: Request) -> Data:
    """Return what to fit a model on."""
    X, weights = request.X, request.how.sample_weight
    if weights is not None:
        weights = np.array(weights, dtype=float)
        if weights.shape != (count_rows(X),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(
                f"sample_weight must hold one finite weight, 0 or more, for each of the "
                f"{count_rows(X)} rows."
            )
    names = getattr(X, "columns", None)
    return Data(X, request.y, weights, None if names is None else list(names))


def mismatch_notes(measured: Any, fitted: Any) -> list[Note]:
    """Say so if a candidate's coefficients or leaves aren't those that the source found."""
    if measured is None:
        return []
    measured, fitted = np.ravel(measured), np.ravel(fitted)
    if measured.shape != fitted.shape or np.allclose(measured, fitted):
        return []
    if np.linalg.norm(measured - fitted) <= SOLVER_SLACK * np.linalg.norm(fitted):
        return []
    return [
        Note(
            "other-data",
            "Refitted on the data given, the source's own model comes out differently, so the "
            "sizes may not be the source's.",
            "Pass the X, y and sample_weight= it was fitted with, and check that it converged.",
        )
    ]


def _needs_y(model: Any) -> bool:
    model = wrappers.layers(model)[-1]
    held = getattr(model, "best_estimator_", getattr(model, "estimator", None))
    if held is not None and _needs_y(held):
        return True
    return isinstance(model, RegressorMixin | ClassifierMixin) or hasattr(model, "coef_")
