"""The steps around every reader: unwrap the source, then add sizes and the way to refit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import ValidationCurveDisplay
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, PolynomialFeatures

from onese.core import Curve, Note
from onese.core.curve import MakeModel, Params
from onese.core.errors import KeywordError
from onese.core.rules import Rule
from onese.core.selection import decide
from onese.core.sizes import Sizes
from onese.sizing import ensembles, wrappers
from onese.sizing.data import Matrix, Target, column_sds
from onese.sizing.measures import gather
from onese.sizing.settings import fit_to_size, seeded
from onese.sizing.sizes import measure_all, measure_each
from onese.sources import ready
from onese.sources.build import build
from onese.sources.fitted import built_in, families, inputs
from onese.sources.fitted.model_info import describe_model
from onese.sources.fitted.reading import Reading, Request
from onese.sources.how import FOR_FITTING, How, Preset
from onese.sources.parameters import rows_of
from onese.sources.results import Results

_STATELESS = (type(None), FunctionTransformer, Normalizer, PolynomialFeatures)


def read(
    whole: object,
    X: "Matrix | None",
    y: "Target | None",
    how: How,
    *,
    measure: bool = True,
    only_for: Sequence[Rule | None] = (),
) -> Curve:
    """Read a fitted object, which may be the last step of a Pipeline.

    Given rules as ``only_for``, it measures just what they pick, if that can't change the picks.
    """
    if isinstance(whole, ValidationCurveDisplay):
        return build(*built_in.read_display(whole, how))
    *outer, source = wrappers.layers(whole)
    if preset := isinstance(getattr(source, "refit", None), Preset):
        how = source.refit.inherited_by(how, has_data=measure and X is not None)
    request = Request(whole, X, y, how)
    if hasattr(source, "to_onese_curve"):
        curve = source.to_onese_curve()
        if not isinstance(curve, Curve):
            raise TypeError(f"to_onese_curve() returned a {type(curve).__name__}. Return a Curve.")
        if not how.given:
            return _in_wrappers(curve, outer)
        # It has measured its own sizes, with whatever weights and offset it had.
        results = replace(
            ready.read(curve), accepts=("n_folds", "sample_weight", "offset", "n_jobs")
        )
        reading, measure = Reading(results), how.size is not None
    else:
        reader = families.reader_for(source)
        inputs.check(request)
        reading = reader(source, request)
    results = _with_sizes(reading, request) if measure else reading.results
    if results.order is None:  # a source that made its own curve has said all this
        results = _described(results, request)
    if preset:  # the search's own choice was made without sizes
        results = replace(results, rule=source.refit.rule, may_order_by_size=False)
    if only_for and results.measure is not None and how.simpler != "size":
        unsized = build(replace(results, measure=None, index=None), how)
        if unsized.order.by == "each":
            picks = {decide(unsized, rule).chosen.index for rule in only_for}
            least = unsized.index[unsized.loss == np.nanmin(unsized.loss)].min()  # sets the unit
            picks |= {int(least), decide(unsized, only_for[0]).best.index}
            results = replace(results, measure=partial(_measure, reading, request, picks))
    return _in_wrappers(build(results, how), outer)


def _with_sizes(reading: Reading, request: Request) -> Results:
    """Return the results with the way to measure the sizes that the source didn't keep."""
    results, how, kept = reading.results, request.how, reading.results.sizes
    if (make := results.make_model) is None:
        return results
    if request.X is None:
        unused = [name for name in FOR_FITTING if name not in results.accepts]
        how.refuse(*unused, because="nothing is fitted without X and y")
        return results
    if how.size is not None and not callable(how.size):
        problem = " takes a function of the fitted model."
        raise KeywordError("With a fitted source, ", {"size": ...}, problem)
    results = replace(results, accepts=(*results.accepts, *FOR_FITTING))
    own = reading.template if reading.winner is None else reading.winner.fitted
    if how.size is None and ensembles.needs_more_than_the_data(wrappers.layers(own)[-1]):
        return results
    if kept is not None and how.size is None and not np.isnan(kept.size).any():
        return replace(results, sizes=_with_sds(kept, request))
    return replace(
        results,
        measure=partial(_measure, reading, request),
        make_model=partial(_make_seeded, make),
        fit_model=fit_to_size if how.size is None else None,
        may_order_by_size=True,
    )


