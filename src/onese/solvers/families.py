"""The losses. Scores are (fits, outputs, rows): several fits, such as folds, are worked at once."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

DEVIANCE_BOUNDS = -2 * np.log([1 - 1e-5, 1e-5])  # glmnet clips the probabilities that it scores
LARGEST_EXPONENT = 300.0


class Curvature(NamedTuple):
    """A loss's second derivative in the scores: ``diag(diagonal) - C.T @ C``.

    ``C`` multiplies the scores by ``mix``, sums over the outputs, and applies ``pool`` to the rows.
    """

    diagonal: np.ndarray
    mix: np.ndarray | None = None
    pool: Callable[[np.ndarray, slice], np.ndarray] | None = None

    def couple(self, mixed: np.ndarray, fits: slice) -> np.ndarray:
        """Return ``C @ scores`` for some of the fits, given the mixed scores."""
        return self.pool(mixed, fits) if self.pool else mixed


class Family(ABC):
    """A target and its loss: half the deviance, weighted by ``weights`` (fits, 1, rows)."""

    n_outputs = 1
    has_intercept = True
    separable = False  # whether a perfect fit takes infinite coefficients
    scored = False
    weights: np.ndarray

    def __init__(self, y: ArrayLike) -> None:
        self.y = np.asarray(y, dtype=float)

    def on(self, rows: np.ndarray | slice, weights: np.ndarray, scored: bool = False) -> Self:
        """Return the family on some rows, under each fit's weights (fits, rows).

        If ``scored``, its deviance is the one that glmnet cross-validates.
        """
        family = copy.copy(self)
        family.scored = scored
        family.y, family.weights = self.y[..., rows], weights[:, None]
        return family

    def mean(self) -> np.ndarray:
        """Return each fit's mean target, as (fits, outputs)."""
        return (self.weights * self.y).sum(axis=-1) / self.weights.sum(axis=-1)

    def deviance(self, scores: np.ndarray) -> np.ndarray:
        """Return each fit's weighted sum of deviances."""
        rows = self.row_deviances(scores)
        if self.scored and self.separable:
            rows = rows.clip(*DEVIANCE_BOUNDS)
        return (rows * self.weights[:, 0]).sum(axis=-1)

    def unit(self) -> np.ndarray:
        """Return each fit's size of a change in the scores that counts as large."""
        return np.ones(len(self.weights))

    @abstractmethod
    def null_intercepts(self, offset: np.ndarray | float) -> np.ndarray:
        """Return the intercepts (fits, outputs) of the model with no features, or a near guess."""

    @abstractmethod
    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        """Return the loss's downhill slope in each score, and its curvature."""

    @abstractmethod
    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        """Return each row's unweighted deviance, as (fits, rows)."""


class Gaussian(Family):
    """Squared error. An offset is taken off ``y`` beforehand."""

    def unit(self) -> np.ndarray:
        return np.sqrt(self.deviance(self.mean()[..., None]))

    def null_intercepts(self, offset: np.ndarray | float) -> np.ndarray:
        return self.mean()

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        return self.weights * (self.y - scores), Curvature(self.weights)

    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        return (self.y - scores[:, 0]) ** 2


class Poisson(Family):
    """Counts, with a log link."""

    def unit(self) -> np.ndarray:
        return np.maximum(self.mean()[:, 0], 1) ** -0.5

    def null_intercepts(self, offset: np.ndarray | float) -> np.ndarray:
        return np.log(self.mean() / (self.weights * _exp(offset)).sum(axis=-1))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        expected = self.weights * _exp(scores)
        return self.weights * self.y - expected, Curvature(expected)

    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        return 2 * (xlogy(self.y, self.y) - self.y * (1 + scores[:, 0]) + _exp(scores[:, 0]))


class Binomial(Family):
    """Two classes, coded 0 and 1. The score is the log-odds of 1."""

    separable = True

    def null_intercepts(self, offset: np.ndarray | float) -> np.ndarray:
        odds = (self.weights @ self.y) / (self.weights @ (1 - self.y))
        return np.log(odds) - (self.weights * offset).sum(axis=-1)

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        sign = 2 * self.y - 1
        wrong = 1 / (1 + _exp(sign * scores))  # keeps its digits where 1 - right would not
        weighted = self.weights * wrong
        return sign * weighted, Curvature(weighted * (1 - wrong))

    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        against = (1 - 2 * self.y) * scores[:, 0]
        return 2 * (np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))


class Multinomial(Family):
    """Classes coded from 0 up, with a score for each."""

    separable = True

    def __init__(self, codes: ArrayLike) -> None:
        self.n_outputs = int(np.max(codes)) + 1
        super().__init__(np.asarray(codes) == np.arange(self.n_outputs)[:, None])

    def null_intercepts(self, offset: np.ndarray | float) -> np.ndarray:
        return np.log(self.mean()) - (self.weights * offset).sum(axis=-1)

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        chances = probabilities(scores)
        expected = self.weights * chances
        chances *= np.sqrt(self.weights)
        return self.weights * self.y - expected, Curvature(expected, chances)

    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        scores = scores - scores.max(axis=1, keepdims=True)
        return 2 * (np.log(np.exp(scores).sum(axis=1)) - (self.y * scores).sum(axis=1))


