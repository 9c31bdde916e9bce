"""Parameter values that would mislead if they were sorted as plain numbers."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from onese.core import order
from onese.core.names import bare

# A count when whole and a share when fractional: 1 is one feature, 1.0 is all of them.
_COUNT_OR_SHARE = (
    "max_features",
    "max_samples",
    "min_samples_leaf",
    "min_samples_split",
    "n_components",
    "n_features_to_select",
    "min_df",
    "max_df",
)
_LIMITS = ("max_depth", "max_leaves")  # 0 and -1 are the boosters' "no limit"


def axes_of(
    columns: Mapping[str, np.ndarray],
    *,
    from_search: bool = False,
    none_is_default: Collection[str] = (),
) -> dict[str, np.ndarray]:
    """Return the values to order and draw, for the columns that aren't fit for it as they are.

    "No limit" becomes ``None``. A value that has no place among the numbers becomes text, so
    that it can be drawn, but chosen among only in an order that the user lists.
    """
    axes = {
        name: _restated(bare(name), column, from_search, name in none_is_default)
        for name, column in columns.items()
        if column.dtype == object or bare(name) in (*_COUNT_OR_SHARE, *_LIMITS)
    }
    return {name: axis for name, axis in axes.items() if axis is not columns[name]}


def _restated(
    short: str, column: np.ndarray, from_search: bool, none_is_default: bool
) -> np.ndarray:
    given = column.tolist()
    numbers = [value for value in given if order.is_number(value)]
    mixed = short in _COUNT_OR_SHARE and len({_is_share(short, n) for n in numbers}) == 2

    def shown(value: Any) -> Any:
        if isinstance(value, list | tuple) and len(value) == 1 and order.is_number(value[0]):
            return order.plain(value[0])
        if value is None:
            return "default" if none_is_default and numbers else None
        if not order.is_number(value):
            return None if short == "k" and value == "all" else value
        if short in _LIMITS and value <= 0:
            return None if from_search or value < 0 else "0"  # in a table, 0 may be the root
        return f"{100 * value:g}%" if mixed and _is_share(short, value) else value

    values = [shown(value) for value in given]
    same = all(new is old for new, old in zip(values, given, strict=True))
    return column if same else order.as_column(values)


def _is_share(name: str, value: float) -> bool:
    return isinstance(value, float) and (value < 1 if name == "min_samples_leaf" else value <= 1)


def translate(
    simpler: order.Simpler,
    param: str,
    columns: Mapping[str, np.ndarray],
    axis: Mapping[str, np.ndarray],
) -> order.Simpler:
    """Restate an order for a Curve, which has ``param`` as on the axis and the rest as given.

    ``axis`` holds the columns that differ from those given.
    """

    def restate(name: str, way: Any) -> Any:
        if name not in axis:
            return way
        given, shown = columns[name].tolist(), axis[name].tolist()
        if name == param and isinstance(way, tuple):
            renamed = dict(zip(map(repr, given), shown, strict=True))
            return tuple(renamed.get(repr(value), value) for value in way)
        if name == param or isinstance(way, tuple):
            return way
        rows = np.argsort(order.complexity(axis[name], way, name), kind="stable")
        return tuple({repr(given[row]): given[row] for row in rows}.values())

    if isinstance(simpler, Mapping):
        return {name: restate(name, way) for name, way in simpler.items()}
    return restate(param, simpler)
