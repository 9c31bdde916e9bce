"""Tables held in memory: DataFrames, dicts of columns and lists of records."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from onese.sources.tables import headings
from onese.sources.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

Named = Iterator[tuple[object, Any]]

_SHAPES = (
    "Pass a DataFrame, a dict of columns, "
    "a list of dicts with one per row, or a dict of each candidate's scores."
)
_NUMERIC = {int, float, np.int64, np.float64, np.float32}


def read(source: Any) -> Table:
    """Take the columns of a table in memory, leaving it unchanged."""
    if isinstance(source, list):
        named = _of_records(source)
    elif isinstance(source, Mapping):
        named = _of_dict(source)
    elif hasattr(source, "iloc"):
        named = _of_pandas(source)
    elif hasattr(source, "get_columns"):
        named = ((series.name, series.to_numpy()) for series in source.get_columns())
    else:
        raise TypeError(f"A {type(source).__name__} isn't a table that can be read. {_SHAPES}")
    columns = list(named)
    # A cv_results_ has each candidate's parameters as a dict, where 1 isn't blurred with 1.0.
    is_search = any(str(name).startswith(("split0_test_", "mean_test_")) for name, _ in columns)
    return Table.of(pair for name, column in columns for pair in _arrays(name, column, is_search))


def _of_records(records: list[Any]) -> Named:
    for position, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise TypeError(f"Item {position} of the list has no column names. {_SHAPES}")
    for name in dict.fromkeys(name for record in records for name in record):
        yield name, [record.get(name) for record in records]


def _of_dict(columns: Mapping[object, Any]) -> Named:
    labels = None
    for name, column in columns.items():
        if isinstance(column, str | set) or not np.iterable(column):
            raise ValueError(f"The column {name!r} is {column!r}. Pass a list, with a cell a row.")
        if hasattr(column, "keys"):  # Series, and the dicts of DataFrame.to_dict(), label rows
            labels = list(column.keys()) if labels is None else labels
            if list(column.keys()) != labels:
                raise ValueError(
                    f"The rows of {name!r} are labelled unlike those of an earlier column. Make "
                    "a DataFrame of the columns, which aligns them."
                )
        yield name, column.values() if isinstance(column, Mapping) else column


def _of_pandas(frame: "pd.DataFrame") -> Named:
    if frame.columns.name and headings.role(str(frame.index.name)) == "fold":
        frame = frame.T  # pivoted to a column for each candidate
    for level, name in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        is_default = name is None and np.array_equal(labels, np.arange(len(labels)))
        if not is_default and (name is None or name not in list(frame.columns)):
            yield "" if name is None else name, _pandas_cells(labels)
    for name, series in frame.items():
        # groupby().agg() names a column ("rmse", "mean"), and pivot() names one 3.
        parts = name if isinstance(name, tuple) else (name,)
        if frame.columns.names[-1] is not None and str(parts[-1]).isdigit():
            parts = (*parts[:-1], frame.columns.names[-1], parts[-1])
        yield " ".join(map(str, parts)), _pandas_cells(series)


def _pandas_cells(series: Any) -> np.ndarray:
    column = series.to_numpy()
    if column.dtype.kind in "iuf":
        return column
    return series.to_numpy(dtype=object, na_value=None)


def _arrays(
    name: object, column: Any, keep_dicts: bool = False
) -> Iterator[tuple[object, np.ndarray]]:
    """Yield a column as an array; or several, if its cells are lists of splits or dicts."""
    if hasattr(column, "to_numpy") and not hasattr(column, "isna"):
        column = column.to_numpy()
    elif hasattr(column, "isna"):
        column = _pandas_cells(column)
    if type(column) is np.ndarray and column.ndim == 1 and column.dtype.kind in "iuf":
        yield name, column
        return
    items = column.tolist() if isinstance(column, np.ndarray) else list(column)
    kinds = set(map(type, items))
    if kinds <= _NUMERIC:
        yield name, np.array(items)
    elif kinds == {dict} and not keep_dicts:
        for inner, cells in _of_records(items):
            yield from _arrays(f"{name}.{inner}", cells)
    elif _lists_splits(str(name), kinds):
        rows = [item if isinstance(item, list | np.ndarray) else () for item in items]
        for split in range(max(map(len, rows))):
            values = [row[split] if split < len(row) else None for row in rows]
            yield f"{name} split {split + 1}", np.fromiter(values, object, len(values))
    else:
        yield name, np.fromiter(items, object, len(items))


def _lists_splits(name: str, kinds: set[type]) -> bool:
    prefix = headings.PREFIX.match(name)
    is_parameter = headings.is_parameter(name) or bool(prefix and prefix["parameter"])
    lists = {list, np.ndarray}
    return bool(kinds & lists) and kinds <= {*lists, type(None)} and not is_parameter
