"""Newton's method, with factors that are renewed once their age has cost as much as a new one."""

import numpy as np

from onese.solvers.factor import Factor
from onese.solvers.iterate import Iterate, Objective
from onese.solvers.losses import FLOP, READ, Hessian, inner

MOST_STEPS = 600
BORDER_COST = 1e5  # NumPy's overhead in widening a factor
BEST_RATE = 0.04


class Newton:
    """Each fit's factor, and what is known of it.

    ``rate`` is the share of the error that a step leaves. ``stretch`` makes up for a Hessian that
    has shrunk or grown as a whole. ``wasted`` is the cost of the steps that its age has added.
    """

    def __init__(self, objective: Objective, step_cost: float) -> None:
        self.objective, self.step_cost, spread = objective, step_cost, objective.spread
        self.unspread = (spread > 0) / np.where(spread > 0, spread, 1)
        self.bases = np.zeros(spread.shape, dtype=bool)
        self.rate, self.stretch, self.wasted = np.ones((3, len(spread)))
        self.damping = np.zeros(len(spread))
        self.slopes: list[tuple[np.ndarray, np.ndarray]] = []  # and barriers, of the last solutions
        self.single = True  # until a factor proves too ill-conditioned for that precision
        self.clear()

    def clear(self) -> None:
        """Drop every factor."""
        self.factors: dict[int, Factor] = {}
        self.hessian: Hessian | None = None

    def cost(self, width: float) -> float:
        """Return what factors of this width add to the cost of solving at one penalty."""
        loss = self.objective.loss
        self.shared = self.objective.pace.alike and loss.shareable
        factor = 1.5e4 + width**2 * (2 + FLOP * width / 2.5)
        self.renewal_cost = factor + loss.hessian_cost(width, self.shared)
        self.solve_cost = 1e3 + 2 * READ * width**2
        border = BORDER_COST + (0 if self.shared else loss.column_cost)
        self.is_cheap = (factor if self.shared else self.renewal_cost) < border
        return min(self.renewal_cost, self.renewal_cost / 2 + 2 * border) + 12 * self.solve_cost

    def minimise(self, at: Iterate) -> np.ndarray | None:
        """Return the minimisers, or ``None`` if there are none. ``cost`` must be called first."""
        objective, pace = self.objective, self.objective.pace
        # Which columns a step lets in goes unseen, and matters more as the columns fill the rows.
        crowding = min(at.width / objective.loss.n_values, 1) ** 2 / 2
        # A fit that must go much further than the others holds them all up.
        urgency = np.where(50 * at.tolerance < at.tolerance.max(), len(at.x), 1)
        self.rate = np.minimum(self.rate + 0.02, 1)
        self._waste(urgency / 2)
        result, self.pending = at.x.copy(), np.ones(len(at.x), dtype=bool)
        for count in range(MOST_STEPS):
            pull, signs, free = at.face()
            held = self._hold_back(at, pull, free, count)
            if count == 7 and self.shared:
                pace.alike = self.shared = False
                self.clear()
            step = self._steps(at, pull, signs, free, careful=count > 7)
            goal, gain = at.x + step, inner(pull, step)
            if count >= 40 and (gain < 1e-10 * objective.scale).all():
                pace.least_gain = 1e-13  # a coefficient is on its way to infinity, to no purpose
            error = objective.norm(step) * np.maximum(self.rate, crowding)
            least = max(pace.least_gain, 1e-22 * (count > 7)) * objective.scale
            done = ((error <= at.tolerance) | (np.abs(gain) <= least)) & self.pending & ~held
            done &= (self.damping == 0) | (count >= 60)  # a damped step understates the error
            np.copyto(result, goal, where=done[:, None])
            self.pending &= ~done
            if not self.pending.any():
                self.slopes = [(at.slope, at.barrier), *self.slopes[:1]]
                return result
            length = 1.0 * (self.pending & (gain > 0))
            length = at.descend(step, objective.loss.image(step), length, pull, signs)
            if (length < self.pending).any() or self.damping.any():
                self._damp(self.pending & (length < 0.3), self.pending & (length < 1e-3))
            self._judge((pull - at.change) * (free & (goal != 0)), at.change, at.step)
            self._waste(urgency * self.pending)
        return None

    def _hold_back(
        self, at: Iterate, pull: np.ndarray, free: np.ndarray, count: int
    ) -> np.ndarray | np.bool_:
        """Keep out the entering coefficients that would most likely have to be turned back.

        It returns which fits have any.
        """
        most = int(20 + at.width / 4) * (1 + count // 3)
        if pull.shape[1] <= most:
            return np.False_
        entering = free & (at.x == 0) & ~at.always
        held = np.zeros(entering.shape, dtype=bool)
        if count == 0 and not self.is_cheap and len(self.slopes) == 2:
            # A slope that was not closing on its penalty has passed it by an error in the start.
            latest, earlier = (np.abs(slope) / barrier for slope, barrier in self.slopes)
            held = entering & (2.2 * latest - 1.2 * earlier < 1)
            entering &= ~held
        for fit in (entering.sum(axis=1) > most).nonzero()[0]:
            which = entering[fit].nonzero()[0]
            weakest = np.argsort(np.abs(pull[fit] * self.unspread[fit])[which])[:-most]
            held[fit, which[weakest]] = True
        pull[held] = free[held] = False
        return held.any(axis=1)

    def _steps(
        self, at: Iterate, pull: np.ndarray, signs: np.ndarray, free: np.ndarray, careful: bool
    ) -> np.ndarray:
        """Return the pending fits' steps."""
        steps, changes = np.zeros(pull.shape), (free != self.bases).sum(axis=1).tolist()
        fits = (self.pending & free.any(axis=1)).nonzero()[0].tolist()
        for fit in fits:
            if (
                fit not in self.factors
                or (self.is_cheap and changes[fit])
                or not self.factors[fit].has_room(changes[fit])
            ):
                self._renew(at, fit, free[fit])
                changes[fit] = 0
        pull = pull * self.stretch[:, None]
        for fit in fits:
            if not changes[fit]:
                self.factors[fit].solve_base(pull[fit], steps[fit])
        crossing = (((at.x + steps) * signs).min(axis=1) < 0).tolist()
        for fit in fits:
            if changes[fit] or crossing[fit]:
                steps[fit] = self.factors[fit].step(
                    pull[fit], at.x[fit], signs[fit], free[fit], careful
                )
        return steps

    def _renew(self, at: Iterate, fit: int, free: np.ndarray) -> None:
        objective = self.objective
        # The least curvature, which keeps a step finite.
        least = np.full(len(free), 1e-30 + self.damping[fit])
        if (n_outputs := objective.loss.n_outputs) > 1:
            # An unpenalised column can shift in every class at no cost, so the last is held still.
            last = slice(-len(free) // n_outputs, None)
            least[last] += (at.always[fit] & (at.l2[fit] == 0))[last]
        l2 = at.l2[fit] + least * objective.scale[fit] * objective.spread[fit] ** 2
        if not self.shared or self.hessian is None:
            self.hessian = objective.loss.hessian(fit, whole=self.shared)
            fresh, rate = (slice(None), 3 * BEST_RATE) if self.shared else (fit, BEST_RATE)
            self.rate[fresh], self.stretch[fresh], self.wasted[fresh] = rate, 1, 0
        self.factors[fit], self.bases[fit] = Factor(self.hessian, l2, free, self.single), free
        self.single = self.factors[fit].single

    def _judge(self, left: np.ndarray, change: np.ndarray, step: np.ndarray) -> None:
        """Rate the factors by the slopes that a step ``left``, beside its ``change`` to them."""
        bend = inner(change, step)
        extra = inner(left, step) / np.where(bend > 0, bend, np.inf)
        self.stretch *= 1 + np.minimum(np.maximum(extra, -0.3), 0.3)
        left, change = left * self.unspread, change * self.unspread
        rate = np.sqrt(inner(left, left)) / (np.sqrt(inner(change, change)) + 1e-150)
        rate = np.minimum(np.maximum(np.maximum(rate, np.abs(extra)), BEST_RATE), 1)
        self.rate = np.where(bend > 0, rate, self.rate)

    def _damp(self, short: np.ndarray, failed: np.ndarray) -> None:
        """Renew the factors whose steps fell short, with curvature added where they failed."""
        self.wasted[short | (self.damping > 0)] = np.inf
        lessened = self.damping / 30 * (self.damping > 1e-10)
        self.damping = np.where(failed, np.clip(100 * self.damping, 1e-10, 1), lessened)

    def _waste(self, steps: np.ndarray) -> None:
        share = np.minimum(4 * self.rate - 0.1, 1.5)
        self.wasted += steps * share * (self.step_cost + self.solve_cost)
        if not self.shared:
            for fit in (self.wasted > self.renewal_cost).nonzero()[0].tolist():
                self.factors.pop(fit, None)
        elif self.wasted.mean() > self.renewal_cost:
            self.clear()
