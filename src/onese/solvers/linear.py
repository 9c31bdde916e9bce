"""Elastic-net paths for squared error: from cross-products, or from working sets of columns."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_X_y

from onese.solvers import quadratic
from onese.solvers.descent import Descent
from onese.solvers.design import (
    Components,
    Design,
    Path,
    Scaling,
    block_rows,
    cross_product,
    effective_df,
    fits_in_memory,
    shares,
    shifted,
    typical_row,
)
from onese.solvers.screening import screened_path
from onese.solvers.threads import one_thread

TOLERANCE = 1e-9  # on the correlation that a column still has with the residual


@one_thread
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
        step = block_rows(self.X) if self.lazy else len(rows)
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

    @cached_property
    def total(self) -> np.ndarray:
        """The sums over all rows."""
        return self.sums(np.arange(len(self.y)))

    def test_sums(self, tests: list[np.ndarray]) -> list[Any]:
        """Return each test set's sums if they add up to the total, which then needs no pass."""
        n, p = self.X.shape
        if not (self.tall and len(tests) * p <= max(n, 1000) and _partition(tests, n)):
            return [None] * len(tests)
        parts = [self.sums(test) for test in tests]
        self.total = sum(parts[1:], parts[0])
        return parts

    def problem(self, rows: np.ndarray | None = None) -> "Tall | Wide":
        """Return the problem on some rows, by default all."""
        if self.tall:
            sums = self.total if rows is None else self.sums(rows)
            return Tall(sums, self.standardize, self.centre)
        design = Design(self.X, shares(self.weights, rows), self.standardize, self.centre)
        return Wide(design, self.y)

    def fold(self, train: np.ndarray, test: np.ndarray, test_sums: Any) -> "Tall | Wide":
        """Return the problem on the training rows, by subtracting the test rows if that is safe."""
        if self.tall and _partition([train, test], len(self.y)):
            rest = self.total - (self.sums(test) if test_sums is None else test_sums)
            # An outlier among the test rows would leave nothing but rounding.
            if (rest.diagonal() >= 1e-3 * self.total.diagonal()).all():
                return Tall(rest, self.standardize, self.centre)
        return self.problem(train)

    def path(self, problem: "Tall | Wide", lambdas: np.ndarray, l1_ratio: float) -> Path:
        """Fit at glmnet's penalties, which apply to y in units of its standard deviation."""
        l1, l2 = lambdas * l1_ratio, lambdas * (1 - l1_ratio) / (problem.y_sd or 1)
        coefs, intercepts = problem.scaling.undo(problem.solve(l1, l2), problem.y_mean)
        return Path(coefs, intercepts + self.y_origin - coefs @ self.origin)

    def ridge_df(self, problem: "Tall | Wide", path: Path, lambdas: np.ndarray) -> Any:
        """Return the effective degrees of freedom, or ``None`` if no Gram matrix fits in memory."""
        values = problem.eigenvalues()
        return None if values is None else effective_df(values, lambdas / (problem.y_sd or 1))

    def squared_error(self, path: Path, sums: np.ndarray) -> np.ndarray | None:
        """Return the mean squared errors on rows with these sums, unless rounding would show."""
        level = path.intercepts + path.coefs @ self.origin - self.y_origin
        residual = np.column_stack([path.coefs, np.full(len(level), -1), level])
        squares = np.einsum("ij,ij->i", residual @ sums, residual)
        exact = (squares > 1e-7 * (residual**2 @ sums.diagonal())).all()
        return squares / sums[-1, -1] if exact else None


def _partition(parts: list[np.ndarray], n: int) -> bool:
    seen = np.zeros(n, dtype=bool)
    for part in parts:
        seen[part] = True
    return sum(map(len, parts)) == n and bool(seen.all())


class Tall:
    """A problem with more rows than columns, held as its Gram matrix."""

    def __init__(self, sums: np.ndarray, standardize: bool, centre: bool = True) -> None:
        mean, square = centre * sums[-1] / sums[-1, -1], sums.diagonal() / sums[-1, -1]
        self.scaling = Scaling.from_moments(mean[:-2], square[:-2], standardize)
        self.y_mean, self.y_sd = mean[-2], np.sqrt(max(square[-2] - mean[-2] ** 2, 0))
        factor = self.scaling.factor
        self.target = (sums[-2] / sums[-1, -1] - mean[-2] * mean)[:-2] * factor
        self.gram = -mean[:-2, None] * sums[-1, :-2]
        self.gram += sums[:-2, :-2]
        self.gram *= factor / sums[-1, -1]
        self.gram *= factor[:, None]

    def solve(self, l1: np.ndarray, l2: np.ndarray, positive: bool = False) -> np.ndarray:
        """Return the coefficients of the scaled columns at each pair of descending penalties."""
        tolerance = TOLERANCE * self.y_sd * self.scaling.spread
        start = np.zeros(len(self.gram))
        return quadratic.elastic_net_path(
            self.gram, self.target, l1, l2, start, tolerance, positive
        )

    def eigenvalues(self) -> np.ndarray:
        """Return the Gram matrix's eigenvalues."""
        return np.linalg.eigvalsh(self.gram)


class Wide:
    """A problem whose Gram matrix would be too large."""

    def __init__(self, design: Design, y: np.ndarray) -> None:
        self.design, self.scaling = design, design.scaling
        self.y_mean = design.centre * (design.weights @ y)
        self.y = y - self.y_mean
        self.y_sd = np.sqrt(design.weights @ self.y**2)
        self.target = design.slopes(self.y)

    @cached_property
    def components(self) -> Components | None:
        """The principal components, if there are few enough rows."""
        return Components(self.design) if fits_in_memory(len(self.y), self.design.X) else None

    def solve(self, l1: np.ndarray, l2: np.ndarray, positive: bool = False) -> np.ndarray:
        """Return the coefficients of the scaled columns at each pair of descending penalties."""
        design, tolerance = self.design, TOLERANCE * self.y_sd * self.scaling.spread
        if not (l1.any() or positive) and self.components:
            along = (design.weights * self.y) @ self.components.scores
            return self.components.to_columns(along / (self.components.variances + l2[:, None]))

        def solve_on(which: np.ndarray, block: slice, start: np.ndarray) -> tuple[Any, Any]:
            columns = design.columns(which)[:, 1:]
            means = self.scaling.mean[which] * self.scaling.factor[which]
            penalties, target = (l1[block], l2[block]), self.target[which]
            if fits_in_memory(len(which), design.X):
                gram = cross_product(columns, design.weights)
                gram -= means[:, None] * means
                coefs = quadratic.elastic_net_path(
                    gram, target, *penalties, start[0], tolerance[which], positive
                )
            else:
                rows, spread = columns.T, self.scaling.spread[which]

                def slope_at(x: np.ndarray) -> np.ndarray:
                    return target - rows @ (design.weights * (columns @ x - means @ x))

                # Exact steps end far inside the tolerance, but descent ends at it.
                method = Descent(slope_at, start[0], spread, tolerance[which] / 100, 1.0, positive)
                coefs = np.array(list(map(method.solve, *penalties)))
            residuals = self.y - coefs @ columns.T + (coefs @ means)[:, None]
            return coefs[:, None], residuals[:, None]

        path = screened_path(
            design,
            solve_on,
            self.target[None],
            l1,
            tolerance,
            stride=25,
            spare=200,
            positive=positive,
        )
        return path[:, 0]

    def eigenvalues(self) -> np.ndarray | None:
        """Return the Gram matrix's nonzero eigenvalues, if there are few enough rows."""
        return self.components.variances if self.components else None
