"""Penalised linear models at one lambda. Each class holds all that is special to its family."""

import copy
from collections.abc import Mapping
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, d2_tweedie_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from onese.core import ModelInfo
from onese.core.checks import one_of
from onese.estimators import formulas, inputs, targets
from onese.estimators.base import fitting
from onese.estimators.formulas import DEVIANCE, Formula, Reads
from onese.sizing.data import Matrix, Target
from onese.solvers import families
from onese.solvers.problem import Path, Problem


class Inputs(NamedTuple):
    """The checked inputs of a fit."""

    X: np.ndarray
    y: np.ndarray  # as a scorer takes it
    truth: np.ndarray  # as a formula takes it: classes are numbered
    weights: np.ndarray
    offset: np.ndarray | None
    factors: np.ndarray
    problem: Problem


class PenalisedModel(BaseEstimator):
    """A linear model with glmnet's penalty. With ``needs_offset`` it fits only with an offset."""

    _name: ClassVar[str]
    _ratio: ClassVar[str | None] = None
    # Nobody can set the requests of a model that a refit makes, under scikit-learn's routing.
    __metadata_request__fit: ClassVar = {"sample_weight": True, "offset": True}
    __metadata_request__predict: ClassVar = {"offset": True}

    def __init__(
        self,
        penalty: float = 0.01,
        l1_ratio: float = 1.0,
        standardize: bool = True,
        *,
        penalty_factor: inputs.PenaltyFactor = None,
        needs_offset: bool = False,
    ) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.standardize = standardize
        self.penalty_factor = penalty_factor
        self.needs_offset = needs_offset

    def fit(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Fit at ``penalty``, which is glmnet's lambda."""
        lambdas, [l1_ratio] = inputs.lambda_grid([self.penalty]), inputs.l1_ratios(self.l1_ratio)
        with fitting(self) as draft:
            problem = draft._read(X, y, sample_weight, offset).problem
            draft._take(problem.path(np.asarray(lambdas), l1_ratio), 0)
        return self

    def predict(self, X: Matrix, offset: ArrayLike | None = None) -> np.ndarray:
        """Return the predicted value of each row."""
        return self._respond(self._scores(X, offset), "value")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    # What a family says.

    def _outcome(self, y: Target, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return y checked, as a scorer takes it and as a formula does."""
        raise NotImplementedError

    def _family(self, truth: np.ndarray) -> families.Family:
        raise NotImplementedError

    def _metrics(self) -> tuple[str, Mapping[str, Formula]]:
        """Return the deviance's name, and the metrics that have formulas."""
        raise NotImplementedError

    def _lack(self, truth: np.ndarray, weights: np.ndarray) -> str | None:
        """Return what these rows lack for a fit, if anything."""
        return None

    def _respond(self, scores: np.ndarray, reads: Reads) -> np.ndarray:
        """Return the predictions that a formula reads, from (..., outputs, rows) linear scores."""
        return scores[..., 0, :]

    def _describe(self, truth: np.ndarray) -> ModelInfo:
        return ModelInfo(self._name, len(truth), ratio=self._ratio)

    # What follows from that.

    def _read(
        self, X: Matrix, y: Target, sample_weight: ArrayLike | None, offset: ArrayLike | None
    ) -> Inputs:
        """Check the inputs, and record their columns and classes on this model."""
        if self.standardize not in (True, False):
            raise ValueError(f"standardize={self.standardize!r}. Pass True or False.")
        if self.needs_offset and offset is None:
            raise ValueError("The model was tuned with an offset. Pass offset= for these rows too.")
        rows = inputs.features(self, X)
        weights = inputs.row_weights(sample_weight, rows.shape[0])
        y, truth = self._outcome(y, weights)
        if lack := self._lack(truth, weights):
            raise ValueError(f"y has no {lack} in rows of positive weight, so no model fits it.")
        family, self.has_offset_ = self._family(truth), offset is not None
        shift = None if offset is None else inputs.row_offsets(offset, len(y), family.n_outputs)
        factors, usable = inputs.penalty_factors(self.penalty_factor, self, X), rows
        if (excluded := np.isinf(factors)).any():  # a column of zeros never enters
            usable, factors[excluded] = rows @ sparse.diags(1.0 * ~excluded), 1
        problem = Problem(usable, family, weights, shift, self.standardize, factors)
        return Inputs(rows, y, truth, weights, shift, factors, problem)

    def _take(self, path: Path, position: int) -> None:
        self.coef_, self.intercept_ = path.coefs[position].copy(), path.intercepts[position].copy()
        if not isinstance(self, ClassifierMixin):
            self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]

    def _at(self, path: Path, position: int) -> Self:
        """Return a copy of this model, which has read the data, fitted at a point of a path."""
        model = copy.copy(self)
        model.penalty = float(path.lambdas[position])
        model._take(path, position)
        return model

    def _scores(self, X: Matrix, offset: ArrayLike | None) -> np.ndarray:
        """Return the (outputs, rows) linear predictor."""
        check_is_fitted(self)
        if self.has_offset_ and offset is None:
            raise ValueError(
                "The model was fitted with an offset. Pass offset= for these rows too."
            )
        if offset is not None and not self.has_offset_:
            raise ValueError("The model was fitted without an offset. Leave offset= out.")
        scores = inputs.features(self, X, reset=False) @ np.atleast_2d(self.coef_).T
        if offset is not None:
            scores += inputs.row_offsets(offset, *scores.shape).reshape(scores.shape)
        return (scores + self.intercept_).T


class ElasticNetModel(RegressorMixin, PenalisedModel):
    """The model of :class:`onese.ElasticNetPathCV` at one lambda, ``penalty``."""

    _name = "regression"

    def score(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return R²."""
        return r2_score(y, self.predict(X, offset), sample_weight=sample_weight)

    def _outcome(self, y: Target, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        truth = targets.numbers(targets.checked(y, len(weights)))
        return truth, truth

    def _family(self, truth: np.ndarray) -> families.Family:
        return families.Gaussian(truth)

    def _metrics(self) -> tuple[str, Mapping[str, Formula]]:
        squared = formulas.FOR_NUMBERS[formulas.SQUARED_ERROR]
        return "Mean squared error", formulas.FOR_NUMBERS | {DEVIANCE: squared}


class PoissonModel(RegressorMixin, PenalisedModel):
    """The model of :class:`onese.PoissonPathCV` at one lambda, ``penalty``."""

    _name, _ratio = "Poisson regression", "Rate ratio"

    def score(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return D², the share of the Poisson deviance that is explained."""
        return d2_tweedie_score(y, self.predict(X, offset), sample_weight=sample_weight, power=1)

    def _outcome(self, y: Target, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        truth = targets.counts(targets.checked(y, len(weights)))
        return truth, truth

    def _family(self, truth: np.ndarray) -> families.Family:
        return families.Poisson(truth)

    def _metrics(self) -> tuple[str, Mapping[str, Formula]]:
        return "Poisson deviance", formulas.FOR_NUMBERS | {DEVIANCE: formulas.POISSON_DEVIANCE}

    def _lack(self, truth: np.ndarray, weights: np.ndarray) -> str | None:
        return None if truth @ weights else "events (counts above zero)"

    def _respond(self, scores: np.ndarray, reads: Reads) -> np.ndarray:
        return np.exp(scores[..., 0, :])


class LogisticModel(ClassifierMixin, PenalisedModel):
    """The model of :class:`onese.LogisticPathCV` at one lambda, ``penalty``."""

    _name, _ratio = "logistic regression", "Odds ratio"

    def decision_function(self, X: Matrix, offset: ArrayLike | None = None) -> np.ndarray:
        """Return the second class's log-odds, or with more classes a score for each."""
        scores = self._scores(X, offset)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: Matrix, offset: ArrayLike | None = None) -> np.ndarray:
        """Return each class's probability, in the order of ``classes_``."""
        return self._respond(self._scores(X, offset), "probability").T

    def predict(self, X: Matrix, offset: ArrayLike | None = None) -> np.ndarray:
        """Return the most probable class."""
        most_probable = self._respond(self._scores(X, offset), "class")
        return self.classes_[most_probable]

    def score(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return the accuracy."""
        return accuracy_score(y, self.predict(X, offset), sample_weight=sample_weight)

    def _outcome(self, y: Target, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels = targets.labels(targets.checked(y, len(weights)), weights)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        return labels, codes

    def _family(self, truth: np.ndarray) -> families.Family:
        return (families.Binomial if len(self.classes_) == 2 else families.Multinomial)(truth)

    def _metrics(self) -> tuple[str, Mapping[str, Formula]]:
        family = "Binomial" if len(self.classes_) == 2 else "Multinomial"
        return f"{family} deviance", formulas.for_classes(self.classes_) | formulas.FOR_LOGISTIC

    def _lack(self, truth: np.ndarray, weights: np.ndarray) -> str | None:
        totals = np.bincount(truth, weights, len(self.classes_))
        return None if totals.all() else f"class {self.classes_[totals.argmin()]}"

    def _respond(self, scores: np.ndarray, reads: Reads) -> np.ndarray:
        if reads == "probability":
            return families.probabilities(scores)
        if scores.shape[-2] > 1:
            return scores.argmax(axis=-2)
        return scores[..., 0, :] if reads == "rank" else 1 * (scores[..., 0, :] > 0)

    def _describe(self, truth: np.ndarray) -> ModelInfo:
        classes = tuple(map(str, self.classes_))
        if len(classes) > 2:
            return ModelInfo(f"multinomial {self._name}", len(truth), outputs=classes)
        return super()._describe(truth)._replace(n_events=int(truth.sum()), event=classes[1])


class CoxModel(PenalisedModel):
    """The model of :class:`onese.CoxPathCV` at one lambda, ``penalty``."""

    _name, _ratio = "Cox regression", "Hazard ratio"

    def __init__(
        self,
        penalty: float = 0.01,
        l1_ratio: float = 1.0,
        standardize: bool = True,
        *,
        penalty_factor: inputs.PenaltyFactor = None,
        needs_offset: bool = False,
        ties: str = "breslow",
    ) -> None:
        super().__init__(
            penalty, l1_ratio, standardize, penalty_factor=penalty_factor, needs_offset=needs_offset
        )
        self.ties = ties

    def score(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return Harrell's concordance index."""
        risks = self.predict(X, offset)
        truth, weights = targets.survival(y, len(risks)), inputs.row_weights(sample_weight, len(y))
        return formulas.FOR_SURVIVAL[formulas.CONCORDANCE](truth, risks[None], weights).item()

    def _outcome(self, y: Target, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        one_of(self.ties, "ties", ("breslow", "efron"))
        self._event = targets.event_name(y)
        return np.asarray(y), targets.survival(y, len(weights))

    def _family(self, truth: np.ndarray) -> families.Family:
        return families.Cox(truth[:, 0], truth[:, 1], ties=self.ties)

    def _metrics(self) -> tuple[str, Mapping[str, Formula]]:
        return "Partial likelihood deviance", formulas.FOR_SURVIVAL

    def _lack(self, truth: np.ndarray, weights: np.ndarray) -> str | None:
        return None if truth[:, 1] @ weights else "events"

    def _describe(self, truth: np.ndarray) -> ModelInfo:
        return super()._describe(truth)._replace(n_events=int(truth[:, 1].sum()), event=self._event)
