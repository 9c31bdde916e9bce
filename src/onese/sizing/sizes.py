"""Measure every candidate on all rows, sharing whatever work they have in common."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from onese.core.columns import is_number
from onese.core.curve import MakeModel, Params
from onese.core.names import COMPONENTS, FEATURES, NONZERO
from onese.sizing import wrappers
from onese.sizing.data import Data
from onese.sizing.measures import NETWORKS, ModelSize, described, has_size, is_projection, measure
from onese.sizing.parallel import run_all
from onese.sizing.settings import converged, seeded, spare_the_data
from onese.sizing.shortcuts import find_shortcut, path_parameter
from onese.sizing.wrappers import configured

Rows = Sequence[Params]
Measured = list[ModelSize | None]
SizeFunction = Callable[[BaseEstimator], float]
_DOING = "Measuring sizes"


def measure_all(model: BaseEstimator, rows: Rows, data: Data, n_jobs: int | None) -> Measured:
    """Return the size of ``model`` under each dict of parameters."""
    # With metadata routing, any step may have asked for the weights.
    if data.weights is not None and get_config()["enable_metadata_routing"]:
        return measure_each(partial(configured, model), rows, data, n_jobs)
    return _measure(clone(model), rows, data, n_jobs)


def measure_each(
    make: MakeModel,
    rows: Rows,
    data: Data,
    n_jobs: int | None,
    function: SizeFunction | None = None,
) -> Measured:
    """Fit the model that ``make`` gives for each row, and return its size or ``function`` of it."""
    return run_all(_refit, [(make, row, data, function) for row in rows], n_jobs, _DOING)


@contextmanager
def quietly() -> Iterator[None]:
    """Hide the warnings of models that nobody will use, and those that the source already gave."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.simplefilter("ignore", FutureWarning)
        yield


def _measure(model: BaseEstimator, rows: Rows, data: Data, n_jobs: int | None) -> Measured:
    held = wrappers.inside(model)
    # Any other subclass may fit its steps in its own way.
    is_plain = type(model) in (Pipeline, TransformedTargetRegressor)
    if held is not None and (is_plain or "imblearn" in wrappers.libraries(model)):
        step = f"{held[0]}__"
        return _by_group(_through, model, rows, data, n_jobs, lambda name: name.startswith(step))
    along = path_parameter(model)
    if all(is_number(row.get(along, getattr(model, along, None))) for row in rows):
        return _by_group(_along, model, rows, data, n_jobs, lambda name: name == along)
    return measure_each(partial(configured, model), rows, data, n_jobs)


def _by_group(
    work: Callable[[BaseEstimator, Rows, Data, int | None], Measured],
    model: BaseEstimator,
    rows: Rows,
    data: Data,
    n_jobs: int | None,
    may_differ: Callable[[str], bool],
) -> Measured:
    """Do the work once for each set of rows that agree on all other parameters."""
    groups: dict[Hashable, list[int]] = {}
    for position, row in enumerate(rows):
        key = frozenset(  # by type too, since 1 and 1.0 can be different models
            (name, type(value), value if np.isscalar(value) else id(value))
            for name, value in row.items()
            if not may_differ(name)
        )
        groups.setdefault(key, []).append(position)
    tasks = []
    for members in groups.values():
        shared = {k: v for k, v in rows[members[0]].items() if not may_differ(k)}
        own = [{k: v for k, v in rows[i].items() if may_differ(k)} for i in members]
        ready = converged(seeded(spare_the_data(configured(model, shared))))
        tasks.append((ready, own, data, n_jobs if len(groups) == 1 else None))
    if len(tasks) == 1:
        return work(*tasks[0])
    measured: Measured = [None] * len(rows)
    for members, found in zip(groups.values(), run_all(work, tasks, n_jobs, _DOING), strict=True):
        for position, item in zip(members, found, strict=True):
            measured[position] = item
    return measured


def _through(wrapper: BaseEstimator, rows: Rows, data: Data, n_jobs: int | None) -> Measured:
    """Fit a wrapper's own steps once, and measure what it holds on their output."""
    step, inner = wrappers.inside(wrapper) or ("", None)
    rows = [{name.removeprefix(f"{step}__"): v for name, v in row.items()} for row in rows]
    kept, sized = _what_is_kept(wrapper), has_size(inner) or wrappers.inside(inner) is not None
    if not (sized or kept):
        return [None] * len(rows)
    data = wrappers.pass_through(wrapper, data)
    if kept and not sized:
        return [ModelSize(kept, data.X.shape[1])] * len(rows)
    return [_renamed(size, kept) for size in _measure(inner, rows, data, n_jobs)]


def _what_is_kept(*wrapping: BaseEstimator) -> str | None:
    """Return what the last step that narrows X passes on: features or components."""
    for step in reversed(wrappers.front_steps(*wrapping)):
        if is_projection(step):
            return COMPONENTS
        if hasattr(step, "get_support"):
            return FEATURES
    return None


def _renamed(size: ModelSize | None, kept: str | None) -> ModelSize | None:
    is_of_components = size is not None and size.name == NONZERO and kept == COMPONENTS
    return size._replace(name=COMPONENTS) if size and is_of_components else size


def _along(model: BaseEstimator, rows: Rows, data: Data, n_jobs: int | None) -> Measured:
    shortcut, name = find_shortcut(model, data), path_parameter(model)
    if shortcut is None or data.offset is not None:
        return measure_each(partial(configured, model), rows, data, n_jobs)
    values = np.array([row.get(name, getattr(model, name)) for row in rows], dtype=float)
    with quietly():
        return [*described(shortcut(model, values, data), data)]


def _refit(
    make: MakeModel, params: Params, data: Data, function: SizeFunction | None
) -> ModelSize | None:
    model = seeded(spare_the_data(make(params)))
    if function is None:
        converged(model)
    last = wrappers.layers(model)[-1]
    if function is None and not has_size(last):
        return None
    if function is None and isinstance(last, NETWORKS):
        last.max_iter = 1  # training doesn't change the number of weights
    try:
        with quietly():
            *outer, last = wrappers.layers(wrappers.fit(model, data))
    except FloatingPointError:  # the graphical lasso at a tiny penalty
        return None
    found = None
    if has_size(last):
        for wrapper in outer:
            data = wrappers.pass_through(wrapper, data, fitted=True)
        found = _renamed(measure(last, data), _what_is_kept(*outer))
    if function is None:
        return found
    if not is_number(size := function(model)):
        raise ValueError(f"The size function returned {size!r}. It must return one number.")
    return (found or ModelSize("", 0))._replace(name="Size", size=size)
