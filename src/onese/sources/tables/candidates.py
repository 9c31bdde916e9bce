"""Which columns of a table say what each candidate is: its parameters and its size."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from onese.core import order
from onese.core.names import bare, meaning
from onese.sources.how import How
from onese.sources.tables import cells, headings
from onese.sources.tables.layout import Layout
from onese.sources.tables.table import Table, listed, missing

_LIMITS = ("max_depth", "max_leaf_nodes")  # pandas saves their None as an empty cell


def parameters(layout: Layout, how: How, splits: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """Return the parameters' columns, given each row's split if there is a row per split."""
    table = layout.table
    names = _parameter_names(layout, how)
    varying = [name for name in names if _varies(table, name)] or names
    params = {name: _read(layout, name, how, sole=varying == [name]) for name in names}
    extra = [] if splits is None else [splits]
    if how.param is not None and not isinstance(how.simpler, Mapping):
        params = _without_restatements(params, names[0])
    if _repeated([*params.values(), *extra]) is None:
        return params

    # Other columns count as parameters only if they are needed to tell the rows apart.
    others = [name for name in layout.named(None, "size") if name not in params]
    others = [name for name in others if _is_grid(table.columns[name])]
    trusted = layout.dialect.lists_parameters or layout.named("parameter")
    for name in others if trusted else ():
        keys, column = [*params.values(), *extra], _read(layout, name, how, sole=False)
        if order.dense_rank([*keys, column]).max() > order.dense_rank(keys).max():
            params[name] = column
    if pair := _repeated([*params.values(), *extra]):
        raise _duplicate(table, params, pair, [] if trusted else others, splits is not None)
    return params


def _parameter_names(layout: Layout, how: How) -> list[str]:
    table, given = layout.table, layout.named("parameter")
    if how.param is not None:
        given.sort(key=lambda name: name != table.find(how.param))
    free = [name for name in layout.named(None) if not missing(table.columns[name]).all()]
    known = [name for name in free if headings.is_parameter(name)]
    sizes = layout.named("size")
    if given or any(meaning(name).simpler and _varies(table, name) for name in known):
        return given + known
    has_axis = any(_varies(table, name) and headings.may_order(name) for name in known)
    if sizes and not has_axis and how.simpler != "larger":  # that would be about another column
        return sizes + known
    if any(_varies(table, name) for name in known) or (known and len(table) == 1):
        return known
    # Row names that aren't whole numbers are an unnamed index of values.
    free += [name for name in layout.named("row names") if _has_fractions(table.columns[name])]
    varying = [name for name in free if _varies(table, name)]
    numeric = [name for name in varying if _has_number(table, name)]
    choices = varying if isinstance(how.simpler, tuple) else numeric or varying
    choices = choices or known or sizes or layout.named("row names") or free
    if len(choices) != 1:
        raise ValueError(
            f"It isn't clear which column is the parameter. {table.listing} Pass param= with the "
            "one for the x axis."
        )
    return list(dict.fromkeys(choices + known))


def _varies(table: Table, name: str) -> bool:
    column = table.columns[name]
    return not missing(column).all() and order.varies(column)


def _has_number(table: Table, name: str) -> bool:
    column = table.columns[name]
    return column.dtype != object or any(map(cells.is_number, column))


def _has_fractions(column: np.ndarray) -> bool:
    return column.dtype.kind == "f" and bool((column != column.round()).any())


def _read(layout: Layout, name: str, how: How, *, sole: bool) -> np.ndarray:
    table = layout.table
    column, known = table.values(name), meaning(name)
    is_axis = sole or bool(known.simpler) or layout.roles[name] == "parameter"
    empty = missing(column)
    if is_axis and bare(name) not in _LIMITS:
        table.refuse(name, empty, "gives no value. Fill it in, with None for no limit")
    if column.dtype == object:
        unlimited = np.array([str(cell).lower() in cells.NO_LIMIT for cell in column])
        is_number = np.array([isinstance(cell, float) for cell in column])
        if is_axis and is_number.any() and not isinstance(how.simpler, tuple | Mapping):
            table.refuse(
                name,
                ~(is_number | unlimited | empty),
                "isn't a number. Correct or remove the row, or list every value with simpler=",
            )
        empty |= unlimited & is_number.any()
    if empty.any():
        column = column.astype(object)
        column[empty] = None
    may_be_count = table.from_file or known.scale in (None, "count")
    return with_whole_numbers(column) if may_be_count else column


def with_whole_numbers(column: np.ndarray) -> np.ndarray:
    """Restore the counts that a file or an empty cell made floats. A lone 1.0 may be a share."""
    if column.dtype.kind == "f":
        whole = (column == column.round()) & (np.abs(column) < 2**53)
        return column.astype(int) if whole.all() and (column != 1).any() else column
    if column.dtype != object:
        return column
    is_number = np.array([isinstance(cell, float) for cell in column])
    restored = column.copy()
    restored[is_number] = with_whole_numbers(column[is_number].astype(float))
    return restored


def _without_restatements(params: dict[str, np.ndarray], axis: str) -> dict[str, np.ndarray]:
    """Drop the columns that only restate the axis, as log(lambda) does: none can be held."""
    x = params[axis]
    if len(params) == 1 or x.dtype == object:
        return params
    rank = order.codes(x)
    return {
        name: column
        for name, column in params.items()
        if name == axis or not _follows(column, rank)
    }


def _follows(column: np.ndarray, rank: np.ndarray) -> bool:
    if column.dtype == object or not order.varies(column):
        return False
    own = order.codes(column)
    # Ties in rank are sorted against the trend, so a column that varies within one fails.
    return any((np.diff(way[np.lexsort((-way, rank))]) >= 0).all() for way in (own, -own))


def _is_grid(column: np.ndarray) -> bool:
    counts = np.bincount(order.codes(column))
    return len(counts) > 1 and counts.min() > 1 and not missing(column).any()


def _repeated(keys: list[np.ndarray]) -> tuple[int, int] | None:
    """Return the first two rows that are equal in every key."""
    key = keys[0] if len(keys) == 1 and keys[0].dtype != object else order.dense_rank(keys)
    if (key[1:] > key[:-1]).all() or (key[1:] < key[:-1]).all():  # as most tables come
        return None
    ordered = np.sort(key)
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    return tuple(np.flatnonzero(key == repeats[0])[:2]) if repeats.size else None


def _duplicate(
    table: Table,
    params: Mapping[str, np.ndarray],
    pair: tuple[int, int],
    others: list[str],
    by_fold: bool,
) -> ValueError:
    values = ", ".join(f"{name} = {column[pair[0]]}" for name, column in params.items())
    remedy = "Remove one, or add a column 'fold' if they are folds."
    if by_fold:
        remedy = "Remove one, or add a column 'repeat' if the folds were repeated."
    if others:
        remedy += (
            f" If they differ in a parameter ({listed(others)}), pass "
            f"param={next(iter(params))!r} to hold that at its best."
        )
    return ValueError(
        f"The candidate {values} is in {table.row(pair[0])} and again in {table.row(pair[1])}"
        f"{', for the same fold' if by_fold else ''}. {remedy}"
    )


def sizes(layout: Layout, how: How, params: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Return the Curve's ``size`` and ``size_name``, if a column besides the axis gives them."""
    table = layout.table
    if callable(how.size):
        raise ValueError("A table has no models to measure. Pass size= with a column's name.")
    own = [name for name in table.columns if layout.dialect.roles.get(headings.key(name)) == "size"]
    names = own or [name for name in layout.named("size") if name not in params]
    if how.size is not None:
        names = [table.require(how.size, "size")]
    elif how.simpler == "size" and len(names) > 1:
        raise ValueError(f"{listed(names)} could each be the size. Pass size= with one of them.")
    if not names:
        return {}
    name = min(names, key=lambda name: meaning(name).size_name is None)
    size = table.numbers(name)
    table.refuse(name, (size < 0) | np.isinf(size), "can't be a size. Correct it")
    label, offset = meaning(name).size_name or name, 0
    if name in own and layout.dialect.size:
        label, offset = layout.dialect.size
    return {"size": size + offset, "size_name": label}
