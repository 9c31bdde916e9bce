"""Effective degrees of freedom: the size of a model whose penalty shrinks but drops nothing."""

from typing import Any

import numpy as np
from scipy import sparse

from onese.solvers.design import cross_product, effective_df

LARGEST_SPARSE_SIDE = 5000  # beyond it, the dense cross-products would dwarf a sparse X
LARGEST_HESSIAN = 1500
WELL_CONDITIONED = 1e-10


class Spectrum:
    """The eigenvalues of a weighted, centred X, from which every ridge fit follows."""

    def __init__(self, X: Any, weights: np.ndarray, centre: bool) -> None:
        X = _as_array(X)
        self.weights, self.centre = weights, centre
        self.mean = centre * (weights @ X) / weights.sum()
        if not sparse.issparse(X):  # a sparse X is centred through its cross-products instead
            X, self.mean = X - self.mean, np.zeros_like(self.mean)
        self.X, self.tall = X, X.shape[1] <= X.shape[0]
        if self.tall:
            gram = cross_product(X, weights) - weights.sum() * np.outer(self.mean, self.mean)
        else:
            overlap = X @ self.mean
            gram = cross_product(X.T, np.ones(X.shape[1])) - overlap - overlap[:, None]
            gram = (gram + self.mean @ self.mean) * np.sqrt(np.outer(weights, weights))
        values, vectors = np.linalg.eigh(gram)
        noise = len(values) * np.finfo(float).eps
        rank = min(X.shape[1], X.shape[0] - centre)
        if not sparse.issparse(X) and values[-rank] < values[-1] * WELL_CONDITIONED:
            # Cross-products lose columns that are tiny beside others; the slower SVD keeps them.
            left, singular, right = np.linalg.svd(X * np.sqrt(weights)[:, None], False)
            values, vectors, noise = singular**2, right.T if self.tall else left, noise**2
        kept = values > values.max() * noise
        self.values, self.vectors = values[kept], vectors[:, kept]

    @staticmethod
    def affordable(X: Any) -> bool:
        """Tell whether the cross-products are small enough to hold."""
        return not sparse.issparse(X) or min(X.shape) <= LARGEST_SPARSE_SIDE

    def degrees(self, penalties: Any) -> np.ndarray:
        """Return the trace of the hat matrix at each penalty, without the intercept."""
        return effective_df(self.values, np.asarray(penalties), rounding=0)

    def coefs(self, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """Return the ridge coefficients as (penalties, targets, features)."""
        targets = targets - self.centre * np.average(targets, axis=0, weights=self.weights)
        root = np.sqrt(self.weights)
        shrink = 1 / np.add.outer(penalties, self.values)[:, None, :]
        if self.tall:
            return (targets.T * self.weights @ self.X @ self.vectors * shrink) @ self.vectors.T
        rows = self.vectors.T * root
        directions = rows @ self.X - np.outer(rows.sum(axis=1), self.mean)
        return (targets.T @ rows.T * shrink) @ directions


def logistic_degrees(
    X: Any, chances: np.ndarray, weights: np.ndarray, alpha: float, intercept: bool
) -> float | None:
    """Return trace(H / (H + alpha)) for an L2 logistic fit with Hessian H, if affordable."""
    X = _as_array(X)
    if chances.shape[1] == 2:
        if not Spectrum.affordable(X):
            return None
        curvature = weights * chances.prod(axis=1) + np.finfo(float).tiny
        return float(Spectrum(X, curvature, intercept).degrees(alpha))
    if chances.shape[1] * X.shape[1] > LARGEST_HESSIAN:
        return None
    classes = range(chances.shape[1])
    pairs = [
        [weights * chances[:, i] * ((i == j) - chances[:, j]) for j in classes] for i in classes
    ]
    hessian = np.block([[_signed_product(X, pair) for pair in row] for row in pairs])
    if intercept:  # the intercepts are free, so their share is taken out
        mixed = np.block([[pair @ X for pair in row] for row in pairs])
        free = np.linalg.pinv(np.sum(pairs, axis=-1), rcond=1e-10, hermitian=True)
        hessian -= mixed.T @ free @ mixed
    return float(effective_df(np.linalg.eigvalsh(hessian), np.asarray(alpha), rounding=1e-12))


def _as_array(X: Any) -> Any:
    return sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, dtype=float)


def _signed_product(X: Any, weights: np.ndarray) -> np.ndarray:
    return np.sign(weights.sum()) * cross_product(X, np.abs(weights))
