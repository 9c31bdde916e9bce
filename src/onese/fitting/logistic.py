"""Elastic-net paths for logistic regression, by Newton steps that reuse their Hessian."""

from typing import Any

import numpy as np
from scipy import optimize, sparse

from onese.fitting.design import (
    Components,
    Design,
    Path,
    cross_product,
    effective_df,
    fits_in_memory,
    shares,
    shifted,
    typical_row,
)
from onese.fitting.quadratic import ActiveSet
from onese.fitting.screening import screened_path

TOLERANCE = 1e-10  # on the slope of a standardised column
SMALL_STEP = 1e-5  # in log-odds: once it is taken, about a tenth of it remains
LARGE_STEP = 0.3
SPARE = 20
NOT_CONVERGED = (
    "The logistic fit did not converge: the classes are separable or the columns collinear, and "
    "the penalty is almost zero. Use larger lambdas."
)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Turn (..., outputs, rows) log-odds into probabilities. One output is the second class."""
    if scores.shape[-2] == 1:
        return 1 / (1 + np.exp(-np.maximum(scores, -700)))
    odds = np.exp(scores - scores.max(axis=-2, keepdims=True))
    return odds / odds.sum(axis=-2, keepdims=True)


class Classification:
    """One data set, from which the problem on any subset of its rows is made."""

    def __init__(self, X: Any, codes: np.ndarray, weights: np.ndarray, standardize: bool) -> None:
        self.codes, self.weights, self.standardize = codes, weights, standardize
        self.origin = typical_row(X, weights)
        self.X = shifted(X, self.origin)
        classes = np.arange(codes.max() + 1)
        self.y = 1.0 * (codes == (classes[1:] if len(classes) == 2 else classes)[:, None])

    def problem(self, rows: np.ndarray | None = None) -> "Logistic":
        """Return the problem on some rows, by default all."""
        return Logistic(Design(self.X, shares(self.weights, rows), self.standardize), self.y)

    def path(self, problem: "Logistic", lambdas: np.ndarray, l1_ratio: float) -> Path:
        """Fit at each penalty. Coefficients are (penalties, outputs, features)."""
        solution = problem.solve(lambdas * l1_ratio, lambdas * (1 - l1_ratio))
        coefs, intercepts = problem.design.scaling.undo(*solution)
        intercepts -= coefs @ self.origin
        if len(self.y) > 1:
            intercepts -= intercepts.mean(axis=1, keepdims=True)
        return Path(coefs, intercepts)

    def ridge_df(self, problem: "Logistic", path: Path, lambdas: np.ndarray) -> Any:
        """Return the effective degrees of freedom, or ``None`` if no Hessian fits in memory."""
        design, (n_outputs, p) = problem.design, problem.target.shape
        columns = (
            problem.components.scores if problem.components else design.columns(np.arange(p))[0]
        )
        if not fits_in_memory(n_outputs * columns.shape[1], self.X):
            return None
        loss, df = Loss(columns, self.y, design.weights), []
        free = np.arange(n_outputs) * loss.Z.shape[1]
        for coefs, intercepts, l2 in zip(*path, lambdas, strict=True):
            scores = coefs @ self.X.T + (intercepts + coefs @ self.origin)[:, None]
            hessian = loss.hessian(probabilities(scores))
            # The intercepts are unpenalised and not counted, so they are projected out.
            hessian -= (
                hessian[:, free] @ np.linalg.pinv(hessian[free][:, free], 1e-10) @ hessian[free]
            )
            df.append(effective_df(np.linalg.eigvalsh(hessian), l2))
        return np.array(df)


class Logistic:
    """The problem on one set of training rows."""

    def __init__(self, design: Design, y: np.ndarray) -> None:
        self.design, self.y = design, y
        share = y @ design.weights
        self.null = np.log(share / (1 - share)) if len(y) == 1 else np.log(share)
        self.target = design.slopes(y - share[:, None])
        self.components: Components | None = None

    def solve(self, l1: np.ndarray, l2: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scaled columns' coefficients, and the log-odds at the columns' means."""
        design, (n, p) = self.design, self.design.X.shape
        if not l1.any() and n < p and fits_in_memory(n, design.X):
            self.components = Components(design)
            rotated = Logistic(Design(self.components.scores, design.weights, False), self.y)
            coefs, levels = rotated.solve(l1, l2)
            return self.components.to_columns(coefs), levels

        levels = np.tile(self.null, (len(l1), 1))
        last: dict[str, Any] = {"which": None}

        def solve_on(which: np.ndarray, block: slice, start: np.ndarray) -> tuple[Any, Any]:
            if not (np.array_equal(which, last["which"]) and last["stop"] == block.start):
                columns, means = design.columns(which)
                loss = Loss(columns, self.y, design.weights)
                level = levels[block.start - 1] if block.start else self.null
                x = np.column_stack([level - start @ means, start]).ravel()
                spread = np.tile(np.r_[1, design.scaling.spread[which]], len(self.y))
                method = Newton if fits_in_memory(len(x), design.X) else QuasiNewton
                last.update(which=which, means=means, method=method(loss, x, spread))
            last["stop"], method = block.stop, last["method"]
            found = np.array(
                [method.solve(*pair) for pair in zip(l1[block], l2[block], strict=True)]
            )
            fits = found.reshape(len(found), len(self.y), -1)
            levels[block] = fits[..., 0] + fits[..., 1:] @ last["means"]
            return fits[..., 1:], None if len(which) == p else self.y - method.loss.predict(found)

        tolerance = 10 * TOLERANCE * design.scaling.spread
        return screened_path(design, solve_on, self.target, l1, tolerance, SPARE), levels


