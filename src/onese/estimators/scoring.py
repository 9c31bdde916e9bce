"""What an estimator's ``scoring`` argument means."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial, wraps

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.metrics import check_scoring, get_scorer, get_scorer_names

from onese.core.metric import Metric, Stated
from onese.estimators.folds import Folds
from onese.estimators.formulas import CONCORDANCE, DEVIANCE, FOR_LOGISTIC, Formula
from onese.sizing import private
from onese.sizing.data import Matrix, Target
from onese.sources.fitted.scorers import describe_scorer

Scorer = str | Callable[..., float]
CELLS = 2**17  # predictions held at once


class Scoring:
    """A metric, and its formula if it has one. Scores have a scorer's sign: higher is better."""

    def __init__(
        self, scorer: Scorer, formulas: Mapping[str, Formula], deviance_name: str | None = None
    ) -> None:
        if not (isinstance(scorer, str) or callable(scorer)):
            raise ValueError(
                f"scoring={scorer!r}. Pass one metric: a scikit-learn name such as "
                "'neg_mean_absolute_error' or 'roc_auc', or a scorer."
            )
        self.scorer, self.is_deviance = scorer, scorer == DEVIANCE and deviance_name is not None
        self.formula = formulas.get(scorer) if isinstance(scorer, str) else None
        if self.is_deviance:
            self.stated = Stated(deviance_name, maximised=True, negated=True, certain=True)
            return
        if self.formula is None and CONCORDANCE in formulas and isinstance(scorer, str):
            raise ValueError(
                f"scoring={scorer!r} doesn't apply to survival times. Pass 'deviance', "
                "'concordance', or a function of the model, X and y."
            )
        if self.formula is None:
            self.formula = _formula_of(check_scoring(scoring=scorer), formulas)
        self.stated = describe_scorer(scorer)

    @property
    def sign(self) -> int:
        """What turns a formula's value into a score."""
        return -1 if self.stated.negated else 1

    @property
    def is_row_mean(self) -> bool:
        """Whether the metric is a plain mean over the rows."""
        return bool(self.formula and self.formula.by_row and not self.formula.finish)

    def metric(self, scores: np.ndarray) -> Metric:
        """Return the label, direction and sign under which these scores are shown."""
        return Metric.judge(self.stated, scores)

    def of_model(
        self,
        model: BaseEstimator,
        X: Matrix,
        y: Target,
        weights: np.ndarray,
        offset: np.ndarray | None = None,
    ) -> float:
        """Return the score that the scorer itself gives a fitted model."""
        extra = {"sample_weight": weights} if (weights != weights[0]).any() else {}
        with config_context(skip_parameter_validation=True):
            scored = model if offset is None else _WithOffset(model, offset)
            return get_scorer(self.scorer)(scored, X, y, **extra)

    def check_defined(
        self, folds: Folds, truth: np.ndarray, weights: np.ndarray, n_classes: int
    ) -> None:
        """Refuse folds on which no prediction could be scored."""
        if self.formula is None or self.is_row_mean:
            return
        shape = (1, n_classes) if self.formula.reads == "probability" else (1,)
        for number, test in enumerate(folds.tests, 1):
            constant = np.ones((*shape, len(test)), dtype=int)
            if np.isnan(self.formula(truth[test], constant, weights[test])).any():
                raise ValueError(
                    f"scoring={self.scorer!r} is undefined on split {number}, whose {len(test)} "
                    "test rows are too few or too alike, as when they lack a class or an event. "
                    "Use fewer folds, or the default scoring."
                )


def _formula_of(scorer: Callable[..., float], formulas: Mapping[str, Formula]) -> Formula | None:
    """Return a formula that gives what one of scikit-learn's own scorers would, if there is one."""
    parts = private.scorer_parts(scorer)
    if parts is None or not getattr(parts.function, "__module__", "").startswith("sklearn."):
        return None
    for name in formulas.keys() & get_scorer_names():
        if repr(get_scorer(name)) == repr(scorer) and formulas[name] not in FOR_LOGISTIC.values():
            return formulas[name]
    if "r2" in formulas and "multioutput" in inspect.signature(parts.function).parameters:
        return Formula("value", whole=partial(_as_outputs, parts))
    return None


def _as_outputs(
    parts: private.ScorerParts, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return a regression metric of each candidate, passing the candidates as its outputs."""
    options = {**parts.options, "multioutput": "raw_values"}
    if (weights != weights[0]).any():
        options["sample_weight"] = weights
    columns = np.broadcast_to(truth, predicted.shape).T
    return np.asarray(parts.function(columns, predicted.T, **options))


class _WithOffset:
    """A model that predicts with an offset, for scorers, which pass none."""

    def __init__(self, model: BaseEstimator, offset: np.ndarray) -> None:
        self._model, self._offset = model, offset

    def __getattr__(self, name: str) -> object:
        found = getattr(self._model, name)
        if name in ("predict", "predict_proba", "decision_function", "score"):
            return wraps(found)(partial(found, offset=self._offset))
        return found
