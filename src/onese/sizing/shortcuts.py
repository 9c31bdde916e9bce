"""Sizes along a whole grid from one path, tree or ensemble, where that equals refitting each."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn import linear_model as lm
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import LabelBinarizer
from sklearn.tree import BaseDecisionTree
from sklearn.utils import check_array

from onese.core.names import LEAVES
from onese.sizing import ensembles, wrappers
from onese.sizing.data import Data, row_weights
from onese.sizing.measures import ModelSize
from onese.solvers.problem import elastic_net_coefs
from onese.solvers.pruning import Pruning
from onese.solvers.shrinkage import Spectrum

RESIDUE = 1e-12  # relative to the same coefficient one step away
Shortcut = Callable[[BaseEstimator, np.ndarray, Data], list[ModelSize]]


class LarsToAlpha(lm.LassoLars):
    """Least-angle regression stopped at ``alpha``, as ``LarsCV`` fits it and ``Lars`` can't."""

    method = "lar"


def path_parameter(model: BaseEstimator) -> str:
    """Name the parameter along which a shortcut may run."""
    if isinstance(model, BaseDecisionTree):
        return "ccp_alpha"
    return ensembles.rounds_parameter(model) or "alpha"


def find_shortcut(model: BaseEstimator, data: Data) -> Shortcut | None:
    """Return the function that measures this model at many values of it, if there is one."""
    kind = type(model)  # a subclass may fit differently
    if isinstance(model, BaseDecisionTree) and kind.__module__.startswith("sklearn."):
        return _pruned
    if ensembles.has_leaves(model) and ensembles.rounds_parameter(model):
        return _rounds
    ridge = kind in (lm.Ridge, lm.RidgeClassifier) or (kind is lm.ElasticNet and not model.l1_ratio)
    if ridge and not model.positive and Spectrum.affordable(data.X):
        return _ridge
    if kind in (lm.Lasso, lm.ElasticNet):
        return _elastic_net
    plain = data.weights is None and not sparse.issparse(data.X)
    if plain and kind in (lm.MultiTaskLasso, lm.MultiTaskElasticNet):
        return _multi_task
    if plain and kind in (lm.LassoLars, LarsToAlpha) and model.jitter is None:
        return _least_angle
    return None


def between_knots(knots: np.ndarray, path: np.ndarray, alphas: np.ndarray) -> np.ndarray:
    """Interpolate a (features, knots) least-angle path where it first reaches each alpha."""
    path = _without_residue(path)
    # On collinear columns the knots can rise again.
    after = np.searchsorted(-np.minimum.accumulate(knots), -alphas).clip(max=len(knots) - 1)
    before = (after - 1).clip(min=0)
    step = knots[before] - knots[after]
    share = np.where(alphas > knots[after], (alphas - knots[after]) / np.where(step, step, 1), 0)
    return (path[:, after] + share * (path[:, before] - path[:, after])).T


def _without_residue(path: np.ndarray) -> np.ndarray:
    """Zero what rounding leaves of a coefficient as it enters or leaves, along the last axis."""
    sizes = np.abs(path)
    padded = np.concatenate([sizes[..., :1], sizes, sizes[..., -1:]], axis=-1)
    return np.where(sizes < RESIDUE * np.maximum(padded[..., :-2], padded[..., 2:]), 0.0, path)


def _pruned(model: BaseEstimator, alphas: np.ndarray, data: Data) -> list[ModelSize]:
    grown = clone(model).set_params(ccp_alpha=0.0).fit(data.X, data.y, sample_weight=data.weights)
    return [ModelSize(LEAVES, leaves) for leaves in Pruning(grown.tree_).leaves(alphas)]


def _rounds(model: BaseEstimator, counts: np.ndarray, data: Data) -> list[ModelSize]:
    longest = wrappers.configured(model, {path_parameter(model): int(counts.max())})
    leaves = np.cumsum([0, *ensembles.leaves_by_round(wrappers.fit(longest, data))])
    # Early stopping may have ended the fit sooner.
    return [ModelSize(LEAVES, leaves[min(int(count), len(leaves) - 1)]) for count in counts]


def _ridge(model: BaseEstimator, alphas: np.ndarray, data: Data) -> list[ModelSize]:
    X = check_array(data.X, accept_sparse="csr", dtype=float)
    weights = row_weights(model, data)
    y = data.y
    if isinstance(model, lm.RidgeClassifier):
        y = LabelBinarizer(neg_label=-1).fit_transform(y)
    penalties = alphas * weights.sum() if isinstance(model, lm.ElasticNet) else alphas
    spectrum = Spectrum(X, weights, model.fit_intercept)
    coefs = spectrum.coefs(_columns(y), penalties)
    return [
        ModelSize.linear(row, degrees)
        for row, degrees in zip(coefs, spectrum.degrees(penalties), strict=True)
    ]


def _elastic_net(model: BaseEstimator, alphas: np.ndarray, data: Data) -> list[ModelSize]:
    options = {name: getattr(model, name) for name in ("l1_ratio", "fit_intercept", "positive")}
    paths = [
        elastic_net_coefs(data.X, y, alphas, sample_weight=data.weights, **options)
        for y in _columns(data.y).T
    ]
    return [ModelSize.linear(row) for row in np.stack(paths, axis=1)]


def _multi_task(model: BaseEstimator, alphas: np.ndarray, data: Data) -> list[ModelSize]:
    distinct, position = np.unique(-alphas, return_inverse=True)
    options = {"l1_ratio": model.l1_ratio, "tol": model.tol, "max_iter": model.max_iter}
    path = _without_residue(lm.enet_path(*_centred(model, data), alphas=-distinct, **options)[1])
    return [ModelSize.linear(path[..., column]) for column in position]


def _least_angle(model: BaseEstimator, alphas: np.ndarray, data: Data) -> list[ModelSize]:
    X, targets = _centred(model, data)
    options = {name: getattr(model, name) for name in ("method", "positive", "max_iter", "eps")}
    paths = []
    for y in targets.T:
        knots, _, path = lm.lars_path(X, y, Gram="auto", alpha_min=alphas.min(), **options)
        paths.append(between_knots(knots, path, alphas))
    return [ModelSize.linear(row) for row in np.stack(paths, axis=1)]


def _columns(y: object) -> np.ndarray:
    return np.asarray(y, dtype=float).reshape(len(np.asarray(y)), -1)


def _centred(model: BaseEstimator, data: Data) -> tuple[np.ndarray, np.ndarray]:
    X, y = check_array(data.X, dtype=float), _columns(data.y)
    return X - model.fit_intercept * X.mean(axis=0), y - model.fit_intercept * y.mean(axis=0)
