"""What a hand-written loop collects: a dict with each candidate's scores."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from onese.core import checks
from onese.core.columns import is_number
from onese.core.metric import Stated
from onese.core.metric_names import look_up
from onese.core.splits import Splits
from onese.sources.cv_results import choose_metric
from onese.sources.how import How
from onese.sources.parameters import by_name
from onese.sources.results import Results
from onese.sources.saved_params import literal
from onese.sources.tables import headings
from onese.sources.tables.dialects import ROW_NAMES
from onese.sources.tables.table import Table


def read(source: object, how: How) -> Results | None:
    """Return a dict's results, if it has each candidate's on each split; None for any other."""
    if not (isinstance(source, Mapping) and source):
        return None
    source = {_as_value(key): item for key, item in source.items()}
    if all(_has_scores(item) for item in source.values()):
        return _cross_validated(source, how)
    are_scores = (_is_scores(item, key, how) for key, item in source.items())
    if _is_by_candidate(source, how) and all(are_scores):
        return _by_key(source, source.values(), Stated(), how)
    return None


def read_frame(table: Table, how: How) -> Results | None:
    """Return the results of a table that was made of such a dict, with a row for each split."""
    labels = [n for n in table.columns if re.fullmatch(ROW_NAMES, n) or headings.role(n) == "fold"]
    columns = {name: column for name, column in table.columns.items() if name not in labels}
    rows = table.columns[labels[0]].tolist() if labels else [*range(len(table))]
    if not any(headings.role(name) == "fold" for name in labels):
        if list(columns) == list(map(str, range(len(columns)))):  # as splits are numbered
            return None
        if rows == [*range(1, len(table) + 1)] and all(map(str.isdecimal, columns)):
            raise ValueError(
                "Both the rows and the columns are numbered, so either could be the folds. Name "
                "the index 'fold' if its rows are folds, or after the parameter if they aren't."
            )
        if rows != [*range(len(table))]:
            return None
    return read(columns, how) if len(labels) < 2 else None


def _as_value(key: object) -> object:
    """Return a key as the number that it was before JSON or a file made it text."""
    value = literal(key) if isinstance(key, str) else key
    return value if value is None or is_number(value) else key


def as_records(source: object, how: How) -> list[dict[str, object]] | None:
    """Return a dict of each candidate's mean, (mean, spread) or named results as rows."""
    if not isinstance(source, Mapping):
        return None
    source = {_as_value(key): item for key, item in source.items()}
    if not (source and _is_by_candidate(source, how)):
        return None
    name, records = _parameter_name(source, how), []
    for key, item in source.items():
        if is_number(item):
            item = {"mean": item}
        elif isinstance(item, tuple if isinstance(key, str) else tuple | list) and len(item) == 2:
            item = {"mean": item[0], "spread": item[1]}
        if not isinstance(item, Mapping):
            return None
        records.append({name: key, **item})
    return records


def _is_by_candidate(source: Mapping[object, object], how: How) -> bool:
    """Tell whether a dict's keys are candidates, rather than the names of columns."""
    named = (how.param, how.metric, how.se, how.sd, *how.ordered)
    names = [key for key in source if isinstance(key, str)]
    return not any(name in named or (len(name) > 1 and headings.is_known(name)) for name in names)


def _parameter_name(keys: Iterable[object], how: How) -> str:
    is_value = any(is_number(key) or isinstance(key, tuple) for key in keys)
    return how.param or next(iter(how.ordered), "x" if is_value else "model")


def _has_scores(item: Any) -> bool:
    return any(np.ndim(item[f"test_{name}"]) == 1 for name in _names(item, "test_"))


def _names(item: object, start: str) -> list[str]:
    """Return the keys or columns that start so, without that start."""
    keys = item.keys() if hasattr(item, "keys") else ()
    return [key.removeprefix(start) for key in keys if str(key).startswith(start)]


def _is_scores(item: Any, key: object, how: How) -> bool:
    is_sequence = isinstance(item, list | tuple) and len(item) != 2  # a pair is a mean and a spread
    if not (is_sequence or getattr(item, "ndim", 0) == 1) or not all(map(is_number, item)):
        return False
    # Under a name, whole numbers are likelier a table's column than a model's scores.
    return (
        not isinstance(key, str) or bool(look_up(how.metric)) or np.asarray(item).dtype.kind == "f"
    )


def _stacked(rows: Iterable[Sequence[float]], keys: Iterable[object]) -> np.ndarray:
    by_key = dict(zip(map(repr, keys), rows, strict=True))
    lengths = {len(row): key for key, row in by_key.items()}
    if len(lengths) > 1:
        counts = ", ".join(f"{key} has {length}" for length, key in lengths.items())
        raise ValueError(f"The numbers of scores differ: {counts}. Use one cv for all of them.")
    return checks.numbers([list(row) for row in by_key.values()], "The scores", ndim=2)


def _by_key(
    keys: Iterable[object],
    scores: Iterable[Sequence[float]],
    metric: Stated,
    how: How,
    **found: Any,
) -> Results:
    """Read one row of scores for each key: a parameter's value, or a model's name."""
    keys = list(keys)
    return Results(
        kind="a dict of scores",
        parameters=by_name({_parameter_name(keys, how): keys}, from_search=True),
        metric=metric,
        splits=Splits(_stacked(scores, keys)),
        **found,
    )


def _cross_validated(source: Mapping[object, Any], how: How) -> Results:
    names = [_names(item, "test_") for item in source.values()]
    shared = [name for name in names[0] if all(name in each for each in names)]
    if not shared:
        raise ValueError("The results share no metric. Give cross_validate one scoring for all.")
    is_unnamed = shared == ["score"]
    name = "score" if is_unnamed else choose_metric(shared, how.metric, prefix="test_")
    train = None
    if all(name in _names(item, "train_") for item in source.values()):
        train = _stacked((item[f"train_{name}"] for item in source.values()), source).mean(axis=1)
    scores = (item[f"test_{name}"] for item in source.values())
    accepts = () if is_unnamed else ("metric",)
    return _by_key(source, scores, Stated(name, maximised=True), how, train=train, accepts=accepts)