class Loss:
    """Mean log loss, as a function of each output's intercept and coefficients in one vector."""

    def __init__(self, columns: Any, y: np.ndarray, weights: np.ndarray) -> None:
        ones = np.ones((len(weights), 1))
        if sparse.issparse(columns):
            self.Z = sparse.hstack([sparse.csc_array(ones), columns], format="csc")
        else:
            self.Z = np.hstack([ones, columns])
        self.y, self.weights = y, weights
        self.penalised = np.tile(np.arange(self.Z.shape[1]) > 0, len(y)) * 1.0

    def scores(self, x: np.ndarray) -> np.ndarray:
        flat = x.reshape(-1, self.Z.shape[1]) @ self.Z.T
        return flat.reshape(*x.shape[:-1], *self.y.shape)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return probabilities(self.scores(x))

    def value(self, scores: np.ndarray) -> float:
        if len(scores) == 1:
            total = np.maximum(scores[0], 0) + np.log1p(np.exp(-np.abs(scores[0])))
        else:
            top = scores.max(axis=0)
            total = top + np.log(np.exp(scores - top).sum(axis=0))
        return float(self.weights @ (total - (self.y * scores).sum(axis=0)))

    def slope(self, fitted: np.ndarray) -> np.ndarray:
        """Return the downhill gradient, given the fitted probabilities."""
        return (((self.y - fitted) * self.weights) @ self.Z).ravel()

    def hessian(self, fitted: np.ndarray) -> np.ndarray:
        if len(fitted) == 1:
            return cross_product(self.Z, self.weights * fitted[0] * (1 - fitted[0]))
        n_outputs, width = len(fitted), self.Z.shape[1]
        blocks = np.zeros((n_outputs, width, n_outputs, width))
        for i, j in zip(*np.triu_indices(n_outputs, 1), strict=True):
            block = cross_product(self.Z, self.weights * fitted[i] * fitted[j])
            blocks[i, :, j] = blocks[j, :, i] = -block
            blocks[i, :, i] += block
            blocks[j, :, j] += block
        return blocks.reshape(n_outputs * width, -1)


