"""``LogisticRegressionCV``, in its older and newer layouts."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from onese.sources import scorers
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Reading, Request


def read(source: Any, request: Request) -> Reading:
    """Read the scores at each C and l1 ratio."""
    scores = _scores(source)
    penalty = getattr(source, "penalty", "deprecated")
    ratios = source.l1_ratios_
    if penalty in ("l1", "l2") or ratios[0] is None:  # any ratios given were ignored
        scores, ratios = scores[:1], None
    scores = scores.reshape(-1, scores.shape[-1])
    name = "accuracy" if source.scoring in (None, "warn") else source.scoring
    scoring = scorers.orient(scorers.describe_scorer(name), scores, request.how)
    stored = reading.merged(
        reading.penalty_grid("C", source.Cs_, ratios),
        reading.scores(scores, scoring, request.how),
        reading.folds(source.cv, scores.shape[1], request, classifier=True),
        {"notes": scorers.direction_notes(scoring)},
    )
    changes: dict[str, Any] = {}
    if getattr(LogisticRegression(), "penalty", "deprecated") == "deprecated":
        changes = {"penalty": "deprecated", "l1_ratio": float(penalty == "l1")}
    return Reading(stored, reading.without_cv(source, LogisticRegression, **changes))


def _scores(source: Any) -> np.ndarray:
    """Return the scores as (ratios, Cs, splits)."""
    if not isinstance(source.scores_, dict):
        return np.moveaxis(source.scores_, 0, -1)
    one_each = source.solver == "liblinear" or getattr(source, "multi_class", None) == "ovr"
    if one_each and len(source.classes_) > 2:
        raise ValueError(
            "This one-vs-rest LogisticRegressionCV has a curve and a C for each class. Use a "
            "multinomial solver such as 'saga', or GridSearchCV, to choose one C."
        )
    scores = next(iter(source.scores_.values()))  # every class holds the same
    return np.atleast_3d(scores).T
