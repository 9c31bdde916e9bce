"""The few settings that are changed on a copy of the user's model, and why."""

from __future__ import annotations

from sklearn import linear_model as lm
from sklearn import svm
from sklearn.base import BaseEstimator, clone

from onese.core.sizes import count_nonzero
from onese.sizing.data import Matrix, Target
from onese.sizing.ensembles import has_leaves
from onese.sizing.wrappers import layers, libraries

CONVERGED = {"tol": 1e-10, "max_iter": 100_000}
_DESCENT = (lm.Lasso, lm.ElasticNet, lm.MultiTaskLasso, lm.MultiTaskElasticNet)
_SHUFFLING = (lm.SGDClassifier, lm.SGDRegressor, svm.LinearSVC, svm.LinearSVR)


def seeded(model: BaseEstimator) -> BaseEstimator:
    """Seed, in place, the parts that would give a model another size in every fit."""
    for part in _parts(model):
        if getattr(part, "random_state", 0) is None and _is_random(part):
            part.random_state = 0
    return model


def converged(model: BaseEstimator) -> BaseEstimator:
    """Tighten, in place, the tolerance of a lasso, whose count is that of the exact solution."""
    if _is_lasso(last := layers(model)[-1]):
        last.tol = min(last.tol, CONVERGED["tol"])
        last.max_iter = max(last.max_iter, CONVERGED["max_iter"])
    return model


def fit_to_size(
    model: BaseEstimator, X: Matrix, y: Target | None, **fit_params: object
) -> BaseEstimator:
    """Fit a model as it is set, but let a lasso converge if its tolerance changes its count."""
    if not _is_lasso(layers(model)[-1]):
        model.fit(X, y, **fit_params)
        return model
    fits = [spare_the_data(each) for each in (model, converged(clone(model)))]
    counts = [count_nonzero(layers(each.fit(X, y, **fit_params))[-1].coef_[None]) for each in fits]
    return fits[0] if counts[0] == counts[1] else fits[1]


def spare_the_data(model: BaseEstimator) -> BaseEstimator:
    """Switch off, in place, every option by which a fit may overwrite the caller's X."""
    for part in _parts(model):
        for name in ("copy", "copy_X"):
            if getattr(part, name, None) is False:
                setattr(part, name, True)
    return model


def _is_lasso(model: BaseEstimator) -> bool:
    return type(model) in _DESCENT and bool(model.l1_ratio)


def _parts(model: BaseEstimator) -> list[BaseEstimator]:
    return [model, *(part for part in model.get_params().values() if hasattr(part, "get_params"))]


def _is_random(part: BaseEstimator) -> bool:
    # The boosting libraries have a fixed seed of their own.
    grows_trees = has_leaves(part) and "sklearn.ensemble" in libraries(part)
    shuffles = getattr(part, "solver", None) in ("sag", "saga", "liblinear")
    by_behaviour = hasattr(part, "get_n_leaves") or hasattr(part, "fit_resample")
    return grows_trees or shuffles or by_behaviour or isinstance(part, _SHUFFLING)
