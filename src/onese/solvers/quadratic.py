"""Exact minimisers of ``x @ gram @ x / 2 - target @ x + sum(l1 * |x| + l2 * x**2 / 2)``.

Coordinate descent crawls on correlated columns, and stopping it early changes which coefficients
are zero. These solve the linear system of the nonzero coefficients instead.
"""

import numpy as np
from scipy.linalg import blas, lapack

ROUNDING = 1e-10  # relative: of a penalty at a knot, or of a pivot that should be zero
NOT_CONVERGED = (
    "The fit did not converge: the penalty is almost zero, and the columns are almost collinear or "
    "the classes separable. Use larger penalties, or drop redundant columns."
)


def excess(
    slope: np.ndarray, x: np.ndarray, l1: np.ndarray | float, positive: bool = False
) -> np.ndarray:
    """Measure how far each coefficient is from optimal, given the downhill slope of the loss."""
    pull = slope if positive else np.abs(slope)
    return np.where(x == 0, pull - l1, np.abs(slope - l1 * np.sign(x)))


def cholesky(gram: np.ndarray, active: np.ndarray, l2: np.ndarray | float = 0.0) -> np.ndarray:
    """Return a block's lower factor, adding just enough to its diagonal for collinear columns."""
    for jitter in (1e-13, 1e-10, 1e-7, 1e-4):
        block = gram.take(active, 0).take(active, 1)
        block.flat[:: len(block) + 1] = (block.diagonal() + l2) * (1 + jitter)
        factor, failed = lapack.dpotrf(block.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return factor
    raise ValueError("The columns' cross-products overflow or underflow. Rescale X and y.")


class ActiveSet:
    """Solves one problem at a time from a nearby start, keeping its last factorisation."""

    def __init__(self, gram: np.ndarray, l2: np.ndarray, positive: bool = False) -> None:
        self.gram, self.l2, self.positive = gram, l2, positive
        self._key, self._factor = b"", gram

    def solve(
        self, target: np.ndarray, l1: np.ndarray, start: np.ndarray, tolerance: np.ndarray
    ) -> np.ndarray:
        """Return the minimiser. Every step lowers the objective, so no set of signs recurs."""
        x, signed = start.copy(), (l1 > 0) | self.positive
        for _ in range(100 + 10 * len(x)):
            slope = target - self.gram @ x - self.l2 * x
            wrong = excess(slope, x, l1, self.positive) > tolerance
            if not wrong.any():
                return x
            signs = np.sign(np.where(x == 0, slope * wrong, x))
            while (active := signs.nonzero()[0]).size:
                step = self._newton(active, (slope - l1 * signs)[active])
                now = x[active]
                crossing = ((now + step) * signs[active] < 0) & signed[active]
                if not crossing.any():
                    x[active] = now + step
                    break
                reach = -now[crossing] / step[crossing]  # go as far as the first change of sign
                stopped = active[crossing][reach == reach.min()]
                x[active] = now + reach.min() * step
                x[stopped] = signs[stopped] = 0
                slope = target - self.gram @ x - self.l2 * x
        raise ValueError(NOT_CONVERGED)

    def _newton(self, active: np.ndarray, slope: np.ndarray) -> np.ndarray:
        if active.tobytes() != self._key:
            self._key = active.tobytes()
            self._factor = cholesky(self.gram, active, self.l2[active])
        return lapack.dpotrs(self._factor, slope, lower=True)[0]


def lasso_path(
    gram: np.ndarray, target: np.ndarray, penalties: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Follow the lasso from knot to knot down the penalties, from the solution at a larger one.

    Between knots, ``level - penalty * rate`` is the slope of each zero coefficient, and each
    nonzero one times its diagonal entry. A knot is one sweep of the Gram matrix (Goodnight, 1979),
    stored as a rank-one term. Rounding can build up, so the caller checks the result.
    """
    width, diagonal = len(gram), gram.diagonal()
    signs = np.sign(start)
    active = np.flatnonzero(signs)
    idle, level, rate = 1 - np.abs(signs), target.copy(), signs.copy()
    terms, inverse_pivots = np.empty((width + 16, width)), np.ones(width + 16)
    n_terms = len(active)
    if n_terms:
        rows = gram[active]
        inverse = np.tril(lapack.dtrtri(cholesky(gram, active), lower=True)[0])
        rows[np.arange(n_terms), active] = 0
        np.matmul(inverse, rows, out=terms[:n_terms])
        level -= inverse @ level[active] @ terms[:n_terms]
        rate -= inverse @ rate[active] @ terms[:n_terms]

    path, done = np.empty((len(penalties), width)), 0
    waiting, own = (penalties * (1 + ROUNDING)).tolist(), diagonal.tolist()
    units = 1 / np.where(diagonal > 0, diagonal, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(50 + 20 * width):
            heading = np.sign(level)
            knots = level / (rate + heading * idle)
            knots[heading == signs] = 0
            j = int(knots.argmax())
            knot, reached = knots.item(j), done
            while reached < len(waiting) and waiting[reached] >= knot:
                reached += 1
            if reached > done:
                path[done:reached] = level - penalties[done:reached, None] * rate
                path[done:reached] *= (1 - idle) * units
                done = reached
                if done == len(waiting):
                    return path

            if n_terms == len(terms):  # coefficients have left and returned many times
                terms = np.concatenate([terms, np.empty((width // 2 + 16, width))])
                inverse_pivots = np.resize(inverse_pivots, len(terms))
            term, earlier = terms[n_terms], terms[:n_terms]
            np.subtract(gram[j], (earlier[:, j] * inverse_pivots[:n_terms]).dot(earlier), term)
            leaving, pivot = signs.item(j), term.item(j)
            if leaving:
                pivot -= 2 * own[j]
                term[j], signs[j], idle[j] = pivot + own[j], 0, 1
            elif pivot > ROUNDING * own[j]:
                term[j], signs[j], idle[j] = pivot - own[j], heading[j], 0
                rate[j] += heading[j]
            else:  # a combination of the columns already in
                level[j] = 0
                continue
            blas.daxpy(term, level, width, -level.item(j) / pivot)
            blas.daxpy(term, rate, width, -rate.item(j) / pivot)
            rate[j] -= leaving
            inverse_pivots[n_terms] = 1 / pivot
            n_terms += 1
    path[done:] = 0
    return path


def ridge_path(gram: np.ndarray, target: np.ndarray, l2: np.ndarray) -> np.ndarray:
    """Solve for every ridge penalty with one eigendecomposition."""
    values, vectors = np.linalg.eigh(gram)
    values[values <= 1e-13 * values[-1]] = np.inf
    vectors[gram.diagonal() == 0] = 0  # so that a constant column gets exactly zero
    return (target @ vectors / (values + l2[:, None])) @ vectors.T


def elastic_net_path(
    gram: np.ndarray,
    target: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    start: np.ndarray,
    tolerance: np.ndarray,
    positive: bool = False,
) -> np.ndarray:
    """Solve at each pair of descending penalties, to within ``tolerance`` on each slope."""
    if positive or (l1.any() and l2.any()):
        path, unsolved = np.empty((len(l1), len(gram))), np.arange(len(l1))
    else:
        path = ridge_path(gram, target, l2) if l2.any() else lasso_path(gram, target, l1, start)
        slopes = target - path @ gram - l2[:, None] * path
        unsolved = np.flatnonzero(~(excess(slopes, path, l1[:, None]) <= tolerance).all(axis=1))
    for i in unsolved:
        solver = ActiveSet(gram, np.full(len(gram), l2[i]), positive)
        nearby = path[i - 1] if i else start
        path[i] = solver.solve(target, np.full(len(gram), l1[i]), nearby, tolerance)
    return path
