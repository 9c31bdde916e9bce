"""Minimise ``loss(x) + sum(l1 * |x| + l2 * x**2 / 2)`` for several fits at once.

The method is conjugate gradients among the coefficients that are nonzero or about to be. It is
preconditioned by the Hessian's diagonal where that is enough, and otherwise by a Cholesky factor,
which makes it Newton's method. A factor is renewed once its age has cost as much as a new one.
"""

from dataclasses import dataclass

import numpy as np

from onese.solvers.columns import Moments
from onese.solvers.factor import Factor
from onese.solvers.losses import FLOP, READ, Loss, inner

SLACK = 1e-9  # the share by which a slope must pass its penalty: less is rounding
CALL_COST = 1.5e5  # NumPy's overhead in one step, shared among the fits
MOST_STEPS, MOST_NEWTON_STEPS = 20_000, 600


class NotConvergedError(ValueError):
    """The loss has no minimum that can be found."""


@dataclass
class Pace:
    """What earlier solves have shown, which holds for the next on the same data."""

    plain_steps: float = 3  # that a solve took without factors
    error_ratio: np.ndarray | float = 3.0  # of the distance to go, to the first such step
    least_gain: float = 1e-22  # that is worth a step, relative to the loss


class Minimiser:
    """Solves one problem after another on the same columns. Arrays are (fits, coefficients).

    ``spread`` is each column's SD in units of a large change in the scores, and zero for a column
    that may not be used. ``scale`` is the size of each fit's loss.
    """

    def __init__(
        self,
        loss: Loss,
        spread: np.ndarray,
        scale: np.ndarray,
        pace: Pace,
        positive: np.ndarray,
        centre: bool,
    ) -> None:
        self.loss, self.spread, self.scale, self.pace = loss, spread, scale, pace
        self.allowed, self.positive, self.centre = spread > 0, positive, centre
        self.noise = np.where(self.allowed, 1e-13 * spread * scale[:, None], np.inf)
        self.factors: dict[int, Factor] = {}
        self.wasted, self.n_solved = 0.0, 0
        self.moments: tuple[np.ndarray, Moments] | None = None

    def solve(
        self, x: np.ndarray, l1: np.ndarray, l2: np.ndarray, tolerance: np.ndarray
    ) -> np.ndarray:
        """Return the minimisers, to within about ``tolerance`` in the norm of ``spread * x``."""
        loss, pace, start = self.loss, self.pace, x
        signed = (l1 > 0) | self.positive
        always, barrier = self.allowed & ~signed, l1 * (1 + SLACK) + self.noise
        image = loss.image(x)
        slope = loss.move_to(image)
        result, pending = x.copy(), np.ones(len(x), dtype=bool)
        plain_steps = newton_steps = 0
        last = None
        self.n_solved += 1
        if self.n_solved % 4 == 0:
            self.moments = None

        while plain_steps < MOST_STEPS and newton_steps < MOST_NEWTON_STEPS:
            pull, nonzero = slope - l2 * x, x != 0
            entering = (np.where(self.positive, pull, np.abs(pull)) > barrier) & ~nonzero
            free = nonzero | entering | always
            signs = np.sign(x + entering * pull) * signed
            pull = (pull - l1 * signs) * free

            # Entering coefficients are not counted at first: most of them will not stay.
            width = np.count_nonzero(nonzero | always if not newton_steps else free) / len(x)
            step_cost, solve_cost, factor_cost = self._costs(width)
            patience = 3 + (3 * solve_cost + factor_cost / 4) / step_cost
            wanted = max(pace.plain_steps, plain_steps) > patience or factor_cost < 2 * step_cost
            newton = newton_steps > 0 or (wanted and width <= loss.widest)
            if newton:
                self.wasted += (step_cost + solve_cost) * (1 if newton_steps > 1 else 0.3)
                if self.wasted > factor_cost:
                    self.factors, self.wasted = {}, 0
                if not (newton_steps and self.factors):
                    last = None
                step = self._newton_step(pull, x, signs, free, l2, pending, newton_steps > 5)
                newton_steps += 1
                if newton_steps == 40:  # a coefficient is on its way to infinity, gaining nothing
                    pace.least_gain = 1e-13
            else:
                self.factors = {}
                step = self._plain_step(pull, nonzero, signs, free, l2)
                plain_steps += 1

            size, gain = self._norm(step), inner(pull, step)
            if newton:
                error = size / 4
            else:
                if plain_steps == 1:
                    first_size = size + 1e-300
                ratio = self._norm(x - start) / first_size
                error = size * np.maximum(pace.error_ratio, ratio)
            done = pending & ((error <= tolerance) | (np.abs(gain) <= pace.least_gain * self.scale))
            if done.any():
                result[done] = (x + step if newton else x)[done]
                pending &= ~done
                if not pending.any():
                    if not newton or plain_steps:
                        pace.plain_steps = plain_steps * (1.5 if newton else 1)
                        pace.error_ratio = np.maximum(0.9 * pace.error_ratio, ratio)
                    return result

            # Polak and Ribière's direction, unless the step was built to end on a zero.
            stopping = (nonzero & (step == -x)).any(axis=1) & newton
            direction = step
            if last is not None:
                share = (gain - inner(last[0], step)) / last[1]
                direction = step + (np.maximum(share, 0) * ~stopping)[:, None] * last[2]
                direction *= nonzero | (free & (direction * signs >= 0))
            last = pull, np.where(stopping | (gain <= 0), np.inf, gain), direction

            moved = loss.image(direction)
            bend = loss.bend(direction, moved) + inner(l2 * direction, direction)
            length = np.maximum(inner(pull, direction), 0) / np.maximum(bend, 1e-290)
            length = np.where(stopping & (length > 0.7), 1, length) * pending
            if newton:
                length = np.minimum(length, 4)
            x, image, slope = self._descend(
                x, image, slope, direction, moved, length, signs, l1, l2
            )
        raise NotConvergedError

    def _descend(
        self,
        x: np.ndarray,
        image: np.ndarray,
        slope: np.ndarray,
        direction: np.ndarray,
        moved: np.ndarray,
        length: np.ndarray,
        signs: np.ndarray,
        l1: np.ndarray,
        l2: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the new point, image and slope, after shortening any step that does harm."""
        for attempt in range(60):
            new = x + length[:, None] * direction
            new_image = image + (moved.T * length).T
            if (crossed := new * signs < 0).any():
                new_image -= self.loss.image(new * crossed)
                new[crossed] = 0
            new_slope, step = self.loss.move_to(new_image), new - x
            fall = inner(slope + new_slope, step) / 2
            large = self._norm(step) > 0.03
            if large.any() and (exact := self.loss.fall(image, new_image)) is not None:
                fall = np.where(large, exact, fall)
            fall -= inner(l1 * signs + l2 * (x + step / 2), step)
            harmful = ~(fall >= -1e-15 * self.scale * large - 1e-24 * self.scale)
            if not harmful.any():
                break
            length = length * np.where(harmful, 0.4 * (attempt < 50), 1)
        return new, new_image, new_slope

    def _norm(self, step: np.ndarray) -> np.ndarray:
        scaled = step * self.spread
        return np.sqrt(inner(scaled, scaled))

    def _costs(self, width: float) -> tuple[float, float, float]:
        """Return the costs of a step without a factor, of using one, and of making one."""
        n_fits, n_coefs = self.spread.shape
        step = self.loss.step_cost + 20 * n_coefs + CALL_COST / n_fits
        factor = 2e4 + self.loss.hessian_cost(width) + width**2 * (1 + FLOP * width / 2.5)
        return step, 1e4 + 3 * READ * width**2, factor

    def _newton_step(
        self,
        pull: np.ndarray,
        x: np.ndarray,
        signs: np.ndarray,
        free: np.ndarray,
        l2: np.ndarray,
        pending: np.ndarray,
        careful: bool,
    ) -> np.ndarray:
        steps = np.zeros_like(x)
        for fit in np.flatnonzero(pending & free.any(axis=1)).tolist():
            factor = self.factors.get(fit)
            if factor is None or len(factor.border) > 10 + len(factor.base) / 5:
                factor = self.factors[fit] = Factor(self.loss.hessian(fit), l2[fit], free[fit])
            steps[fit] = factor.step(pull[fit], x[fit], signs[fit], free[fit], careful)
        return steps

    def _plain_step(
        self,
        pull: np.ndarray,
        nonzero: np.ndarray,
        signs: np.ndarray,
        free: np.ndarray,
        l2: np.ndarray,
    ) -> np.ndarray:
        """Return the step that would be Newton's if the centred columns were uncorrelated."""
        self.moments = self.moments or self.loss.moments()
        total, (mean, variance) = self.moments
        if not self.centre:
            mean, variance = 0 * mean, variance + mean**2
        level = pull.reshape(mean.shape)[..., :1]
        curvature = (
            (total * variance).reshape(pull.shape)
            + l2
            + 1e-9 * self.scale[:, None] * self.spread**2
        )
        step = (pull - (mean * level).reshape(pull.shape)) / (curvature + 1e-290)
        step *= nonzero | (free & (step * signs >= 0))
        by_output = step.reshape(mean.shape)
        by_output[..., 0] = 0
        by_output[..., 0] = (level / total)[..., 0] - (mean * by_output).sum(axis=-1)
        return step * free
