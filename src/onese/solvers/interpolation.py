"""A ridge path is an analytic function of log lambda, so a few of its points give the rest."""

import numpy as np
from numpy.polynomial.chebyshev import chebvander


class Interpolation:
    """The polynomial through those ``nodes`` of a grid that are nearest to Chebyshev's points."""

    def __init__(self, nodes: np.ndarray, basis: np.ndarray, tolerance: float) -> None:
        to_series = np.linalg.inv(basis[nodes])
        self.nodes, self.tolerance = nodes, tolerance
        self.matrix, self.last_terms = basis @ to_series, to_series[-2:]

    @classmethod
    def of(cls, lambdas: np.ndarray, tolerance: float) -> "Interpolation | None":
        """Return one for descending lambdas, unless it would save little or magnify errors."""
        if len(lambdas) < 12 or lambdas[-1] <= 0 or not (np.diff(lambdas) < 0).all():
            return None
        logs = np.log(lambdas[0] / lambdas)
        # The poles are at negative lambdas, which lie pi away from the real logarithms.
        degree = int(np.log(1 / tolerance) / np.arcsinh(2 * np.pi / logs[-1])) + 4
        places, points = 1 - 2 * logs / logs[-1], np.cos(np.linspace(0, np.pi, degree + 1))
        nodes = np.unique(np.abs(places - points[:, None]).argmin(axis=1))
        if 2.4 * len(nodes) > len(lambdas):
            return None
        found = cls(nodes, chebvander(places, len(nodes) - 1), tolerance)
        return found if np.abs(found.matrix).sum(axis=1).max() < 30 else None

    def is_close(self, values: np.ndarray) -> bool:
        """Tell whether the series of these values (nodes, any) has died away to the tolerance."""
        return bool(np.linalg.norm(self.last_terms @ values, axis=1).max() <= 10 * self.tolerance)
