"""Elastic-net paths for squared error: from cross-products, or from working sets of columns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.linear_model import ElasticNet
from sklearn.utils import check_X_y

from onese.fitting import quadratic
from onese.fitting.design import (
    Design,
    Scaling,
    cross_product,
    fits_in_memory,
    shifted,
    typical_row,
)

TOLERANCE = 1e-9  # on the correlation that a column still has with the residual
BLOCK = 12  # penalties solved on one working set
SPARE = 200  # columns in a working set beyond those in use


def elastic_net_coefs(
    X: Any,
    y: ArrayLike,
    alphas: ArrayLike,
    *,
    l1_ratio: float,
    fit_intercept: bool = True,
    positive: bool = False,
    sample_weight: ArrayLike | None = None,
) -> np.ndarray:
    """Return the coefficients of a converged ``ElasticNet`` at each alpha, one row for each."""
    X, response = check_X_y(X, y, accept_sparse="csr", dtype=float, y_numeric=True)
    weights = np.ones(len(response)) * (1 if sample_weight is None else np.asarray(sample_weight))
    data = Regression(X, response, weights, standardize=False, centre=fit_intercept)
    distinct, position = np.unique(-np.asarray(alphas, dtype=float), return_inverse=True)
    problem = data.problem()
    path = problem.solve(-distinct * l1_ratio, -distinct * (1 - l1_ratio), positive)
    return path[position]


class Regression:
    """One data set, from which the problem on any subset of its rows is made."""

    def __init__(
        self, X: Any, y: np.ndarray, weights: np.ndarray, standardize: bool, centre: bool = True
    ) -> None:
        self.weights, self.standardize, self.centre = weights, standardize, centre
        self.origin = centre * typical_row(X, weights)
        self.y_origin = centre * typical_row(y, weights)
        self.y = y - self.y_origin
        n, p = X.shape
        self.tall = p < n and fits_in_memory(p, X)
        # A tall dense X is shifted a block at a time, and never copied whole.
        self.lazy = self.tall and not sparse.issparse(X)
        self.X = X if self.lazy else shifted(X, self.origin)
        if self.tall and not self.lazy:
            self.X = self.X.tocsr()

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """Return the weighted cross-products of the columns of X, y and 1 over some rows."""
        p = self.X.shape[1]
        sums = np.zeros((p + 2, p + 2))
        step = max(2 * p, 2**16 // p) if self.lazy else len(rows)
        for first in range(0, len(rows), step):
            part = rows[first : first + step]
            block, root = self.X[part], np.sqrt(self.weights[part])
            ends = np.array([self.y[part] * root, root])
            if self.lazy:
                block -= self.origin
                if (root != 1).any():
                    block *= root[:, None]
                sums[:p, :p] += block.T @ block
                sums[p:, :p] += ends @ block
            else:
                sums[:p, :p] += cross_product(block, root**2)
                sums[p:, :p] += ends * root @ block
            sums[p:, p:] += ends @ ends.T
        sums[:p, p:] = sums[p:, :p].T
        return sums

    def problem(self, rows: np.ndarray | None = None) -> "Tall | Wide":
        """Return the problem on some rows, by default all."""
        rows = np.arange(len(self.y)) if rows is None else rows
        if self.tall:
            return Tall(self.sums(rows), self.standardize, self.centre)
        weights = self.weights * np.bincount(rows, minlength=len(self.y))
        return Wide(Design(self.X, weights / weights.sum(), self.standardize, self.centre), self.y)


class Tall:
    """A problem with more rows than columns, held as its Gram matrix."""

    def __init__(self, sums: np.ndarray, standardize: bool, centre: bool = True) -> None:
        moments = sums[:-1, :-1] / sums[-1, -1]
        mean = centre * sums[-1, :-1] / sums[-1, -1]
        self.scaling = Scaling.from_moments(mean[:-1], moments.diagonal()[:-1], standardize)
        moments -= mean[:, None] * mean
        factor = self.scaling.factor
        self.y_mean, self.y_sd = mean[-1], np.sqrt(max(moments[-1, -1], 0))
        self.gram = moments[:-1, :-1] * factor
        self.gram *= factor[:, None]
        self.target = moments[-1, :-1] * factor

    def solve(self, l1: np.ndarray, l2: np.ndarray, positive: bool = False) -> np.ndarray:
        """Return the coefficients of the scaled columns at each pair of descending penalties."""
        tolerance = TOLERANCE * self.y_sd * self.scaling.spread
        start = np.zeros(len(self.gram))
        return quadratic.elastic_net_path(
            self.gram, self.target, l1, l2, start, tolerance, positive
        )


class Wide:
    """A problem whose Gram matrix would be too large, solved on a few columns at a time."""

    def __init__(self, design: Design, y: np.ndarray) -> None:
        self.design, self.scaling = design, design.scaling
        self.y_mean = design.centre * (design.weights @ y)
        self.y = y - self.y_mean
        self.y_sd = np.sqrt(design.weights @ self.y**2)
        self.target = design.slopes(self.y)

    def solve(self, l1: np.ndarray, l2: np.ndarray, positive: bool = False) -> np.ndarray:
        """Return the coefficients of the scaled columns at each pair of descending penalties."""
        path = np.zeros((len(l1), len(self.target)))
        tolerance = TOLERANCE * self.y_sd * self.scaling.spread
        pull = self.target if positive else np.abs(self.target)
        done = np.count_nonzero(l1 >= (pull - tolerance).max())
        kept = np.zeros(len(pull), dtype=bool)
        while done < len(l1):
            start, block = path[max(done - 1, 0)], slice(done, done + BLOCK)
            size = min(len(pull), SPARE + 3 * np.count_nonzero(kept) // 2)
            which = np.sort(np.argpartition(np.where(kept, -np.inf, -pull), size - 1)[:size])
            coefs, residuals = self._solve_on(
                which, l1[block], l2[block], start[which], tolerance[which], positive
            )
            slopes = self.design.slopes(residuals)
            pulls = slopes if positive else np.abs(slopes, out=slopes)
            missed = pulls > l1[block, None] + tolerance
            missed[:, which] = False
            good = int(np.append(missed.any(axis=1), True).argmax())
            path[done : done + good, which] = coefs[:good]
            done += good
            pull = pulls[-1]
            if good:
                kept = path[done - 1] != 0
            else:
                kept[which], pull = True, pulls[0]
        return path

    def _solve_on(
        self,
        which: np.ndarray,
        l1: np.ndarray,
        l2: np.ndarray,
        start: np.ndarray,
        tolerance: np.ndarray,
        positive: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        design = self.design
        columns, means = design.columns(which)
        if fits_in_memory(len(which), design.X):
            gram = cross_product(columns, design.weights)
            gram -= means[:, None] * means
            target = self.target[which]
            coefs = quadratic.elastic_net_path(gram, target, l1, l2, start, tolerance, positive)
        else:
            model = ElasticNet(fit_intercept=design.centre, positive=positive, warm_start=True)
            model.set_params(tol=TOLERANCE, max_iter=100_000).coef_ = start
            coefs = np.empty((len(l1), len(which)))
            for i, alpha in enumerate(l1 + l2):
                model.set_params(alpha=alpha, l1_ratio=l1[i] / alpha if alpha else 1.0)
                coefs[i] = model.fit(columns, self.y, sample_weight=design.weights).coef_
        return coefs, self.y - coefs @ columns.T + (coefs @ means)[:, None]
