"""Accelerated proximal gradient descent, for more columns than a Gram matrix has room for."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onese.solvers.quadratic import NOT_CONVERGED, excess


@dataclass
class Descent:
    """Minimises a convex loss at one penalty after another, from its downhill slope alone.

    Steps are taken as if each column were divided by its ``spread``. The momentum restarts when it
    points uphill (O'Donoghue and Candès, 2015).
    """

    slope_at: Callable[[np.ndarray], np.ndarray]
    x: np.ndarray
    spread: np.ndarray
    tolerance: np.ndarray
    penalised: np.ndarray | float = 1.0
    positive: bool = False
    drift: np.ndarray | float = 0.0  # from the last solution but one to the last

    def solve(self, l1: float, l2: float) -> np.ndarray:
        """Return the minimiser, starting from where the last two point."""
        lasso, ridge = l1 * self.penalised, l2 * self.penalised
        variance = np.where(self.spread > 0, self.spread, 1) ** 2
        x = ahead = self.x + self.drift * (self.x != 0)
        run, curvature = 0, 1.0
        for _ in range(200_000):
            slope = self.slope_at(ahead)
            for _ in range(100):
                stiffness = curvature * variance
                new = stiffness * ahead + slope
                new -= new.clip(-np.inf if self.positive else -lasso, lasso)
                new /= stiffness + ridge
                step, new_slope = new - ahead, self.slope_at(new)
                if (slope - new_slope) @ step <= (stiffness * step) @ step:
                    break
                curvature *= 2
            if (excess(new_slope - ridge * new, new, lasso, self.positive) <= self.tolerance).all():
                self.x, self.drift = new, new - self.x
                return new
            run = 0 if (variance * step) @ (new - x) < 0 else run + 1
            ahead, x = new + run / (run + 3) * (new - x), new
            curvature *= 0.95
        raise ValueError(NOT_CONVERGED)
