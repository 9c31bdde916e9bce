"""Weighted centring and scaling of predictors, worked out from sums so that sparse stays sparse."""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

CONSTANT = 1e-11  # a variance below this share of the mean square is rounding


class Path(NamedTuple):
    """Linear models on the original scale, one row for each penalty."""

    coefs: np.ndarray
    intercepts: np.ndarray


def shares(weights: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    """Return weights that sum to one over some rows, by default all, and are zero elsewhere."""
    if rows is not None:
        weights = weights * np.bincount(rows, minlength=len(weights))
    return weights / weights.sum()


def typical_row(X: Any, weights: np.ndarray) -> np.ndarray:
    """Return a value near the middle of each column, to subtract before taking sums of squares.

    A median of a few rows is cheap, ignores outliers, and makes a constant column exactly zero.
    """
    rows = np.flatnonzero(weights)
    sample = X[rows[:: max(1, len(rows) // 9)]]
    if not sparse.issparse(X):
        return np.sort(sample, axis=0)[len(sample) // 2]
    middle = np.zeros(X.shape[1])
    full = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) > X.shape[0] / 2)
    middle[full] = typical_row(sample[:, full].toarray(), np.ones(sample.shape[0]))
    return middle


def shifted(X: Any, origin: np.ndarray) -> Any:
    """Return a copy of X, stored by column, with ``origin`` subtracted from each row."""
    if not sparse.issparse(X):
        return np.subtract(X, origin, order="F")
    ones = sparse.csc_array(np.ones((X.shape[0], 1)))
    return sparse.csc_array(X) - ones @ sparse.csc_array(origin[None])


def cross_product(X: Any, weights: np.ndarray) -> np.ndarray:
    """Return ``X.T @ diag(weights) @ X`` as a dense array."""
    if sparse.issparse(X):
        return (X.T @ (X * weights[:, None])).toarray()
    root, step = np.sqrt(weights)[:, None], block_rows(X)
    blocks = (X[i : i + step] * root[i : i + step] for i in range(0, len(X), step))
    return reduce(operator.iadd, (block.T @ block for block in blocks))


def block_rows(X: Any) -> int:
    """Return how many rows to copy at once: few enough to stay in the cache."""
    return max(500, 2**16 // X.shape[1])


def fits_in_memory(width: int, X: Any) -> bool:
    """Tell whether a square array of this width is small, or no larger than X."""
    return width**2 <= max(X.size, 10**6)


@dataclass(frozen=True)
class Scaling:
    """Maps a column x to ``(x - mean) * factor``, whose standard deviation is ``spread``."""

    mean: np.ndarray
    factor: np.ndarray  # zero for a constant column
    spread: np.ndarray

    @classmethod
    def from_moments(cls, mean: np.ndarray, square: np.ndarray, standardize: bool) -> "Scaling":
        """Make it from each column's mean and mean square."""
        variance = square - mean**2
        varies = variance > CONSTANT * square
        sd = np.sqrt(np.where(varies, variance, 1.0))
        factor = varies / sd if standardize else varies * 1.0
        return cls(mean, factor, sd * factor)

    def undo(self, path: np.ndarray, level: Any) -> tuple[np.ndarray, np.ndarray]:
        """Rescale coefficients in place; add the intercepts that give ``level`` at the means."""
        path *= self.factor
        return path, level - path @ self.mean


class Design:
    """Predictors under row weights that sum to one. A held-out row has weight zero."""

    def __init__(self, X: Any, weights: np.ndarray, standardize: bool, centre: bool = True) -> None:
        self.X, self.weights, self.centre = X, weights, centre
        square = weights @ X**2 if sparse.issparse(X) else np.einsum("i,ij,ij->j", weights, X, X)
        self.scaling = Scaling.from_moments(centre * (weights @ X), square, standardize)

    def columns(self, which: np.ndarray) -> Any:
        """Return a column of ones, followed by some columns that are scaled but not centred."""
        factor = self.scaling.factor[which]
        if sparse.issparse(self.X):
            ones = sparse.csc_array(np.ones((len(self.weights), 1)))
            block = sparse.hstack([ones, self.X[:, which] * factor], format="csc")
        else:
            block = self.X.T[np.append(0, which)].T
            block[:, 0] = 1
            block[:, 1:] *= factor
        return block

    def slopes(self, residuals: np.ndarray) -> np.ndarray:
        """Return each scaled column's weighted product with each row of centred residuals."""
        products = (residuals * self.weights).reshape(-1, len(self.weights)) @ self.X
        products *= self.scaling.factor
        return products.reshape(*residuals.shape[:-1], -1)


class Components:
    """The principal components of a design with few rows. A ridge fit lies in their span."""

    def __init__(self, design: Design) -> None:
        self.design = design
        rows = np.flatnonzero(design.weights)
        weights = design.weights[rows]
        kernel = cross_product(design.X.T, design.scaling.factor**2)[np.ix_(rows, rows)]
        if design.centre:
            kernel -= weights @ kernel
            kernel -= (kernel @ weights)[:, None]
        root = np.sqrt(weights)[:, None]
        variances, vectors = np.linalg.eigh(root * kernel * root.T)
        real = variances > 1e-13 * variances[-1]
        self.variances = variances[real]
        self.scores = np.zeros((len(design.weights), len(self.variances)))
        self.scores[rows] = vectors[:, real] * np.sqrt(self.variances) / root
        if design.centre:  # again: rounding mixes the constant into the smallest components
            self.scores -= design.weights @ self.scores

    def to_columns(self, coefs: np.ndarray) -> np.ndarray:
        """Turn coefficients of the components into coefficients of the scaled columns."""
        return self.design.slopes(coefs / self.variances @ self.scores.T)


def effective_df(eigenvalues: np.ndarray, l2: np.ndarray, rounding: float = 1e-13) -> np.ndarray:
    """Return the trace of a ridge fit's hat matrix at each penalty.

    Eigenvalues under ``rounding`` times the largest count as zero.
    """
    real = eigenvalues[eigenvalues > rounding * eigenvalues.max(initial=0)]
    return (real / (real + l2[..., None])).sum(axis=-1)
