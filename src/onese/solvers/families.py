"""The losses. Scores are (fits, outputs, rows): several fits, such as folds, are worked at once."""

import copy
from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from onese.solvers.risk_sets import Pool, RiskSets

DEVIANCE_BOUNDS = -2 * np.log([1 - 1e-5, 1e-5])  # glmnet clips the probabilities that it scores
LARGEST_EXPONENT = 300.0


class Curvature(NamedTuple):
    """A loss's second derivative in the scores: ``diag(diagonal) - C.T @ C``.

    ``C`` multiplies the scores by ``mix``, sums over the outputs, and applies ``pool`` to the rows.
    """

    diagonal: np.ndarray
    mix: np.ndarray | None = None
    pool: Pool | None = None

    def own(self) -> np.ndarray:
        """Return the second derivative in each score alone, or for Cox a bound on it."""
        if self.mix is None or self.pool:
            return self.diagonal
        return np.maximum(self.diagonal - self.mix**2, 0)

    def couple(self, mixed: np.ndarray, fits: slice) -> np.ndarray:
        """Return ``C @ scores`` for some of the fits, given the mixed scores."""
        return self.pool.apply(mixed, fits) if self.pool else mixed

    def times(self, scores: np.ndarray, fits: slice) -> np.ndarray:
        """Return the product with scores, for some of the fits."""
        product = self.diagonal[fits] * scores
        if self.mix is not None:
            coupled = self.couple((self.mix[fits] * scores).sum(axis=1), fits)
            back = self.pool.transpose(coupled, fits) if self.pool else coupled
            product -= self.mix[fits] * back[:, None]
        return product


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
        return np.maximum(self.mean()[:, 0], 1) ** -0.5 / 2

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
        odds = _exp(sign * scores)  # of the true class
        inverse = odds + 1
        residuals = self.weights / inverse
        odds /= inverse
        odds *= residuals
        residuals *= sign
        return residuals, Curvature(odds)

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
        expected, residuals = self.weights * chances, self.y - chances
        residuals *= self.weights
        chances *= np.sqrt(self.weights)
        return residuals, Curvature(expected, chances)

    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        scores = scores - scores.max(axis=1, keepdims=True)
        return 2 * (np.log(np.exp(scores).sum(axis=1)) - (self.y * scores).sum(axis=1))


class Cox(Family):
    """Right-censored times, by the partial likelihood with Breslow's or Efron's ties."""

    has_intercept = False
    separable = True
    sets: RiskSets
    observed: np.ndarray  # the events' weights

    def __init__(self, time: ArrayLike, event: ArrayLike, ties: str = "breslow") -> None:
        super().__init__(np.array([time, event], dtype=float))
        self.ties = ties

    def on(self, rows: np.ndarray | slice, weights: np.ndarray, scored: bool = False) -> Self:
        family = super().on(rows, weights, scored)
        family.sets = RiskSets(
            family.y[0], family.y[1], weights, self.ties == "efron" and not scored
        )
        family.observed = family.weights * family.y[1]
        return family

    def _risks(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the scores as they go into ``exp``, the weighted risks, and each set's total."""
        scores, weights = scores[:, 0], self.weights[:, 0]
        if max(scores.max(), -scores.min()) > LARGEST_EXPONENT:
            used = np.where(weights > 0, scores, np.nan)
            middle = (np.nanmax(used, axis=1) + np.nanmin(used, axis=1)) / 2
            scores = np.nan_to_num(used - middle[:, None])
            if scores.max() > 2 * LARGEST_EXPONENT:  # the times are ordered almost perfectly
                limit = 0.9 * np.log(np.finfo(np.longdouble).max)
                scores = scores.astype(np.longdouble).clip(-limit, limit)
        risks = np.exp(scores)
        risks *= weights
        return scores, risks, self.sets.sums(risks, slice(None)) + (self.sets.mass == 0)

    def null_intercepts(self, offset: np.ndarray | float) -> np.ndarray:
        return np.zeros((len(self.weights), 1))

    def derivatives(self, scores: np.ndarray) -> tuple[np.ndarray, Curvature]:
        _, risks, totals = self._risks(scores)
        hazard = self.sets.spread(self.sets.mass / totals, slice(None))
        expected = np.asarray(risks * hazard, dtype=float)[:, None]
        pool = Pool(self.sets, self.sets.root_mass / totals)
        return self.observed - expected, Curvature(expected, risks[:, None], pool)

    def deviance(self, scores: np.ndarray) -> np.ndarray:
        scores, _, totals = self._risks(scores)
        fit = (self.observed[:, 0] * scores).sum(axis=1) - (self.sets.mass * np.log(totals)).sum(
            axis=1
        )
        return 2 * (self.sets.saturated - fit).astype(float)

    def row_deviances(self, scores: np.ndarray) -> np.ndarray:
        raise TypeError("The partial likelihood is not a sum over rows.")


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Turn (..., outputs, rows) scores into (..., classes, rows). One output is two classes."""
    if scores.shape[-2] == 1:
        return 1 / (1 + _exp(np.concatenate([scores, -scores], axis=-2)))
    if max(scores.max(), -scores.min()) > LARGEST_EXPONENT:
        scores = scores - scores.max(axis=-2, keepdims=True)
    odds = np.exp(scores)
    odds *= 1 / odds.sum(axis=-2, keepdims=True)
    return odds


def _exp(scores: np.ndarray | float) -> np.ndarray:
    safe = np.max(scores) <= LARGEST_EXPONENT
    return np.exp(scores if safe else np.minimum(scores, LARGEST_EXPONENT))
