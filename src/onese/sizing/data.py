"""The data that a model is fitted on."""

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_array, gen_batches
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight
from sklearn.utils.sparsefuncs import mean_variance_axis

if TYPE_CHECKING:
    import pandas as pd

Matrix: TypeAlias = "np.ndarray | pd.DataFrame | sparse.sparray"  # or whatever a Pipeline takes
Target: TypeAlias = "np.ndarray | pd.Series | pd.DataFrame"
_ROWS_AT_ONCE = 2000


class Data(NamedTuple):
    """What an estimator is fitted on."""

    X: Matrix
    y: "Target | None"
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None
    names: Sequence[str] | None = None  # of the columns of X


def count_rows(X: Matrix) -> int:
    """Count the rows of any array, frame, sparse matrix or list."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


def row_weights(model: BaseEstimator, data: Data) -> np.ndarray:
    """Return the weight that each row has in a fit: its own times its class's."""
    weights = np.ones(count_rows(data.X)) if data.weights is None else data.weights
    if (class_weight := getattr(model, "class_weight", None)) is None:
        return weights
    # From scikit-learn 1.7, logistic regression balances the classes' weights, not their counts.
    by_weight = "sample_weight" in inspect.signature(compute_class_weight).parameters
    if by_weight and class_weight == "balanced" and isinstance(model, LogisticRegression):
        codes = np.unique(np.ravel(np.asarray(data.y)), return_inverse=True)[1]
        totals = np.bincount(codes, weights)
        return weights * (totals.mean() / totals)[codes]
    return weights * compute_sample_weight(class_weight, data.y)


def column_sds(X: Matrix, weights: np.ndarray | None = None) -> np.ndarray | None:
    """Return each column's weighted SD (ddof 0); None unless X is a matrix of numbers."""
    try:
        X = check_array(X, accept_sparse=("csr", "csc"), dtype=float)
    except (TypeError, ValueError):
        return None
    if sparse.issparse(X):
        return np.sqrt(mean_variance_axis(X, 0, weights)[1])
    shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    mean, variance = shares @ X, np.zeros(X.shape[1])
    mean = np.where(np.ptp(X, axis=0), mean, X[0])  # so that a constant column gives exactly zero
    for rows in gen_batches(len(X), _ROWS_AT_ONCE):  # a centred copy of all would double the memory
        variance += shares[rows] @ (X[rows] - mean) ** 2
    return np.sqrt(variance)