def _measure(reading: Reading, request: Request, only: set[int] | None = None) -> Sizes | None:
    results, how, data = reading.results, request.how, inputs.data(request)
    usable = np.flatnonzero(np.isfinite(results.stored).all(axis=1)).tolist()
    if only is not None:  # the winner's fit is what shows other data
        usable = [
            row for row in usable if row in only or (reading.winner and row == reading.winner.row)
        ]
    every_row = rows_of(results.parameters)
    rows = [every_row[row] for row in usable]
    if not rows or results.make_model is None:
        return None
    if reading.template is None or how.size is not None:
        make = _wrapped(request.whole, results.make_model)
        found = measure_each(make, rows, data, how.n_jobs, how.size)
    else:
        prefix = wrappers.prefix(request.whole)
        rows = [{prefix + name: value for name, value in row.items()} for row in rows]
        found = measure_all(
            wrappers.rewrap(request.whole, reading.template), rows, data, how.n_jobs
        )
    by_row = dict(zip(usable, found, strict=True))
    if reading.winner is not None:
        inputs.check_against_winner(by_row.get(reading.winner.row), reading.winner, request)
    sizes = gather([by_row.get(row) for row in range(len(every_row))])
    if sizes is None and how.simpler == "size":
        raise KeywordError(
            {"simpler": "size"},
            " needs one kind of size for every candidate, and these models have none built in. "
            "Pass ",
            {"size": ...},
            ", a function of the fitted model.",
        )
    return sizes or _with_sds(results.sizes, request)


def _with_sds(sizes: Sizes | None, request: Request) -> Sizes | None:
    """Add the features' SDs to coefficients that the source kept."""
    if sizes is None or sizes.coefs is None:
        return sizes
    data = inputs.data(request)
    for wrapper in wrappers.layers(request.whole)[:-1]:
        data = wrappers.pass_through(wrapper, data, fitted=True)
    sds = column_sds(data.X, data.weights)
    if sds is None or len(sds) != sizes.coefs.shape[-1]:
        return sizes
    names = data.names if sizes.feature_names is None else sizes.feature_names
    return sizes._replace(feature_sds=sds, feature_names=names)


def _described(results: Results, request: Request) -> Results:
    """Add what the estimator and the data say, for captions and notes."""
    if results.make_model is None:
        return results
    rows = rows_of(results.parameters)
    kinds = {tuple(id(v) for v in row.values() if hasattr(v, "fit")): row for row in rows}
    info = describe_model([results.make_model(row) for row in kinds.values()], request)
    notes = () if request.X is None else inputs.constant_notes(request.X, request.y)
    return replace(results, model=info, notes=(*results.notes, *notes))


def _make_seeded(make: MakeModel, params: Params) -> BaseEstimator:
    return seeded(make(params))


def _wrapped(whole: object, make: MakeModel) -> MakeModel:
    """Return a picklable function that makes a candidate inside the source's wrappers."""
    return partial(_make_wrapped, wrappers.rewrap(whole, None), make)


def _make_wrapped(shell: BaseEstimator, make: MakeModel, params: Params) -> BaseEstimator:
    return wrappers.rewrap(shell, make(params))


def _in_wrappers(curve: Curve, outer: list[BaseEstimator]) -> Curve:
    """Add what the Pipeline or TransformedTargetRegressor around a source changes."""
    if not outer:
        return curve
    changes: dict[str, object] = {}
    if curve.make_model is not None:
        changes["make_model"] = _wrapped(outer[0], curve.make_model)
    steps = wrappers.front_steps(*outer)
    transforming = [layer.transformer for layer in outer if not isinstance(layer, Pipeline)]
    if transforming and curve.metric is not None:
        changes["metric"] = f"{curve.metric} (transformed y)"
    if curve.coefs is not None and (curve.feature_names or ["x0"])[0] == "x0":
        names = wrappers.names_out(steps)
        if names is not None and len(names) == curve.coefs.shape[-1]:
            renamed = {f"x{column}": name for column, name in enumerate(names)}
            forced = tuple(renamed.get(name, name) for name in curve.model.forced)
            changes |= {"feature_names": names, "model": curve.model._replace(forced=forced)}
    learning = [step for step in (*steps, *transforming) if not isinstance(step, _STATELESS)]
    if learning:
        note = Note(
            "preprocessing-outside-folds",
            f"{' and '.join(type(step).__name__ for step in learning)} saw all rows before the "
            "folds were made, so the curve may flatter the model.",
            "onese.assess allows for that; so does a GridSearchCV of the whole Pipeline.",
        )
        changes["notes"] = (*curve.notes, note)
    return curve.replace(**changes)
