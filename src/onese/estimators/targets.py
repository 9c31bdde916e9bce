"""Read each kind of y, or say what is wrong with it."""

import re

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from onese.core.errors import listed
from onese.sizing.data import Target

_TIME = re.compile(r"time|duration|days|weeks|months|years", re.IGNORECASE)
_EVENT = re.compile(r"event|status|dea(d|th)|died", re.IGNORECASE)
_UNINFORMATIVE = re.compile(r"event|stat|cens|delta|^.?$|^f\d$", re.IGNORECASE)
_TWO_COLUMNS = (
    "Pass two columns, the time and then the event (1 if it happened, 0 if censored), or "
    "scikit-survival's structured array."
)


def checked(y: Target, n: int, *, several: bool = False) -> np.ndarray:
    """Return y as one finite column, or with ``several`` as many as it has."""
    target = _as_array(y)
    is_pair = target.shape[1:] == (2,) and sum(map(_is_binary, target.T)) == 1
    if target.dtype.names or (is_pair and (not several or _roles(y) == ["time", "event"])):
        raise ValueError("y holds survival times and events. Use onese.CoxPathCV for those.")
    if target.ndim != 1 and (not several or target.shape[1:] in ((), (1,))):
        target = column_or_1d(y, warn=not several)
    if pd.isna(target).any():
        raise ValueError("y has missing values (NaN). Drop those rows.")
    if target.dtype.kind == "c" or (target.dtype.kind == "f" and np.isinf(target).any()):
        raise ValueError("y has infinite or complex values. Pass real, finite numbers.")
    if target.dtype == object:  # as pandas' nullable columns are
        target = check_array(y, ensure_2d=False, dtype=None).reshape(target.shape)
    return _with_length(target, n)


def numbers(y: np.ndarray) -> np.ndarray:
    """Return a regression's y as floats."""
    try:
        return y.astype(float)
    except ValueError:
        raise ValueError("y holds text. Pass numbers, or use a classifier for labels.") from None


def counts(y: np.ndarray) -> np.ndarray:
    """Return counts or rates, which are never negative."""
    if ((y := numbers(y)) < 0).any():
        raise ValueError(
            f"y is negative in row {np.argmax(y < 0)}. A Poisson model needs counts of zero or "
            "more; for any other number use onese.ElasticNetPathCV."
        )
    return y


def labels(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return class labels, of which there must be two or more."""
    check_classification_targets(y)
    weighed = y[weights > 0]
    if (weighed == weighed[0]).all():
        raise ValueError(f"y has only one class, {weighed[0]}. Pass rows of two or more classes.")
    return y


def survival(y: Target, n: int) -> np.ndarray:
    """Return a survival outcome as a (rows, 2) array of times and events."""
    table = _as_array(y)
    if table.dtype.names:  # the boolean field is the event, wherever it stands
        columns = sorted((table[name] for name in table.dtype.names), key=lambda c: c.dtype == bool)
        table = np.column_stack(columns)
    if table.shape[1:] != (2,):
        raise ValueError(f"y has shape {table.shape}. {_TWO_COLUMNS}")
    if pd.isna(table).any():
        raise ValueError("y has missing times or events (NaN). Drop those rows.")
    try:
        time, event = (table := _with_length(table.astype(float), n)).T
    except (TypeError, ValueError) as error:
        raise ValueError(f"y can't be read ({error}). {_TWO_COLUMNS}") from None
    by_name = _roles(y) == ["event", "time"] and _is_binary(time)
    if by_name or (_is_binary(time) and not _is_binary(event)):
        raise ValueError(f"The columns of y look swapped: the first is all 0 or 1. {_TWO_COLUMNS}")
    if not _is_binary(event):
        swapped = "they may be swapped" if len(np.unique(time)) < len(np.unique(event)) else ""
        raise ValueError(
            f"The event column of y has the values {listed(np.unique(event).tolist(), 5)}; "
            f"{swapped or 'recode it, such as with status == 2'}. {_TWO_COLUMNS}"
        )
    if (bad := (time < 0) | np.isinf(time)).any():
        raise ValueError(
            f"The time in row {bad.argmax()} of y is negative or infinite. Pass the time from the "
            "start of follow-up to the event or to censoring."
        )
    return table


def event_name(y: Target) -> str | None:
    """Return the name of a survival outcome's event column, if it says what happened."""
    kinds = np.asarray(y).dtype
    names = [name for name in kinds.names or () if kinds[name].kind == "b"]
    names = names or list(getattr(y, "columns", ()))[1:]
    return next((n for n in names if isinstance(n, str) and not _UNINFORMATIVE.search(n)), None)


def _as_array(y: Target) -> np.ndarray:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    return np.asarray(y)


def _is_binary(column: np.ndarray) -> bool:
    return not pd.isna(column).any() and bool(((column == 0) | (column == 1)).all())


def _roles(y: Target) -> list[str | None]:
    """Return "time", "event" or None for each of a frame's columns, by its name."""
    names = map(str, getattr(y, "columns", ()))
    return ["time" if _TIME.search(n) else "event" if _EVENT.search(n) else None for n in names]


def _with_length(y: np.ndarray, n: int) -> np.ndarray:
    if len(y) != n:
        raise ValueError(f"X and y have inconsistent numbers of samples: {n} and {len(y)}")
    return y
