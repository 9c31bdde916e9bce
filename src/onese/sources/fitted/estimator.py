"""The steps around every reader: unwrap the source, then add sizes and the way to refit."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, PolynomialFeatures

from onese.core import UNSET, Curve, Note, order
from onese.core.names import LEAVES
from onese.sizing import wrappers
from onese.sizing.measures import gather
from onese.sizing.sizes import measure_all, measure_each
from onese.sources.assemble import assemble
from onese.sources.fitted import families, inputs
from onese.sources.fitted.reading import Reading, Request, merged
from onese.sources.how import How
from onese.sources.ready import revise
from onese.sources.refit import Refit

_OWN_SIZES = "this source measured its own sizes"
_STATELESS = (str, type(None), FunctionTransformer, Normalizer, PolynomialFeatures)


def read(whole: Any, X: Any, y: Any, how: How, *, sizes: bool = True) -> Curve:
    """Read a fitted object, which may be the last step of a Pipeline."""
    *outer, source = wrappers.layers(whole)
    rule = None
    if isinstance(refit := getattr(source, "refit", None), Refit):
        how, rule = refit.inherited_by(how, has_data=X is not None), refit.rule
    request = Request(whole, X, y, how)
    if hasattr(source, "to_onese_curve"):
        return _ready(source.to_onese_curve(), outer, request)
    reader = families.reader_for(source)
    inputs.check(request)
    reading = reader(source, request)
    if isinstance(reading, Curve):  # results alone, with no estimator behind them
        return _in_wrappers(reading, outer)
    how.refuse("se", "sd", because="a fitted source says where its spread is")
    stored = merged(reading.stored, _measured(reading, request) if sizes else {})
    if how.simpler == "size" and X is not None and stored.get("size") is None:
        raise ValueError(
            "simpler='size' needs one kind of size for every candidate, and these models have "
            "none built in. Pass size=, a function of the fitted model."
        )
    return _in_wrappers(assemble(how, **stored, rule=rule, make_model=reading.make), outer)


def _wrapped(whole: Any, make: Any) -> Any:
    """Return a picklable function that makes a candidate inside the source's wrappers."""
    return partial(_make_wrapped, wrappers.rewrap(whole, None), make)


def _make_wrapped(shell: Any, make: Any, params: dict[str, Any]) -> Any:
    return wrappers.rewrap(shell, make(params))


def _measured(reading: Reading, request: Request) -> dict[str, Any]:
    """Return the sizes that the data gives and the source didn't keep."""
    stored, how = reading.stored, request.how
    inputs.check_size_keywords(request, can_fit=reading.make is not None)
    kept = stored.get("size")
    complete = kept is not None and not np.isnan(kept).any() and how.size is None
    if complete:
        how.refuse("sample_weight", "n_jobs", because=_OWN_SIZES)
    if request.X is None or reading.make is None or complete:
        return {}
    results = stored["values"] if "values" in stored else stored["mean"][:, None]
    usable = np.flatnonzero(np.isfinite(results).all(axis=1)).tolist()
    columns = {name: order.as_column(column).tolist() for name, column in stored["params"].items()}
    rows = [{k: v[row] for k, v in columns.items() if v[row] is not UNSET} for row in usable]
    if not rows:
        return {}
    if reading.model is None or how.size is not None:
        make = _wrapped(request.whole, reading.make)
        found = measure_each(make, rows, inputs.data(request), how.n_jobs, how.size)
    else:
        model = wrappers.rewrap(request.whole, reading.model)
        prefix = wrappers.prefix(request.whole)
        rows = [{prefix + name: value for name, value in row.items()} for row in rows]
        found = measure_all(model, rows, inputs.data(request), how.n_jobs)
    by_row = dict(zip(usable, found, strict=True))
    sizes = gather([by_row.get(row) for row in range(len(results))])
    if reading.winner is not None and (refitted := by_row.get(reading.winner[0])) is not None:
        measured = refitted.size if refitted.name == LEAVES else refitted.coefs
        sizes["notes"] = inputs.mismatch_notes(measured, reading.winner[1])
    return sizes


def _ready(curve: Any, outer: list[Any], request: Request) -> Curve:
    """Apply the keywords to the curve of a source that made its own."""
    if not isinstance(curve, Curve):
        raise TypeError(f"to_onese_curve() returned a {type(curve).__name__}. Return a Curve.")
    curve, how = _in_wrappers(curve, outer), request.how
    if how.size is None:
        how.refuse("sample_weight", "n_jobs", because=_OWN_SIZES)
        return revise(curve, how)
    inputs.check_size_keywords(request, can_fit=curve.make_model is not None)
    assert curve.make_model is not None
    inputs.check(request)
    usable = np.flatnonzero(~curve.failed)
    rows = [curve.params_at(row) for row in usable]
    found = measure_each(curve.make_model, rows, inputs.data(request), how.n_jobs, how.size)
    size = np.full(len(curve), np.nan)
    size[usable] = gather(found)["size"]
    return revise(curve.replace(size=size, size_name="Size"), replace(how, size=None))


def _in_wrappers(curve: Curve, outer: list[Any]) -> Curve:
    """Add what the Pipeline or TransformedTargetRegressor around a source changes."""
    if not outer:
        return curve
    changes: dict[str, Any] = {}
    if curve.make_model is not None:
        changes["make_model"] = _wrapped(outer[0], curve.make_model)
    pipelines = [layer for layer in outer if isinstance(layer, Pipeline)]
    if len(pipelines) < len(outer) and curve.metric is not None:
        changes["metric"] = f"{curve.metric} (transformed y)"
    fronts = [pipeline[:-1] for pipeline in pipelines if len(pipeline) > 1]
    if fronts and curve.coefs is not None:
        names = wrappers.names_out(fronts[-1])
        if names is not None and len(names) == curve.coefs.shape[-1] and _unnamed(curve):
            changes["feature_names"] = names
    steps = [step for front in fronts for _, step in front.steps]
    steps += [layer.transformer for layer in outer if not isinstance(layer, Pipeline)]
    if learned := [type(step).__name__ for step in steps if not isinstance(step, _STATELESS)]:
        note = Note(
            "preprocessing-outside-folds",
            f"{' and '.join(learned)} saw all rows before the folds were made, so the curve may "
            "flatter the model.",
            "Put the whole Pipeline inside the search, as in GridSearchCV(pipeline, ...).",
        )
        changes["notes"] = (*curve.notes, note)
    return curve.replace(**changes)


def _unnamed(curve: Curve) -> bool:
    return curve.feature_names is None or curve.feature_names[0] == "x0"
