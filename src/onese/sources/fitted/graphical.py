"""``GraphicalLassoCV``."""

from typing import Any

from onese.sources import cv_results
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Reading, Request
from onese.sources.scorers import Scoring


def read(source: Any, request: Request) -> Reading:
    """Read the log-likelihood at each alpha."""
    scores = cv_results.split_values(source.cv_results_, "score")
    assert scores is not None
    # The last row is the empirical covariance, scored for reference and never a candidate.
    stored = reading.merged(
        reading.penalty_grid("alpha", source.cv_results_["alphas"][:-1]),
        reading.scores(scores[:-1], Scoring("Log-likelihood", True), request.how),
        reading.folds(source.cv, scores.shape[1], request),
    )
    return Reading(stored, reading.without_cv(source))
