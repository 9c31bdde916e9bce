"""The splits that an estimator's ``cv`` stands for."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import BaseCrossValidator, check_cv

from onese.estimators import targets
from onese.sizing.data import Matrix, Target
from onese.sources.splitters import Split, describe_splitter, shuffled_folds

CV: TypeAlias = "int | BaseCrossValidator | Iterable[Split] | None"
Seed = int | np.random.RandomState | None
MOST_KEPT = 10  # training rows for each test row


def strata_of(estimator: BaseEstimator, y: Target) -> np.ndarray | None:
    """Return what an integer ``cv`` spreads evenly over the folds: events, classes or nothing."""
    if hasattr(estimator, "ties") or np.asarray(y).dtype.names:
        return targets.survival(y, len(y))[:, 1].astype(int)
    labels = np.squeeze(np.asarray(y))
    return labels if is_classifier(estimator) and labels.ndim == 1 else None


class Folds(Sequence[Split]):
    """A sequence of training and test rows, with their ``design`` and any ``notes`` on it."""

    def __init__(
        self, estimator: BaseEstimator, X: Matrix, y: np.ndarray, groups: Target | None
    ) -> None:
        cv, strata = estimator.cv, strata_of(estimator, y)
        if cv is None or isinstance(cv, Integral):
            n_folds = 10 if cv is None else int(cv)
            cv = shuffled_folds(n_folds, strata, groups is not None, estimator.random_state)
        elif hasattr(cv, "__len__") and isinstance(next(iter(cv), None), Real):
            raise ValueError("cv lists a fold for each row. Pass cv=PredefinedSplit(folds).")
        self.tests: list[np.ndarray] = []
        self._trains: list[np.ndarray | None] = []
        self._rows = rows = np.arange(len(y))
        is_splitter = isinstance(cv, str) or not isinstance(cv, Iterable)
        splits = (
            check_cv(cv).split(X, y if strata is None else strata, groups) if is_splitter else cv
        )
        with warnings.catch_warnings():
            # A rare class is spread as far as it goes, and need not be in every test fold.
            warnings.filterwarnings("ignore", "The least populated class")
            for train, test in splits:
                train, test = rows[train], rows[test]
                # Kept for every split of leave-one-out, the other rows would take quadratic memory.
                is_the_rest = len(train) > MOST_KEPT * len(test) and np.array_equal(
                    train, np.delete(rows, test)
                )
                self._trains.append(None if is_the_rest else train)
                self.tests.append(test)
        if not self.tests:
            raise ValueError(
                "cv gave no splits. A generator can be used only once: pass a splitter or a list."
            )
        self.design, self.notes = describe_splitter(
            cv, len(self), X, y, classifier=is_classifier(estimator), splits=self
        )

    def __len__(self) -> int:
        return len(self.tests)

    def __getitem__(self, index: int) -> Split:  # type: ignore[override]
        train, test = self._trains[index], self.tests[index]
        return np.delete(self._rows, test) if train is None else train, test

    def are_small(self) -> bool:
        """Tell whether these are K folds of under 3 rows each, where cv.glmnet counts by rows."""
        if self.design.test_ratio is not None or sum(map(len, self.tests)) >= 3 * len(self):
            return False
        return all(len(train) + len(test) == len(self._rows) for train, test in self)

    def check_weights(self, weights: np.ndarray, *, tests_too: bool = True) -> None:
        """Refuse a split that has nothing to fit on, or nothing to score."""
        for number, (train, test) in enumerate(self, 1):
            if not weights[train].any() or (tests_too and not weights[test].any()):
                raise ValueError(
                    f"Split {number} has no training rows or no test rows of positive weight. Drop "
                    "the rows of weight zero, or use fewer folds."
                )
