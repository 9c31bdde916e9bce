"""Apply the ``**how`` keywords to a source that is a Curve already."""

from typing import Any

from onese.core import Curve
from onese.core.checks import one_of
from onese.sources.axis import axes_of, translate
from onese.sources.how import How


def revise(curve: Curve, how: How) -> Curve:
    """Return the curve with the order, direction, names and SE method that were asked for."""
    how.refuse("se", "sd", "size", because="the source is a finished curve, with no columns")
    changes: dict[str, Any] = {
        name: getattr(how, name)
        for name in ("simpler", "greater_is_better", "n_folds", "metric")
        if getattr(how, name) is not None
    }
    if curve.metric is not None:  # a name is only a label, so it can't switch to another metric
        one_of(how.metric, "metric", (None, curve.metric))
    axes = {} if how.simpler is None else axes_of(curve.params) | {curve.param: curve.x}
    if how.param not in (None, curve.param):
        one_of(how.param, "param", tuple(curve.params))
        if how.simpler is None:
            raise ValueError(f"param={how.param!r} changes the axis. Pass simpler= for it too.")
        x = axes.get(how.param, curve.params[how.param])
        changes |= {"param": how.param, "x": x, "scale": None}
    if how.simpler is not None:
        changes["simpler"] = translate(how.simpler, how.param or curve.param, curve.params, axes)
    if changes.get("simpler", curve.simpler) != curve.simpler:
        changes["closed_ends"] = (False, False)
    if curve.values is not None and (how.se_method or how.n_folds):
        arguments = curve.arguments() | changes
        del arguments["mean"], arguments["se"]
        kept = None if curve.se_method == "given" else curve.se_method
        arguments["se_method"] = how.se_method or kept
        return Curve.from_folds(**arguments)
    if how.se_method not in (None, curve.se_method):
        how.refuse("se_method", because="this curve keeps no per-split values to recompute from")
    return curve.replace(**changes) if changes else curve
