"""Turn what a caller passed into arrays, or say what is wrong with it."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np

from onese.core.columns import as_column, is_number
from onese.core.errors import KeywordError, listed


def numbers(values: object, name: str, length: int | None = None, ndim: int = 1) -> np.ndarray:
    """Copy ``values`` into a float array with one row per candidate."""
    try:
        # Masked entries are missing; a plain conversion would expose what lies under them.
        array: np.ndarray = np.ma.filled(np.ma.array(values, dtype=float, copy=True), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold only numbers, in rows of equal length ({error}). "
            "Use NaN for a missing value."
        ) from None
    if array.ndim != ndim:
        shape = "one number per candidate" if ndim == 1 else "a (candidates, splits) array"
        raise ValueError(f"{name} has shape {array.shape}. Pass {shape}.")
    return array if length is None else same_length(array, name, length)


def same_length(array: np.ndarray, name: str, length: int) -> np.ndarray:
    """Refuse a column that doesn't have one row per candidate."""
    if len(array) != length:
        raise ValueError(
            f"{name} has {len(array)} rows but there are {length} candidates. "
            "Pass one row per candidate."
        )
    return array


def axis_values(values: Iterable[object], name: str) -> np.ndarray:
    """Copy the x axis's values: numbers where all are numbers, otherwise objects."""
    if isinstance(values, str) or not np.iterable(values):
        raise ValueError(f"x is {values!r}. Pass one value per candidate.")
    x = as_column(values)
    if x.ndim != 1:
        raise ValueError(f"x has shape {x.shape}. Pass one value per candidate.")
    if len(x) == 0:
        raise ValueError("There are no candidates. Pass at least one row.")
    if x.dtype == object and all(map(is_number, x)):
        x = x.astype(float)
    missing = [is_number(v) and v != v for v in x] if x.dtype == object else np.isnan(x)
    if np.any(missing):
        raise ValueError(
            f"{name!r} is missing at position {np.argmax(missing)}. Give every candidate a "
            "value, with None for 'no limit'."
        )
    return x


def not_negative(array: np.ndarray, name: str) -> np.ndarray:
    """Refuse negative and infinite values; missing ones pass."""
    wrong = np.flatnonzero((array < 0) | np.isinf(array))
    if wrong.size:
        raise ValueError(
            f"{name} is {array[wrong[0]]:g} at position {wrong[0]}, but can't be negative or "
            "infinite. Check that the right values were passed, with their sign unchanged."
        )
    return array


def fold_weights(values: object, n_splits: int) -> np.ndarray:
    """Copy one positive weight per split."""
    weights = np.array(values, dtype=float)
    if weights.shape != (n_splits,) or not (np.isfinite(weights) & (weights > 0)).all():
        raise ValueError(f"weights is {weights}. Pass {n_splits} positive numbers, one per split.")
    return weights


def fold_count(n_folds: object, n_splits: int | None = None) -> int:
    """Check the number of folds in one repeat, against the number of splits if known."""
    least = 1 if n_splits in (None, 1) else 2
    if not isinstance(n_folds, Integral) or isinstance(n_folds, bool) or int(n_folds) < least:
        raise KeywordError(
            {"n_folds": n_folds}, " isn't a fold count. Pass a whole number, 2 or more."
        )
    if n_splits is not None and n_splits % int(n_folds):
        raise KeywordError(
            f"{n_splits} splits don't make whole repeats of ",
            {"n_folds": n_folds},
            ". Pass the number of folds in one repeat.",
        )
    return int(n_folds)


def one_of(value: object, name: str, choices: tuple[object, ...]) -> None:
    """Refuse a value that isn't among the choices."""
    if value not in choices:
        known = listed(choice for choice in choices if choice is not None)
        raise KeywordError({name: value}, f" is not known. Pass one of {known}.")
