"""Newton steps, from Cholesky factors that outlive changes in the Hessian and in the features."""

import numpy as np
from scipy.linalg import blas, lapack

from onese.solvers.losses import FLOP, READ, Hessian, Loss, inner

JITTERS = (1e-11, 1e-8, 1e-5, 1e-2, 1e2)  # shares of the diagonal, added for collinear columns
BORDER_COST, BEST_RATE = 1e5, 0.04


def cholesky(
    matrix: np.ndarray, diagonal: np.ndarray | float = 0.0, least: float = JITTERS[0]
) -> np.ndarray:
    """Return a lower factor of ``matrix + diag(diagonal)``. Its upper triangle is not cleared."""
    diagonal = np.abs(matrix.diagonal()) + diagonal + 1e-290
    potrf = lapack.dpotrf if matrix.dtype == float else lapack.spotrf
    for jitter in (least, *JITTERS[1:]):
        block = matrix.copy()
        block.reshape(-1)[:: len(block) + 1] = diagonal * (1 + jitter)
        factor, failed = potrf(block.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return factor
    return np.diag(np.sqrt(diagonal)).T  # the curvature is lost in rounding


class Factor:
    """Solves the Newton system of any set of coefficients that is near ``base``.

    A coefficient that joins borders the base's matrix with its column, and one that leaves with a
    constraint. Only the border's small Schur complement is solved afresh.
    """

    rows: np.ndarray  # the border's columns, solved by the factor
    schur: np.ndarray

    def __init__(self, hessian: Hessian, l2: np.ndarray, free: np.ndarray) -> None:
        self.hessian, self.l2, self.base = hessian, l2, free.nonzero()[0]
        block, ridge = hessian(self.base, self.base), l2[self.base]
        # Under enough ridge, single precision is as good a guide, in half the time.
        if (
            len(block) > 300
            and (ridge > 2e-5 * block.diagonal())[1:].all()
            and 1e-12 < ridge[-1] < 1e12
        ):
            block = block.astype(np.float32)
        self.lower = cholesky(block, ridge)
        self.trsv = blas.dtrsv if block.dtype == float else blas.strsv
        self.in_base, self.border = free.copy(), self.base[:0]

    def step(
        self, pull: np.ndarray, x: np.ndarray, signs: np.ndarray, free: np.ndarray, careful: bool
    ) -> np.ndarray:
        """Return a Newton step in which coefficients stop at zero rather than leave their signs.

        They are stopped one at a time, which is sure to go downhill, if ``careful`` or if so many
        cross that the system is near singular.
        """
        left, reached, hasty = free.copy(), x, False
        half = self.trsv(self.lower, pull[self.base], lower=True)
        while True:
            step = self._solve(pull, half, x, left)
            goal = x + step
            crossing = (goal * signs < 0).nonzero()[0]
            if not crossing.size:
                if hasty and pull @ step + self.unmet @ step[self.border] <= 0:
                    return self.step(pull, x, signs, free, careful=True)
                return step
            if careful or (not hasty and 12 * len(crossing) > len(self.base)):
                share = reached[crossing] / (reached - goal)[crossing]
                reached = reached + share.min() * (goal - reached)
                crossing = crossing[share <= share.min()]
            else:
                hasty = True
            left[crossing] = False

    def _solve(
        self, pull: np.ndarray, half: np.ndarray, x: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        """Return the Newton step of the free coefficients, as the others go to zero."""
        step, changed = -x, free != self.in_base
        unknown = changed[self.border]
        changed[self.border] = False
        if (new := changed.nonzero()[0]).size:
            self._widen(new)
            unknown = np.concatenate([unknown, changed[new]])
        if (border := self.border).size:
            added, values = ~self.in_base[border], step[border]
            wanted = np.where(added, pull[border], values) - self.rows @ half
            if unknown.all():
                values, rest = lapack.dgesv(self.schur, wanted)[2], 0 * wanted
            else:
                values *= added & ~unknown
                if unknown.any():
                    system = self.schur.compress(unknown, 0).compress(unknown, 1)
                    values[unknown] = lapack.dgesv(system, (wanted - self.schur @ values)[unknown])[
                        2
                    ]
                rest = wanted - self.schur @ values
            self.unmet = np.where(added, rest, values)  # the slope that the stopped are left with
            half = half - values @ self.rows
            step[border] = values
        step[self.base] = self.trsv(self.lower, half, lower=True, trans=True)
        return np.where(free, step, -x)

    def _widen(self, new: np.ndarray) -> None:
        old, leaving = len(self.border), self.in_base[new]
        self.border = border = np.concatenate([self.border, new])
        columns, strip = np.zeros((len(new), len(self.base))), np.zeros((len(new), len(border)))
        columns[leaving, self.base.searchsorted(new[leaving])] = 1
        if (joining := new[~leaving]).size:
            block = self.hessian(joining, None)
            own = np.arange(len(joining)), joining
            block[own] = (block[own] + self.l2[joining]) * (1 + JITTERS[0]) + 1e-290
            columns[~leaving] = block[:, self.base]
            strip[~leaving] = block[:, border] * ~self.in_base[border]
        if len(new) < 3:
            rows = np.array([self.trsv(self.lower, column, lower=True) for column in columns])
        else:
            trsm = blas.get_blas_funcs("trsm", [self.lower])
            rows = trsm(1.0, self.lower, columns.T, lower=True).T
        rows = np.asarray(rows, dtype=float)
        self.rows = np.concatenate([self.rows, rows]) if old else rows
        strip -= rows @ self.rows.T
        schur = np.empty((len(border), len(border)))
        schur[old:], schur[:, old:] = strip, strip.T
        if old:
            schur[:old, :old] = self.schur
        self.schur = schur


class Factors:
    """Each fit's factor, renewed once its age has cost as much as a new one.

    ``rate`` is the share of the error that a step leaves. ``stretch`` makes up for a Hessian that
    has shrunk or grown as a whole.
    """

    def __init__(self, loss: Loss, spread: np.ndarray) -> None:
        self.loss, self.each = loss, dict[int, Factor]()
        self.unspread = (spread > 0) / np.where(spread > 0, spread, 1)
        self.bases = np.zeros(spread.shape, bool)
        self.rate, self.stretch, self.wasted = np.ones((3, len(spread)))
        self.shared = False
        self.hessian: Hessian | None = None

    def clear(self) -> None:
        """Drop every factor."""
        self.each, self.hessian = {}, None

    def _costs(self, width: float, alike: bool) -> tuple[float, float, float]:
        """Return the costs of a Hessian, of its factor, and of a step with that."""
        hessian = self.loss.hessian_cost(width, alike)
        return hessian, 1.5e4 + width**2 * (2 + FLOP * width / 2.5), 5e3 + 2 * READ * width**2

    def cost_of_solve(self, width: float, alike: bool) -> float:
        """Return what factors add to the cost of solving at one penalty."""
        hessian, factor, step = self._costs(width, alike)
        upkeep = (hessian + factor) / 3 + self.loss.column_cost(alike) + BORDER_COST
        return min(hessian + factor, upkeep) + 6 * step

    def age(self, step_cost: float, width: float, tolerance: np.ndarray, alike: bool) -> None:
        """Get ready for the next penalty."""
        self.shared = alike and self.loss.shareable
        hessian, factor, step = self._costs(width, alike)
        self.renewal, self.step_cost = hessian + factor, step_cost + step
        self.cheap = (
            factor if self.shared else self.renewal
        ) < BORDER_COST + self.loss.column_cost(alike)
        # A fit that must go further than the others holds them all up.
        self.urgency = np.where(100 * tolerance < tolerance.max(), len(tolerance), 1)
        self.rate = np.minimum(self.rate + 0.02, 1)
        self._waste(0.5)

    def _waste(self, steps: float | np.ndarray) -> None:
        self.wasted += steps * self.step_cost * self.urgency * np.minimum(4 * self.rate - 0.1, 1.5)
        if not self.shared:
            for fit in (self.wasted > self.renewal).nonzero()[0].tolist():
                self.each.pop(fit, None)
        elif self.wasted.mean() > self.renewal:
            self.clear()

    def learn(
        self, pull: np.ndarray, change: np.ndarray, step: np.ndarray, kept: np.ndarray
    ) -> None:
        """Judge the factors by the ``change`` that a step made to the slopes."""
        left, bend = (pull - change) * kept, inner(change, step)
        moved = bend > 0
        extra = inner(left, step) / np.where(moved, bend, np.inf)
        self.stretch *= 1 + np.clip(extra, -0.3, 0.3)
        left *= self.unspread
        change *= self.unspread
        rate = np.sqrt(inner(left, left)) / (np.sqrt(inner(change, change)) + 1e-150)
        self.rate = np.where(
            moved, np.clip(np.maximum(rate, np.abs(extra)), BEST_RATE, 1), self.rate
        )
        self._waste(moved)

    def steps(
        self,
        pull: np.ndarray,
        x: np.ndarray,
        signs: np.ndarray,
        free: np.ndarray,
        l2: np.ndarray,
        pending: np.ndarray,
        careful: bool,
    ) -> np.ndarray:
        """Return the pending fits' Newton steps."""
        steps, changes = np.zeros(x.shape), (free != self.bases).sum(axis=1).tolist()
        fits, plain = (pending & free.any(axis=1)).nonzero()[0].tolist(), np.zeros(len(x), bool)
        for fit in fits:
            factor = self.each.get(fit)
            if (
                factor is None
                or (self.cheap and changes[fit])
                or max(changes[fit], len(factor.border)) > 10 + len(factor.base) / 7
            ):
                self._renew(fit, l2[fit], free[fit])
                changes[fit] = 0
        pull = pull * self.stretch[:, None]
        for fit in fits:
            if not changes[fit]:
                factor, plain[fit] = self.each[fit], True
                half = factor.trsv(factor.lower, pull[fit][factor.base], 1, 0, 1, 0, 0, 1)
                steps[fit][factor.base] = factor.trsv(factor.lower, half, 1, 0, 1, 1, 0, 1)
        plain &= ((x + steps) * signs).min(axis=1) >= 0
        for fit in fits:
            if not plain[fit]:
                steps[fit] = self.each[fit].step(pull[fit], x[fit], signs[fit], free[fit], careful)
        return steps

    def _renew(self, fit: int, l2: np.ndarray, free: np.ndarray) -> None:
        self.each.pop(fit, None)
        if not self.shared or self.hessian is None:
            self.hessian = self.loss.hessian(fit, self.shared)
            fresh = slice(None) if self.shared else fit
            self.rate[fresh], self.stretch[fresh], self.wasted[fresh] = (
                BEST_RATE * (1 + 2 * self.shared),
                1,
                0,
            )
        self.each[fit], self.bases[fit] = Factor(self.hessian, l2, free), free
