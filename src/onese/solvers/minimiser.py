"""Choose between conjugate gradients and Newton's method, by what each has been costing."""

import numpy as np

from onese.solvers.gradients import ConjugateGradients
from onese.solvers.iterate import Iterate, NotConvergedError, Objective
from onese.solvers.newton import Newton

CALL_COST = 1.2e5  # NumPy's overhead in one step, shared among the fits
MOST_STEPS = 20_000


class Minimiser:
    """Solves at one pair of penalties after another, on the same columns."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.loss = objective, objective.loss
        n_fits, n_coefs = objective.spread.shape
        self.step_cost = self.loss.step_cost + 12 * n_coefs + CALL_COST / n_fits
        self.gradients = ConjugateGradients(objective)
        self.newton = Newton(objective, self.step_cost)

    def solve(
        self, x: np.ndarray, l1: np.ndarray, l2: np.ndarray, tolerance: np.ndarray
    ) -> np.ndarray:
        """Return the minimisers, to within about ``tolerance``."""
        at = Iterate(self.objective, x, l1, l2, tolerance)
        solution, has_room = None, at.width <= self.loss.widest
        patience = 1.5 + self.newton.cost(at.width) / self.step_cost if has_room else MOST_STEPS
        if not has_room or self.objective.pace.gradient_steps <= patience:
            self.newton.clear()
            solution = self.gradients.minimise(at, int(1.5 * patience))
        if solution is None and has_room:
            solution = self.newton.minimise(at)
        if solution is None:
            raise NotConvergedError
        return solution
