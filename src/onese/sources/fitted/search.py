"""Grid, randomized and halving searches, and whatever else has their ``cv_results_``."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.tree import BaseDecisionTree

from onese.core import Curve, Note
from onese.sizing import wrappers
from onese.sizing.sizes import configured
from onese.sources import cv_results, scorers
from onese.sources.fitted.reading import Reading, Request, folds, merged
from onese.sources.parameters import describe_parameters, lineage
from onese.sources.refit import Refit
from onese.sources.saved_params import candidates_of

_REPEATABLE = {"ElasticNet", "_BaseRidge", "LogisticRegression"}  # fit alike every time


def read(search: Any, request: Request) -> Reading | Curve:
    """Read a search from its ``cv_results_``."""
    # From scikit-learn 1.10, a halving search's cv_results_ has only the last of its rounds.
    results = getattr(search, "all_cv_results_", search.cv_results_)
    results = dict(results) if hasattr(results, "columns") else results
    if not isinstance(results, Mapping) or not cv_results.recognises(results):
        raise TypeError(
            f"The cv_results_ of this {type(search).__name__} has no scores by split. Pass a "
            "search that cross-validates each candidate, such as GridSearchCV."
        )
    has_model = hasattr(getattr(search, "estimator", None), "get_params")
    if not has_model or not any(str(name).startswith("split0_test_") for name in results):
        return cv_results.read(results, request.how)
    found = read_results(search, results, candidates_of(results), request)
    fitted = wrappers.layers(getattr(search, "best_estimator_", None))[-1]
    if "index" in found.stored:
        found.stored["index"] -= len(results["iter"]) - len(search.cv_results_["iter"])
    elif lineage(type(fitted)) & _REPEATABLE:
        found.winner = int(search.best_index_), fitted.coef_
    elif isinstance(fitted, BaseDecisionTree) and isinstance(fitted.random_state, Integral):
        found.winner = int(search.best_index_), fitted.get_n_leaves()
    return found


def read_results(
    search: Any, results: Any, rows: list[dict[str, Any]], request: Request
) -> Reading:
    """Read a table of results in the light of the search that made it."""
    family, how = lineage(type(search)), request.how
    # A Pipeline's last step may be a placeholder that only the candidates fill.
    swaps = {name: value for name, value in rows[0].items() if hasattr(value, "fit")}
    example = configured(search.estimator, swaps) if swaps else search.estimator
    key, scoring = _metric(search, results, example, request)
    stored = cv_results.split_values(results, key)
    assert stored is not None
    failure_notes = _blank_error_scores(stored, getattr(search, "error_score", None), scoring)
    scoring = scorers.orient(scoring, stored, how)
    found = merged(
        cv_results.from_splits(results, key, stored, scoring),
        _folds(search, family, example, stored.shape[1], request),
        {"notes": [*failure_notes, *scorers.direction_notes(scoring), *_on_refit(search, family)]},
    )
    if "BaseSuccessiveHalving" in family:
        found = cv_results.last_round(results, rows, found, search.estimator)
        if search.resource == "n_samples":
            found["fold_key"] = None
    else:
        found |= describe_parameters(rows, search.estimator)
    return Reading(found, clone(search.estimator))


def _metric(search: Any, results: Any, example: Any, request: Request) -> tuple[str, Any]:
    how, given = request.how, getattr(search, "scoring", "score")
    scoring = getattr(search, "scorer_", given)
    metrics = cv_results.metrics_of(results)
    if metrics == ["score"] and not isinstance(scoring, Mapping):
        described = scorers.describe_scorer(scoring, example)
        scorers.check_metric(how, described, "score", "mean_test_score", str(given))
        return "score", described
    refit = getattr(search, "refit", None)
    key = cv_results.choose_metric(results, how.metric or (refit if refit in metrics else None))
    if not isinstance(scoring, Mapping | list | tuple | set):  # a function that returns a dict
        return key, scorers.describe_name(key)
    described = scorers.describe_scorer(
        scoring[key] if isinstance(scoring, Mapping) else key, example
    )
    named = scorers.describe_name(key)
    if described.label in ("Score", "Loss"):  # the key is then the best name there is
        return key, described._replace(label=named.label) if described.certain else named
    return key, described


def _folds(search: Any, family: set[str], example: Any, n_splits: int, request: Request) -> Any:
    if not hasattr(search, "cv"):
        return {"notes": scorers.unknown_splitter_notes(n_splits, request.how)}
    cv = getattr(search, "_checked_cv_orig", search.cv)  # holds a generator's splits
    return folds(
        n_splits if cv is None else cv,
        n_splits,
        request,
        classifier=is_classifier(example),
        redrawn=bool(family & {"BayesSearchCV", "OptunaSearchCV"}),
    )


def _blank_error_scores(stored: np.ndarray, error_score: Any, scoring: Any) -> list[Note]:
    """Turn the splits that were given a numeric ``error_score`` into NaN."""
    if not isinstance(error_score, Real):
        return []
    # The sign bit tells error_score=0 from a negated loss that really is zero.
    hit = (stored == error_score) & (np.signbit(stored) == np.signbit(float(error_score)))
    partly = hit.any(axis=1) & ~hit.all(axis=1)
    attainable = error_score == 0 and scoring.sign > 0 and not (stored < 0).any()
    if not (attainable and partly.any()):
        stored[hit] = np.nan
        return []
    # An accuracy can really be 0. If even the winner has such a split, zeros are ordinary here.
    ordinary = partly[np.nanargmax(stored.mean(axis=1))]
    stored[hit.all(axis=1) if ordinary else hit] = np.nan
    return [
        Note(
            "error-score",
            f"{partly.sum()} candidates scored 0 on some splits, which with error_score=0 can't "
            f"be told from a failure; they were read as {'real' if ordinary else 'failed'}.",
            "Search again with the default error_score.",
        )
    ]


def _on_refit(search: Any, family: set[str]) -> list[Note]:
    ignores = family & {"BaseSuccessiveHalving", "OptunaSearchCV", "DaskBaseSearchCV"}
    if not (ignores and isinstance(search.refit, Refit)):
        return []
    return [
        Note(
            "refit-ignored",
            f"{type(search).__name__} ignores refit=Refit(...), so its best_estimator_ is the "
            "best candidate and not the chosen one.",
            "Use onese.select(search).refit(X, y).",
        )
    ]
