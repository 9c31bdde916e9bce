"""Conjugate gradients, which need only products with X and so suit large, sparse or easy fits."""

import numpy as np

from onese.solvers.iterate import Iterate, Objective
from onese.solvers.losses import inner


class ConjugateGradients:
    """Polak and Ribière's method, on columns that are centred and scaled by the curvature."""

    def __init__(self, objective: Objective) -> None:
        self.objective, self.n_solved = objective, 0

    def _measure_columns(self) -> None:
        objective = self.objective
        self.total, (self.mean, variance) = objective.loss.moments()
        if not objective.centre:
            self.mean, variance = 0 * self.mean, variance + self.mean**2
        self.diagonal = (self.total * variance).reshape(objective.spread.shape)
        self.diagonal += 1e-9 * objective.scale[:, None] * objective.spread**2 + 1e-290

    def _precondition(
        self, pull: np.ndarray, inverse: np.ndarray, moving: np.ndarray
    ) -> np.ndarray:
        """Return the step that would be Newton's if the centred columns were uncorrelated."""
        mean = self.mean
        level = pull.reshape(mean.shape)[..., :1]
        step = pull - (mean * level).reshape(pull.shape)
        step *= inverse
        step *= moving
        by_output = step.reshape(mean.shape)
        by_output[..., 0] = 0
        by_output[..., 0] = (level / self.total)[..., 0] - inner(mean, by_output)
        by_output[..., 0] *= moving[:, :1]
        return step

    def minimise(self, at: Iterate, most_steps: int) -> np.ndarray | None:
        """Return the minimisers, or ``None`` if the steps run out."""
        objective, pace, start, last = self.objective, self.objective.pace, at.x, None
        if self.n_solved % 4 == 0:
            self._measure_columns()
        self.n_solved += 1
        inverse = 1 / (self.diagonal + at.l2)
        # A shift in every class changes only the penalty, and a ridge wants none.
        balanced = self.mean.shape[1] > 1 and not at.signed.any()
        for count in range(1, most_steps + 1):
            pull, signs, free = at.face()
            moving = free.astype(float)
            step = self._precondition(pull, inverse, moving)
            if balanced:
                by_output = step.reshape(self.mean.shape)
                by_output -= by_output.mean(axis=1, keepdims=True)
            size, gain, ratio = objective.norm(step), inner(pull, step), 0.9 * pace.error_ratio
            if last is None:
                first_size = size + 1e-100
            if _root_mean_square(2 * size * ratio / at.tolerance) <= 1:
                ratio = np.maximum(ratio, objective.norm(at.x - start) / first_size)
            # The fits' scores are averaged, so a straggler need not hold up the rest.
            errors = (
                2 * size * ratio * (np.abs(gain) > max(pace.least_gain, 1e-22) * objective.scale)
            )
            if _root_mean_square(errors / at.tolerance) <= 1:
                pace.gradient_steps, pace.error_ratio = count, np.maximum(ratio, 1)
                return at.x
            going = errors > at.tolerance / 100
            if last is not None:
                share = np.maximum((gain - inner(last[0], step)) / last[1], 0) * going
                step += share[:, None] * last[2]
                step *= moving
            last = pull, np.where(gain > 0, gain, np.inf), step
            moved = objective.loss.image(step)
            bend = objective.loss.bend(step, moved) + (
                inner(at.l2 * step, step) if at.has_l2 else 0
            )
            length = np.maximum(inner(pull, step), 0) / np.maximum(bend, 1e-290)
            at.descend(step, moved, length * going, pull, signs)
        pace.gradient_steps = 1.3 * most_steps
        return None


def _root_mean_square(values: np.ndarray) -> float:
    return float(values @ values / len(values)) ** 0.5
