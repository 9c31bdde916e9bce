"""``RidgeCV`` and ``RidgeClassifierCV``, which mostly keep no curve, so it is computed again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import GridSearchCV, LeaveOneOut

from onese.core import Note
from onese.core.metric import Stated
from onese.core.metric_names import look_up
from onese.core.splits import Splits
from onese.sizing import wrappers
from onese.sizing.data import Data, row_weights
from onese.sizing.settings import spare_the_data
from onese.sources.fitted import inputs, reading, search
from onese.sources.fitted.reading import SQUARED_ERROR, Reading, Request, without_cv
from onese.sources.fitted.scorers import describe_scorer
from onese.sources.results import Results
from onese.sources.splitters import needs_groups


def read(source: BaseEstimator, request: Request) -> Reading:
    """Read the leave-one-out errors if they were kept, and otherwise redo the search."""
    if getattr(source, "alpha_per_target", False) and np.size(source.alpha_) > 1:
        raise ValueError(
            "With alpha_per_target=True there is a curve for each target. Fit one RidgeCV per "
            "target, or leave that option off."
        )
    if source.cv is not None:
        return Reading(_on_folds(source, _data(source, request), request), without_cv(source))
    was_kept = source.scoring is None and hasattr(source, "cv_results_")
    if was_kept and request.X is None and getattr(source, "class_weight", None) is None:
        weights = inputs.per_row(
            request.how.sample_weight, "sample_weight", len(source.cv_results_)
        )
        results = _left_out(
            source, None, np.ones(len(source.cv_results_)) if weights is None else weights
        )
    else:
        data = _data(source, request)
        again = clone(source).set_params(store_cv_results=True)
        again.fit(data.X, data.y, sample_weight=data.weights)
        if np.shape(again.coef_) != np.shape(source.coef_) or not np.allclose(
            again.coef_, source.coef_, atol=1e-4 * np.abs(source.coef_).max()
        ):
            raise inputs.other_data(source)
        results = _left_out(again, np.asarray(data.y), row_weights(source, data))
    names_the_scorer = request.how.metric == source.scoring  # whose root may have been dropped
    results = replace(results, accepts=["sample_weight", *(["metric"] if names_the_scorer else [])])
    return Reading(reading.on_splitter(results, LeaveOneOut(), request), without_cv(source))


def _data(source: BaseEstimator, request: Request) -> Data:
    """Return the data as it reaches the source, past any wrappers."""
    if request.X is None:
        raise ValueError(
            f"This {type(source).__name__} kept no errors that can be read alone. Pass the data it "
            "was fitted on (X and y), or fit it with store_cv_results=True, cv=None, scoring=None "
            "and no class weights."
        )
    data = inputs.data(request)
    whole = spare_the_data(wrappers.rewrap(request.whole, without_cv(source)))
    for wrapper in wrappers.layers(whole)[:-1]:
        data = wrappers.pass_through(wrapper, data)
    return data


def _on_folds(source: BaseEstimator, data: Data, request: Request) -> Results:
    if isinstance(source.cv, Iterator) or needs_groups(source.cv):
        raise ValueError(
            "This RidgeCV kept no errors, and its folds can't be made again. Use "
            "GridSearchCV(Ridge(), {'alpha': alphas}, cv=...), which keeps them."
        )
    # As in RidgeCV itself, class weights go in as row weights.
    weighted = data.weights is not None or getattr(source, "class_weight", None) is not None
    weights = {"sample_weight": row_weights(source, data)} if weighted else {}
    again = GridSearchCV(
        without_cv(source, class_weight=None),
        {"alpha": np.atleast_1d(source.alphas).astype(float)},
        cv=clone(source.cv, safe=False),
        scoring=source.scoring,
        refit=False,
        n_jobs=request.how.n_jobs,
    ).fit(data.X, data.y, **weights)
    columns = again.cv_results_
    results = search.read_columns(
        again, columns, columns["params"], request._replace(X=data.X, y=data.y)
    )
    if np.isclose(again.best_score_, source.best_score_, rtol=1e-3):
        return results
    if results.splits.key is not None:
        raise inputs.other_data(source)
    note = Note(
        "new-folds",
        "RidgeCV kept no errors and its splitter has no seed, so this curve is from new folds.",
        "Give the splitter an integer random_state.",
    )
    return replace(results, notes=(*results.notes, note))


def _left_out(source: BaseEstimator, y: np.ndarray | None, weights: np.ndarray) -> Results:
    """Return each row's leave-one-out value, from a model that kept its ``cv_results_``."""
    kept = source.cv_results_.reshape(len(weights), -1, source.cv_results_.shape[-1])
    counted, notes = weights > 0, []
    if y is None or source.scoring is None:  # it keeps weight times squared error
        values, metric = kept.mean(axis=1)[counted] / weights[counted, None], SQUARED_ERROR
    else:  # given a scorer, it keeps predictions, and scores them all at once
        values, metric = _row_values(source, kept, y, weights)
        values = values[counted]
        if is_classifier(source) and source.best_score_ == 1 and values.min(axis=0).max() < 1:
            notes.append(_SCORES_ALL_ALIKE)
    splits = Splits(values.T, weights[counted] if np.ptp(weights[counted]) else None)
    grid = reading.penalty_grid("alpha", source.alphas)
    return reading.path_results(grid, metric, None, splits=splits, notes=tuple(notes))


_SCORES_ALL_ALIKE = Note(
    "library-fault",
    "With two classes and a scorer, RidgeClassifierCV scores every alpha alike and keeps the "
    "first; this curve has the real leave-one-out accuracy.",
    "Don't use its alpha_: use this selection's refit(X, y).",
)


def _row_values(
    source: BaseEstimator, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, Stated]:
    """Return (rows, alphas) values whose mean is what the scorer gives, and their metric."""
    metric = describe_scorer(source.scoring)
    label = known.label if (known := look_up(metric.name)) else metric.name
    sign = -1 if metric.negated else 1
    if is_classifier(source):
        if label == "Accuracy" and y.size == len(y):
            guess = predicted.argmax(axis=1) if predicted.shape[1] > 1 else predicted[:, 0] > 0
            return sign * (source.classes_[guess.astype(int)] == y.reshape(-1, 1)) * 1.0, metric
    else:
        y = y.astype(float).reshape(len(y), -1, 1)
        errors = predicted - y
        if label in ("Mean squared error", "Root mean squared error"):  # one row has no root
            return sign * (errors**2).mean(axis=1), metric._replace(name="Mean squared error")
        if label == "Mean absolute error":
            return sign * np.abs(errors).mean(axis=1), metric
        if label == "R²":
            centred = y - np.average(y, axis=0, weights=weights)
            variance = np.average(centred**2, axis=0, weights=weights)
            return sign * (1 - (errors**2 / variance).mean(axis=1)), metric
    raise ValueError(
        f"{label} has no value on a single row, so leave-one-out gives it no standard "
        f"error. Fit the {type(source).__name__} with cv=10, or with scoring=None."
    )
