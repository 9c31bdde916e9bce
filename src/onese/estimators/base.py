"""What the estimators share: fitting whole or not at all, and reaching the models they chose."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from onese.core import Curve
from onese.core.columns import is_number
from onese.core.rules import OneSE
from onese.core.selection import Candidate, decide
from onese.estimators.scoring import Scorer, Scoring
from onese.sources.build import build
from onese.sources.how import How
from onese.sources.results import Results

Which = str | float
E = TypeVar("E", bound=BaseEstimator)


@contextmanager
def fitting(estimator: E) -> Iterator[E]:
    """Yield a copy to fit. It replaces the estimator only if nothing raises or interrupts."""
    draft = copy.copy(estimator)
    draft.__dict__ = {name: v for name, v in vars(estimator).items() if not name.endswith("_")}
    yield draft
    estimator.__dict__ = draft.__dict__


class RuleCV(BaseEstimator):
    """An estimator that cross-validates a path of models and applies a rule to it."""

    def model(self, which: Which = "chosen") -> BaseEstimator:
        """Return one fitted model of the path.

        Parameters
        ----------
        which : {"chosen", "best", "min", "1se"} or float, default="chosen"
            The rule's choice; the best mean, under either name; the choice of ``OneSE()``; or any
            penalty, at which the model is solved exactly.
        """
        return self._model_at(self._penalty(which))

    def to_onese_curve(self) -> Curve:
        """Return ``curve_``, which makes this a source for ``select`` and ``plot``."""
        check_is_fitted(self, "selection_")
        return self.curve_

    def _model_at(self, penalty: float) -> BaseEstimator:
        raise NotImplementedError

    def _scoring(self, model: BaseEstimator, scorer: Scorer | None = None) -> Scoring:
        """Return the metric for one of this estimator's models: ``scorer``, or else its own."""
        raise NotImplementedError

    def _choose(self, results: Results) -> None:
        self.curve_ = build(results, How())
        self.selection_ = decide(self.curve_)

    def _one_se(self) -> Candidate:
        is_own_rule = self.selection_.rule == OneSE()
        return (self.selection_ if is_own_rule else decide(self.curve_, OneSE())).chosen

    def _penalty(self, which: Which) -> float:
        check_is_fitted(self, "selection_")
        if is_number(which) and 0 <= float(which) < np.inf:
            return float(which)
        if not (isinstance(which, str) and which in ("chosen", "best", "min", "1se")):
            raise ValueError(
                f"which={which!r}. Pass 'chosen', 'best' (or 'min'), '1se', or one penalty of zero "
                "or more."
            )
        if which == "1se":
            return self._one_se().x
        return (self.selection_.chosen if which == "chosen" else self.selection_.best).x
