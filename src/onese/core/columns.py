"""Columns of parameter values, which may be numbers, ``None``, text or whole estimators."""

import enum
import re
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, TypeGuard

import numpy as np

_ESTIMATOR = re.compile(r"[A-Z]\w*\(.*\)", re.DOTALL)


class _Unset(enum.Enum):
    UNSET = "unset"

    def __repr__(self) -> str:
        return "unset"

    __str__ = __repr__


UNSET = _Unset.UNSET
"""The value of a parameter that a candidate doesn't have, as in a list of grids."""


def is_number(value: object) -> TypeGuard[float]:
    """Tell numbers from ``None``, booleans and categories."""
    return isinstance(value, Real) and not isinstance(value, bool)


def is_step(value: object) -> bool:
    """Tell whether a value is a whole estimator, or the text of one."""
    if isinstance(value, str):
        return value in ("passthrough", "drop") or bool(_ESTIMATOR.fullmatch(value))
    return hasattr(value, "fit")


def plain(value: object) -> Any:
    """Return a NumPy scalar as Python's own, and anything else as it is."""
    return value.item() if isinstance(value, np.generic) else value


def as_column(values: Iterable[object]) -> np.ndarray:
    """Copy parameter values into an array, keeping each one's type: 1 isn't always 1.0."""
    if hasattr(values, "__array__") and np.asarray(values).dtype.kind in "iuf":
        return np.array(values)
    items = [plain(value) for value in values]
    if {type(item) for item in items} in ({int}, {float}):
        return np.array(items)
    return np.fromiter(items, dtype=object, count=len(items))


def codes(column: np.ndarray) -> np.ndarray:
    """Number a column's distinct values from 0, in an order that doesn't depend on the rows'."""
    if column.dtype != object:
        return np.unique(column, return_inverse=True)[1]
    by_identity = {  # an estimator's repr is slow, and a grid holds the same one many times
        identity: (0, value, type(value).__name__) if is_number(value) else (1, 0, repr(value))
        for identity, value in {id(value): value for value in column}.items()
    }
    keys = [by_identity[id(value)] for value in column]
    numbering = {key: code for code, key in enumerate(sorted(set(keys)))}
    return np.array([numbering[key] for key in keys], dtype=int)


def varies(column: np.ndarray) -> bool:
    """Tell whether a column holds more than one value."""
    values = codes(column) if column.dtype == object else column
    return bool((values != values[:1]).any())


def dense_rank(keys: Sequence[np.ndarray], length: int = 0) -> np.ndarray:
    """Rank rows 0, 1, 2, ... by the first key, then the next. With no keys, all ``length`` tie."""
    rank = codes(keys[0]) if keys else np.zeros(length, dtype=int)
    for key in keys[1:]:
        finer = codes(key)
        rank = codes(rank * (finer.max() + 1) + finer)
    return rank


def is_unset(column: np.ndarray) -> np.ndarray:
    """Mark the candidates that don't have this parameter."""
    if column.dtype != object:
        return np.zeros(len(column), dtype=bool)
    return np.array([value is UNSET for value in column], dtype=bool)
