"""One fit's Newton steps, from a Cholesky factor that outlives changes in the features in use."""

import numpy as np
from scipy.linalg import blas, lapack

from onese.solvers.losses import Hessian

JITTERS = (1e-11, 1e-8, 1e-5, 1e-2, 1e2)  # shares of the diagonal, added for collinear columns


def cholesky(
    matrix: np.ndarray, diagonal: np.ndarray | float = 0.0, least: float = JITTERS[0]
) -> np.ndarray:
    """Return a lower factor of ``matrix + diag(diagonal)``. Its upper triangle is not cleared."""
    diagonal = np.abs(matrix.diagonal()) + diagonal + 1e-290
    for jitter in (least, *JITTERS[1:]):
        block = matrix.copy()
        block.reshape(-1)[:: len(block) + 1] = diagonal * (1 + jitter)
        factor, failed = lapack.dpotrf(block.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return factor
    return np.diag(np.sqrt(diagonal)).T  # the curvature is lost in rounding


def _single_cholesky(matrix: np.ndarray, ridge: np.ndarray) -> np.ndarray | None:
    """Return the factor in single precision, which is twice as fast, if it is as good a guide."""
    diagonal = matrix.diagonal() + ridge
    if not 1e-20 < diagonal.min() <= diagonal.max() < 1e20:
        return None
    block = matrix.astype(np.float32)
    block.reshape(-1)[:: len(block) + 1] = diagonal
    factor, failed = lapack.spotrf(block.T, lower=True, overwrite_a=True, clean=False)
    is_safe = (factor.diagonal() ** 2 > 2e-4 * diagonal) | (ridge > 2e-5 * diagonal)
    return factor if is_safe.all() and not failed else None


class Factor:
    """Solves the Newton system of any set of coefficients that is near ``base``.

    A coefficient that joins borders the base's matrix with its column, and one that leaves with a
    constraint. Only the border's small Schur complement is solved afresh. ``single`` allows
    single precision, and then tells whether it is worth trying again.
    """

    rows: np.ndarray  # the border's columns, solved by the factor
    schur: np.ndarray

    def __init__(self, hessian: Hessian, l2: np.ndarray, free: np.ndarray, single: bool) -> None:
        self.hessian, self.l2, self.base = hessian, l2, free.nonzero()[0]
        block, ridge = hessian(self.base, self.base), l2[self.base]
        lower = _single_cholesky(block, ridge) if single and len(block) > 250 else None
        self.single = single and (lower is not None or len(block) <= 250)
        self.lower = cholesky(block, ridge) if lower is None else lower
        self.trsv = blas.dtrsv if lower is None else blas.strsv
        self.in_base, self.border = free.copy(), self.base[:0]

    def has_room(self, n_changes: int) -> bool:
        """Tell whether the border is small enough to be worth keeping."""
        return max(n_changes, len(self.border)) <= 10 + len(self.base) / 7

    def solve_base(self, pull: np.ndarray, step: np.ndarray) -> None:
        """Write the base's own Newton step into ``step``."""
        half = self.trsv(self.lower, pull[self.base], lower=True)
        step[self.base] = self.trsv(self.lower, half, lower=True, trans=True)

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
                    lacking = (wanted - self.schur @ values)[unknown]
                    values[unknown] = lapack.dgesv(system, lacking)[2]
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
