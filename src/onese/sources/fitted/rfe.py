"""``RFECV``."""

from functools import partial
from typing import Any

from sklearn.base import clone, is_classifier

from onese.core.names import FEATURES
from onese.sources import cv_results, scorers
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Params, Reading, Request


def read(source: Any, request: Request) -> Reading:
    """Read the score at each number of features."""
    scores = cv_results.split_values(source.cv_results_, "score")
    assert scores is not None
    counts = source.cv_results_["n_features"]
    scoring = scorers.describe_scorer(source.scoring, source.estimator)
    scoring = scorers.orient(scoring, scores, request.how)
    stored = reading.merged(
        {"params": {"n_features": counts}, "size": counts, "size_name": FEATURES},
        {"closed_ends": (False, True), "notes": scorers.direction_notes(scoring)},
        reading.scores(scores, scoring, request.how),
        reading.folds(
            source.cv, scores.shape[1], request, classifier=is_classifier(source.estimator)
        ),
    )
    return Reading(stored, make=partial(_make, reading.without_cv(source)))


def _make(model: Any, params: Params) -> Any:
    return clone(model).set_params(n_features_to_select=params["n_features"])
