"""The sizes of a curve's candidates, each fitted on all rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from onese.core.names import EFFECTIVE_DF, NONZERO


def count_nonzero(coefs: np.ndarray) -> np.ndarray:
    """Count the features that any output uses, in (candidates, [outputs,] features); or NaN."""
    coefs = coefs.reshape(len(coefs), -1, coefs.shape[-1])
    return np.where(np.isnan(coefs).any(axis=(1, 2)), np.nan, coefs.any(axis=1).sum(axis=1))


class Sizes(NamedTuple):
    """Each candidate's size, NaN where unknown, and for linear models the coefficients."""

    size: np.ndarray
    name: str | None = None
    degrees: np.ndarray | None = None  # effective, for the candidates whose penalty drops nothing
    coefs: np.ndarray | None = None
    feature_names: Sequence[str] | None = None
    feature_sds: np.ndarray | None = None

    @classmethod
    def of_path(cls, coefs: np.ndarray, feature_names: Sequence[str] | None = None) -> "Sizes":
        """Return the sizes of (candidates, [outputs,] features) coefficients."""
        path = coefs[:, 0] if coefs.ndim == 3 and coefs.shape[1] == 1 else coefs
        return cls(count_nonzero(coefs), NONZERO, coefs=path, feature_names=feature_names)

    def in_units_of(self, best: int) -> "Sizes":
        """Use degrees of freedom if the best model has them. A lasso's are its count."""
        if self.degrees is None or np.isnan(self.degrees[best]):
            return self
        size = np.where(np.isnan(self.degrees), self.size, self.degrees)
        return self._replace(size=size, name=EFFECTIVE_DF)

    def without_counts(self) -> "Sizes":
        """Keep only the coefficients: ridge drops nothing, so a count would say nothing."""
        return self._replace(size=np.full(len(self.size), np.nan), name=None)
