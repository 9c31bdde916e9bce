"""Several fits' losses as functions of their coefficients, which are (fits, outputs × columns).

Costs are rough nanoseconds for one fit. They choose between methods, and never change an answer.
"""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from scipy import sparse

from onese.solvers.columns import Array, Moments, combine, cross_product, dense, dots
from onese.solvers.families import Curvature, Family

# Given two sorted lists of coefficients, returns that block of one fit's Hessian.
Hessian = Callable[[np.ndarray, np.ndarray], np.ndarray]
FLOP, READ, SPARSE_READ = 0.018, 0.08, 0.5


class Loss(Protocol):
    """A smooth convex loss, which remembers the point that it was last moved to."""

    step_cost: float
    widest: float  # the most coefficients whose Hessian there is room for

    def image(self, x: np.ndarray) -> np.ndarray:
        """Return the linear function of the coefficients on which the loss depends."""

    def move_to(self, image: np.ndarray) -> np.ndarray:
        """Return the downhill slope in each coefficient."""

    def fall(self, before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
        """Return the loss at one image less that at another, or ``None`` if it is quadratic."""

    def bend(self, direction: np.ndarray, image: np.ndarray) -> np.ndarray:
        """Return the second derivative along a direction."""

    def moments(self) -> tuple[np.ndarray, Moments]:
        """Return the intercepts' curvature, and the columns' moments weighted by curvature."""

    def hessian(self, fit: int) -> Hessian:
        """Return one fit's Hessian at this point."""

    def hessian_cost(self, width: float) -> float:
        """Return the cost of a block of it."""


class RowLoss:
    """A family's loss, worked out from the rows. The image is the scores, less the offset."""

    def __init__(self, columns: Array, family: Family, offset: np.ndarray | None) -> None:
        self.columns, self.family, self.offset = columns, family, offset
        self.shape = (len(family.weights), family.n_outputs, columns.shape[0])
        n, read = columns.shape[1], SPARSE_READ if sparse.issparse(columns) else READ
        self.step_cost = family.n_outputs * (2 * read * columns.size + 10 * n)
        self.widest = min(max(columns.size**0.5, 2500), max(columns.size, 3e7) / n * self.shape[1])

    def image(self, x: np.ndarray) -> np.ndarray:
        x = x.reshape(self.shape)
        used = np.flatnonzero(x.any(axis=(0, 1)))
        if self.step_cost > 2e4 and 0 < 5 * len(used) < self.shape[2]:
            return combine(x[..., used], self.columns[used])
        return combine(x, self.columns)

    def scores(self, image: np.ndarray) -> np.ndarray:
        """Return the scores at an image."""
        return image if self.offset is None else image + self.offset

    def move_to(self, image: np.ndarray) -> np.ndarray:
        self.residuals, self.curvature = self.family.derivatives(self.scores(image))
        return dots(self.residuals, self.columns).reshape(len(image), -1)

    def fall(self, before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
        if np.abs(after - before).max() < 1:
            return None
        deviance = self.family.deviance
        return (deviance(self.scores(before)) - deviance(self.scores(after))) / 2

    def separated(self, x: np.ndarray, scale: np.ndarray) -> bool:
        """Tell whether some fit is so near perfect that its best coefficients must be infinite."""
        if not self.family.separable or self.shape[2] == 1:
            return False
        return bool((self.family.deviance(self.scores(self.image(x))) < 1e-6 * scale).any())

    def bend(self, direction: np.ndarray, image: np.ndarray) -> np.ndarray:
        diagonal, mix, _ = self.curvature
        bend = inner((diagonal * image).reshape(len(image), -1), image.reshape(len(image), -1))
        if mix is not None:
            coupled = self.curvature.couple((mix * image).sum(axis=1), slice(None))
            bend -= inner(coupled, coupled)
        return bend

    def moments(self) -> tuple[np.ndarray, Moments]:
        own, mix, pool = self.curvature
        if mix is not None and pool is None:
            own = np.maximum(own - mix**2, 0)
        total = own.sum(axis=-1, keepdims=True) + 1e-300
        return total, Moments.of(self.columns, own / total)

    def hessian(self, fit: int) -> Hessian:
        return partial(hessian_block, self.columns, self.curvature, fit)

    def hessian_cost(self, width: float) -> float:
        p, n = self.columns.shape
        density = self.columns.size / (p * n)
        per_pair = 300 * FLOP * density**2 + 3 / n if sparse.issparse(self.columns) else FLOP
        cost = n * width * (width * per_pair / self.shape[1] + density)
        if self.curvature.mix is not None:
            cost += n * width * (width * FLOP + (6 if self.curvature.pool else 2))
        return cost + (3e5 if sparse.issparse(self.columns) else 0)


class GramLoss:
    """Squared error, from each fit's mean cross-products. The image is ``gram @ x``."""

    widest = np.inf

    def __init__(self, grams: np.ndarray, targets: np.ndarray) -> None:
        self.grams, self.targets, self.step_cost = grams, targets, 2 * READ * grams[0].size

    def image(self, x: np.ndarray) -> np.ndarray:
        return (x[:, None] @ self.grams)[:, 0]

    def move_to(self, image: np.ndarray) -> np.ndarray:
        return self.targets - image

    def fall(self, before: np.ndarray, after: np.ndarray) -> None:
        return None

    def bend(self, direction: np.ndarray, image: np.ndarray) -> np.ndarray:
        return inner(direction, image)

    def moments(self) -> tuple[np.ndarray, Moments]:
        squares = self.grams.diagonal(axis1=1, axis2=2)[:, None]
        return squares[..., :1], Moments.from_squares(self.grams[:, :1], squares)

    def hessian(self, fit: int) -> Hessian:
        return lambda rows, columns: self.grams[fit].take(rows, 0).take(columns, 1)

    def hessian_cost(self, width: float) -> float:
        return width * (width + len(self.grams[0]))


def inner(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the dot product of each pair of rows."""
    return (a[:, None] @ b[..., None])[:, 0, 0]


def hessian_block(
    columns: Array, curvature: Curvature, fit: int, some: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """Return one fit's second derivatives between two sorted lists of coefficients."""
    diagonal, same, width = curvature.diagonal[fit], some is others, columns.shape[0]
    left = columns[some % width]
    right = left if same else columns[others % width]
    if len(diagonal) == 1:
        block = cross_product(left, diagonal[0], None if same else right)
    else:
        block, edges = np.zeros((len(some), len(others))), np.arange(len(diagonal) + 1) * width
        down, across = some.searchsorted(edges), others.searchsorted(edges)
        for k, weights in enumerate(diagonal):
            i, j = slice(*down[k : k + 2]), slice(*across[k : k + 2])
            if block[i, j].size:
                block[i, j] = cross_product(left[i], weights, None if same else right[j])
    if curvature.mix is not None:
        mix, fits = curvature.mix[fit], slice(fit, fit + 1)
        coupled = curvature.couple(dense(left) * mix[some // width], fits)
        other = coupled if same else curvature.couple(dense(right) * mix[others // width], fits)
        block -= coupled @ other.T
    return block
