"""Tell a split that failed and was given a numeric ``error_score`` from one that scored so."""

from fractions import Fraction

import numpy as np

from onese.core import Note
from onese.core.metric import Stated
from onese.core.metric_names import look_up

# A model that predicts one value for all rows scores exactly 0 on these.
_ZERO_FOR_A_CONSTANT = ("F1", "Precision", "Recall", "Jaccard", "Cohen", "Matthews", "Explained")
_MOST_TEST_ROWS = 5000


def by_error_score(
    stored: np.ndarray, error_score: float, metric: Stated, times: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, tuple[Note, ...]]:
    """Mark the candidates of a search that failed, given the mean and SD of their scoring times."""
    # The sign bit tells error_score=0 from a negated loss that really is zero.
    hit = (stored == error_score) & (np.signbit(stored) == np.signbit(error_score))
    n_hit, n_splits = hit.sum(axis=1), hit.shape[1]
    wholly, partly = n_hit == n_splits, (n_hit > 0) & (n_hit < n_splits)
    known = look_up(metric.name)
    signed = bool(known and known.label.startswith(_ZERO_FOR_A_CONSTANT))
    in_range = (stored[np.isfinite(stored)] >= (-1 if signed else 0)).all() and not metric.negated
    if not (in_range and 0 <= error_score < 1):
        return n_hit > 0, ()

    # A failed fit is never scored, so its time is 0, and that bounds the times' SD from below.
    mean, sd = times
    all_fitted = sd**2 * (n_splits - n_hit) < mean**2 * n_hit * (1 - 1e-9)
    is_chance = error_score == 0.5 or (error_score == 0 and signed)
    failed = wholly & ~(is_chance & (mean > 0))
    doubtful = partly & ~(is_chance & all_fitted)
    if (wholly & ~failed).any() or (partly & ~doubtful).any():  # the value does occur here
        return failed, ()
    if not doubtful.any():
        return failed, ()
    ordinary = partly[np.nanargmax(np.where(failed, np.nan, stored.mean(axis=1)))]
    note = Note(
        "error-score",
        f"{doubtful.sum()} candidates scored {error_score:g} on some splits, which with that "
        f"error_score can't be told from a failure; they were read as "
        f"{'real, since the winner did too' if ordinary else 'failed'}.",
        "Search again with the default error_score.",
    )
    return failed if ordinary else failed | doubtful, (note,)


def by_appearance(stored: np.ndarray, metric: Stated, score_time: np.ndarray | None) -> np.ndarray:
    """Mark the candidates that failed, in a table that doesn't keep its ``error_score``."""
    failed = np.zeros(len(stored), dtype=bool)
    if score_time is not None:  # a failed fit is never scored; a coarse clock can read 0 too
        failed |= (stored == stored[:, :1]).all(axis=1) & (stored[:, 0] != 1) & (score_time == 0)
    known = look_up(metric.name)
    is_loss = known is None or known.label == "Score" or not known.is_score
    if is_loss and (stored < 0).any() and not (stored > 0).any():
        # A negated loss that really is zero is -0.0, but xlsx and JSON drop that sign.
        zero = stored == 0
        if (zero & np.signbit(stored)).any() or not _can_be_zero(-stored[stored < 0]):
            failed |= (zero & ~np.signbit(stored)).any(axis=1)
    return failed


def _can_be_zero(losses: np.ndarray) -> bool:
    """Tell whether a perfect split is plausible: others come close, or the loss counts mistakes."""
    least = np.unique(losses)[:5]

    def is_a_count(loss: float) -> bool:
        return abs(Fraction(loss).limit_denominator(_MOST_TEST_ROWS) - loss) < 2e-10

    counts = all(map(is_a_count, least)) or all(map(is_a_count, least**2))
    return bool(least[0] < 0.2 * np.median(losses) or (counts and least[0] < 0.25))
