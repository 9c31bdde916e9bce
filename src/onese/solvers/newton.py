"""Minimise a penalised log loss on given columns, at one penalty after another."""

import math
from typing import Any

import numpy as np

from onese.solvers.design import cross_product
from onese.solvers.quadratic import NOT_CONVERGED, ActiveSet

TOLERANCE = 1e-10  # on the slope of a standardised column
PRECISION = 3e-7  # of the log-odds
SLOW, FAST = 1 / 3, 1 / 30  # a step's size over the one before
LARGE_STEP = 0.3


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Turn (..., outputs, rows) log-odds into probabilities. One output is the second class."""
    if scores.shape[-2] == 1:
        return 1 / (1 + np.exp(-np.maximum(scores, -700)))
    odds = np.exp(scores - scores.max(axis=-2, keepdims=True))
    return odds / odds.sum(axis=-2, keepdims=True)


class Loss:
    """Mean log loss on ``Z``, whose first column is ones. A point lists each output in turn."""

    def __init__(self, Z: Any, y: np.ndarray, weights: np.ndarray) -> None:
        self.Z, self.y, self.weights = Z, y, weights
        self.transposed = Z.T  # slow to make for a sparse Z
        self.penalised = np.tile(np.arange(self.Z.shape[1]) > 0, len(y)) * 1.0

    def scores(self, x: np.ndarray) -> np.ndarray:
        flat = (self.Z @ x.reshape(-1, self.Z.shape[1]).T).T
        return np.ascontiguousarray(flat).reshape(*x.shape[:-1], *self.y.shape)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return probabilities(self.scores(x))

    def value(self, scores: np.ndarray) -> float:
        if len(scores) == 1:
            total = np.maximum(scores[0], 0) + np.log1p(np.exp(-np.abs(scores[0])))
        else:
            top = scores.max(axis=0)
            total = top + np.log(np.exp(scores - top).sum(axis=0))
        return float(self.weights @ (total - (self.y * scores).sum(axis=0)))

    def slope(self, fitted: np.ndarray) -> np.ndarray:
        """Return the downhill gradient, given the fitted probabilities."""
        return (self.transposed @ ((self.y - fitted) * self.weights).T).T.ravel()

    def hessian(self, fitted: np.ndarray) -> np.ndarray:
        if len(fitted) == 1:
            return cross_product(self.Z, self.weights * fitted[0] * (1 - fitted[0]))
        n_outputs, width = len(fitted), self.Z.shape[1]
        blocks = np.zeros((n_outputs, width, n_outputs, width))
        for i, j in zip(*np.triu_indices(n_outputs, 1), strict=True):
            block = cross_product(self.Z, self.weights * fitted[i] * fitted[j])
            blocks[i, :, j] = blocks[j, :, i] = -block
            blocks[i, :, i] += block
            blocks[j, :, j] += block
        return blocks.reshape(n_outputs * width, -1)


class Newton:
    """Solves at one penalty after another, renewing the Hessian only when that pays."""

    def __init__(self, loss: Loss, start: np.ndarray, spread: np.ndarray) -> None:
        self.loss, self.x, self.tolerance = loss, start, TOLERANCE * spread
        fitted = loss.predict(start)
        self._renew(fitted)
        self.rate = SLOW
        self.history = [(np.inf, start, loss.slope(fitted))]  # penalty, point, slope there

    def solve(self, l1: float, l2: float) -> np.ndarray:
        """Return the minimiser, starting from the last one."""
        x = self._minimise(self._forecast(l1 + l2), self.x, l1, l2)
        if self._size(x - self.x) > LARGE_STEP:
            x = self._shorten(self.x, x, l1, l2)
        last_size = np.inf
        for _ in range(500):
            fitted = self.loss.predict(x)
            slope = self.loss.slope(fitted)
            if self.wasted > len(x) / 3:  # extra steps have by now cost more than a Hessian
                self._renew(fitted)
            new = self._minimise(slope + self.hessian @ x, x, l1, l2)
            size = self._size(new - x)
            slow = size > SLOW * last_size
            if last_size < np.inf:
                self.rate = min(max(size / last_size, FAST), SLOW)
            if slow:
                self._renew(fitted)
                new = self._minimise(slope + self.hessian @ x, x, l1, l2)
                size = self._size(new - x)
            if size * self.rate < PRECISION:  # what will remain after this step
                self.x, self.history = new, [*self.history[-2:], (l1 + l2, x, slope)]
                return new
            x = self._shorten(x, new, l1, l2) if slow or size > LARGE_STEP else new
            last_size = size
            self.wasted += 1
        raise ValueError(NOT_CONVERGED)

    def _renew(self, fitted: np.ndarray) -> None:
        self.hessian = self.loss.hessian(fitted)
        self.solver, self.l2, self.wasted = ActiveSet(self.hessian, np.zeros(len(self.x))), 0.0, 0

    def _forecast(self, penalty: float) -> np.ndarray:
        """Extrapolate the linear term of the quadratic model, which varies slowly along a path."""
        known = [entry for entry in self.history if entry[0] <= 2 * penalty] or self.history[-1:]
        at = [entry[0] for entry in known]
        share = [math.prod((penalty - b) / (a - b) for b in at if b != a) for a in at]
        if max(map(abs, share)) > 10:
            known, share = known[-1:], [1]
        point, slope = (np.dot(share, column) for column in list(zip(*known, strict=True))[1:])
        return slope + self.hessian @ point

    def _minimise(self, target: np.ndarray, start: np.ndarray, l1: float, l2: float) -> np.ndarray:
        if l2 != self.l2:
            self.solver, self.l2 = ActiveSet(self.hessian, l2 * self.loss.penalised), l2
        return self.solver.solve(target, l1 * self.loss.penalised, start, self.tolerance)

    def _size(self, step: np.ndarray) -> float:
        """Return the typical change in log-odds, among the rows that are still in doubt."""
        return math.sqrt(abs(step @ self.hessian @ step) / self.hessian[0, 0])

    def _shorten(self, x: np.ndarray, new: np.ndarray, l1: float, l2: float) -> np.ndarray:
        """Halve the step from ``x`` to ``new`` until it does no harm."""

        def objective(point: np.ndarray) -> float:
            penalty = self.loss.penalised @ (l1 * np.abs(point) + l2 / 2 * point**2)
            return self.loss.value(self.loss.scores(point)) + penalty

        ceiling = objective(x) + 1e-14
        for _ in range(40):
            if objective(new) <= ceiling:
                break
            new = (x + new) / 2
        return new