class Cox(Family):
    """Right-censored times, by the partial likelihood with Breslow's or Efron's ties."""

    has_intercept = False
    separable = True

    def __init__(self, time: ArrayLike, event: ArrayLike, ties: str = "breslow") -> None:
        super().__init__(np.array([time, event], dtype=float))
        self.ties = ties

    def on(self, rows: np.ndarray | slice, weights: np.ndarray, scored: bool = False) -> Self:
        family = super().on(rows, weights, scored)
        family._find_risk_sets()
        return family

    def _find_risk_sets(self) -> None:
        # Latest first, and events last among ties: a risk set is then the rows up to some place.
        time, event = self.y
        self.order = np.lexsort((event, -time))
        places = np.flatnonzero(event[self.order])
        self.events = self.order[places]
        _, first, tie, counts = np.unique(-time[self.events], True, True, True)
        self.starts, self.ends = places[first][tie], places[first + counts - 1][tie]
        place = np.argsort(self.order)
        self.first_at_risk = np.searchsorted(self.ends, place)
        self.first_survived = np.searchsorted(self.starts, place, side="right")
        self.observed = self.weights * event

        # Each event has a mass, and under Efron's rule leaves out a fraction of those tied with it.
        self.mass, self.fraction = self.weights[:, 0, self.events], None
        tied_weight = np.add.reduceat(self.mass, first, axis=1)[:, tie]
        if self.ties == "efron" and not self.scored and (counts > 1).any():
            present = 1 * (self.mass > 0)
            n_tied = np.maximum(np.add.reduceat(present, first, axis=1)[:, tie], 1)
            earlier = present.cumsum(axis=1) - present
            self.fraction = present * (earlier - earlier[:, first][:, tie]) / n_tied
            self.mass = present * tied_weight / n_tied
            tied_weight = tied_weight * (1 - self.fraction)
        self.saturated = -xlogy(self.mass, tied_weight).sum(axis=1)

    def _sum_at_risk(self, values: np.ndarray, fits: slice) -> np.ndarray:
        """Return the sum of ``values`` (any, rows) over each event's risk set."""
        totals = values.take(self.order, axis=1).cumsum(axis=1)
        sums = totals.take(self.ends, axis=1)
        if self.fraction is not None:
            untied = totals.take(self.starts - 1, axis=1) * (self.starts > 0)
            sums += self.fraction[fits] * (untied - sums)
        return sums

    def _risks(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the scores shifted for ``exp``, the weighted risks, and each risk set's total."""
        weights = self.weights[:, 0]
        scores = np.where(weights > 0, scores[:, 0], 0)
        top, bottom = scores.max(axis=1, keepdims=True), scores.min(axis=1, keepdims=True)
        scores -= (top + bottom) / 2
        if (top - bottom).max() > 4 * LARGEST_EXPONENT:  # times that are ordered almost perfectly
            limit = 0.9 * np.log(np.finfo(np.longdouble).max)
            scores = scores.astype(np.longdouble).clip(-limit, limit)
        risks = weights * np.exp(scores)
        return scores, risks, np.where(self.mass > 0, self._sum_at_risk(risks, slice(None)), 1)

    def null_intercepts(self, offset: np.ndarray | float) -> np.ndarray:
        return np.zeros((len(self.weights), 1))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        _, risks, totals = self._risks(scores)
        jumps = self.mass / totals
        if self.fraction is None:
            hazard = _tail_sums(jumps, self.first_at_risk)
        else:
            hazard = _tail_sums(jumps * (1 - self.fraction), self.first_at_risk)
            hazard += _tail_sums(jumps * self.fraction, self.first_survived)
        expected = np.asarray(risks * hazard, dtype=float)[:, None]
        scale = np.sqrt(self.mass) / totals

        def pool(mixed: np.ndarray, fits: slice) -> np.ndarray:
            return np.asarray(self._sum_at_risk(mixed, fits) * scale[fits], dtype=float)

        return self.observed - expected, Curvature(expected, risks[:, None], pool)

    def deviance(self, scores: np.ndarray) -> np.ndarray:
        shifted, _, totals = self._risks(scores)
        own = (self.observed[:, 0] * shifted).sum(axis=1)
        return 2 * (self.saturated - own + (self.mass * np.log(totals)).sum(axis=1)).astype(float)

    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        raise TypeError("The partial likelihood is not a sum over rows.")


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Turn (..., outputs, rows) scores into (..., classes, rows). One output is two classes."""
    if scores.shape[-2] == 1:
        return 1 / (1 + _exp(np.concatenate([scores, -scores], axis=-2)))
    odds = np.exp(scores - scores.max(axis=-2, keepdims=True))
    odds /= odds.sum(axis=-2, keepdims=True)
    return odds


def _exp(scores: np.ndarray | float) -> np.ndarray:
    return np.exp(np.minimum(scores, LARGEST_EXPONENT))


def _tail_sums(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return ``values[:, start:].sum(axis=1)`` for each start."""
    sums = np.zeros((len(values), values.shape[1] + 1), values.dtype)
    np.cumsum(values[:, ::-1], axis=1, out=sums[:, -2::-1])
    return sums.take(starts, axis=1)