class Newton:
    """Solves at one penalty after another, renewing the Hessian only when that pays."""

    def __init__(self, loss: Loss, start: np.ndarray, spread: np.ndarray) -> None:
        self.loss, self.x, self.tolerance = loss, start, TOLERANCE * spread
        fitted = loss.predict(start)
        self._renew(fitted)
        self.history = [(np.inf, start, loss.slope(fitted))]  # penalty, point, slope there

    def solve(self, l1: float, l2: float) -> np.ndarray:
        """Return the minimiser, starting from the last one."""
        x = self._advance(self.x, self._minimise(self._forecast(l1 + l2), self.x, l1, l2), l1, l2)
        last_size = np.inf
        for _ in range(500):
            fitted = self.loss.predict(x)
            slope = self.loss.slope(fitted)
            if self.wasted > len(x) / 10:  # about the cost of a Hessian, in gradients
                self._renew(fitted)
            new = self._minimise(slope + self.hessian @ x, x, l1, l2)
            size = self._size(new - x)
            slow = size > last_size / 3
            if slow:
                self._renew(fitted)
                new = self._minimise(slope + self.hessian @ x, x, l1, l2)
                size = self._size(new - x)
            if size < SMALL_STEP:
                self.x, self.history = new, [*self.history[-2:], (l1 + l2, x, slope)]
                return new
            x, last_size = self._advance(x, new, l1, l2, careful=slow), size
            self.wasted += 1
        raise ValueError(NOT_CONVERGED)

    def _renew(self, fitted: np.ndarray) -> None:
        self.hessian = self.loss.hessian(fitted)
        self.solver, self.l2, self.wasted = ActiveSet(self.hessian), 0.0, 0

    def _forecast(self, penalty: float) -> np.ndarray:
        """Extrapolate the linear term of the quadratic model, which varies slowly along a path."""
        known = [entry for entry in self.history if entry[0] <= 2 * penalty] or self.history[-1:]
        at = [entry[0] for entry in known]
        share = [np.prod([(penalty - b) / (a - b) for b in at if b != a]) for a in at]
        if max(map(abs, share)) > 10:
            known, share = known[-1:], [1]
        point, slope = (np.dot(share, [entry[i] for entry in known]) for i in (1, 2))
        return slope + self.hessian @ point

    def _minimise(self, target: np.ndarray, start: np.ndarray, l1: float, l2: float) -> np.ndarray:
        if l2 != self.l2:
            self.solver, self.l2 = ActiveSet(self.hessian + np.diag(l2 * self.loss.penalised)), l2
        return self.solver.solve(target, l1 * self.loss.penalised, start, self.tolerance)

    def _size(self, step: np.ndarray) -> float:
        """Return the typical change in log-odds, among the rows that are still in doubt."""
        return float(np.sqrt(abs(step @ self.hessian @ step) / self.hessian[0, 0]))

    def _advance(
        self, x: np.ndarray, new: np.ndarray, l1: float, l2: float, careful: bool = False
    ) -> np.ndarray:
        """Move towards ``new``, halving a doubtful step until it does no harm."""

        def objective(point: np.ndarray) -> float:
            penalty = self.loss.penalised @ (l1 * np.abs(point) + l2 / 2 * point**2)
            return self.loss.value(self.loss.scores(point)) + penalty

        if careful or self._size(new - x) > LARGE_STEP:
            ceiling = objective(x) + 1e-14
            for _ in range(40):
                if objective(new) <= ceiling:
                    break
                new = (x + new) / 2
        return new


class QuasiNewton:
    """Does the same by L-BFGS-B, where a Hessian would be too large."""

    def __init__(self, loss: Loss, start: np.ndarray, spread: np.ndarray) -> None:
        self.loss, self.x, self.unit = loss, start, 1 / np.where(spread > 0, spread, 1)

    def solve(self, l1: float, l2: float) -> np.ndarray:
        """Return the minimiser, as the difference of a positive and a negative part."""
        loss, parts = self.loss, np.array([[1], [-1]][: 2 if l1 else 1]) * self.unit
        price = l1 * loss.penalised * np.abs(parts)

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            x = (parts * flat.reshape(parts.shape)).sum(axis=0)
            scores, ridge = loss.scores(x), l2 * loss.penalised * x
            gradient = price + parts * (ridge - loss.slope(probabilities(scores)))
            return loss.value(scores) + price.ravel() @ flat + ridge @ x / 2, gradient.ravel()

        start = (self.x / parts).ravel()
        result = optimize.minimize(
            objective,
            start.clip(0) if l1 else start,
            method="L-BFGS-B",
            jac=True,
            bounds=optimize.Bounds(0, np.inf) if l1 else None,
            options={"ftol": 0, "gtol": 100 * TOLERANCE, "maxiter": 50_000, "maxfun": 100_000},
        )
        if np.abs(np.where(result.x == 0, result.jac.clip(None, 0), result.jac)).max() > 1e-6:
            raise ValueError(NOT_CONVERGED)
        self.x = (parts * result.x.reshape(parts.shape)).sum(axis=0)
        return self.x
