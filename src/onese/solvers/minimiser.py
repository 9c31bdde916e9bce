"""Minimise ``loss(x) + sum(l1 * |x| + l2 * x**2 / 2)`` for several fits at once.

Steps move the coefficients that are nonzero or about to be, and stop them at zero. They are those
of conjugate gradients while few are needed, and otherwise Newton's.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onese.solvers.columns import Moments
from onese.solvers.factor import Factors
from onese.solvers.losses import Loss, inner

SLACK = 1e-9  # the share by which a slope must pass its penalty: less is rounding
CALL_COST = 1.2e5  # NumPy's overhead in one step, shared among the fits
MOST_GRADIENT_STEPS, MOST_NEWTON_STEPS = 20_000, 600


class NotConvergedError(ValueError):
    """The loss has no minimum that can be found."""


@dataclass
class Pace:
    """What earlier solves have shown, which holds for the next on the same data."""

    gradient_steps: float = 3  # that a solve takes
    error_ratio: np.ndarray | float = 3.0  # of the distance to go, to a gradient step
    least_gain: float = 1e-22  # that is worth a step, relative to the loss
    alike: bool = True  # whether one fit's Hessian serves for the others


class Limits(NamedTuple):
    """What each coefficient may do, as (fits, coefficients)."""

    spread: np.ndarray  # its column's SD over a large change in the scores; zero if it is barred
    positive: np.ndarray | None  # those that may not be negative, if any
    centre: bool  # whether a constant can be added to the scores, or makes no difference


class Minimiser:
    """Solves one problem after another on the same columns. ``scale`` is the size of each loss."""

    def __init__(self, loss: Loss, limits: Limits, scale: np.ndarray, pace: Pace) -> None:
        self.loss, self.limits, self.scale, self.pace = loss, limits, scale, pace
        spread = limits.spread
        self.allowed = spread > 0
        self.noise = np.where(self.allowed, 1e-13 * spread * scale[:, None], np.inf)
        self.step_cost = loss.step_cost + 15 * spread.shape[1] + CALL_COST / len(spread)
        self.factors = Factors(loss, spread)
        self.moments: tuple[np.ndarray, Moments] | None = None
        self.n_solved, self.slopes = 0, list[tuple[np.ndarray, np.ndarray]]()

    def solve(
        self, x: np.ndarray, l1: np.ndarray, l2: np.ndarray, tolerance: np.ndarray
    ) -> np.ndarray:
        """Return the minimisers, to within about ``tolerance`` in the norm of ``spread * x``."""
        self.l1, self.l2, self.tolerance = l1, l2, tolerance
        self.has_l2 = l2.any()
        signed = l1 > 0 if self.limits.positive is None else (l1 > 0) | self.limits.positive
        self.signed, self.always = signed * 1.0, self.allowed & ~signed
        self.barrier = l1 * (1 + SLACK) + self.noise
        self.x, self.image = x, self.loss.image(x)
        self.slope = self.loss.move_to(self.image)
        self.result, self.pending = x.copy(), np.ones(len(x), dtype=bool)

        width = np.count_nonzero((x != 0) | self.always) / len(x)
        patience = 2 + self.factors.cost_of_solve(width, self.pace.alike) / self.step_cost
        if width > self.loss.widest:
            patience = MOST_GRADIENT_STEPS
        if self.pace.gradient_steps <= patience and self._conjugate_gradients(int(1.5 * patience)):
            self.factors.clear()
        elif width > self.loss.widest or not self._newton(width):
            raise NotConvergedError
        self.slopes = [(self.slope, self.barrier), *self.slopes[:1]]
        return self.result

    def _face(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the objective's downhill slope, the signs to keep, and which coefficients move."""
        x, positive = self.x, self.limits.positive
        pull, zero = self.slope - self.l2 * x if self.has_l2 else self.slope.copy(), x == 0
        push = np.abs(pull) if positive is None else np.where(positive, pull, np.abs(pull))
        free = (push > self.barrier) | ~zero | self.always
        pull *= free
        signs = np.sign(x + zero * pull)
        signs *= self.signed
        pull -= self.l1 * signs
        return pull, signs, free

    def _finish(self, solution: np.ndarray, error: np.ndarray, gain: np.ndarray) -> bool:
        """Keep the solutions that are good enough, and tell whether all now are."""
        done = (error <= self.tolerance) | (np.abs(gain) <= self.pace.least_gain * self.scale)
        np.copyto(self.result, solution, where=(done & self.pending)[:, None])
        self.pending &= ~done
        return not self.pending.any()

    def _newton(self, width: float) -> bool:
        factors, pace = self.factors, self.pace
        # A step's effect on which columns should enter goes unseen, and grows as they fill the rows.
        crowding = min(width / self.loss.n_values, 1) / 3
        factors.age(self.step_cost, width, self.tolerance, pace.alike)
        for count in range(MOST_NEWTON_STEPS):
            pull, signs, free = self._face()
            held = self._hold_back(pull, free) if count == 0 and not factors.cheap else 0
            self._ration(pull, free, int(20 + width / 4) * (1 + count // 3))
            if count == 7 and factors.shared:
                pace.alike = factors.shared = False
                factors.clear()
            elif count == 40:  # a coefficient is on its way to infinity, and gains nothing
                pace.least_gain = 1e-13
            step = factors.steps(pull, self.x, signs, free, self.l2, self.pending, count > 7)
            size, goal = self._norm(step), self.x + step
            gain = inner(pull, step)
            if self._finish(goal, size * np.maximum(factors.rate, crowding) + held, gain + held):
                return True
            step *= self.pending[:, None]
            before, slope = self.x, self.slope
            length = self._descend(
                step, self.loss.image(step), 1.0 * (self.pending & (gain > 0)), pull, signs
            )
            factors.wasted[self.pending & (length < 0.3)] = np.inf
            taken = self.x - before
            factors.learn(pull, slope - self.slope + self.l2 * taken, taken, free & (goal != 0))
        return False

    def _hold_back(self, pull: np.ndarray, free: np.ndarray) -> np.ndarray | int:
        """Keep out of a first step the coefficients that only an error in the start lets in.

        The others' slopes have been closing on their penalties. It returns infinity for a fit
        that holds any back, as that fit is not done.
        """
        if len(self.slopes) < 2:
            return 0
        latest, earlier = (np.abs(slope) / barrier for slope, barrier in self.slopes)
        held = free & (self.x == 0) & ~self.always & (2.2 * latest - 1.2 * earlier < 1)
        pull[held] = free[held] = False
        return np.where(held.any(axis=1), np.inf, 0)

    def _ration(self, pull: np.ndarray, free: np.ndarray, most: int) -> None:
        """Let only the strongest enter at once. Most of a crowd would have to be turned back."""
        entering = free & (self.x == 0) & ~self.always
        for fit in (entering.sum(axis=1) > most).nonzero()[0]:
            which = entering[fit].nonzero()[0]
            weakest = which[
                np.argsort(np.abs(pull[fit, which]) / self.limits.spread[fit, which])[:-most]
            ]
            pull[fit, weakest] = free[fit, weakest] = 0

    def _conjugate_gradients(self, most_steps: int) -> bool:
        pace, start, last = self.pace, self.x, None
        self.n_solved += 1
        if self.moments is None or self.n_solved % 4 == 0:
            self.moments = self.loss.moments()
        total, (mean, variance) = self.moments
        if not self.limits.centre:
            mean, variance = 0 * mean, variance + mean**2
        diagonal = (total * variance).reshape(start.shape) + self.l2
        diagonal += 1e-9 * self.scale[:, None] * self.limits.spread**2 + 1e-290

        for count in range(1, most_steps + 1):
            pull, signs, free = self._face()
            nonzero = self.x != 0
            # This step would be Newton's if the centred columns were uncorrelated.
            level = pull.reshape(mean.shape)[..., :1]
            step = pull - (mean * level).reshape(pull.shape)
            step /= diagonal
            step *= nonzero | (free & (step * signs >= 0))
            by_output = step.reshape(mean.shape)
            by_output[..., 0] = 0
            by_output[..., 0] = (level / total)[..., 0] - inner(mean, by_output)
            by_output[..., 0] *= self.allowed[:, :1]

            size, gain = self._norm(step), inner(pull, step)
            if last is None:
                first_size = size + 1e-300
            ratio = 0.9 * pace.error_ratio
            if (2 * size * ratio <= self.tolerance).any():
                ratio = np.maximum(ratio, self._norm(self.x - start) / first_size)
            if self._finish(self.x, 2 * size * ratio, gain):
                pace.gradient_steps, pace.error_ratio = count, np.maximum(ratio, 1)
                return True
            if last is not None:  # Polak and Ribière's direction
                share = np.maximum((gain - inner(last[0], step)) / last[1], 0)
                step += share[:, None] * last[2]
                step *= nonzero | (free & (step * signs >= 0))
            last = pull, np.where(gain > 0, gain, np.inf), step
            moved = self.loss.image(step)
            bend = self.loss.bend(step, moved)
            if self.has_l2:
                bend += inner(self.l2 * step, step)
            length = np.maximum(inner(pull, step), 0) / np.maximum(bend, 1e-290)
            self._descend(step, moved, length * self.pending, pull, signs)
        pace.gradient_steps = 1.3 * most_steps
        return False

    def _descend(
        self,
        direction: np.ndarray,
        moved: np.ndarray,
        length: np.ndarray,
        pull: np.ndarray,
        signs: np.ndarray,
    ) -> np.ndarray:
        """Move along a direction whose image is ``moved``. Return how far, as that did no harm."""
        x, loss = self.x, self.loss
        size = self._norm(direction)
        if (length * size).max() > 2:  # far out, a loss is nothing like its quadratic model
            length = np.minimum(length, (2 + self._norm(x) / 2) / (size + 1e-100))
        for attempt in range(60):
            step = length[:, None] * direction
            new = x + step
            image = moved * length.reshape(-1, *[1] * (moved.ndim - 1))
            image += self.image
            if (crossed := new * signs < 0).any():
                excess = new * crossed
                image, new, step = image - loss.image(excess), new - excess, step - excess
            slope = loss.move_to(image)
            fall = inner(pull - (self.slope - slope) / 2, step)  # by the trapezoid rule
            if self.has_l2:
                fall -= inner(self.l2 * step, step) / 2
            large = length * size > 0.1
            if large.any() and (exact := loss.fall(self.image, image)) is not None:
                fall += large * (exact + 1e-15 * self.scale - inner(self.slope + slope, step) / 2)
            harmless = fall >= -1e-24 * self.scale
            if harmless.all():
                break
            length = length * np.where(harmless, 1, 0.4 * (attempt < 50))
        self.x, self.image, self.slope = new, image, slope
        return length

    def _norm(self, step: np.ndarray) -> np.ndarray:
        scaled = step * self.limits.spread
        return np.sqrt(inner(scaled, scaled))
