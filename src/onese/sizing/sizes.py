"""Measure every candidate on all rows, sharing whatever work they have in common."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from onese.core.names import FEATURES
from onese.core.order import is_number
from onese.sizing import wrappers
from onese.sizing.measures import Data, Measure, has_size, measure
from onese.sizing.parallel import run_all
from onese.sizing.shortcuts import find_shortcut, path_parameter

Rows = Sequence[Mapping[str, Any]]
Measures = list[Measure | None]


def configured(model: Any, params: Mapping[str, Any]) -> Any:
    """Return an unfitted copy with these parameters, which may be estimators themselves."""
    return clone(model).set_params(**clone(dict(params), safe=False))


def measure_all(model: Any, rows: Rows, data: Data, n_jobs: int | None) -> Measures:
    """Return the size of ``model`` under each dict of parameters."""
    # With metadata routing, any step may have asked for the weights.
    if data.weights is not None and get_config()["enable_metadata_routing"]:
        return measure_each(partial(configured, model), rows, data, n_jobs)
    return _measure(wrappers.spare_the_data(clone(model)), rows, data, n_jobs)


def measure_each(
    make: Callable[[Any], Any],
    rows: Rows,
    data: Data,
    n_jobs: int | None,
    function: Callable[[Any], float] | None = None,
) -> Measures:
    """Fit the model that ``make`` gives for each row, and return its size or ``function`` of it."""
    return _run(_refit, [(make, row, data, function) for row in rows], n_jobs)


def _measure(model: Any, rows: Rows, data: Data, n_jobs: int | None) -> Measures:
    held = wrappers.inside(model)
    if held is not None and type(model) in (Pipeline, TransformedTargetRegressor):
        step = f"{held[0]}__"
        return _by_group(_through, model, rows, data, n_jobs, lambda name: name.startswith(step))
    along = path_parameter(model)
    if all(is_number(row.get(along, getattr(model, along, None))) for row in rows):
        return _by_group(_along, model, rows, data, n_jobs, lambda name: name == along)
    return measure_each(partial(configured, model), rows, data, n_jobs)


def _by_group(
    work: Callable[[Any, Rows, Data, int | None], Measures],
    model: Any,
    rows: Rows,
    data: Data,
    n_jobs: int | None,
    may_differ: Callable[[str], bool],
) -> Measures:
    """Do the work once for each set of rows that agree on all other parameters."""
    groups: dict[Any, list[int]] = {}
    for position, row in enumerate(rows):
        key = frozenset(_identify(item for item in row.items() if not may_differ(item[0])))
        groups.setdefault(key, []).append(position)
    tasks = []
    for members in groups.values():
        shared = {k: v for k, v in rows[members[0]].items() if not may_differ(k)}
        own = [{k: v for k, v in rows[i].items() if may_differ(k)} for i in members]
        configuration = wrappers.spare_the_data(configured(model, shared)) if shared else model
        tasks.append((configuration, own, data, n_jobs if len(groups) == 1 else None))
    if len(tasks) == 1:
        return work(*tasks[0])
    measures: Measures = [None] * len(rows)
    for members, found in zip(groups.values(), _run(work, tasks, n_jobs), strict=True):
        for position, item in zip(members, found, strict=True):
            measures[position] = item
    return measures


def _identify(items: Iterable[tuple[str, Any]]) -> Iterable[tuple[Any, ...]]:
    for name, value in items:  # by type too, since 1 and 1.0 can be different models
        yield name, type(value), value if np.isscalar(value) else id(value)


def _through(wrapper: Any, rows: Rows, data: Data, n_jobs: int | None) -> Measures:
    """Fit a wrapper's own steps once, and measure what it holds on their output."""
    step, inner = wrappers.inside(wrapper) or ("", None)
    rows = [{name.removeprefix(f"{step}__"): v for name, v in row.items()} for row in rows]
    selects = any(hasattr(part, "get_support") for _, part in getattr(wrapper, "steps", [])[:-1])
    sized = has_size(inner) or wrappers.inside(inner) is not None
    if not (sized or selects):
        return [None] * len(rows)
    X, y, names = wrappers.fit_outer(wrapper, data.X, data.y)
    if not sized:
        return [Measure(FEATURES, X.shape[1])] * len(rows)
    passed_on = Data(X, y, data.weights, data.names if X is data.X else names)
    return _measure(inner, rows, passed_on, n_jobs)


def _along(model: Any, rows: Rows, data: Data, n_jobs: int | None) -> Measures:
    shortcut, name = find_shortcut(model, data), path_parameter(model)
    if shortcut is None:
        return measure_each(partial(configured, model), rows, data, n_jobs)
    alphas = np.array([row.get(name, getattr(model, name)) for row in rows], dtype=float)
    return [item._replace(features=data.names) for item in shortcut(model, alphas, data)]


def _run(work: Callable[..., Any], tasks: list[Any], n_jobs: int | None) -> list[Any]:
    return run_all(work, tasks, n_jobs, "Measuring sizes")


def _refit(make: Any, params: Mapping[str, Any], data: Data, function: Any) -> Measure | None:
    model = wrappers.spare_the_data(make(params))
    if function is None and not has_size(wrappers.layers(model)[-1]):
        return None
    try:
        # Cold starts at the ends of a grid would warn of models that nobody will use.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.simplefilter("ignore", FutureWarning)  # the source's own fit gave these
            model.fit(data.X, data.y, **_weighting(model, data.weights))
    except FloatingPointError:  # the graphical lasso at a tiny penalty
        return None
    *outer, estimator = wrappers.layers(model)
    for wrapper in outer if has_size(estimator) else ():
        if isinstance(wrapper, Pipeline) and len(wrapper) > 1:
            data = data._replace(
                X=_transform(wrapper, data.X), names=wrappers.names_out(wrapper[:-1])
            )
    found = measure(estimator, data) if has_size(estimator) else None
    if found is not None and found.features is None:
        found = found._replace(features=data.names)
    if function is None:
        return found
    size = function(model)
    if not is_number(size):
        raise ValueError(f"The size function returned {size!r}. It must return one number.")
    return (found or Measure(""))._replace(name="Size", size=size)


def _transform(pipeline: Any, X: Any) -> Any:
    for _, step in pipeline.steps[:-1]:
        X = step.transform(X) if hasattr(step, "transform") else X  # a resampler has none
    return X


def _weighting(model: Any, weights: np.ndarray | None) -> dict[str, Any]:
    return {} if weights is None else {wrappers.fit_keyword(model, "sample_weight"): weights}
