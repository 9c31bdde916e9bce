"""One data set and penalty: its paths on any rows, and the measures of a path."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_X_y

from onese.solvers.columns import (
    Array,
    Moments,
    as_array,
    blocks,
    dots,
    fits_in_memory,
    to_columns,
    typical_row,
)
from onese.solvers.continuation import EXACT, Continuation, Penalty
from onese.solvers.families import DEVIANCE_BOUNDS, Cox, Family, Gaussian
from onese.solvers.least_squares import LeastSquares, Split, Sums
from onese.solvers.minimiser import NotConvergedError
from onese.solvers.rotation import Rotation
from onese.solvers.shrinkage import hessian_degrees
from onese.solvers.threads import one_thread

FOLD, ROUGH = 1e-5, 1e-3  # tolerances of a fold's fit, which is only scored
MANY_FEATURES = 300
CELLS = 2**18  # scores held at once


class Path(NamedTuple):
    """Linear models on the original scale."""

    lambdas: np.ndarray
    coefs: np.ndarray  # (lambdas, outputs, features)
    intercepts: np.ndarray  # (lambdas, outputs)

    def part(self, at: slice) -> "Path":
        """Return a run of the models."""
        return Path(self.lambdas[at], self.coefs[at], self.intercepts[at])

    @classmethod
    def join(cls, parts: Sequence["Path"]) -> "Path":
        """Return runs of models as one path."""
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))


class Problem:
    """Minimises half the weighted mean deviance plus glmnet's elastic-net penalty.

    The inputs are taken as valid, and are never changed.
    """

    def __init__(
        self,
        X: Array,
        family: Family,
        weights: np.ndarray | None = None,
        offset: np.ndarray | None = None,
        standardize: bool = True,
        penalty_factors: np.ndarray | None = None,
        *,
        centre: bool = True,
        positive: bool = False,
    ) -> None:
        self.X = as_array(X)
        n, p = self.X.shape
        self.weights = np.ones(n) if weights is None else np.asarray(weights, dtype=float)
        self.offset = None if offset is None else np.asarray(offset, dtype=float).reshape(n, -1).T
        factors = np.ones(p) if penalty_factors is None else np.asarray(penalty_factors, float)
        intercept = centre and family.has_intercept
        self.penalty = Penalty(
            np.append(0, factors / factors.mean()), standardize, centre, intercept, positive
        )
        self.family, self.origin = family, typical_row(self.X, self.weights) * centre

        # The solvers see squared error with the offset, and a typical value, taken off y.
        self.fitted, self.fitted_offset, self.level = family, self.offset, 0.0
        self.sums: Sums | None = None
        if isinstance(family, Gaussian):
            y = family.y if self.offset is None else family.y - self.offset[0]
            self.level = float(typical_row(y, self.weights)) * centre
            self.fitted, self.fitted_offset = Gaussian(y - self.level), None
            if p <= 1.5 * n and fits_in_memory(p, self.X):
                self.sums = Sums(self.X, self.origin, self.fitted.y, self.weights)

    def forget(self) -> None:
        """Free what was kept for the next path. It is worked out again if it is needed."""
        self.__dict__.pop("columns", None)
        if self.sums:
            self.sums.kept = {}

    @cached_property
    def columns(self) -> Array:
        """The predictors as the solvers hold them."""
        return to_columns(self.X, self.origin)

    @cached_property
    def feature_sds(self) -> np.ndarray:
        """Each feature's weighted standard deviation on all rows."""
        if self.sums:
            means = self.sums.training_means(None)
            return np.sqrt(Moments.from_squares(means[0], means.diagonal()).variance[1:-1])
        return np.sqrt(Moments.of(self.columns, self._shares(None)).variance[1:])

    @one_thread
    def share(self, splits: Sequence[Split]) -> None:
        """Do now the work that these splits and the fit on all rows have in common."""
        if self.sums:
            self.sums.keep(splits)

    @one_thread
    def lambda_max(self, l1_ratio: float) -> float:
        """Return the top of glmnet's grid: for the lasso, the least lambda that adds no feature."""
        if self.sums:
            top = np.abs(
                LeastSquares(self.sums.training_means(None), self.penalty, False).target
            ).max()
        else:
            top = self._start([None]).top
        return float(top) / max(l1_ratio, 0.001) or 1.0

    @one_thread
    def path(self, lambdas: ArrayLike, l1_ratio: float) -> Path:
        """Return the models on all rows at descending lambdas."""
        runs = self.paths([None], np.asarray(lambdas, dtype=float), l1_ratio)
        return Path.join([run for _, run in runs])

    def paths(
        self,
        splits: Sequence[Split | None],
        lambdas: np.ndarray,
        l1_ratio: float,
        behind: Callable[[], bool] = bool,
    ) -> Iterator[tuple[int, Path]]:
        """Yield a split's position and a run of its models, until each split has them all.

        ``None`` stands for all rows. ``behind()`` tells whether the models so far have come to
        score so badly that the next large ones may be rough.
        """
        waiting = []
        for i, split in enumerate(splits):
            solutions = self._solve_alone(split, lambdas, l1_ratio)
            if solutions is None:
                waiting.append(i)
            else:
                yield i, self._to_path(lambdas, solutions)
        if not waiting:
            return
        together = self._start([splits[i] for i in waiting])
        is_fold = np.array([splits[i] is not None for i in waiting])
        # glmnet's penalties apply to a Gaussian y in units of its SD.
        l2_share = (1 - l1_ratio) / (
            together.unit if isinstance(self.family, Gaussian) else is_fold * 0 + 1
        )
        size, rough = self.family.n_outputs * len(self.penalty.factors), False
        step = (
            len(lambdas) if size <= MANY_FEATURES else int(np.clip(3e6 / size / len(waiting), 1, 5))
        )
        for at in blocks(len(lambdas), step):
            tolerance = np.where(is_fold, ROUGH if rough else FOLD, EXACT)
            try:
                run = [together.advance(a * l1_ratio, a * l2_share, tolerance) for a in lambdas[at]]
            except NotConvergedError:
                raise self._explain() from None
            solutions = np.stack(run, axis=1)
            for i, solution in zip(waiting, solutions, strict=True):
                yield i, self._to_path(lambdas[at], solution)
            in_use = np.count_nonzero(run[-1][..., 1:].any(axis=1), axis=1).min()
            rough = in_use > MANY_FEATURES and behind()

    def _shares(self, split: Split | None) -> np.ndarray:
        """Return weights that sum to one over the training rows, and are zero elsewhere."""
        weights = self.weights
        if split is not None:
            weights = weights * np.bincount(split[0], minlength=len(weights))
        return weights / weights.sum()

    def _start(self, splits: Sequence[Split | None]) -> Continuation:
        try:
            if self.sums:
                means = np.array([self.sums.training_means(split) for split in splits])
                return Continuation.on_grams(means, self.penalty)
            family = self.fitted.on(slice(None), np.array([self._shares(s) for s in splits]))
            return Continuation.on_rows(self.columns, family, self.fitted_offset, self.penalty)
        except NotConvergedError:
            raise self._explain("The features that are forced in") from None

    def _explain(self, cause: str = "The penalty is almost zero, and the features") -> ValueError:
        heaviest = int(self.weights.argmax())
        if self.weights[heaviest] > 1e6 * np.median(self.weights[self.weights > 0]):
            return ValueError(
                f"The fit did not converge: row {heaviest} has a weight of {self.weights[heaviest]:g}, "
                "beside which the others count for nothing. Check sample_weight."
            )
        return ValueError(
            f"The fit did not converge. {cause} are almost collinear or predict the outcome "
            "perfectly. Penalise them more, or drop some."
        )

    def _solve_alone(
        self, split: Split | None, lambdas: np.ndarray, l1_ratio: float
    ) -> np.ndarray | None:
        """Return a split's solutions, if there is a shortcut to them."""
        n, p = self.X.shape
        if self.penalty.positive:
            return None
        if self.sums and l1_ratio in (0, 1):
            fit = LeastSquares(self.sums.training_means(split), self.penalty, ridge=not l1_ratio)
            solutions = fit.solve(lambdas / (1 if l1_ratio else fit.y_sd))
            return None if solutions is None else solutions[:, None]
        if l1_ratio or p <= 1.5 * n or n * n > max(self.X.size, 10**5) or self.rotated:
            return None
        rotation, narrow = self._rotate(split)
        path = narrow.path(lambdas, 0)
        solutions = rotation.undo(path.coefs)
        solutions[..., 0] = path.intercepts
        return solutions

    rotated = False

    def _rotate(self, split: Split | None) -> tuple[Rotation, "Problem"]:
        """Return the ridge problem on the training rows, restated on fewer columns."""
        weights = self._shares(split)
        rotation = Rotation(self.columns, weights, self.penalty)
        rows, family = rotation.rows, copy.copy(self.fitted)
        family.y = family.y[..., rows]
        offset = None if self.fitted_offset is None else self.fitted_offset[:, rows].T
        narrow = Problem(rotation.X, family, weights[rows], offset, centre=self.penalty.centre)
        narrow.penalty, narrow.rotated = rotation.penalty, True
        return rotation, narrow

    def _to_path(self, lambdas: np.ndarray, solutions: np.ndarray) -> Path:
        coefs = solutions[..., 1:]
        intercepts = solutions[..., 0] + self.level - coefs @ self.origin
        if self.family.n_outputs > 1:  # a shift in every class changes nothing
            intercepts -= intercepts.mean(axis=1, keepdims=True)
            forced = np.flatnonzero(self.penalty.factors[1:] == 0)
            coefs[..., forced] -= coefs[..., forced].mean(axis=1, keepdims=True)
        return Path(lambdas, coefs, intercepts * self.penalty.intercept)

    def scores(self, path: Path, rows: np.ndarray | None = None) -> np.ndarray:
        """Return the linear predictor with the offset, as (lambdas, outputs, rows)."""
        at = slice(None) if rows is None else rows
        return self._scores(path, self.X if rows is None else self.X[rows], at)

    def _scores(self, path: Path, X: Array, rows: np.ndarray | slice) -> np.ndarray:
        scores = dots(path.coefs, X) + path.intercepts[..., None]
        return scores if self.offset is None else scores + self.offset[:, rows]

    def _deviances(self, path: Path, rows: np.ndarray | None, *families: Family) -> np.ndarray:
        """Return the summed deviance on some rows, as (families, lambdas)."""
        X, at = (self.X, slice(None)) if rows is None else (self.X[rows], rows)
        step = max(8, CELLS // (X.shape[0] * self.family.n_outputs))
        scores = (self._scores(path.part(run), X, at) for run in blocks(len(path.lambdas), step))
        return np.hstack([[family.deviance(each) for family in families] for each in scores])

    @one_thread
    def deviance(self, path: Path, rows: np.ndarray | None = None) -> np.ndarray:
        """Return the weighted mean deviance on some rows, by default all."""
        at = slice(None) if rows is None else rows
        if self.sums and rows is not None:
            level = path.intercepts + path.coefs @ self.origin - self.level
            errors = self.sums.squared_error(np.hstack([level, path.coefs[:, 0]]), rows)
            if errors is not None:
                return errors
        family = self.family.on(at, self.weights[None, at], scored=True)
        return self._deviances(path, rows, family)[0] / self.weights[at].sum()

    def row_deviances(self, path: Path, rows: np.ndarray) -> np.ndarray:
        """Return each row's unweighted deviance, as (lambdas, rows)."""
        deviances = self.family.on(rows, self.weights[None, rows]).row_deviances(
            self.scores(path, rows)
        )
        return deviances.clip(*DEVIANCE_BOUNDS) if self.family.separable else deviances

    def held_out_deviance(self, path: Path, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Return a fold's score as glmnet has it: for Cox, what the test rows add to the rest."""
        if not isinstance(self.family, Cox):
            return self.deviance(path, test)
        n = len(self.weights)
        trained, tested = (self.weights * np.bincount(rows, minlength=n) for rows in (train, test))
        families = (
            self.family.on(slice(None), w[None], scored=True) for w in (trained + tested, trained)
        )
        both, without = self._deviances(path, None, *families)
        return (both - without) / tested.sum()

    @one_thread
    def deviance_ratio(self, path: Path) -> np.ndarray:
        """Return the share of the null deviance, of the intercept and offset, that is explained."""
        family = self.family.on(slice(None), self._shares(None)[None])
        fitted = self.fitted.on(slice(None), family.weights[:, 0])
        ones = np.ones((1, len(self.weights)))
        penalty = Penalty(np.zeros(1), False, self.penalty.centre, self.penalty.intercept)
        scores = Continuation.on_rows(ones, fitted, self.fitted_offset, penalty).history[0] * ones
        null = fitted.deviance(
            scores if self.fitted_offset is None else scores + self.fitted_offset
        )[0]
        return 1 - self._deviances(path, None, family)[0] / null if null > 0 else 0 * path.lambdas

    @one_thread
    def effective_df(self, path: Path) -> np.ndarray | None:
        """Return a ridge path's degrees of freedom, or ``None`` if no Hessian fits in memory."""
        (n, p), n_outputs = self.X.shape, self.family.n_outputs
        if not fits_in_memory(n_outputs * min(n, p), self.X):
            return None
        rotation, narrow = self._rotate(None) if p > n and not self.sums else (None, self)
        if isinstance(self.family, Gaussian):
            sums = narrow.sums or Sums(narrow.X, narrow.origin, narrow.fitted.y, narrow.weights)
            fit = LeastSquares(sums.training_means(None), narrow.penalty, ridge=True)
            return fit.degrees(path.lambdas / fit.y_sd)

        rows = slice(None) if rotation is None else rotation.rows
        family = narrow.family.on(slice(None), narrow._shares(None)[None])
        variance = np.append(0, narrow.feature_sds**2)
        square, used = narrow.penalty.weights(variance)[1], variance > 0
        used[0] = self.penalty.intercept

        def degrees(i: int) -> float:
            curvature = family.derivatives(self.scores(path.part(slice(i, i + 1)))[..., rows])[1]
            return hessian_degrees(narrow.columns, curvature, path.lambdas[i] * square, used)

        return np.array([degrees(i) for i in range(len(path.lambdas))])


def elastic_net_coefs(
    X: Array,
    y: ArrayLike,
    alphas: ArrayLike,
    *,
    l1_ratio: float,
    fit_intercept: bool = True,
    positive: bool = False,
    sample_weight: ArrayLike | None = None,
) -> np.ndarray:
    """Return the coefficients of a converged ``ElasticNet`` at each alpha, one row for each."""
    X, response = check_X_y(X, y, accept_sparse="csr", dtype=float, y_numeric=True)
    weights = np.ones(len(response)) * (1 if sample_weight is None else np.asarray(sample_weight))
    # scikit-learn's penalties are glmnet's when y has an SD of one.
    mean = np.average(response, weights=weights) * fit_intercept
    sd = np.sqrt(np.average((response - mean) ** 2, weights=weights)) or 1.0
    share = l1_ratio / sd + 1 - l1_ratio
    problem = Problem(
        X, Gaussian(response / sd), weights, None, False, centre=fit_intercept, positive=positive
    )
    distinct, position = np.unique(-np.asarray(alphas, dtype=float), return_inverse=True)
    ratio = l1_ratio if l1_ratio in (0, 1) else l1_ratio / sd / share
    return problem.path(-distinct * share, ratio).coefs[position, 0] * sd
