"""Score a refitted model on held-out rows, in the search's own metric or another."""

from collections.abc import Callable, Mapping
from functools import partial, wraps

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeCV
from sklearn.metrics import check_scoring, get_scorer_names

from onese.core import Curve
from onese.core.metric import Metric
from onese.core.metric_names import look_up
from onese.diagnostics.procedure import Sample
from onese.estimators import RuleCV, score_held_out
from onese.sizing import wrappers
from onese.sources import cv_results
from onese.sources.fitted.scorers import describe_scorer
from onese.sources.how import Preset
from onese.sources.splitters import Split

Scoring = str | Callable[..., float] | None


def scorer_for(metric: object, search: BaseEstimator) -> str | None:
    """Return the scorer that ``metric=`` names, unless that is about one of the search's own."""
    own = getattr(search, "scoring", None)
    if metric is None or (callable(own) and not describe_scorer(own).certain):
        return None

    def label(name: object) -> object:
        return known.label if (known := look_up(name)) else name

    if isinstance(own, Mapping | list | tuple | set) and label(metric) in map(label, own):
        return None
    names = get_scorer_names() + (["deviance", "concordance"] if isinstance(search, RuleCV) else [])
    if metric in names:
        return str(metric)
    return next((name for name in names if label(name) == label(metric)), None)


def score(
    search: BaseEstimator,
    curve: Curve,
    model: BaseEstimator,
    sample: Sample,
    split: Split,
    scoring: Scoring,
    metric: object,
) -> tuple[float, Metric]:
    """Return a model's value on a split's test rows, as it is shown, and the metric's name."""
    if isinstance(search, RuleCV):
        X, y, _, weights, offset = sample
        return score_held_out(
            search, model, X, y, *split, scoring=scoring, sample_weight=weights, offset=offset
        )
    test = sample.take(split[1])
    scorer, key = (scoring, None) if scoring else _own_scorer(search, model, metric)
    if test.offset is not None:
        _bind_offset(wrappers.layers(model)[-1], test.offset)
    weighted = {} if test.sample_weight is None else {"sample_weight": test.sample_weight}
    value = check_scoring(model, scorer)(model, test.X, test.y, **weighted)
    value = value[key] if isinstance(value, Mapping) else value
    stated = describe_scorer(scorer, model)
    if scoring or stated.certain or not hasattr(search, "scoring"):
        judged = Metric.judge(stated, np.array([value]))
        return judged.sign * value, judged
    # The user's own function, which the curve has named. Either way it shows a loss as positive.
    is_loss = not curve.greater_is_better and np.nanmin(curve.mean) >= 0
    value = -value if stated.negated else abs(value) if is_loss else value
    return value, Metric(curve.metric, curve.greater_is_better)


def _own_scorer(
    search: BaseEstimator, model: BaseEstimator, metric: object
) -> tuple[Scoring, str | None]:
    """Return what a fitted search scored by, and which of its metrics the curve shows."""
    scorer = getattr(search, "scorer_", getattr(search, "scoring", None))
    if getattr(search, "multimetric_", False):
        held, refit = cv_results.metrics_of(search.cv_results_), search.refit
        preset = refit.how.get("metric") if isinstance(refit, Preset) else None
        wanted = metric or preset or (refit if refit in held else None)
        key = cv_results.choose_metric(held, None if wanted is None else str(wanted))
        return scorer[key] if isinstance(scorer, Mapping) else scorer, key
    # A regressor that takes no scorer, and RidgeCV's own leave-one-out, go by squared error.
    is_built_in = not hasattr(search, "scoring") or (isinstance(search, RidgeCV) and not search.cv)
    predicts_numbers = hasattr(model, "predict") and not hasattr(model, "classes_")
    if scorer is None and is_built_in and predicts_numbers:
        return "neg_mean_squared_error", None
    return None if scorer == "warn" else scorer, None  # scikit-learn's mark of a changing default


def _bind_offset(model: BaseEstimator, offset: np.ndarray) -> None:
    """Make a model predict with this offset, which a scorer has no way to pass."""
    for name in ("predict", "predict_proba", "decision_function", "score"):
        if method := getattr(model, name, None):
            setattr(model, name, wraps(method)(partial(method, offset=offset)))
