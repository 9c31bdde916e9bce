"""Penalised linear models at one lambda: what the path estimators predict with and refit."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from onese.estimators import inputs
from onese.solvers.linear import Regression
from onese.solvers.logistic import Classification
from onese.solvers.newton import probabilities
from onese.solvers.threads import one_thread


class Penalised(BaseEstimator):
    """Reads the data for a penalised linear model, as a regression or a classification."""

    l1_ratio: float
    standardize: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _read(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, np.ndarray, Any]:
        inputs.check_mixture(self.l1_ratio, self.standardize)
        inputs.check_numeric(X)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float, ensure_min_samples=2)
        weights = inputs.row_weights(sample_weight, len(y))
        if not isinstance(self, ClassifierMixin):
            y = y.astype(float)
            assert_all_finite(y, input_name="y")  # None in a column of objects is NaN only now
            return X, y, Regression(X, y, weights, self.standardize)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        inputs.check_two_classes(y, weights)
        self._check_classes(codes, weights, "y", "Drop its rows, or give them weight.")
        return X, y, Classification(X, codes, weights, self.standardize)

    def _check_classes(
        self, codes: np.ndarray, weights: np.ndarray, rows: str, remedy: str
    ) -> None:
        totals = np.bincount(codes, weights, len(self.classes_))
        if not totals.all():
            absent = self.classes_[totals.argmin()]
            raise ValueError(f"The class {absent} has no rows, or no weight, in {rows}. {remedy}")


class _Model(Penalised):
    coef_: np.ndarray
    intercept_: Any

    def __init__(self, penalty: float = 0.01, l1_ratio: float = 1.0, standardize: bool = True):
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.standardize = standardize

    @one_thread
    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit at ``penalty``, which is glmnet's lambda."""
        X, _, data = self._read(X, y, sample_weight)
        problem = data.problem()
        grid, last = (
            inputs.lambda_grid(lambdas, problem.target, self.l1_ratio, X.shape[0])
            for lambdas in (20, [self.penalty])
        )
        # Easier problems lead up to it, as on a path.
        path = data.path(problem, np.r_[grid[grid > last], last], self.l1_ratio)
        self.coef_, self.intercept_ = path.coefs[-1].copy(), path.intercepts[-1]
        return self

    def _linear(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)
        return X @ self.coef_.T + self.intercept_


class ElasticNetModel(RegressorMixin, _Model):
    """The model of :class:`onese.ElasticNetPathCV` at one lambda, ``penalty``."""

    def predict(self, X: Any) -> np.ndarray:
        """Predict the response."""
        return self._linear(X)


class LogisticModel(ClassifierMixin, _Model):
    """The model of :class:`onese.LogisticPathCV` at one lambda, ``penalty``."""

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the second class's log-odds, or with more classes a score for each."""
        scores = self._linear(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's probability, in the order of ``classes_``."""
        return class_probabilities(self._linear(X).T).T

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class."""
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]


def class_probabilities(scores: np.ndarray) -> np.ndarray:
    """Turn (..., outputs, rows) scores into (..., classes, rows) probabilities."""
    if scores.shape[-2] == 1:
        return np.concatenate([probabilities(-scores), probabilities(scores)], axis=-2)
    return probabilities(scores)


def with_coefs(model: Any, coefs: np.ndarray, intercept: Any) -> Any:
    """Make an unfitted model into the fitted one at a point of a path."""
    model.coef_, model.intercept_, model.n_features_in_ = coefs.copy(), intercept, coefs.shape[-1]
    if isinstance(model, LogisticModel):
        model.coef_, model.intercept_ = np.atleast_2d(model.coef_), np.array(intercept, ndmin=1)
    return model
