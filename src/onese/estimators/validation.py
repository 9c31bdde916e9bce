"""Cross-validate one penalised path, going on until the minimum is inside the grid."""

import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from sklearn.base import is_regressor

from onese.core.selection import find_best, within
from onese.core.splits import Splits, split_mean
from onese.estimators.folds import Folds
from onese.estimators.models import Inputs, PenalisedModel
from onese.estimators.scoring import CELLS, Scoring
from onese.solvers.folds import cross_validate
from onese.solvers.problem import Path

USUAL_COUNT, FURTHER_COUNT, MOST_LAMBDAS = 100, 25, 1000
SETTLED = 1e-4  # a coefficient's relative change in one step of the grid
SEPARATED = 0.999  # of the deviance explained, past which coefficients only grow


class Validated(NamedTuple):
    """A path on all rows, with its (lambdas, splits) scores."""

    l1_ratio: float
    path: Path
    scores: np.ndarray
    is_complete: bool = False  # whether smaller penalties would give nothing new


class Validation:
    """The inputs, their folds and a metric: all that the paths of one fit have in common."""

    def __init__(self, model: PenalisedModel, data: Inputs, folds: Folds, scoring: Scoring):
        self.model, self.data, self.folds, self.scoring = model, data, folds, scoring
        self.by_rows = scoring.is_row_mean and folds.are_small()
        folds.check_weights(data.weights, tests_too=not self.by_rows)
        for number, (train, _) in enumerate(folds, 1):
            if lack := model._lack(data.truth[train], data.weights[train]):
                raise ValueError(
                    f"The training rows of split {number} have no {lack}. Every split needs some: "
                    "keep the folds stratified, and merge or drop a class of only one row."
                )
        n_classes = len(getattr(model, "classes_", ()))
        scoring.check_defined(folds, data.truth, data.weights, n_classes)
        self.splits = self._weighted_splits()
        data.problem.share(folds)

    def run(self, l1_ratio: float, grid: int | np.ndarray | None, n_jobs: int | None) -> Validated:
        """Validate the given penalties, so many of glmnet's, or with None as many as it takes."""
        if isinstance(grid, np.ndarray):
            return self._validate(l1_ratio, grid, n_jobs)
        n, p = self.data.X.shape
        top = self.data.problem.lambda_max(l1_ratio)
        lambdas = top * np.logspace(0, -2 if n < p else -4, grid or USUAL_COUNT)
        found = self._validate(l1_ratio, lambdas, n_jobs)
        while grid is None and len(found.scores) < MOST_LAMBDAS:
            loss = self.loss(found.scores)
            if np.isnan(loss).all() or not within(loss[-1], np.nanmin(loss)):
                break
            if self._has_settled(found.path):
                most = min(np.count_nonzero(self.data.problem.feature_sds), n - 1)
                return found._replace(is_complete=found.path.coefs[-1].any(axis=0).sum() >= most)
            steps = (lambdas[1] / lambdas[0]) ** np.arange(1, FURTHER_COUNT + 1)
            try:
                more = self._validate(l1_ratio, found.path.lambdas[-1] * steps, n_jobs)
            except (
                ValueError
            ):  # no finite fit lies there, so the best stays at the edge, with a note
                break
            path = Path.join([found.path, more.path])
            longer = Validated(l1_ratio, path, np.vstack([found.scores, more.scores]))
            if find_best(self.loss(longer.scores)) < len(loss) - 1:
                break  # the end was a plateau, as accuracy has, with nothing better beyond
            found = longer
        return found

    def loss(self, scores: np.ndarray) -> np.ndarray:
        """Return each candidate's mean, signed so that lower is better."""
        metric = self.scoring.metric(scores)
        means = metric.sign * split_mean(scores, self.splits.weights)
        return np.where(np.isfinite(means), -means if metric.greater_is_better else means, np.nan)

    def training_scores(self, found: Validated) -> np.ndarray:
        """Return the score of each model fitted on all rows, on those rows."""
        problem, path = self.data.problem, found.path
        if not self.scoring.is_deviance:
            return self._score(found.l1_ratio, path, np.arange(len(self.data.y)))
        if self.empty_cox_deviance is None:
            return -problem.deviance(path)
        # Cox's held-out deviance exceeds the plain one by a constant, which the empty model shows.
        return problem.deviance(self._empty) - problem.deviance(path) - self.empty_cox_deviance

    @cached_property
    def empty_cox_deviance(self) -> float | None:
        """The empty model's cross-validated partial-likelihood deviance, if that is the metric."""
        if not self.scoring.is_deviance or self.scoring.formula is not None:
            return None
        held_out = [self.data.problem.held_out_deviance(self._empty, *s) for s in self.folds]
        return split_mean(np.column_stack(held_out), self.splits.weights).item()

    @property
    def _empty(self) -> Path:
        return Path(np.zeros(1), np.zeros((1, 1, self.data.X.shape[1])), np.zeros((1, 1)))

    def _validate(self, l1_ratio: float, lambdas: np.ndarray, n_jobs: int | None) -> Validated:
        is_solvers_own = self.scoring.is_deviance and not self.by_rows
        score = None if is_solvers_own else partial(self._score_fold, l1_ratio)
        path, scores = cross_validate(
            self.data.problem, lambdas, l1_ratio, self.folds, score, n_jobs
        )
        return Validated(l1_ratio, path, np.column_stack(scores))

    def _score_fold(
        self, l1_ratio: float, path: Path, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        if not self.by_rows:
            return self._score(l1_ratio, path, test)
        formula = self.scoring.formula
        assert formula is not None and formula.by_row is not None
        predicted = self.model._respond(self.data.problem.scores(path, test), formula.reads)
        return self.scoring.sign * formula.by_row(self.data.truth[test], predicted)

    def _score(self, l1_ratio: float, path: Path, rows: np.ndarray) -> np.ndarray:
        data, scoring, weights = self.data, self.scoring, self.data.weights[rows]
        if (formula := scoring.formula) is None:
            X, y = data.X[rows], data.y[rows]
            offset = None if data.offset is None else data.offset[rows]
            unnamed = copy.copy(self.model).set_params(l1_ratio=l1_ratio)
            vars(unnamed).pop("feature_names_in_", None)  # X is an array by now
            models = (unnamed._at(path, position) for position in range(len(path.lambdas)))
            return np.array([scoring.of_model(m, X, y, weights, offset) for m in models], float)
        values, step = [], max(8, CELLS // len(rows))
        for start in range(0, len(path.lambdas), step):
            scores = data.problem.scores(path.part(slice(start, start + step)), rows)
            predicted = self.model._respond(scores, formula.reads)
            values.append(formula(data.truth[rows], predicted, weights))
        return scoring.sign * np.concatenate(values)

    def _has_settled(self, path: Path) -> bool:
        """Tell whether the last step of a path changed the fit by next to nothing."""
        last = path.part(slice(-1, None))
        if not is_regressor(self.model) and self.data.problem.deviance_ratio(last)[0] > SEPARATED:
            return True
        before, after = path.coefs[-2:, :, self.data.factors > 0]
        used = after != 0
        return not used.any() or np.median(np.abs(1 - before[used] / after[used])) <= SETTLED

    def _weighted_splits(self) -> Splits:
        design, tests, weights = self.folds.design, self.folds.tests, self.data.weights
        if not self.by_rows:
            return replace(design, weights=np.array([weights[test].sum() for test in tests]))
        # glmnet counts rows of weight zero, and a split's weight must be positive.
        of_rows = np.maximum(weights[np.concatenate(tests)], 1e-100 * weights.max())
        if len(of_rows) == len(tests):
            return replace(design, weights=of_rows)
        n_rows = len(of_rows) * (design.n_folds or 1) // len(tests)
        name = replace(design, values=np.empty((0, len(tests)))).name
        scheme = f"{name}, with the SE over its {n_rows:,} rows"
        return Splits(None, of_rows, n_rows, key=f"{design.key} by row", scheme=scheme)
