"""``LogisticRegressionCV``, in its older and newer layouts."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from onese.sizing.sizes import configured
from onese.sources import scorers
from onese.sources.fitted import reading
from onese.sources.fitted.reading import Params, Reading, Request


def read(source: Any, request: Request) -> Reading:
    """Read the scores at each alpha (or C, if it was given Cs) and l1 ratio."""
    scores = _scores(source)
    penalty = getattr(source, "penalty", "deprecated")
    ratios = source.l1_ratios_
    if penalty in ("l1", "l2") or ratios[0] is None:  # any ratios given were ignored
        scores, ratios = scores[:1], None
    scores = scores.reshape(-1, scores.shape[-1])
    name = "accuracy" if source.scoring in (None, "warn") else source.scoring
    scoring = scorers.orient(scorers.describe_scorer(name), scores, request.how)
    has_alphas = hasattr(source, "alphas_")  # scikit-learn 1.10 replaced C by alpha = 1 / C
    by_alpha = has_alphas and np.array_equal(getattr(source, "Cs", "deprecated"), "deprecated")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        penalties = source.alphas_ if by_alpha else source.Cs_
    stored = reading.merged(
        reading.penalty_grid("alpha" if by_alpha else "C", penalties, ratios),
        reading.scores(scores, scoring, request.how),
        reading.folds(source.cv, scores.shape[1], request, classifier=True),
        {"notes": scorers.direction_notes(scoring)},
    )
    changes: dict[str, Any] = {}
    if getattr(LogisticRegression(), "penalty", "deprecated") == "deprecated":
        changes = {"penalty": "deprecated", "l1_ratio": float(penalty == "l1")}
    model = reading.without_cv(source, LogisticRegression, **changes)
    if has_alphas and not by_alpha:
        return Reading(stored, make=partial(_with_alpha, model))
    return Reading(stored, model)


def _with_alpha(model: Any, params: Params) -> Any:
    return configured(model, {"alpha": 1 / params["C"], "l1_ratio": params["l1_ratio"]})


def _scores(source: Any) -> np.ndarray:
    """Return the scores as (ratios, penalties, splits)."""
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
