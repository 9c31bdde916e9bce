"""Score many candidates on one fold. Means over rows are taken for all of them at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring, get_scorer

from onese.core import Curve, Note
from onese.core.metric import Stated
from onese.core.splits import Splits
from onese.sources.build import build
from onese.sources.fitted.scorers import describe_scorer
from onese.sources.how import How
from onese.sources.parameters import Parameter
from onese.sources.results import Results

SQUARED_ERROR = "neg_mean_squared_error"
DEVIANCE = "deviance"
CLIP = 1e-5  # glmnet's bound on probabilities


def _squared(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (predicted - truth) ** 2


def deviance(truth: np.ndarray, probability_of_truth: np.ndarray) -> np.ndarray:
    """Return each row's deviance."""
    return -2 * np.log(probability_of_truth.clip(CLIP, 1 - CLIP))


def area_under_roc(positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    """Return the chance that a positive row outscores a negative one, a tie counting half.

    It is ``roc_auc_score`` without the input checks, which take longer than a whole path.
    """
    rank = np.unique(scores, return_inverse=True)[1]
    ones, zeros = np.bincount(rank, weights * positive), np.bincount(rank, weights * ~positive)
    pairs = ones.sum() * zeros.sum()
    return float(ones @ (np.cumsum(zeros) - zeros / 2) / pairs) if pairs else np.nan


_BY_ROW: dict[tuple[str, bool], Callable[..., np.ndarray]] = {
    (SQUARED_ERROR, False): _squared,
    ("neg_root_mean_squared_error", False): _squared,
    ("neg_mean_absolute_error", False): lambda truth, predicted: np.abs(predicted - truth),
    ("accuracy", True): lambda truth, predicted: 1.0 * (predicted == truth),
    (DEVIANCE, True): deviance,
}


class Measure:
    """A ``scoring`` argument. Values are stored as a scorer returns them: higher is better."""

    def __init__(self, scoring: Any, classifier: bool, n_classes: int = 0) -> None:
        if not (isinstance(scoring, str) or callable(scoring)):
            raise ValueError(
                f"scoring={scoring!r}. Pass one metric: a scikit-learn name such as "
                "'neg_mean_absolute_error' or 'roc_auc', or a scorer."
            )
        self.scoring, self.classifier = scoring, classifier
        if scoring == DEVIANCE and n_classes:
            family = "Binomial" if n_classes == 2 else "Multinomial"
            self.shown = Stated(f"{family} deviance", True, negated=True, certain=True)
        else:
            if self.by_row is None:
                check_scoring(scoring=scoring)
            self.shown = describe_scorer(scoring)

    @property
    def by_row(self) -> Callable[..., np.ndarray] | None:
        """The function of truth and prediction whose mean makes the metric, if there is one."""
        return (
            _BY_ROW.get((self.scoring, self.classifier)) if isinstance(self.scoring, str) else None
        )

    def from_means(self, means: np.ndarray) -> np.ndarray:
        """Turn the means of ``by_row`` into scores."""
        rooted = self.scoring == "neg_root_mean_squared_error"
        return (-1 if self.shown.negated else 1) * (np.sqrt(np.abs(means)) if rooted else means)

    def of_model(self, model: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> float:
        """Score one fitted model with scikit-learn's scorer."""
        extra = {"sample_weight": weights} if (weights != weights[0]).any() else {}
        return get_scorer(self.scoring)(model, X, y, **extra)

    def curve(
        self,
        parameters: dict[str, Parameter],
        scores: list[np.ndarray],
        design: tuple[Splits, tuple[Note, ...]],
        weights: np.ndarray | None = None,
        **found: Any,
    ) -> Curve:
        """Make the curve from each split's scores, with a negated loss shown as the loss."""
        splits = replace(design[0], values=np.column_stack(scores), weights=weights)
        results = Results(
            kind="an estimator",
            parameters=parameters,
            metric=self.shown,
            splits=splits,
            notes=design[1],
            **found,
        )
        return build(results, How())
