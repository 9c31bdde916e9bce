"""Read a saved record back. ``docs/reports.md`` describes the format."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from onese.core import UNSET, Curve, Note, rules
from onese.core.selection import decide
from onese.core.splits import split_mean

FORMAT, VERSION = "onese-selection", 1
RULES = {
    rule.__name__: rule
    for rule in (rules.OneSE, rules.Tolerance, rules.PairedSE, rules.CorrelatedSE)
}
NUMBER_FIELDS = ("mean", "se", "size", "train", "values", "weights", "index")
PLAIN_FIELDS = (
    *("param", "metric", "greater_is_better", "size_name", "scale", "n_folds", "se_method"),
    *("test_ratio", "shared_splits", "fold_key", "closed_ends"),
)


class _Described(str):
    """Stands for a parameter value that JSON can't hold, such as an estimator."""

    def __repr__(self) -> str:
        return str(self)


def read(path: str | PathLike[str]) -> Curve:
    """Return the curve of a record file, carrying the record's rule."""
    return parse(Path(path).expanduser().read_bytes())


def parse(text: str | bytes) -> Curve:
    """Return the curve of a record, after checking that it still gives the recorded decision."""
    try:
        record = json.loads(text)
    except ValueError as error:
        raise _damaged(f"it isn't valid JSON: {error}") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError(
            "This JSON isn't a record saved by to_json(). For a table, load it with "
            "pandas.read_json and pass the DataFrame."
        )
    version = record.get("version")
    if type(version) is not int or version < 1:
        raise _damaged(f"its version is {version!r}")
    if version > VERSION:
        raise ValueError(
            f"The record has format version {version}, but this onese reads up to {VERSION}. "
            "Upgrade onese."
        )
    try:
        curve = _curve(record["curve"], record["rule"])
        _verify(curve, record)
    except KeyError as error:
        raise _damaged(f"{error} is missing or unknown") from None
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise _damaged(str(error).rstrip(".")) from None
    return curve


def _damaged(cause: str) -> ValueError:
    return ValueError(f"The record is damaged ({cause}). Save it again with to_json().")


def _curve(stored: dict[str, Any], rule: dict[str, Any]) -> Curve:
    simpler = stored["simpler"]
    if isinstance(simpler, dict):
        simpler = {name: _value(direction) for name, direction in simpler["by"]}
    return Curve(
        _value(stored["x"]),
        simpler=simpler if isinstance(simpler, dict) else _value(simpler),
        params={name: _value(column) for name, column in stored["params"].items()},
        notes=[Note(**note) for note in stored["notes"]],
        rule=RULES[rule["name"]](**rule["settings"]),
        **{name: stored[name] for name in (*NUMBER_FIELDS, *PLAIN_FIELDS)},
    )


def _value(stored: Any) -> Any:
    match stored:
        case list():
            return [_value(item) for item in stored]
        case {"tuple": items}:
            return tuple(_value(items))
        case {"float": text}:
            return float(text)
        case {"repr": text}:
            return _Described(text)
        case {"unset": True}:
            return UNSET
    return stored


def _verify(curve: Curve, record: dict[str, Any]) -> None:
    def agree(found: Any, stored: Any) -> bool:
        stored = np.array(stored, dtype=float)
        return bool(np.allclose(found, stored, rtol=1e-9, atol=0, equal_nan=True))

    if curve.values is not None and curve.se_method != "given":
        values = curve.values[~curve.failed]
        if not agree(split_mean(values, curve.weights), curve.mean[~curve.failed]):
            raise ValueError("its means don't match its split values")
        if curve.se is not None and not agree(
            curve.standard_error(values), curve.se[~curve.failed]
        ):
            raise ValueError("its standard errors don't match its split values")
    selection = decide(curve)
    same_candidates = all(
        (found.index, found.mean, repr(found.x))
        == (stored["index"], stored["mean"], repr(_value(stored["x"])))
        for found, stored in (
            (selection.best, record["best"]),
            (selection.chosen, record["chosen"]),
        )
    )
    if not (same_candidates and agree(selection.threshold, record["threshold"])):
        raise ValueError("its curve doesn't give the decision it states")
