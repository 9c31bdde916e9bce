"""Several fits on their way to the minimum of ``loss(x) + sum(l1 * |x| + l2 * x**2 / 2)``.

Steps move the coefficients that are nonzero or about to be, and stop them at zero. Arrays are
(fits, coefficients), or have one value for each fit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onese.solvers.losses import Loss, inner

SLACK = 1e-9  # the share by which a slope must pass its penalty: less is rounding


class NotConvergedError(ValueError):
    """The loss has no minimum that can be found."""


@dataclass
class Pace:
    """What earlier solves have shown, which holds for the next on the same data."""

    gradient_steps: float = 3  # that a solve takes
    error_ratio: np.ndarray | float = 3.0  # of the distance to go, to a gradient step
    least_gain: float = 1e-27  # that is worth a step, relative to the loss
    alike: bool = True  # whether one fit's Hessian serves for the others


@dataclass
class Objective:
    """All that stays the same from one penalty to the next."""

    loss: Loss
    scale: np.ndarray  # the size of the loss
    spread: np.ndarray  # a column's SD over a large change in the scores; zero if it is barred
    positive: np.ndarray | None  # which coefficients may not be negative, if any
    centre: bool  # whether a constant can be added to the scores, or makes no difference
    pace: Pace

    @cached_property
    def noise(self) -> np.ndarray:
        """The slopes that are only rounding."""
        return np.where(self.spread > 0, 1e-13 * self.spread * self.scale[:, None], np.inf)

    def norm(self, step: np.ndarray) -> np.ndarray:
        """Return the size of a step, in which tolerances are stated."""
        scaled = step * self.spread
        return np.sqrt(inner(scaled, scaled))


class Iterate:
    """The point ``x`` that has been reached, at one pair of penalties."""

    def __init__(
        self,
        objective: Objective,
        x: np.ndarray,
        l1: np.ndarray,
        l2: np.ndarray,
        tolerance: np.ndarray,
    ) -> None:
        self.objective, self.l1, self.l2, self.tolerance = objective, l1, l2, tolerance
        signed = l1 > 0 if objective.positive is None else (l1 > 0) | objective.positive
        self.signed, self.always = signed * 1.0, (objective.spread > 0) & ~signed
        self.barrier, self.has_l2 = l1 * (1 + SLACK) + objective.noise, l2.any()
        self.x, self.image = x, objective.loss.image(x)
        self.slope = objective.loss.move_to(self.image)
        self.width = np.count_nonzero((x != 0) | self.always) / len(x)

    def face(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the objective's downhill slope, the signs to keep, and which coefficients move."""
        x, positive = self.x, self.objective.positive
        pull, zero = self.slope - self.l2 * x if self.has_l2 else self.slope, x == 0
        push = np.abs(pull) if positive is None else np.where(positive, pull, np.abs(pull))
        free = (push > self.barrier) | ~zero | self.always
        pull = pull * free
        signs = np.sign(x + zero * pull)
        signs *= self.signed
        pull -= self.l1 * signs
        return pull, signs, free

    def descend(
        self,
        direction: np.ndarray,
        moved: np.ndarray,
        length: np.ndarray,
        pull: np.ndarray,
        signs: np.ndarray,
    ) -> np.ndarray:
        """Move along a direction whose image is ``moved``. Return how far, as that did no harm."""
        x, loss, scale = self.x, self.objective.loss, self.objective.scale
        size = self.objective.norm(direction)
        if (length * size).max() > 2:  # far out, a loss is nothing like its quadratic model
            length = np.minimum(length, (2 + self.objective.norm(x) / 2) / (size + 1e-100))
        for attempt in range(60):
            step = length[:, None] * direction
            new, image = x + step, moved * length.reshape(-1, *[1] * (moved.ndim - 1))
            image += self.image
            if (crossed := new * signs < 0).any():
                at = np.unravel_index(np.flatnonzero(crossed), x.shape)
                excess = np.zeros(x.shape)
                excess[at], step[at], new[at] = new[at], -x[at], 0
                image -= loss.image(excess)
            slope = loss.move_to(image)
            change = self.slope - slope + self.l2 * step if self.has_l2 else self.slope - slope
            fall = inner(pull, step) - inner(change, step) / 2  # by the trapezoid rule
            large = length * size > 0.1
            if large.any() and (exact := loss.fall(self.image, image)) is not None:
                fall += large * (exact + 1e-15 * scale - inner(self.slope + slope, step) / 2)
            if (harmless := fall >= -1e-24 * scale).all():
                break
            length = length * np.where(harmless, 1, 0.4 * (attempt < 50))
        self.x, self.image, self.slope, self.step, self.change = new, image, slope, step, change
        return length
