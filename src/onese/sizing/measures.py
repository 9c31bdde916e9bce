"""The size of one fitted model, and many sizes gathered for a Curve."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight

from onese.core.names import EFFECTIVE_DF, FEATURES, LEAVES, NONZERO
from onese.solvers.shrinkage import Spectrum, logistic_degrees

EDGES = "Edges"
_LINEAR = ("sklearn.linear_model", "glum", "skglm", "celer", "sksurv.linear_model")


class Data(NamedTuple):
    """What an estimator is fitted on."""

    X: Any
    y: Any
    weights: np.ndarray | None = None
    names: Any = None  # of the columns of X


class Measure(NamedTuple):
    """One model's size. A linear model has (outputs, features) ``coefs`` in place of ``size``."""

    name: str
    size: float = np.nan
    coefs: np.ndarray | None = None
    degrees: float | None = None
    features: Any = None


def count_rows(X: Any) -> int:
    """Count the rows of any array, frame, sparse matrix or list."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def has_size(model: Any) -> bool:
    """Tell, before fitting, whether ``measure`` will find a size."""
    kinds = type(model).__mro__
    return (
        hasattr(model, "get_n_leaves")
        or any(kind.__module__.startswith(_LINEAR) for kind in kinds)
        or any(
            kind.__name__ in ("LinearSVC", "LinearSVR", "GraphicalLasso", "RFE") for kind in kinds
        )
    )


def measure(model: Any, data: Data) -> Measure | None:
    """Measure an estimator that was fitted on the data."""
    if hasattr(model, "get_n_leaves"):
        return Measure(LEAVES, model.get_n_leaves())
    if hasattr(model, "precision_"):
        return Measure(EDGES, int(np.count_nonzero(np.triu(model.precision_, 1))))
    if hasattr(model, "n_features_") and hasattr(model, "support_"):
        return Measure(FEATURES, model.n_features_)
    if not hasattr(model, "coef_"):
        return None
    coefs = np.atleast_2d(model.coef_)
    if hasattr(model, "penalty_factor_"):  # scikit-survival keeps a column per alpha
        coefs = coefs.T[-1:]
    names = getattr(model, "feature_names_", None)  # glum expands categories itself
    return Measure(NONZERO, coefs=coefs, degrees=_degrees(model, data), features=names)


def row_weights(model: Any, data: Data) -> np.ndarray:
    """Return the weight that each row has in a fit: its own times its class's."""
    weights = np.ones(count_rows(data.X)) if data.weights is None else data.weights
    class_weight = getattr(model, "class_weight", None)
    return (
        weights if class_weight is None else weights * compute_sample_weight(class_weight, data.y)
    )


def _degrees(model: Any, data: Data) -> float | None:
    if isinstance(model, LogisticRegression) and hasattr(model, "l1_ratio"):  # not its CV form
        penalty = getattr(model, "penalty", "deprecated")
        if penalty == "l2" or (penalty in ("deprecated", "elasticnet") and not model.l1_ratio):
            return logistic_degrees(model, data.X, row_weights(model, data))
    elif _is_glum_ridge(model) and not getattr(model, "categorical_levels_", None):
        X, weights = check_array(data.X, accept_sparse="csr", dtype=float), row_weights(model, data)
        if Spectrum.affordable(X):
            spectrum = Spectrum(X, weights, model.fit_intercept)
            return float(spectrum.degrees(model.alpha * weights.sum()))
    return None


def _is_glum_ridge(model: Any) -> bool:
    usual: dict[str, Any]
    usual = {"l1_ratio": 0, "P2": "identity", "scale_predictors": False, "formula": None}
    return getattr(model, "family", None) in ("normal", "gaussian") and all(
        np.array_equal(getattr(model, name, ()), value) for name, value in usual.items()
    )


def gather(measures: Sequence[Measure | None]) -> dict[str, Any]:
    """Return the Curve's ``size``, ``size_name``, ``coefs`` and ``feature_names``, where known."""
    rows = [row for row, found in enumerate(measures) if found is not None]
    found = [item for item in measures if item is not None]
    if len({item.name for item in found}) != 1:  # leaves and coefficients can't share an axis
        return {}
    size = np.full(len(measures), np.nan)
    size[rows] = [item.size for item in found]
    gathered: dict[str, Any] = {"size": size, "size_name": found[0].name}
    paths = [item.coefs for item in found if item.coefs is not None]
    names = found[0].features
    if len(paths) == len(found) and len({path.shape for path in paths}) == 1:
        coefs = np.full((len(measures), *paths[0].shape), np.nan)
        coefs[rows] = paths
        if all(item.features is names or np.array_equal(item.features, names) for item in found):
            gathered["coefs"] = coefs[:, 0] if coefs.shape[1] == 1 else coefs
            gathered["feature_names"] = names
    if found[0].name == NONZERO:
        counts = [path.any(axis=0).sum() for path in paths]
        shrunk = all(item.degrees is not None for item in found)
        size[rows] = [item.degrees for item in found] if shrunk else counts
        gathered["size_name"] = EFFECTIVE_DF if shrunk else NONZERO
    return gathered
