"""The size of one fitted model, and many sizes gathered for a Curve."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn import covariance, cross_decomposition, neural_network, svm
from sklearn.base import BaseEstimator
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_array

from onese.core.names import COMPONENTS, EDGES, FEATURES, LEAVES, NONZERO, WEIGHTS
from onese.core.sizes import Sizes, count_nonzero
from onese.sizing import ensembles
from onese.sizing.data import Data, column_sds, row_weights
from onese.sizing.wrappers import libraries
from onese.solvers.shrinkage import Spectrum, logistic_degrees

NETWORKS = (neural_network.MLPClassifier, neural_network.MLPRegressor)
_LATENT = (cross_decomposition.PLSRegression, cross_decomposition.PLSCanonical)
_LINEAR = {"sklearn.linear_model", "sksurv.linear_model", "glum", "skglm", "celer"}


class ModelSize(NamedTuple):
    """One model's size; for a linear model, its (outputs, features) coefficients too."""

    name: str
    size: float
    coefs: np.ndarray | None = None
    degrees: float | None = None  # effective, where a penalty shrinks but drops nothing
    features: Sequence[str] | None = None
    feature_sds: np.ndarray | None = None

    @classmethod
    def linear(cls, coefs: np.ndarray, degrees: float | None = None) -> "ModelSize":
        """Return the size of a model with these coefficients."""
        return cls(NONZERO, count_nonzero(coefs[None])[0], coefs, degrees)


def is_linear(model: BaseEstimator) -> bool:
    """Tell whether a model will have one coefficient for each feature."""
    return bool(libraries(model) & _LINEAR) or isinstance(model, svm.LinearSVC | svm.LinearSVR)


def is_projection(model: object) -> bool:
    """Tell whether a step turns its features into components."""
    return hasattr(model, "n_components") and hasattr(model, "transform")


def has_size(model: BaseEstimator) -> bool:
    """Tell, before fitting, whether ``measure`` will find a size."""
    others = (covariance.GraphicalLasso, RFE, *NETWORKS, *_LATENT)
    return ensembles.has_leaves(model) or is_linear(model) or isinstance(model, others)


def measure(model: BaseEstimator, data: Data) -> ModelSize:
    """Measure a model that has a size, and was fitted on this data."""
    if ensembles.has_leaves(model):
        return ModelSize(LEAVES, ensembles.leaves_by_round(model).sum())
    if isinstance(model, NETWORKS):
        return ModelSize(WEIGHTS, sum(layer.size for layer in model.coefs_))
    if isinstance(model, covariance.GraphicalLasso):
        return ModelSize(EDGES, int(np.count_nonzero(np.triu(model.precision_, 1))))
    if isinstance(model, RFE):
        return ModelSize(FEATURES, model.n_features_)
    found = ModelSize.linear(coefficients(model), _degrees(model, data))
    if isinstance(model, _LATENT):
        found = found._replace(name=COMPONENTS, size=model.n_components)
    names = getattr(model, "feature_names_", None)  # glum expands categories itself
    return described([found], data._replace(names=names) if names else data)[0]


def coefficients(model: BaseEstimator) -> np.ndarray:
    """Return a fitted linear model's (outputs, features) coefficients."""
    coefs = np.atleast_2d(model.coef_)
    by_alpha = hasattr(model, "penalty_factor_") and "sksurv" in libraries(model)
    return coefs.T[-1:] if by_alpha else coefs


def described(sizes: list[ModelSize], data: Data) -> list[ModelSize]:
    """Add the features' names and SDs to the sizes of linear models fitted on the same data."""
    if sizes[0].coefs is None:
        return sizes
    sds = column_sds(data.X, data.weights)
    sds = sds if sds is not None and len(sds) == sizes[0].coefs.shape[1] else None
    return [size._replace(features=data.names, feature_sds=sds) for size in sizes]


def has_only_l2(model: LogisticRegression) -> bool:
    """Tell whether a logistic regression's penalty is ridge, however its version spells that."""
    penalty = getattr(model, "penalty", "deprecated")
    return penalty == "l2" or (penalty in ("deprecated", "elasticnet") and not model.l1_ratio)


def _degrees(model: BaseEstimator, data: Data) -> float | None:
    if isinstance(model, LogisticRegression) and hasattr(model, "l1_ratio"):  # not its CV form
        if has_only_l2(model):
            by_alpha = getattr(model, "C", "deprecated") == "deprecated"
            alpha = model.alpha if by_alpha else 1 / model.C
            chances, weights = model.predict_proba(data.X), row_weights(model, data)
            return logistic_degrees(data.X, chances, weights, alpha, model.fit_intercept)
    elif _is_glum_ridge(model) and not getattr(model, "categorical_levels_", None):
        X, weights = check_array(data.X, accept_sparse="csr", dtype=float), row_weights(model, data)
        if Spectrum.affordable(X):
            spectrum = Spectrum(X, weights, model.fit_intercept)
            return float(spectrum.degrees(model.alpha * weights.sum()))
    return None


def _is_glum_ridge(model: BaseEstimator) -> bool:
    usual = {"l1_ratio": 0, "P2": "identity", "scale_predictors": False, "formula": None}
    return getattr(model, "family", None) in ("normal", "gaussian") and all(
        np.array_equal(getattr(model, name, ()), np.array(value)) for name, value in usual.items()
    )


def gather(measured: Sequence[ModelSize | None]) -> Sizes | None:
    """Put the candidates' sizes side by side; None unless they are all of one kind."""
    found = {row: item for row, item in enumerate(measured) if item is not None}
    if len({item.name for item in found.values()}) != 1:  # leaves and weights can't share an axis
        return None
    size, degrees = np.full((2, len(measured)), np.nan)
    for row, item in found.items():
        size[row], degrees[row] = item.size, np.nan if item.degrees is None else item.degrees
    name = next(iter(found.values())).name
    sizes = Sizes(size, name, degrees if name == NONZERO else None)
    paths = {row: item.coefs for row, item in found.items() if item.coefs is not None}
    if len(paths) < len(found) or len({len(path) for path in paths.values()}) > 1:
        return sizes
    return _with_coefficients(sizes, found, paths)


def _with_coefficients(
    sizes: Sizes, found: dict[int, ModelSize], paths: dict[int, np.ndarray]
) -> Sizes:
    """Line the coefficients up by feature: a step may pass on other ones for each candidate."""
    widest = max(paths, key=lambda row: paths[row].shape[1])
    distinct = {id(item.features): item.features for item in (found[widest], *found.values())}
    lists = {key: tuple(names) for key, names in distinct.items() if names is not None}
    if len(set(lists.values())) <= 1 and len({path.shape for path in paths.values()}) == 1:
        names, width = found[widest].features, paths[widest].shape[1]
        places = dict.fromkeys(distinct, np.arange(width))
    elif len(lists) == len(distinct):
        names = list(dict.fromkeys(name for each in lists.values() for name in each))
        column, width = {name: place for place, name in enumerate(names)}, len(names)
        places = {key: np.array([column[n] for n in each], int) for key, each in lists.items()}
    else:
        return sizes
    coefs, sds = np.full((len(sizes.size), len(paths[widest]), width), np.nan), np.zeros(width)
    for row, item in found.items():
        coefs[row] = 0
        coefs[row][:, places[id(item.features)]] = paths[row]
        sds[places[id(item.features)]] = np.nan if item.feature_sds is None else item.feature_sds
    return sizes._replace(
        coefs=coefs[:, 0] if coefs.shape[1] == 1 else coefs,
        feature_names=names,
        feature_sds=None if np.isnan(sds).any() else sds,
    )
