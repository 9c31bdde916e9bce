"""The last step of every reader: settle the x axis and the order, and make the Curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from onese.core import Curve, order
from onese.core.names import Meaning, bare, meaning
from onese.sources.axis import axes_of, translate
from onese.sources.how import How


def assemble(
    how: How,
    params: Mapping[str, Any],
    *,
    known: Mapping[str, Meaning] | None = None,
    axis: Mapping[str, Any] | None = None,
    tried: Mapping[str, np.ndarray] | None = None,
    **stored: Any,
) -> Curve:
    """Make a Curve from what a source stored, under ``param``, ``simpler`` and the SE keywords.

    ``params`` has a column per parameter. ``known`` holds what the estimator says of them; a
    parameter not in it is judged by its name. ``axis`` has the values to order and draw, where
    they differ from those to refit with. ``tried`` has the columns to choose the axis from,
    where those aren't ``params``. ``stored`` are the arguments of
    ``Curve.from_folds`` if they include ``values``, and otherwise those of ``Curve``.
    """
    columns = {name: order.as_column(column) for name, column in params.items()}
    meanings = {name: meaning(name) for name in columns} | dict(known or {})
    simpler = how.simpler
    if isinstance(simpler, Mapping):
        simpler = {_full_name(name, columns, "simpler"): way for name, way in simpler.items()}
    if how.param is None:
        param = _choose_param(simpler, tried or columns, meanings)
    else:
        param = _full_name(how.param, columns, "param")
    shown = axes_of(columns) | {name: order.as_column(v) for name, v in (axis or {}).items()}
    x = shown.get(param, columns[param])
    if simpler is None:
        simpler = _infer_simpler(param, x, meanings[param])
    simpler = translate(simpler, param, columns, shown)
    stored = {"scale": meanings[param].scale} | stored
    stored |= {"param": param, "params": columns, "simpler": simpler}
    if how.n_folds is not None:
        stored["n_folds"] = how.n_folds
    if stored.get("values") is not None:
        stored["se_method"] = how.se_method or stored.get("se_method")
        return Curve.from_folds(x, **stored)
    if how.se_method not in (None, stored.get("se_method")):
        how.refuse("se_method", because="this source keeps no per-split values to recompute from")
    return Curve(x, **stored)


def _full_name(name: Any, columns: Mapping[str, Any], keyword: str) -> str:
    matches = [full for full in columns if full == name]
    matches = matches or [full for full in columns if full.endswith(f"__{name}")]
    if len(matches) != 1:
        raise ValueError(
            f"{keyword}= names {name!r}, which isn't one of the parameters. "
            f"Use one of {', '.join(map(repr, columns))}."
        )
    return matches[0]


def _choose_param(
    simpler: order.Simpler,
    columns: Mapping[str, np.ndarray],
    meanings: Mapping[str, Meaning],
) -> str:
    if isinstance(simpler, Mapping):
        return next(iter(simpler))
    if not columns:
        raise ValueError("The candidates have no parameters. Search over at least one.")
    varying = [name for name, column in columns.items() if order.varies(column)] or list(columns)
    ordering = [name for name in varying if meanings[name].simpler and _is_numeric(columns[name])]
    if isinstance(simpler, tuple):  # the listed values show which parameter is meant
        listed = set(map(str, simpler))
        ordering = [name for name in varying if set(map(str, columns[name])) <= listed]
    if len(varying) == 1 or len(ordering) == 1 or simpler == "size":
        return (ordering or varying)[0]
    example = {name: meanings[name].simpler or "smaller" for name in (ordering or varying)[:3]}
    raise ValueError(
        f"Several parameters vary ({', '.join(varying)}) and "
        f"{'more than one orders' if ordering else 'none is known to order'} complexity. Pass "
        f"param={next(iter(example))!r} to run along one with the others held at their best, "
        f"simpler={example} to rank by each in turn, or simpler='size', which needs either size= "
        "or a linear model or single tree with its X and y."
    )


def _is_numeric(column: np.ndarray) -> bool:
    return column.dtype != object or any(map(order.is_number, column))


def _infer_simpler(param: str, x: np.ndarray, known: Meaning) -> str | None:
    if x.dtype == object and not all(value is None or order.is_number(value) for value in x):
        return None  # categories can be drawn, though not chosen among
    if known.simpler is None:
        raise ValueError(
            f"It isn't known which values of {bare(param)!r} give simpler models. Pass "
            "simpler='larger' (as for a penalty) or simpler='smaller' (as for a depth or a count)."
        )
    return known.simpler
