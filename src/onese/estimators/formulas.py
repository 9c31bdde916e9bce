"""The common metrics, each for many candidates at once: a scorer call for each would be far slower.

A formula takes the rows' truth and predictions, which are (candidates, rows), or (candidates,
classes, rows) for probabilities. Classes are numbered from 0. An undefined result is NaN.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import xlogy

Reads = Literal["value", "class", "probability", "rank"]
Whole = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
CLIP = 1e-5  # glmnet's bound on probabilities
TIED = 1e-13  # equal rows can get predictions this far apart, relatively, through rounding


class Formula(NamedTuple):
    """A metric: the weighted mean of ``by_row``, then ``finish``; or else ``whole``."""

    reads: Reads
    by_row: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    finish: Whole | None = None  # takes the means in place of the predictions
    whole: Whole | None = None

    def __call__(self, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return each candidate's value."""
        with np.errstate(all="ignore"):
            if self.whole is not None:
                return self.whole(truth, predicted, weights)
            assert self.by_row is not None
            return self.of_totals(truth, self.by_row(truth, predicted) @ weights, weights)

    def of_totals(self, truth: np.ndarray, totals: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return each candidate's value, given its weighted sum of ``by_row``."""
        means = totals / weights.sum()
        return means if self.finish is None else self.finish(truth, means, weights)


def _squared(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (predicted - truth) ** 2


def _absolute(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.abs(predicted - truth)


def _relative(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.abs(predicted - truth) / np.maximum(np.abs(truth), np.finfo(float).eps)


def _root(truth: np.ndarray, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(means))


def _r2(truth: np.ndarray, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    variance = np.average((truth - np.average(truth, weights=weights)) ** 2, weights=weights)
    if len(truth) < 2:
        return means * np.nan
    return 1 - means / variance if variance else 1.0 * (means == 0)


def _poisson_deviance(truth: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return np.where(mean < 0, np.nan, 2 * (xlogy(truth, truth) - xlogy(truth, mean) - truth + mean))


def _of_truth(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return probabilities[..., truth, np.arange(len(truth))]


def _log_loss(truth: np.ndarray, probabilities: np.ndarray, clip: float = 2.0**-52) -> np.ndarray:
    return -np.log(_of_truth(truth, probabilities).clip(clip, 1 - clip))


def _class_deviance(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return 2 * _log_loss(truth, probabilities, CLIP)


def _class_squared(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    is_class = np.arange(probabilities.shape[-2])[:, None] == truth
    return ((probabilities - is_class) ** 2).sum(axis=-2)


def _class_absolute(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return 2 * (1 - _of_truth(truth, probabilities))


def _brier(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return _class_squared(truth, probabilities) / (2 if probabilities.shape[-2] == 2 else 1)


def _from_confusion(
    truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, *, name: str
) -> np.ndarray:
    classes = np.arange(max(truth.max(), predicted.max(), 1) + 1)
    actual = np.bincount(truth, weights, len(classes))
    called = np.column_stack([(predicted == k) @ weights for k in classes])
    right = (predicted == truth) @ (weights[:, None] * (truth[:, None] == classes))
    recall, f1 = np.nan_to_num(right / actual), np.nan_to_num(2 * right / (actual + called))
    total = actual.sum()
    spread = np.sqrt((total**2 - (called**2).sum(axis=1)) * (total**2 - actual @ actual))
    return {
        "balanced_accuracy": recall[:, actual > 0].mean(axis=1),
        "recall": recall[:, 1],
        "precision": np.nan_to_num(right / called)[:, 1],
        "f1": f1[:, 1],
        "f1_macro": f1.sum(axis=1) / (actual + called > 0).sum(axis=1),
        "f1_weighted": f1 @ actual / total,
        "matthews_corrcoef": np.where(
            spread > 1e-7 * total**2, (right.sum(axis=1) * total - called @ actual) / spread, 0.0
        ),
    }[name]


def _ranks(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order of each candidate's rows, and in that order their ranks, with no gaps."""
    order = scores.argsort(axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    rises = np.diff(ordered, prepend=ordered[:, :1]) > TIED * np.abs(ordered)
    return order, rises.cumsum(axis=1)


def _by_rank(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Return the weight of the negative rows at each candidate's ranks, then of the positive."""
    order, ranks = _ranks(scores)
    width = ranks.max() + 1
    cells = (ranks + width * np.arange(len(ranks))[:, None]).ravel()
    return [
        np.bincount(cells, (weights * (truth == k))[order].ravel(), width * len(ranks)).reshape(
            -1, width
        )
        for k in (0, 1)
    ]


def _roc_auc(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    zeros, ones = _by_rank(truth, scores, weights)
    ordered_pairs = (ones * (zeros.cumsum(axis=1) - zeros / 2)).sum(axis=1)
    return ordered_pairs / (ones.sum(axis=1) * zeros.sum(axis=1))


def _roc_auc_ovr(truth: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    classes = range(probabilities.shape[1])
    return np.mean([_roc_auc(truth == k, probabilities[:, k], weights) for k in classes], axis=0)


def _average_precision(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    zeros, ones = (part[:, ::-1] for part in _by_rank(truth, scores, weights))
    precision = np.nan_to_num(ones.cumsum(axis=1) / (ones + zeros).cumsum(axis=1))
    return (ones * precision).sum(axis=1) / ones.sum(axis=1)


def _concordance(truth: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Harrell's C: of the pairs with a known first event, the share where it was riskier."""
    time, event = truth[:, 0], truth[:, 1] > 0
    # A row is known to outlast an event just when it has a higher stage.
    stage = np.searchsorted(np.unique(time[event]), time, side="right") - event
    at_stage = np.bincount(stage, weights)
    pairs = (weights * event) @ (at_stage[::-1].cumsum()[::-1] - at_stage)[stage]
    order, ranks = _ranks(risks)
    # A tie in risk counts half: it is put once the right way round, and once the wrong way.
    keys = np.vstack([ranks * len(at_stage) + sign * stage[order] for sign in (1, -1)])
    rows = np.take_along_axis(np.vstack([order, order]), keys.argsort(axis=1), axis=1)
    agreeing = np.zeros(len(rows))
    # Each pair is counted at the highest bit in which its stages differ. Sorting by each bit in
    # turn keeps rows that agree in the higher bits together, and in order of risk.
    for bit in reversed(range(int(stage.max()).bit_length())):
        is_late = (stage >> bit & 1).astype(bool)
        is_first = np.diff(stage[rows[0]] >> bit + 1, prepend=-1) != 0
        first = np.maximum.accumulate(np.where(is_first, np.arange(len(stage)), 0))
        late = (weights * is_late)[rows]
        before = late.cumsum(axis=1) - late
        agreeing += ((before - before[:, first]) * (weights * event * ~is_late)[rows]).sum(axis=1)
        rows = np.take_along_axis(rows, is_late[rows].argsort(axis=1, kind="stable"), axis=1)
    return agreeing.reshape(2, -1).mean(axis=0) / pairs


SQUARED_ERROR, DEVIANCE, CONCORDANCE = "neg_mean_squared_error", "deviance", "concordance"
POISSON_DEVIANCE = Formula("value", _poisson_deviance)
FOR_NUMBERS = {
    SQUARED_ERROR: Formula("value", _squared),
    "neg_root_mean_squared_error": Formula("value", _squared, _root),
    "neg_mean_absolute_error": Formula("value", _absolute),
    "neg_mean_absolute_percentage_error": Formula("value", _relative),
    "neg_mean_poisson_deviance": POISSON_DEVIANCE,
    "r2": Formula("value", _squared, _r2),
}
FOR_CLASSES = {
    "accuracy": Formula("class", np.equal),
    "neg_log_loss": Formula("probability", _log_loss),
    "neg_brier_score": Formula("probability", _brier),
    "roc_auc_ovr": Formula("probability", whole=_roc_auc_ovr),
} | {
    name: Formula("class", whole=partial(_from_confusion, name=name))
    for name in ("balanced_accuracy", "f1_macro", "f1_weighted", "matthews_corrcoef")
}
FOR_TWO_CLASSES = {"roc_auc": Formula("rank", whole=_roc_auc)}
FOR_CLASS_ONE = {"average_precision": Formula("rank", whole=_average_precision)} | {
    name: Formula("class", whole=partial(_from_confusion, name=name))
    for name in ("f1", "precision", "recall")
}
# As in glmnet, these errors are of the probabilities, summed over the classes.
FOR_LOGISTIC = {
    DEVIANCE: Formula("probability", _class_deviance),
    SQUARED_ERROR: Formula("probability", _class_squared),
    "neg_mean_absolute_error": Formula("probability", _class_absolute),
}
FOR_SURVIVAL = {CONCORDANCE: Formula("value", whole=_concordance)}


def for_classes(classes: np.ndarray) -> dict[str, Formula]:
    """Return the formulas that equal scikit-learn's scorers on these classes."""
    if len(classes) != 2:
        return FOR_CLASSES
    return FOR_CLASSES | FOR_TWO_CLASSES | (FOR_CLASS_ONE if classes.tolist()[1] == 1 else {})
