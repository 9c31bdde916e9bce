"""One fit's Newton steps, from a Cholesky factor that outlives changes in the set of features."""

import numpy as np
from scipy.linalg import blas, lapack

from onese.solvers.losses import Hessian

JITTERS = (1e-11, 1e-8, 1e-5, 1e-2, 1e2)  # shares of the diagonal, added for collinear columns


def cholesky(matrix: np.ndarray, diagonal: np.ndarray | float = 0.0) -> np.ndarray:
    """Return a lower factor of ``matrix + diag(diagonal)``. Its upper triangle is not cleared."""
    diagonal = np.abs(matrix.diagonal()) + diagonal + 1e-290
    for jitter in JITTERS:
        block = matrix.copy()
        block.flat[:: len(block) + 1] = diagonal * (1 + jitter)
        factor, failed = lapack.dpotrf(block.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return factor
    return np.diag(np.sqrt(diagonal)).T  # the curvature is lost in rounding


class Factor:
    """Solves the Newton system of any set of coefficients that is near ``base``.

    A coefficient that joins borders the base's matrix with its column, and one that leaves with a
    constraint. Only the border's small Schur complement is solved afresh.
    """

    def __init__(self, hessian: Hessian, l2: np.ndarray, free: np.ndarray) -> None:
        self.hessian, self.l2, self.base = hessian, l2, np.flatnonzero(free)
        self.lower = cholesky(hessian(self.base, self.base), l2[self.base])
        self.in_base, self.bordered = free.copy(), np.zeros(len(free), dtype=bool)
        self.border = self.base[:0]
        self.rows, self.schur = np.empty((0, len(self.base))), np.empty((0, 0))

    def step(
        self, pull: np.ndarray, x: np.ndarray, signs: np.ndarray, free: np.ndarray, careful: bool
    ) -> np.ndarray:
        """Return a Newton step in which coefficients stop at zero rather than leave their signs.

        They are stopped one at a time, which is sure to go downhill, if ``careful`` or if so many
        cross that the system is near singular.
        """
        free, reached = free.copy(), x
        while True:
            step = self.solve(pull, x, free)
            goal = x + step
            crossing = np.flatnonzero(goal * signs < 0)
            if not crossing.size:
                return step
            if careful or 12 * len(crossing) > len(self.base):
                share = reached[crossing] / (reached - goal)[crossing]
                reached = reached + share.min() * (goal - reached)
                crossing = crossing[share <= share.min()]
            free[crossing] = False

    def solve(self, pull: np.ndarray, x: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Return the Newton step of the free coefficients, as the others go to zero."""
        step = -x
        half = blas.dtrsv(self.lower, pull[self.base], lower=True)
        changed = free != self.in_base
        if changed.any() or self.border.size:
            self._widen(np.flatnonzero(changed & ~self.bordered))
            border = self.border
            unknown, added = changed[border], ~self.in_base[border]
            values = np.where(added & ~unknown, step[border], 0)
            if unknown.any():
                wanted = np.where(added, pull[border], step[border])
                wanted -= self.rows @ half + self.schur @ values
                system = self.schur.compress(unknown, 0).compress(unknown, 1)
                values[unknown] = lapack.dgesv(system, wanted[unknown])[2]
            half -= values @ self.rows
            step[border[added]] = values[added]
        step[self.base] = blas.dtrsv(self.lower, half, lower=True, trans=True)
        return np.where(free, step, -x)

    def _widen(self, new: np.ndarray) -> None:
        if not new.size:
            return
        old, leaving = len(self.border), self.in_base[new]
        self.border, self.bordered[new] = np.concatenate([self.border, new]), True
        columns = np.zeros((len(new), len(self.base)))
        columns[leaving, self.base.searchsorted(new[leaving])] = 1
        strip = np.zeros((len(new), len(self.border)))
        if not leaving.all():
            joining, known = new[~leaving], np.flatnonzero(self.in_base | self.bordered)
            block = self.hessian(joining, known)
            own = np.arange(len(joining)), known.searchsorted(joining)
            block[own] = (block[own] + self.l2[joining]) * (1 + JITTERS[0]) + 1e-290
            columns[~leaving] = block[:, self.in_base[known]]
            strip[~leaving] = block[:, known.searchsorted(self.border)] * ~self.in_base[self.border]
        rows = blas.dtrsm(1.0, self.lower, columns.T, lower=True).T
        self.rows = np.concatenate([self.rows, rows])
        strip -= rows @ self.rows.T
        schur = np.empty((len(self.border),) * 2)
        schur[:old, :old], schur[old:], schur[:, old:] = self.schur, strip, strip.T
        self.schur = schur
