"""Turn a declaration of what is simpler into a ranking of candidates."""

import enum
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from onese.core.names import bare

Direction = str | Sequence[Any]
Simpler = Direction | Mapping[str, Direction] | None


class _Unset(enum.Enum):
    UNSET = "unset"

    def __repr__(self) -> str:
        return "unset"

    __str__ = __repr__


UNSET = _Unset.UNSET
"""The value of a parameter that a candidate doesn't have, as in a list of grids."""


def is_number(value: Any) -> bool:
    """Tell numbers from ``None``, booleans and categories."""
    return isinstance(value, Real) and not isinstance(value, bool)


def plain(value: Any) -> Any:
    """Return a NumPy scalar as Python's own, and anything else as it is."""
    return value.item() if isinstance(value, np.generic) else value


def as_column(values: Any) -> np.ndarray:
    """Copy parameter values into an array, keeping each one's type: 1 isn't always 1.0."""
    if hasattr(values, "__array__") and np.asarray(values).dtype.kind in "iuf":
        return np.array(values)
    items = [plain(value) for value in values]
    if {type(item) for item in items} in ({int}, {float}):
        return np.array(items)
    return np.fromiter(items, dtype=object, count=len(items))


def codes(column: np.ndarray) -> np.ndarray:
    """Number a column's distinct values in an order that doesn't depend on the rows'."""
    if column.dtype != object:
        if (column[1:] > column[:-1]).all():  # most grids come sorted, one way or the other
            return np.arange(len(column))
        if (column[1:] < column[:-1]).all():
            return np.arange(len(column))[::-1]
        if column.dtype.kind == "i" and 0 <= column.min() <= column.max() <= 4 * len(column):
            return (np.cumsum(np.bincount(column) > 0) - 1)[column]  # counting beats sorting
        return np.unique(column, return_inverse=True)[1]
    keys = [
        (0, value, type(value).__name__) if is_number(value) else (1, 0, repr(value))
        for value in column
    ]
    numbering = {key: code for code, key in enumerate(sorted(set(keys)))}
    return np.array([numbering[key] for key in keys])


def varies(column: np.ndarray) -> bool:
    """Tell whether a column holds more than one value."""
    values = codes(column) if column.dtype == object else column
    return bool((values != values[:1]).any())


def dense_rank(keys: Sequence[np.ndarray]) -> np.ndarray:
    """Rank rows 0, 1, 2, ... by the first key, then the next; equal rows share a rank."""
    rank = codes(keys[0])
    for key in keys[1:]:
        finer = codes(key)
        rank = codes(rank * (finer.max() + 1) + finer)
    return rank


def complexity(column: np.ndarray, direction: Any, name: str) -> np.ndarray:
    """Return numbers that grow with complexity along one parameter."""
    if isinstance(direction, tuple):
        return _listed_position(column, direction, name)
    if direction not in ("smaller", "larger"):
        raise ValueError(
            f"simpler={direction!r} is not a direction. Pass 'smaller' or 'larger' (the values of "
            f"{name!r} that give simpler models), 'size', a dict of parameters, or the values "
            "listed simplest first."
        )
    sign = 1.0 if direction == "smaller" else -1.0
    if column.dtype != object:
        return sign * column
    for value in column:
        if value is not None and not is_number(value):
            raise ValueError(
                f"{name!r} has the value {value!r}, which is neither smaller nor larger than a "
                "number. Pass simpler=[...] with its values listed simplest first."
            )
    # None means "no limit", the most complex value whichever way the numbers run.
    return np.array([np.inf if value is None else sign * value for value in column])


def _listed_position(column: np.ndarray, listed: tuple[Any, ...], name: str) -> np.ndarray:
    # Types first, so that 1 and 1.0 can both be listed; text last, for estimators and tuples.
    exact = {repr(plain(value)): place for place, value in enumerate(listed)}
    places = []
    for value in column.tolist():
        if repr(value) in exact:
            places.append(exact[repr(value)])
        elif value in listed:
            places.append(listed.index(value))
        elif str(value) in listed:
            places.append(listed.index(str(value)))
        else:
            raise ValueError(
                f"simpler= doesn't list the value {value!r} of {name!r}. List every value, "
                "simplest first."
            )
    return np.array(places)


def normalise(simpler: Any) -> Simpler:
    """Copy a declaration, with its lists as tuples."""
    if simpler is None or isinstance(simpler, str):
        return simpler
    if isinstance(simpler, Mapping) and simpler:
        return {name: normalise(direction) for name, direction in simpler.items()}  # type: ignore[misc]
    if np.iterable(simpler) and not isinstance(simpler, set | frozenset | Mapping):
        return tuple(plain(value) for value in simpler)
    raise ValueError(
        f"simpler={simpler!r} gives no order. Pass 'smaller', 'larger', 'size', a dict such as "
        "{'max_depth': 'smaller'}, or a list of the values, simplest first."
    )


def describe(simpler: Simpler, param: str) -> str:
    """Say in words which candidates count as simpler."""
    if simpler is None:
        return "none declared"
    if isinstance(simpler, Mapping):
        return ", then ".join(
            describe(direction, bare(name)) for name, direction in simpler.items()
        )
    if simpler == "size":
        return "smaller size"
    if isinstance(simpler, str):
        return f"{simpler} {param}"
    return f"{param} in the order {', '.join(map(str, simpler))}"
