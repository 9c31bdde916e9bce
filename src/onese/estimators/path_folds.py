"""Fit a linear path on one fold's training rows and score it on the test rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from onese.estimators.models import class_probabilities, with_coefs
from onese.estimators.scoring import DEVIANCE, SQUARED_ERROR, Measure, area_under_roc
from onese.solvers.design import Path
from onese.solvers.threads import one_thread

CELLS = 2**16  # predictions held at once


@dataclass(frozen=True, eq=False)
class Job:
    """What all folds have in common."""

    data: Any
    X: Any
    y: np.ndarray
    classes: np.ndarray | None
    lambdas: np.ndarray
    l1_ratio: float
    measure: Measure
    make_model: Callable[[dict[str, Any]], Any]


@one_thread
def score_fold(job: Job, train: np.ndarray, test: np.ndarray, test_sums: Any = None) -> np.ndarray:
    """Return the score at each lambda."""
    data, measure = job.data, job.measure
    problem = data.fold(train, test, test_sums) if job.classes is None else data.problem(train)
    path = data.path(problem, job.lambdas, job.l1_ratio)
    if test_sums is not None and measure.scoring == SQUARED_ERROR:
        means = data.squared_error(path, test_sums)
        if means is not None:
            return measure.from_means(means)

    X, weights, by_row = job.X[test], data.weights[test], measure.by_row
    if measure.scoring == "roc_auc" and job.classes is not None and len(job.classes) == 2:
        positive = data.codes[test] == 1
        return np.array([area_under_roc(positive, X @ coefs[0], weights) for coefs in path.coefs])
    if by_row is None:
        scores = []
        for penalty, coefs, intercept in zip(job.lambdas, *path, strict=True):
            model = with_coefs(job.make_model({"lambda": penalty}), coefs, intercept)
            if job.classes is not None:
                model.classes_ = job.classes
            scores.append(measure.of_model(model, X, job.y[test], weights))
        return np.array(scores, dtype=float)

    truth = job.y[test] if job.classes is None else data.codes[test]
    step = max(1, CELLS // len(test))
    blocks = (Path(*(part[i : i + step] for part in path)) for i in range(0, len(path.coefs), step))
    totals = [by_row(truth, _predict(job, block, X, truth)) @ weights for block in blocks]
    return measure.from_means(np.concatenate(totals) / weights.sum())


def _predict(job: Job, path: Path, X: Any, truth: np.ndarray) -> np.ndarray:
    flat = path.coefs.reshape(-1, X.shape[1]) @ X.T
    linear = flat.reshape(*path.intercepts.shape, -1) + path.intercepts[..., None]
    if job.classes is None:
        return linear
    probability = class_probabilities(linear)
    if job.measure.scoring == DEVIANCE:
        return probability[:, truth, np.arange(len(truth))]
    return probability.argmax(axis=1)
