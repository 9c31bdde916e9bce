"""A searched parameter: its values, where each stands on an axis, and which way is simpler."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from onese.core.columns import UNSET, as_column, is_number, is_step, is_unset, plain, varies
from onese.core.curve import Params
from onese.core.names import LEARNING_RATE, SETS_KIND, Meaning, bare, meaning, squash
from onese.core.order import Way, complexity

# A count when whole and a share when fractional: 1 is one feature, 1.0 is all of them.
_COUNT_OR_SHARE = (
    *("max_features", "max_samples", "min_samples_leaf", "min_samples_split", "n_components"),
    *("n_features_to_select", "min_df", "max_df"),
)
_LIMITS = ("max_depth", "max_leaves")  # 0 and -1 are the boosters' "no limit"
_NONE_IS_DEFAULT = ("gamma", "n_nonzero_coefs", "n_features_to_select", "n_estimators")
_OF_TREES = re.compile(r"depth|leaves|leafnodes|estimators|trees|rounds")
DEFAULT = "default"  # stands for a None whose value isn't known


class Parameter(NamedTuple):
    """One parameter, with a value for each candidate."""

    values: np.ndarray  # as the estimator takes them
    axis: np.ndarray  # as they are ordered and drawn: None is "no limit", and text has no place
    meaning: Meaning
    way: Way | None  # None where it isn't known which values are simpler
    varied: bool  # in the whole search, of which these candidates may be a part

    @classmethod
    def of(
        cls,
        name: str,
        values: Iterable[object],
        known: Meaning | None = None,
        *,
        stand_ins: Mapping[object, object] | None = None,
        n_inputs: int | None = None,
    ) -> "Parameter":
        """Describe a parameter by its name, or by what is ``known`` of it in its estimator.

        ``stand_ins`` says what None and 0 mean there, and ``n_inputs`` counts a network's inputs.
        """
        column, known = as_column(values), known or meaning(name)
        axis = _axis(bare(name), column, stand_ins or {})
        items = (
            [item for item in axis.tolist() if item is not UNSET] if axis.dtype == object else []
        )
        way: Way | None = known.simpler
        if any(is_step(item) for item in items):
            way, known = None, Meaning(effect=SETS_KIND)
        elif way and any(isinstance(item, tuple | list) for item in items):
            way = _by_weights(items, n_inputs) if "hidden" in name else _by_span(items)
        elif items and not any(map(is_number, items)):
            way = None
        if known.scale == "count" and column.dtype.kind == "f" and column.max() <= 1:
            known = known._replace(scale="linear")  # shares, not counts
        return cls(column, axis, known, way, varies(column))

    def is_placed(self) -> bool:
        """Tell whether the direction is known, and gives every candidate a place."""
        return bool(self.way and not np.isnan(complexity(self.way, self.axis, self.values)).any())

    def take(self, rows: np.ndarray) -> "Parameter":
        """Return the parameter for some of the candidates."""
        values, axis = as_column(self.values[rows].tolist()), as_column(self.axis[rows].tolist())
        return self._replace(values=values, axis=axis)


def by_name(
    columns: Mapping[str, Iterable[object]], *, from_search: bool = False
) -> dict[str, Parameter]:
    """Describe parameters whose estimator isn't known."""
    boosted = any(_OF_TREES.search(squash(name)) for name in columns)
    found = {}
    for name, column in columns.items():
        is_rate = meaning(name) == LEARNING_RATE._replace(simpler=None)
        known = LEARNING_RATE if is_rate and boosted else None
        # In a search a depth of 0 is a booster's "no limit"; in a table it may be the root.
        stand_ins: dict[object, object] = {} if from_search else {0: "0"}
        found[name] = Parameter.of(name, column, known, stand_ins=stand_ins)
    return found


def columns_of(rows: Sequence[Params]) -> dict[str, list[object]]:
    """Turn each candidate's parameters into a column per parameter."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name, UNSET) for row in rows] for name in names}


def rows_of(parameters: Mapping[str, Parameter]) -> list[Params]:
    """Turn the columns back into each candidate's parameters."""
    rows = zip(*(parameter.values.tolist() for parameter in parameters.values()), strict=True)
    return [{k: v for k, v in zip(parameters, row, strict=True) if v is not UNSET} for row in rows]


def _axis(name: str, column: np.ndarray, stand_ins: Mapping[object, object]) -> np.ndarray:
    if column.dtype != object and name not in (*_COUNT_OR_SHARE, *_LIMITS):
        return column
    given = column[~is_unset(column)].tolist()
    numbers = [value for value in given if is_number(value)]
    mixed = name in _COUNT_OR_SHARE and len({_is_share(name, n) for n in numbers}) == 2
    all_single = all(len(value) == 1 for value in given if isinstance(value, list | tuple))

    def shown(value: object) -> object:
        if isinstance(value, list | tuple) and all_single and is_number(value[0]):
            return plain(value[0])
        if value is None:
            usual = 31 if name == "num_leaves" else DEFAULT if name in _NONE_IS_DEFAULT else None
            return stand_ins.get(None, usual) if numbers else None
        if not is_number(value):
            return None if name == "k" and value == "all" else value
        if name in _LIMITS and value <= 0:
            return stand_ins.get(value)
        return f"{100 * value:g}%" if mixed and _is_share(name, value) else value

    return as_column([shown(value) for value in column.tolist()])


def _is_share(name: str, value: float) -> bool:
    return isinstance(value, float) and (value < 1 if name == "min_samples_leaf" else value <= 1)


def _by_weights(shapes: list[object], n_inputs: int | None) -> Way | None:
    """List hidden layers by their number of weights, unless that hangs on unknown inputs."""

    def weights(inputs: int) -> Callable[[list[float]], float]:
        return lambda layers: sum(a * b for a, b in pairwise([inputs, *layers, 1]))

    few, many = (_listed_by(shapes, weights(n_inputs or inputs)) for inputs in (1, 10**6))
    return few if few == many else None


def _by_span(ranges: list[object]) -> Way | None:
    """List ranges, such as those of n-grams, by their upper end and then by their width."""
    return _listed_by(ranges, lambda ends: ends[-1] - ends[0] / 1000)


def _listed_by(values: list[object], key: Callable[[list[float]], float]) -> Way | None:
    distinct = {repr(value): value for value in values}
    numbers: dict[str, list[Any]] = {
        text: list(value) if isinstance(value, list | tuple) else [value]
        for text, value in distinct.items()
    }
    if not all(each and all(map(is_number, each)) for each in numbers.values()):
        return None
    return tuple(distinct[text] for text in sorted(distinct, key=lambda t: (key(numbers[t]), t)))
