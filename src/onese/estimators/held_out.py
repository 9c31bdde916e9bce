"""Score a refitted model on held-out rows, as its estimator scores a fold."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from onese.core.metric import Metric
from onese.estimators import inputs, targets
from onese.estimators.base import RuleCV
from onese.estimators.formulas import Reads
from onese.estimators.models import CoxModel
from onese.estimators.paths import PathCV
from onese.estimators.scoring import Scorer
from onese.sizing import wrappers
from onese.sizing.data import Matrix, Target
from onese.solvers.problem import Path, Problem


def score_held_out(
    estimator: RuleCV,
    model: BaseEstimator,
    X: Matrix,
    y: Target,
    train: np.ndarray,
    test: np.ndarray,
    *,
    scoring: Scorer | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> tuple[float, Metric]:
    """Return the value on the ``test`` rows, as it is shown, and the metric that it is of.

    ``model`` was refitted on the ``train`` rows, and may be a Pipeline. The data is of all rows.
    """
    inner = wrappers.layers(model)[-1]
    measure, weights = estimator._scoring(inner, scoring), inputs.row_weights(sample_weight, len(y))
    shift = None if offset is None else np.asarray(offset, dtype=float)
    if measure.is_deviance and isinstance(inner, CoxModel):
        score = -_cox_deviance(inner, _predict(model, X, shift, "value"), y, weights, train, test)
    else:
        X, y, weights = _safe_indexing(X, test), _safe_indexing(y, test), weights[test]
        shift = None if shift is None else shift[test]
        if (formula := measure.formula) is None:
            score = np.array([measure.of_model(model, X, y, weights, shift)])
        else:
            predicted = _predict(model, X, shift, formula.reads)
            score = measure.sign * formula(_truth(inner, y), predicted[None], weights)
    metric = measure.metric(score)
    return metric.sign * score.item(), metric._replace(sign=1)


def gap_in_level(
    estimator: BaseEstimator,
    y: Target,
    train: np.ndarray,
    test: np.ndarray,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> float:
    """Return what to add to a CV mean on the ``train`` rows to compare it with the ``test`` rows'.

    Only Cox's deviance needs it: it grows with the risk sets, as the empty model's shows.
    """
    if not isinstance(estimator, PathCV) or estimator._empty_cox_deviance is None:
        return 0.0
    risks = np.zeros(len(y)) if offset is None else np.asarray(offset, dtype=float)
    weights = inputs.row_weights(sample_weight, len(y))
    outer = _cox_deviance(estimator.model(), risks, y, weights, train, test)
    return outer.item() - estimator._empty_cox_deviance


def _cox_deviance(
    model: CoxModel, risks: np.ndarray, y: Target, weights: np.ndarray, *split: np.ndarray
) -> np.ndarray:
    # The risk score stands as the only feature, with a coefficient of 1.
    problem = Problem(risks[:, None], model._family(targets.survival(y, len(y))), weights)
    itself = Path(np.zeros(1), np.ones((1, 1, 1)), np.zeros((1, 1)))
    return problem.held_out_deviance(itself, *split)


def _predict(
    model: BaseEstimator, X: Matrix, offset: np.ndarray | None, reads: Reads
) -> np.ndarray:
    extra = {} if offset is None else {"offset": offset}
    if reads == "value":
        return np.ravel(model.predict(X, **extra))
    if reads == "rank" and hasattr(model, "decision_function"):
        return model.decision_function(X, **extra)
    probabilities = model.predict_proba(X, **extra).T
    if reads == "probability":
        return probabilities
    return probabilities[1] if reads == "rank" else probabilities.argmax(axis=0)


def _truth(model: BaseEstimator, y: Target) -> np.ndarray:
    if isinstance(model, CoxModel):
        return targets.survival(y, len(y))
    if not hasattr(model, "classes_"):
        return np.ravel(y).astype(float)
    if unseen := set(np.ravel(y).tolist()) - set(model.classes_.tolist()):
        raise ValueError(
            f"The held-out rows have the class {unseen.pop()}, and the training rows don't. Merge "
            "or drop a class that rare."
        )
    return np.searchsorted(model.classes_, np.ravel(y))
