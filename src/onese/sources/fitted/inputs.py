"""Check that the data is what the source was fitted on."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.tree import BaseDecisionTree

from onese.core import Note
from onese.core.names import LEAVES
from onese.sizing import ensembles, measures, private, wrappers
from onese.sizing.data import Data, Matrix, column_sds, count_rows, row_weights
from onese.sizing.measures import ModelSize
from onese.sizing.settings import spare_the_data
from onese.sizing.sizes import quietly
from onese.sources.fitted.reading import Request, Winner

SOLVER_SLACK = 0.03  # relative: how far coefficients may move with a solver's tolerance
_ROW_COUNTS = ("n_samples_fit_", "n_samples_", "shape_fit_")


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
    if expected and getattr(X, "ndim", None) == 2 and X.shape[1] != expected:
        raise ValueError(
            f"X has {X.shape[1]} columns, but the source was fitted on {expected}. Pass the same "
            "data, as it was before any Pipeline step."
        )
    _check_rows(request, count_rows(X))


def _check_rows(request: Request, n_rows: int) -> None:
    """Refuse other rows than a search's own winner was fitted on, where it counted them."""
    *outer, source = wrappers.layers(request.whole)
    layers = wrappers.layers(getattr(source, "best_estimator_", None))
    if any(hasattr(step, "fit_resample") for step in wrappers.front_steps(*outer, *layers)):
        return
    for step in [*wrappers.front_steps(*layers), layers[-1]]:
        # Read from vars, since a frozen step passes on the counts of another fit.
        own = vars(step) if type(step).__module__.startswith("sklearn.") else {}
        given = n_rows
        fitted = next((np.ravel(own[name])[0] for name in _ROW_COUNTS if name in own), given)
        if own and isinstance(step, ensembles.FORESTS + ensembles.BAGGED):
            fitted = private.forest_rows(step)
        elif own and isinstance(step, BaseDecisionTree):  # it leaves out rows of no weight
            fitted = step.tree_.n_node_samples[0]
            given = int(np.count_nonzero(row_weights(step, data(request))))
        elif "n_samples_seen_" in own and request.how.sample_weight is None:
            fitted = max(given, np.max(step.n_samples_seen_))  # it leaves out missing values
        if fitted != given:
            raise ValueError(
                f"The source's {type(step).__name__} counted {fitted:.0f} rows, not the {given} "
                "given. Pass the X and y it was fitted on, and sample_weight= if it had weights."
            )


def data(request: Request) -> Data:
    """Return what to fit a model on."""
    X, how = request.X, request.how
    assert X is not None
    weights = per_row(how.sample_weight, "sample_weight", count_rows(X))
    offset = per_row(how.offset, "offset", count_rows(X))
    names = getattr(X, "columns", None)
    return Data(X, request.y, weights, offset, None if names is None else list(names))


def per_row(values: ArrayLike | None, keyword: str, n_rows: int) -> np.ndarray | None:
    """Return weights or an offset as one finite number for each row."""
    if values is None:
        return None
    array, is_weight = np.array(values, dtype=float), keyword == "sample_weight"
    if array.shape != (n_rows,) or not np.isfinite(array).all() or (is_weight and array.min() < 0):
        what = "weight, 0 or more," if is_weight else "number"
        raise ValueError(f"{keyword} must hold one finite {what} for each of the {n_rows} rows.")
    return array


def check_against_winner(measured: ModelSize | None, winner: Winner, request: Request) -> None:
    """Refuse data on which the source's own model plainly comes out differently."""
    own = _outcome(winner.fitted)
    if measured is None or own is None:
        return
    found = np.array([measured.size]) if measured.name == LEAVES else measured.coefs
    if found is None or _agree(found, own):
        return

    # The source may not have converged, or may be random, so its own fit is repeated as it was.
    def again() -> np.ndarray:
        model = spare_the_data(wrappers.rewrap(request.whole, clone(winner.recipe)))
        with quietly():
            return np.asarray(_outcome(wrappers.fit(model, data(request))))

    first = again()
    last = wrappers.layers(winner.fitted)[-1]
    has_own_seed = wrappers.libraries(last) & ensembles.BOOSTING_LIBRARIES
    is_seeded = bool(has_own_seed) or getattr(last, "random_state", None) is not None
    is_comparable = is_seeded or measured.name != LEAVES  # two random trees may agree by chance
    if is_comparable and not _agree(first, own) and np.array_equal(first, again()):
        raise other_data(wrappers.layers(request.whole)[-1])


def other_data(source: BaseEstimator) -> ValueError:
    """Return the error for data that doesn't reproduce the source's own fit."""
    return ValueError(
        f"Fitting this {type(source).__name__}'s own model again gave another result. Pass the X "
        "and y it was fitted on, with sample_weight= and offset= if it had them; seed any random "
        "Pipeline step."
    )


def _outcome(model: BaseEstimator) -> np.ndarray | None:
    """Return a fitted model's coefficients, or else its number of leaves."""
    model = wrappers.layers(model)[-1]
    if ensembles.has_leaves(model):
        return ensembles.leaves_by_round(model).sum(keepdims=True)
    return measures.coefficients(model) if measures.is_linear(model) else None


def _agree(found: np.ndarray, own: np.ndarray) -> bool:
    if found.size != own.size:
        return False
    slack = SOLVER_SLACK if own.dtype.kind == "f" else 0
    gap = found.ravel() - own.ravel()
    return bool(np.allclose(gap, 0) or np.linalg.norm(gap) <= slack * np.linalg.norm(own))


def constant_notes(X: "Matrix | None", y: object) -> tuple[Note, ...]:
    """Return a note if y, or every column of X, holds one value."""
    target = np.asarray(y)
    if target.ndim and len(target) > 1 and (target == target[0]).all():
        what = "y is constant"
    elif _is_constant(X):
        what = "Every column of X is constant"
    else:
        return ()
    return (Note("constant-data", f"{what}, so there is nothing to learn.", "Check the data."),)


def _is_constant(X: "Matrix | None") -> bool:
    """Tell whether no column varies. The first rows nearly always show that one does."""
    if X is None or not hasattr(X, "shape"):
        return False
    parts = (X,) if sparse.issparse(X) else (X[:50], X)
    return all((sds := column_sds(part)) is not None and not sds.any() for part in parts)


def _needs_y(model: object) -> bool:
    model = wrappers.layers(model)[-1]
    held = getattr(model, "best_estimator_", getattr(model, "estimator", None))
    if held is not None and _needs_y(held):
        return True
    return isinstance(model, RegressorMixin | ClassifierMixin) or hasattr(model, "coef_")
