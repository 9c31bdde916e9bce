"""What a scikit-learn scorer measures, and how to show the values it stored."""

from typing import Any, NamedTuple

import numpy as np

from onese.core import Note
from onese.sources.how import How
from onese.sources.metrics import known_metric

USUAL_MOST_FOLDS = 10
_SCORE_METHODS = {
    "ClassifierMixin.score": "Accuracy",
    "RegressorMixin.score": "R²",
    "_GeneralizedLinearRegressor.score": "D²",
    "EmpiricalCovariance.score": "Log-likelihood",
}


class Scoring(NamedTuple):
    """A metric as it is shown: ``sign`` times the stored values, under ``label``."""

    label: str
    greater_is_better: bool
    sign: int = 1
    certain: bool = True  # False where only a name that the user made up is known


def describe_scorer(scoring: Any, estimator: Any = None) -> Scoring:
    """Describe a scoring name, a scorer, a function, or ``None`` for the estimator's ``score``.

    Examples
    --------
    >>> describe_scorer("neg_mean_squared_error")[:3]
    ('Mean squared error', False, -1)
    """
    if scoring is None or type(scoring).__name__ == "_PassthroughScorer":
        label = _score_label(estimator)
        return Scoring(label or "Score", True, certain=label is not None)
    if isinstance(scoring, str):
        return _from_name(scoring)
    function = getattr(scoring, "_score_func", scoring)
    name = getattr(getattr(function, "func", function), "__name__", "<unnamed>")
    name = "score" if name.startswith("<") else name
    average = getattr(scoring, "_kwargs", {}).get("average")
    label = _label(name) + ("" if average in (None, "binary") else f" ({average})")
    sign, known = getattr(scoring, "_sign", 1), known_metric(name)
    if known and getattr(function, "__module__", "").startswith("sklearn."):
        return Scoring(label, known.greater_is_better, sign)
    if sign < 0:
        return Scoring("Loss" if name == "score" else label, False, -1)
    return describe_name(name)


def describe_name(name: str) -> Scoring:
    """Describe stored scores of which only a name, perhaps made up by the user, is known."""
    return _from_name(name)._replace(certain=False)


def orient(scoring: Scoring, stored: np.ndarray, how: How) -> Scoring:
    """Settle the direction from the scorer, the stored values and ``greater_is_better``."""
    finite = stored[np.isfinite(stored)]
    negated = bool((finite <= 0).all() and (finite < 0).any())
    # Scores named for a loss may or may not be its negative; the values show which.
    if not scoring.greater_is_better and (negated or scoring.sign < 0):
        scoring = scoring._replace(sign=-1, certain=True)
    elif not scoring.greater_is_better and not scoring.certain:
        if how.greater_is_better is None:
            raise ValueError(
                f"{scoring.label!r} sounds like a loss, but it isn't negated, and scikit-learn "
                "takes higher for better. Pass greater_is_better=False if it is a loss, else True."
            )
        return Scoring(scoring.label, how.greater_is_better)
    if how.greater_is_better in (None, scoring.greater_is_better):
        return scoring
    if scoring.certain or negated:
        way = "higher" if scoring.greater_is_better else "lower"
        how.refuse("greater_is_better", because=f"{way} is better for {scoring.label!r}, as shown")
    label = "Loss" if scoring.label == "Score" else scoring.label
    return Scoring(label, not scoring.greater_is_better)


def direction_notes(scoring: Scoring) -> list[Note]:
    """Say so if the source, which maximises what it stores, was chasing the wrong end."""
    if scoring.greater_is_better == (scoring.sign > 0):
        return []
    aim = "minimised" if scoring.greater_is_better else "maximised"
    return [
        Note(
            "scorer-direction",
            f"The scorer made the search pick its worst candidate: it {aim} {scoring.label!r}.",
            f"Don't use the search's own winner, and give make_scorer "
            f"greater_is_better={scoring.greater_is_better}.",
        )
    ]


def unknown_splitter_notes(n_splits: int, how: How) -> list[Note]:
    """Say so if a source with no splitter has enough splits to be repeats."""
    if n_splits <= USUAL_MOST_FOLDS or how.n_folds or how.se_method:
        return []
    return [
        Note(
            "unknown-splitter",
            f"The {n_splits} splits were read as one {n_splits}-fold run; if they are repeats, the "
            "SE is too small.",
            "Pass n_folds= (folds in one repeat).",
        )
    ]


def check_metric(how: How, scoring: Scoring, *names: str) -> None:
    """Refuse a ``metric`` other than the only one that the source kept."""
    if how.metric not in (None, *names) and _from_name(str(how.metric)).label != scoring.label:
        how.refuse("metric", because=f"this source kept only {scoring.label!r}")


def _from_name(name: str) -> Scoring:
    if name.startswith("neg_"):
        return Scoring(_label(name.removeprefix("neg_")), False, -1)
    known = known_metric(name)
    return Scoring(_label(name), known.greater_is_better if known else True)


def _label(name: str) -> str:
    stem, _, average = name.rpartition("_")
    if average in ("macro", "micro", "weighted", "samples"):
        return f"{_label(stem)} ({average})"
    known = known_metric(name)
    words = name.replace("_", " ").strip()
    return known.label if known else words[:1].upper() + words[1:]


def _score_label(estimator: Any) -> str | None:
    method = getattr(getattr(type(estimator), "score", None), "__qualname__", "")
    if hasattr(estimator, "steps"):
        return _score_label(estimator.steps[-1][1])
    if method == "RFE.score":
        return _score_label(estimator.estimator)
    return _SCORE_METHODS.get(method)
