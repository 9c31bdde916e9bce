"""Sums over the risk sets of a Cox model, in time and memory linear in rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

RUN = 16
PARTIAL_SUMS = np.triu(np.ones((RUN, RUN)))


class RiskSets:
    """The denominators of the partial likelihood, under each fit's weights (fits, rows).

    Breslow's rule has one for each event time. Efron's has one for each event, which leaves out a
    ``fraction`` of those tied with it. Each has a ``mass``, the weight of its events.
    """

    def __init__(
        self, time: np.ndarray, event: np.ndarray, weights: np.ndarray, efron: bool
    ) -> None:
        # Latest first, and events last among ties: a risk set is then the rows up to some place.
        self.order = np.lexsort((event, -time))
        places = np.flatnonzero(event[self.order])
        events = self.order[places]
        _, first, tie, counts = np.unique(-time[events], True, True, True)
        self.starts, self.ends = places[first], places[first + counts - 1]
        self.mass = perfect = np.add.reduceat(weights[:, events], first, axis=1)
        self.fraction = None
        if efron and (counts > 1).any():
            self.starts, self.ends = self.starts[tie], self.ends[tie]
            present = 1 * (weights[:, events] > 0)
            n_tied = np.maximum(np.add.reduceat(present, first, axis=1)[:, tie], 1)
            earlier = present.cumsum(axis=1) - present
            self.fraction = present * (earlier - earlier[:, first[tie]]) / n_tied
            self.mass, perfect = (
                present * perfect[:, tie] / n_tied,
                perfect[:, tie] * (1 - self.fraction),
            )
        self.root_mass, self.saturated = np.sqrt(self.mass), -xlogy(self.mass, perfect).sum(axis=1)

        place = np.empty_like(self.order)
        place[self.order] = np.arange(len(place))
        self.n_at_risk = len(self.ends) - np.searchsorted(self.ends, np.arange(len(place)))[place]
        if self.fraction is not None:
            self.n_survived = len(self.ends) - np.searchsorted(self.starts, place, side="right")

    def sums(self, values: np.ndarray, fits: slice) -> np.ndarray:
        """Return the sum of ``values`` (any, rows) over each risk set."""
        totals = _running_sums(values, self.order)
        sums = totals.take(self.ends + 1, axis=1)
        if self.fraction is not None:
            sums += self.fraction[fits] * (totals.take(self.starts, axis=1) - sums)
        return sums

    def spread(self, values: np.ndarray, fits: slice) -> np.ndarray:
        """Return each row's sum of ``values`` (any, sets) over the sets that it is in."""
        backward = np.arange(values.shape[1])[::-1]
        if self.fraction is None:
            return _running_sums(values, backward).take(self.n_at_risk, axis=1)
        left_out = values * self.fraction[fits]
        whole = _running_sums(values - left_out, backward).take(self.n_at_risk, axis=1)
        return whole + _running_sums(left_out, backward).take(self.n_survived, axis=1)


class Pool(NamedTuple):
    """The map from rows to scaled sums over the risk sets."""

    sets: RiskSets
    scale: np.ndarray

    def apply(self, values: np.ndarray, fits: slice) -> np.ndarray:
        """Return the scaled sums of each row of ``values``."""
        return np.asarray(self.sets.sums(values, fits) * self.scale[fits], dtype=float)

    def transpose(self, values: np.ndarray, fits: slice) -> np.ndarray:
        """Return the product with the map's transpose."""
        return self.sets.spread(values * self.scale[fits], fits)


def _running_sums(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return an array whose column k is the sum of the first k columns, taken in this order."""
    n = len(order)
    padded = values.take(
        np.concatenate([order[:1], order, order[:1].repeat(-(n + 1) % RUN)]), axis=1
    )
    padded[:, 0] = 0
    if padded.size < 4000 or padded.dtype != float:
        return padded.cumsum(axis=1)
    # cumsum waits for each addition. Short runs as a matrix product are three times as fast.
    runs = padded.reshape(len(values), -1, RUN)
    runs[:, 1:, 0] += (runs @ PARTIAL_SUMS[:, -1])[:, :-1].cumsum(axis=1)
    return (runs.reshape(-1, RUN) @ PARTIAL_SUMS).reshape(padded.shape)
