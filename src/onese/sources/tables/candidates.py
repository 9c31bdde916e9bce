"""Which columns of a table say what each candidate is: its parameters and its size."""

from collections.abc import Mapping

import numpy as np

from onese.core.columns import UNSET, codes, dense_rank, varies
from onese.core.errors import KeywordError, Question, listed
from onese.core.metric import Stated
from onese.core.names import SETS_KIND, bare, meaning
from onese.core.sizes import Sizes
from onese.sources.how import How
from onese.sources.parameters import Parameter, by_name
from onese.sources.results import Results
from onese.sources.saved_params import literal
from onese.sources.tables import cells, headings
from onese.sources.tables.layout import Layout
from onese.sources.tables.table import Table, missing

_LIMITS = ("max_depth", "max_leaf_nodes")  # pandas saves their None as an empty cell


def read(layout: Layout, how: How, columns: Mapping[str, np.ndarray] | None = None) -> Results:
    """Return results that so far hold only the candidates: these columns, or the table's own."""
    columns = parameters(layout, how) if columns is None else columns
    described = by_name(columns, from_search=bool(layout.logged))
    return Results(kind="a table", parameters=described, metric=Stated())


def parameters(layout: Layout, how: How, splits: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """Return the parameters' columns, given each row's split if there is a row per split."""
    table = layout.table
    names = _parameter_names(layout, how)
    varying = [name for name in names if _varies(table, name)] or names
    params = {name: _read(layout, name, how, sole=varying == [name]) for name in names}
    extra = [] if splits is None else [splits]
    if layout.logged:
        return params
    if how.param is not None and not how.ordered:
        params = _without_restatements(params, names[0])
    if _repeated([*params.values(), *extra]) is None:
        return params

    # Other columns count as parameters only if they are needed to tell the rows apart.
    others = [name for name in layout.named(None, "size") if name not in params]
    others = [name for name in others if _is_grid(table.columns[name])]
    trusted = layout.dialect.lists_parameters or layout.named("parameter") or table.of_runs
    for name in (name for name in others if trusted or layout.roles[name] == "size"):
        keys, column = [*params.values(), *extra], _read(layout, name, how, sole=False)
        if dense_rank([*keys, column]).max() > dense_rank(keys).max():
            params[name] = column
    if not table.of_runs and (pair := _repeated([*params.values(), *extra])):
        raise _duplicate(table, params, pair, [] if trusted else others, splits is not None)
    return params


def _parameter_names(layout: Layout, how: How) -> list[str]:
    table, given = layout.table, layout.named("parameter")
    if how.param is not None:
        given.sort(key=lambda name: name != table.find(how.param))
    free = [name for name in layout.named(None) if not missing(table.columns[name]).all()]
    known = [name for name in free if headings.is_parameter(name)]
    logs = {f"{log}{headings.key(name)}" for name in known for log in ("log", "log10")}
    known = [name for name in known if headings.key(name) not in logs]
    kinds = [name for name in free if meaning(name).effect == SETS_KIND and name not in known]
    known += [name for name in kinds if _is_grid(table.columns[name])]  # or else it is a label
    sizes = layout.named("size")
    if layout.logged:
        return [name for name in given if not missing(table.columns[name]).all()]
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
        problem = f"It isn't clear which column is the parameter. {table.listing} Pass the one for "
        if not choices:
            raise KeywordError(f"{problem}the x axis as ", {"param": ...}, ".")
        raise Question(f"{problem}the x axis, such as ", {"param": choices[0]}, ".")
    return list(dict.fromkeys(choices + known))


def _varies(table: Table, name: str) -> bool:
    column = table.columns[name]
    return not missing(column).all() and varies(column)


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
    may_be_unset = name in layout.logged or table.of_runs  # a run has only the parameters it drew
    if is_axis and bare(name) not in _LIMITS and not may_be_unset:
        table.refuse(name, empty, "gives no value. Fill it in, with None for no limit")
    if column.dtype == object:
        unlimited = np.array([str(cell).lower() in cells.NO_LIMIT for cell in column])
        is_number = np.array([isinstance(cell, float) for cell in column])
        column = np.fromiter(map(_as_tuple, column), object, len(column))
        may_mix = may_be_unset or not sole or isinstance(how.simpler, tuple | Mapping)
        if is_axis and is_number.any() and not may_mix and bare(name) != "hidden_layer_sizes":
            table.refuse(
                name,
                ~(is_number | unlimited | empty),
                "isn't a number. Correct or remove the row, or list every value, simplest first",
            )
        column[unlimited & is_number.any()] = None
    if empty.any():
        column = column.astype(object)
        is_limit = bare(name) in _LIMITS and not _follows_a_kind(layout, empty)
        column[empty] = UNSET if may_be_unset and not is_limit else None
    may_be_count = table.from_file or name in layout.logged or known.scale in (None, "count")
    return with_whole_numbers(column) if may_be_count else column


def _as_tuple(cell: object) -> object:
    """Read text such as "(20, 20)", which is how a file holds a network's layers."""
    return literal(cell) if isinstance(cell, str) and cell.startswith(("(", "[")) else cell


def _follows_a_kind(layout: Layout, empty: np.ndarray) -> bool:
    """Tell whether a column's cells are empty for some kinds of model, and only for those."""
    kinds = (c for n, c in layout.table.columns.items() if meaning(n).effect == SETS_KIND)
    return any(not set(column[empty]) & set(column[~empty]) for column in kinds)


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
    rank = codes(x)
    return {
        name: column
        for name, column in params.items()
        if name == axis or not _follows(column, rank)
    }


def _follows(column: np.ndarray, rank: np.ndarray) -> bool:
    if column.dtype == object or not varies(column):
        return False
    own = codes(column)
    # Ties in rank are sorted against the trend, so a column that varies within one fails.
    return any((np.diff(way[np.lexsort((-way, rank))]) >= 0).all() for way in (own, -own))


def _is_grid(column: np.ndarray) -> bool:
    counts = np.bincount(codes(column))
    return len(counts) > 1 and counts.min() > 1 and not missing(column).any()


def _repeated(keys: list[np.ndarray]) -> tuple[int, int] | None:
    """Return the first two rows that are equal in every key."""
    key = dense_rank(keys)
    repeats = np.flatnonzero(np.bincount(key) > 1)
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
    problem = (
        f"The candidate {values} is in {table.row(pair[0])} and again in {table.row(pair[1])}"
        f"{', for the same fold' if by_fold else ''}. {remedy}"
    )
    if not others:
        return ValueError(problem)
    problem += f" If they differ in a parameter ({listed(others)}), pass "
    return Question(problem, {"param": next(iter(params))}, " to hold that at its best.")


def sizes(layout: Layout, how: How, params: Mapping[str, Parameter]) -> Sizes | None:
    """Return the candidates' sizes, if a column besides the parameters gives them."""
    table = layout.table
    if callable(how.size):
        raise KeywordError("A table has no models to measure. Pass ", {"size": ...}, " a column.")
    own = [name for name in table.columns if layout.dialect.roles.get(headings.key(name)) == "size"]
    names = own or [name for name in layout.named("size") if name not in params]
    if how.size is not None:
        names = [table.require(how.size, "size")]
    elif how.simpler == "size" and len(names) > 1:
        problem = f"{listed(names)} could each be the size. Pass one, such as "
        raise Question(problem, {"size": names[0]}, ".")
    if not names:
        return None
    name = min(names, key=lambda name: meaning(name).size_name is None)
    size = table.numbers(name)
    table.refuse(name, (size < 0) | np.isinf(size), "can't be a size. Correct it")
    label, offset = meaning(name).size_name or name, 0
    if name in own and layout.dialect.size:
        label, offset = layout.dialect.size
    if name in own or headings.key(name) in ("nsplit", "nzero"):
        problem = (
            "can't be a count, which is whole. If the columns have shifted, pass the file itself"
        )
        table.refuse(name, size % 1 > 0, problem)
    return Sizes(size + offset, label)
