"""``RidgeCV`` and ``RidgeClassifierCV``, which mostly keep no curve, so it is computed again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, LeaveOneOut

from onese.core import Note
from onese.sizing import wrappers
from onese.sizing.measures import Data, row_weights
from onese.sources import scorers
from onese.sources.fitted import inputs, reading, search
from onese.sources.fitted.lasso import SQUARED_ERROR
from onese.sources.fitted.reading import Reading, Request


def read(source: Any, request: Request) -> Reading:
    """Read the leave-one-out errors if they were kept, and otherwise redo the search."""
    if getattr(source, "alpha_per_target", False) and np.size(source.alpha_) > 1:
        raise ValueError(
            "With alpha_per_target=True there is a curve for each target. Fit one RidgeCV per "
            "target, or leave that option off."
        )
    model = reading.without_cv(source)
    if source.cv is not None:
        return Reading(_on_folds(source, _data(source, request), request), model)
    if source.scoring is None and hasattr(source, "cv_results_"):
        found = _squared_errors(source, request)
    else:
        found = _left_out(source, _data(source, request), request)
    grid = reading.penalty_grid("alpha", source.alphas)
    folds = reading.folds(LeaveOneOut(), found["values"].shape[1], request)
    return Reading(reading.merged(grid, found, folds), model)


def _data(source: Any, request: Request) -> Data:
    """Return the data as it reaches the source, past any wrappers."""
    if request.X is None:
        raise ValueError(
            f"This {type(source).__name__} kept no errors. Pass the data it was fitted on (X and "
            "y), or fit it with store_cv_results=True, cv=None and scoring=None."
        )
    data = inputs.data(request)
    whole = wrappers.spare_the_data(wrappers.rewrap(request.whole, reading.without_cv(source)))
    for wrapper in wrappers.layers(whole)[:-1]:
        X, y, _ = wrappers.fit_outer(wrapper, data.X, data.y)
        data = data._replace(X=X, y=y)
    return data


def _on_folds(source: Any, data: Data, request: Request) -> dict[str, Any]:
    if isinstance(source.cv, Iterator) or "Group" in type(source.cv).__name__:
        raise ValueError(
            "This RidgeCV kept no errors, and its folds can't be made again. Use "
            "GridSearchCV(Ridge(), {'alpha': alphas}, cv=...), which keeps them."
        )
    # As in RidgeCV itself, class weights go in as row weights.
    weighted = data.weights is not None or getattr(source, "class_weight", None) is not None
    weights = {"sample_weight": row_weights(source, data)} if weighted else {}
    again = GridSearchCV(
        reading.without_cv(source, class_weight=None),
        {"alpha": np.atleast_1d(source.alphas).astype(float)},
        cv=clone(source.cv, safe=False),
        scoring=source.scoring,
        refit=False,
        n_jobs=request.how.n_jobs,
    ).fit(data.X, data.y, **weights)
    results = again.cv_results_
    stored = search.read_results(again, results, results["params"], request).stored
    if np.isclose(again.best_score_, source.best_score_, rtol=1e-3):
        return stored
    if stored["fold_key"] is not None:
        raise _other_data(source)
    note = Note(
        "new-folds",
        "RidgeCV kept no errors and its splitter has no seed, so this curve is from new folds.",
        "Give the splitter an integer random_state.",
    )
    return reading.merged(stored, {"notes": [note]})


def _left_out(source: Any, data: Data, request: Request) -> dict[str, Any]:
    again = clone(source).set_params(store_cv_results=True)
    again.fit(data.X, data.y, sample_weight=data.weights)
    if np.shape(again.coef_) != np.shape(source.coef_) or not np.allclose(
        again.coef_, source.coef_, atol=1e-4 * np.abs(source.coef_).max()
    ):
        raise _other_data(source)
    if source.scoring is None:
        return _squared_errors(again, request)
    # Given a scorer, it stores predictions, and scores them all at once.
    predicted = again.cv_results_.reshape(len(data.y), -1, again.cv_results_.shape[-1])
    weights = row_weights(source, data)
    scoring = scorers.describe_scorer(source.scoring)
    losses, shown = _row_losses(again, scoring, predicted, np.asarray(data.y), weights)
    found = reading.scores(losses[weights > 0].T, shown, _unless_named(request, scoring))
    notes = scorers.direction_notes(scoring)
    if is_classifier(source) and source.best_score_ == 1 and losses.min(axis=0).max() < 1:
        notes.append(
            Note(
                "library-fault",
                "With two classes and a scorer, RidgeClassifierCV scores every alpha alike and "
                "keeps the first; this curve has the real leave-one-out accuracy.",
                "Don't use its alpha_: use this selection's refit(X, y).",
            )
        )
    return found | {"weights": weights[weights > 0] if np.ptp(weights) else None, "notes": notes}


def _unless_named(request: Request, scoring: scorers.Scoring) -> Any:
    scorers.check_metric(request.how, scoring, "score")
    return replace(request.how, metric=None)


def _squared_errors(source: Any, request: Request) -> dict[str, Any]:
    errors = source.cv_results_
    errors = errors.reshape(len(errors), -1, errors.shape[-1]).mean(axis=1)
    return reading.scores(errors.T, SQUARED_ERROR, request.how)


def _row_losses(
    source: Any, scoring: scorers.Scoring, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, scorers.Scoring]:
    """Return (rows, alphas) values whose mean is the metric, and what they are."""
    scoring = scoring._replace(sign=1)
    if is_classifier(source):
        if scoring.label == "Accuracy" and y.size == len(y):
            guess = predicted.argmax(axis=1) if predicted.shape[1] > 1 else predicted[:, 0] > 0
            return (source.classes_[guess.astype(int)] == y.reshape(-1, 1)) * 1.0, scoring
    else:
        y = y.astype(float).reshape(len(y), -1, 1)
        errors = predicted - y
        if scoring.label in ("Mean squared error", "Root mean squared error"):
            return (errors**2).mean(axis=1), SQUARED_ERROR  # a root has no value on one row
        if scoring.label == "Mean absolute error":
            return np.abs(errors).mean(axis=1), scoring
        if scoring.label == "R²":
            centred = y - np.average(y, axis=0, weights=weights)
            variance = np.average(centred**2, axis=0, weights=weights)
            return 1 - (errors**2 / variance).mean(axis=1), scoring
    raise ValueError(
        f"{scoring.label} has no value on a single row, so leave-one-out gives it no standard "
        f"error. Fit the {type(source).__name__} with cv=10, or with scoring=None."
    )


def _other_data(source: Any) -> ValueError:
    return ValueError(
        f"Fitting this {type(source).__name__} again gave another result. Pass the X and y it was "
        "fitted on, and sample_weight= if it had weights; seed any random Pipeline step."
    )
