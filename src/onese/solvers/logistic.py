"""Elastic-net paths for binomial and multinomial logistic regression."""

from typing import Any

import numpy as np

from onese.solvers.descent import Descent
from onese.solvers.design import (
    Components,
    Design,
    Path,
    effective_df,
    fits_in_memory,
    shares,
    shifted,
    typical_row,
)
from onese.solvers.newton import TOLERANCE, Loss, Newton, probabilities
from onese.solvers.quadratic import NOT_CONVERGED
from onese.solvers.screening import screened_path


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
        design = problem.rotated or problem.design
        p = design.X.shape[1]
        if not fits_in_memory(len(self.y) * p, self.X):
            return None
        loss, df = Loss(design.columns(np.arange(p)), self.y, design.weights), []
        free = loss.penalised == 0
        for coefs, intercepts, l2 in zip(*path, lambdas, strict=True):
            scores = coefs @ self.X.T + (intercepts + coefs @ self.origin)[:, None]
            hessian = loss.hessian(probabilities(scores))
            # The intercepts are unpenalised and not counted, so they are projected out.
            rows = hessian[free]
            hessian -= rows.T @ np.linalg.pinv(rows[:, free], 1e-10) @ rows
            df.append(effective_df(np.linalg.eigvalsh(hessian), l2))
        return np.array(df)


class Logistic:
    """The problem on one set of training rows."""

    def __init__(self, design: Design, y: np.ndarray) -> None:
        self.design, self.y = design, y
        share = y @ design.weights
        self.null = np.log(share / (1 - share)) if len(y) == 1 else np.log(share)
        self.target = design.slopes(y - share[:, None])
        self.rotated: Design | None = None

    def solve(self, l1: np.ndarray, l2: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scaled columns' coefficients, and the log-odds at the columns' means."""
        design, (n, p) = self.design, self.design.X.shape
        if not l1.any() and self.target.any() and n < p and fits_in_memory(n, design.X):
            components = Components(design)
            self.rotated = Design(components.scores, design.weights, standardize=False)
            coefs, levels = Logistic(self.rotated, self.y).solve(l1, l2)
            return components.to_columns(coefs), levels

        levels = np.tile(self.null, (len(l1), 1))
        loss: Any = None
        method: Any = None
        ready_for = None  # the columns and the place on the path from which `method` can go on

        def solve_on(which: np.ndarray, block: slice, start: np.ndarray) -> tuple[Any, Any]:
            nonlocal loss, method, ready_for
            means = (design.scaling.mean * design.scaling.factor)[which]
            if ready_for != (which.tobytes(), block.start):
                loss = method = None  # frees the previous columns first
                level = levels[block.start - 1] if block.start else self.null
                loss, method = self._method(which, np.column_stack([level - start @ means, start]))
            ready_for = which.tobytes(), block.stop
            found = np.array(list(map(method.solve, l1[block], l2[block])))
            unpenalised = l1[block][-1] + l2[block][-1] == 0
            if unpenalised and loss.value(loss.scores(found[-1])) < 1e-6:
                raise ValueError(NOT_CONVERGED)  # a perfect fit: the coefficients are infinite
            fits = found.reshape(len(found), len(self.y), -1)
            levels[block] = fits[..., 0] + fits[..., 1:] @ means
            if len(which) == p:
                return fits[..., 1:], None
            residuals = loss.scores(found)
            for row in residuals:  # in place, since they can rival X in size
                row[:] = self.y - probabilities(row)
            return fits[..., 1:], residuals

        tolerance = 10 * TOLERANCE * design.scaling.spread
        path = screened_path(design, solve_on, self.target, l1, tolerance, stride=12, spare=20)
        return path, levels

    def _method(self, which: np.ndarray, start: np.ndarray) -> tuple[Loss, Newton | Descent]:
        loss = Loss(self.design.columns(which), self.y, self.design.weights)
        spread = np.tile(np.r_[1, self.design.scaling.spread[which]], len(self.y))
        x = start.ravel()
        if fits_in_memory(len(x), self.design.X):
            return loss, Newton(loss, x, spread)
        tolerance = 10 * TOLERANCE * spread
        return loss, Descent(
            lambda x: loss.slope(loss.predict(x)), x, spread, tolerance, loss.penalised
        )
