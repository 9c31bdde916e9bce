"""Write a selection as strict JSON. ``docs/reports.md`` describes the format."""

import json
import math
import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np

from onese import __version__
from onese.core import UNSET, Curve
from onese.core.order import plain
from onese.core.selection import Candidate, Selection
from onese.reports.files import Destination, saved
from onese.sources.record import FORMAT, NUMBER_FIELDS, PLAIN_FIELDS, VERSION

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "matplotlib")


def write(selection: Selection, path: Destination = None) -> str:
    """Return the record, and save it if there is a path."""
    record = {
        "format": FORMAT,
        "version": VERSION,
        "rule": {"name": type(selection.rule).__name__, "settings": asdict(selection.rule)},  # type: ignore[call-overload]
        "best": _candidate(selection.best),
        "chosen": _candidate(selection.chosen),
        "threshold": _numbers(selection.threshold),
        "notes": [note._asdict() for note in selection.notes],
        "versions": {"onese": __version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
        "curve": _curve(selection.curve),
    }
    # One line an entry: readable from the top, without a line for every number.
    entries = (
        f' "{k}": {json.dumps(v, allow_nan=False, default=plain)}' for k, v in record.items()
    )
    return saved("{\n" + ",\n".join(entries) + "\n}\n", path)


def _candidate(candidate: Candidate) -> dict[str, Any]:
    params = {name: _value(value) for name, value in candidate.params.items()}
    results = {name: getattr(candidate, name) for name in ("mean", "se", "size", "index")}
    return {"x": _value(candidate.x), "params": params} | results


def _curve(curve: Curve) -> dict[str, Any]:
    def direction(way: Any) -> Any:
        return _value(list(way)) if isinstance(way, tuple) else way

    simpler = direction(curve.simpler)
    if isinstance(simpler, Mapping):  # as pairs, since JSON objects promise no order
        simpler = {"by": [[name, direction(way)] for name, way in simpler.items()]}
    return (
        {name: getattr(curve, name) for name in PLAIN_FIELDS}
        | {"simpler": simpler, "notes": [note._asdict() for note in curve.notes]}
        | {"x": _column(curve.x)}
        | {"params": {name: _column(column) for name, column in curve.params.items()}}
        | {name: _numbers(getattr(curve, name)) for name in NUMBER_FIELDS}
    )


def _numbers(array: Any) -> Any:
    return None if array is None else np.ma.masked_invalid(np.array(array)).tolist()


def _column(column: np.ndarray) -> list[Any]:
    is_plain = column.dtype != object and np.isfinite(column).all()
    return column.tolist() if is_plain else _value(column.tolist())


def _value(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list):
        return [_value(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _value(list(value))}
    return {"unset": True} if value is UNSET else {"repr": repr(value)}
