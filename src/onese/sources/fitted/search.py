"""Grid, randomized and halving searches, and whatever else has their ``cv_results_``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier

from onese.core import Note
from onese.core.columns import is_number
from onese.core.curve import Params
from onese.core.metric import Stated
from onese.core.metric_names import look_up
from onese.sizing import private, wrappers
from onese.sources import cv_results, failures
from onese.sources.cv_results import Columns
from onese.sources.fitted.directions import describe_parameters
from onese.sources.fitted.reading import Reading, Request, Winner, on_splitter
from onese.sources.fitted.scorers import describe_scorer
from onese.sources.how import Preset
from onese.sources.results import Results
from onese.sources.saved_params import candidates_of

_IS_GRID = {"param_grid": True, "param_distributions": False, "search_spaces": False}


def read(search: BaseEstimator, request: Request) -> Reading:
    """Read a search from its ``cv_results_``."""
    # From scikit-learn 1.10, a halving search's cv_results_ has only the last of its rounds.
    columns = getattr(search, "all_cv_results_", search.cv_results_)
    columns = dict(columns) if hasattr(columns, "columns") else columns
    if not isinstance(columns, Mapping) or not cv_results.recognises(columns):
        raise TypeError(
            f"The cv_results_ of this {type(search).__name__} has no scores by split. Pass a "
            "search that cross-validates each candidate, such as GridSearchCV."
        )
    has_model = hasattr(getattr(search, "estimator", None), "get_params")
    if not has_model or not any(str(name).startswith("split0_test_") for name in columns):
        return Reading(cv_results.read(columns, request.how))
    results = read_columns(search, columns, candidates_of(columns), request)
    results, winner = cv_results.last_round(columns, results), None
    if results.index is not None:
        results = replace(
            results, index=results.index - len(columns["iter"]) + len(search.cv_results_["iter"])
        )
        if getattr(search, "resource", None) == "n_samples":
            results = replace(results, splits=replace(results.splits, key=None))
    elif (fitted := getattr(search, "best_estimator_", None)) is not None:
        winner = Winner(int(search.best_index_), fitted, fitted)
    return Reading(results, clone(search.estimator), winner)


def read_columns(
    search: BaseEstimator, columns: Columns, rows: Sequence[Params], request: Request
) -> Results:
    """Read a table of results in the light of the search that made it."""
    # A Pipeline's last step may be a placeholder that only the candidates fill.
    swaps = {name: value for name, value in rows[0].items() if hasattr(value, "fit")}
    example = wrappers.configured(search.estimator, swaps) if swaps else search.estimator
    key, metric = _metric(search, columns, example, request.how.metric)
    n_inputs = _count_inputs(search, request)
    parameters = describe_parameters(rows, search.estimator, n_inputs)
    results = cv_results.scores(columns, key, metric, parameters)
    notes = _on_refit(search, columns)
    if is_number(error_score := getattr(search, "error_score", None)) and not np.isnan(error_score):
        unknown = np.zeros(len(rows))
        mean, sd = (
            np.array(columns.get(f"{part}_score_time", unknown)) for part in ("mean", "std")
        )
        failed, doubts = failures.by_error_score(results.stored, error_score, metric, (mean, sd))
        results.stored[failed], notes = np.nan, (*doubts, *notes)
    results = replace(
        results,
        kind="a fitted search",
        accepts=() if key == "score" else ("metric",),
        is_grid=next((grid for name, grid in _IS_GRID.items() if hasattr(search, name)), None),
        notes=notes,
    )
    if not hasattr(search, "cv"):
        return results
    cv = private.splits_of_generator(search)
    # These split anew for each candidate.
    redrawn = bool(wrappers.libraries(search) & {"skopt", "optuna", "optuna_integration"})
    cv = results.stored.shape[1] if cv is None else cv
    return on_splitter(results, cv, request, classifier=is_classifier(example), redrawn=redrawn)


def _metric(
    search: BaseEstimator, columns: Columns, example: BaseEstimator, wanted: str | None
) -> tuple[str, Stated]:
    """Return the key of the metric's columns, and what its scorer says of it."""
    scoring = getattr(search, "scorer_", getattr(search, "scoring", None))
    metrics = cv_results.metrics_of(columns)
    if metrics == ["score"] and not isinstance(scoring, Mapping):
        named = getattr(search, "scoring", None)
        return "score", describe_scorer(named if isinstance(named, str) else scoring, example)
    refit = getattr(search, "refit", None)
    key = cv_results.choose_metric(metrics, wanted or (refit if refit in metrics else None))
    if not isinstance(scoring, Mapping | list | tuple | set):  # a function that returns a dict
        return key, Stated(key, maximised=True)
    stated = describe_scorer(scoring[key] if isinstance(scoring, Mapping) else key, example)
    is_vague = (known := look_up(stated.name)) is not None and known.label in ("Score", "Loss")
    return key, stated._replace(name=key) if is_vague else stated


def _count_inputs(search: BaseEstimator, request: Request) -> int | None:
    """Return the number of features that reach the last step, if it is known."""
    if (fitted := getattr(search, "best_estimator_", None)) is not None:
        return getattr(wrappers.layers(fitted)[-1], "n_features_in_", None)
    shape = list(getattr(request.X, "shape", ()))
    return shape[1] if len(shape) == 2 else None


def _on_refit(search: BaseEstimator, columns: Columns) -> tuple[Note, ...]:
    by_library = wrappers.libraries(search) & {"optuna", "optuna_integration", "dask_ml"}
    if not (
        isinstance(getattr(search, "refit", None), Preset) and (by_library or "iter" in columns)
    ):
        return ()
    note = Note(
        "refit-ignored",
        f"{type(search).__name__} ignores refit=Refit(...), so its best_estimator_ is the best "
        "candidate and not the chosen one.",
        "Use onese.select(search).refit(X, y).",
    )
    return (note,)
