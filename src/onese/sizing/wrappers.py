"""Look inside a Pipeline or TransformedTargetRegressor, and put another estimator there."""

import copy
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import Pipeline


def inside(model: Any) -> tuple[str, Any] | None:
    """Return the name and value of the estimator that a wrapper holds; fitted, if it is."""
    if isinstance(model, Pipeline):
        return model.steps[-1]
    if isinstance(model, TransformedTargetRegressor):
        return "regressor", getattr(model, "regressor_", model.regressor)
    return None


def layers(model: Any) -> list[Any]:
    """List the wrappers from the outside in, and last the estimator itself."""
    held = inside(model)
    return [model] if held is None else [model, *layers(held[1])]


def prefix(model: Any) -> str:
    """Return what the innermost estimator's parameter names start with."""
    held = inside(model)
    return "" if held is None else f"{held[0]}__{prefix(held[1])}"


def fit_keyword(model: Any, name: str) -> str:
    """Return the keyword of ``model.fit`` that reaches the innermost estimator as ``name``."""
    steps = [layer.steps[-1][0] for layer in layers(model) if isinstance(layer, Pipeline)]
    return name if get_config()["enable_metadata_routing"] else "__".join([*steps, name])


def rewrap(model: Any, estimator: Any) -> Any:
    """Return unfitted copies of a model's wrappers around another estimator."""
    held = inside(model)
    if held is None:
        return estimator
    shell = clone(_holding(copy.copy(model), None))  # not every estimator can be cloned
    return _holding(shell, rewrap(held[1], estimator))


def _holding(wrapper: Any, estimator: Any) -> Any:
    if isinstance(wrapper, Pipeline):
        wrapper.steps = [*wrapper.steps[:-1], (wrapper.steps[-1][0], estimator)]
    else:
        wrapper.regressor = estimator
    return wrapper


def fit_outer(wrapper: Any, X: Any, y: Any) -> tuple[Any, Any, Any]:
    """Fit an unfitted wrapper's own steps, and return the X, y and column names they pass on."""
    if isinstance(wrapper, Pipeline):
        if len(wrapper) == 1:
            return X, y, None
        front = wrapper[:-1]
        return front.fit_transform(X, y), y, names_out(front)
    probe = copy.copy(wrapper).set_params(regressor=DummyRegressor()).fit(X, y)
    target = np.asarray(y, dtype=float)
    transformed = np.asarray(probe.transformer_.transform(target.reshape(len(target), -1)))
    return X, transformed.ravel() if transformed.shape[1:] == (1,) else transformed, None


def names_out(front: Any) -> Any:
    """Return the names of the columns that fitted steps produce, if they all can say."""
    try:
        return front.get_feature_names_out()
    except (AttributeError, ValueError):
        return None


def spare_the_data(model: Any) -> Any:
    """Switch off, in place, every option by which a fit may overwrite the caller's X."""
    unsafe = [
        name
        for name, value in model.get_params().items()
        if value is False and name.rpartition("__")[2] in ("copy", "copy_X")
    ]
    return model.set_params(**dict.fromkeys(unsafe, True)) if unsafe else model
