"""Look inside a Pipeline or TransformedTargetRegressor, and put another estimator there."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline

from onese.core.curve import Params
from onese.sizing.data import Data


def libraries(model: object) -> set[str]:
    """Return the packages and subpackages that a model's class and its bases come from."""
    modules = (base.__module__.split(".") for base in type(model).__mro__)
    return {".".join(parts[:depth]) for parts in modules for depth in (1, 2)}


def configured(model: BaseEstimator, params: Params) -> BaseEstimator:
    """Return an unfitted copy with these parameters, which may be estimators themselves."""
    copied = clone(model)
    copied.set_params(**clone(dict(params), safe=False))
    return copied


def inside(model: object) -> tuple[str, BaseEstimator] | None:
    """Return the name and value of the estimator that a wrapper holds; fitted, if it is."""
    if isinstance(model, Pipeline):
        return model.steps[-1]
    if isinstance(model, TransformedTargetRegressor):
        return "regressor", getattr(model, "regressor_", model.regressor)
    return None


def layers(model: object) -> list[BaseEstimator]:
    """List the wrappers from the outside in, and last the estimator itself."""
    held = inside(model)
    return [model] if held is None else [model, *layers(held[1])]


def front_steps(*models: object) -> list[BaseEstimator]:
    """List the steps that X passes through in these Pipelines, before their last ones."""
    steps = (
        step for model in models if isinstance(model, Pipeline) for _, step in model.steps[:-1]
    )
    return [step for step in steps if not isinstance(step, str | None)]


def prefix(model: BaseEstimator) -> str:
    """Return what the innermost estimator's parameter names start with."""
    held = inside(model)
    return "" if held is None else f"{held[0]}__{prefix(held[1])}"


def fit_keywords(model: BaseEstimator, **given: object) -> dict[str, Any]:
    """Return the keywords of ``model.fit`` that take these values to the innermost estimator."""
    steps = [layer.steps[-1][0] for layer in layers(model) if isinstance(layer, Pipeline)]
    path = [] if get_config()["enable_metadata_routing"] else steps
    return {"__".join([*path, name]): value for name, value in given.items() if value is not None}


def fit(model: BaseEstimator, data: Data) -> BaseEstimator:
    """Fit a model in place on the data, with its weights and offset, and return it."""
    model.fit(data.X, data.y, **fit_keywords(model, sample_weight=data.weights, offset=data.offset))
    return model


def rewrap(model: object, estimator: BaseEstimator) -> BaseEstimator:
    """Return unfitted copies of a model's wrappers around another estimator."""
    held = inside(model)
    if held is None:
        return estimator
    shell = clone(_holding(copy.copy(model), None))  # not every estimator can be cloned
    return _holding(shell, rewrap(held[1], estimator))


def _holding(wrapper: BaseEstimator, estimator: BaseEstimator) -> BaseEstimator:
    if isinstance(wrapper, Pipeline):
        wrapper.steps = [*wrapper.steps[:-1], (wrapper.steps[-1][0], estimator)]
    else:
        wrapper.regressor = estimator
    return wrapper


def pass_through(wrapper: BaseEstimator, data: Data, *, fitted: bool = False) -> Data:
    """Return the data as it reaches what a wrapper holds, fitting its steps unless ``fitted``."""
    if isinstance(wrapper, TransformedTargetRegressor):
        probe = copy.copy(wrapper).set_params(regressor=DummyRegressor()).fit(data.X, data.y)
        target = np.asarray(data.y, dtype=float)
        target = np.asarray(probe.transformer_.transform(target.reshape(len(target), -1)))
        return data._replace(y=target.ravel() if target.shape[1:] == (1,) else target)
    X, y, steps = data.X, data.y, front_steps(wrapper)
    for step in steps:
        if hasattr(step, "fit_resample"):
            X, y = step.fit_resample(X, y)
        elif not fitted and hasattr(step, "fit_transform"):
            X = step.fit_transform(X, y)
        else:
            X = (step if fitted else step.fit(X, y)).transform(X)
    return data._replace(X=X, y=y, names=names_out(steps, data.names))


def names_out(
    steps: Sequence[BaseEstimator], names: Sequence[str] | None = None
) -> list[str] | None:
    """Return the names of the columns that fitted steps produce, if the last one can say."""
    for step in steps:
        try:
            names = names if hasattr(step, "fit_resample") else step.get_feature_names_out(names)
        except (AttributeError, ValueError):
            names = None  # a later step then numbers this one's output
    return None if names is None else list(names)
