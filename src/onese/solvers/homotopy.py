"""The exact lasso path of a Gram matrix, followed from knot to knot."""

import numpy as np
from scipy.linalg import blas

ROUNDING = 1e-10  # relative: of a penalty at a knot, or of a pivot that should be zero


def lasso_path(gram: np.ndarray, target: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Return the minimisers of ``x @ gram @ x / 2 - target @ x + penalty * sum(|x|)``.

    Between knots, ``level - penalty * rate`` is the slope of each zero coefficient, and each
    nonzero one times its diagonal entry. A knot is one sweep of the Gram matrix (Goodnight, 1979),
    stored as a rank-one term. Rounding can build up, so the caller checks the result.
    """
    width, diagonal = len(gram), gram.diagonal()
    signs, idle, level, rate = np.zeros(width), np.ones(width), target.copy(), np.zeros(width)
    terms, inverse_pivots = np.empty((width + 16, width)), np.ones(width + 16)
    n_terms = 0

    path, done = np.empty((len(penalties), width)), 0
    waiting, own = (penalties * (1 + ROUNDING)).tolist(), diagonal.tolist()
    units = 1 / np.where(diagonal > 0, diagonal, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(50 + 20 * width):
            heading = np.sign(level)
            knots = level / (rate + heading * idle)
            knots[heading == signs] = 0
            j = int(knots.argmax())
            knot, reached = knots.item(j), done
            while reached < len(waiting) and waiting[reached] >= knot:
                reached += 1
            if reached > done:
                path[done:reached] = level - penalties[done:reached, None] * rate
                path[done:reached] *= (1 - idle) * units
                done = reached
                if done == len(waiting):
                    return path

            if n_terms == len(terms):  # coefficients have left and returned many times
                terms = np.concatenate([terms, np.empty((width // 2 + 16, width))])
                inverse_pivots = np.resize(inverse_pivots, len(terms))
            term, earlier = terms[n_terms], terms[:n_terms]
            np.subtract(gram[j], (earlier[:, j] * inverse_pivots[:n_terms]).dot(earlier), term)
            leaving, pivot = signs.item(j), term.item(j)
            if leaving:
                pivot -= 2 * own[j]
                term[j], signs[j], idle[j] = pivot + own[j], 0, 1
            elif pivot > ROUNDING * own[j]:
                term[j], signs[j], idle[j] = pivot - own[j], heading[j], 0
                rate[j] += heading[j]
            else:  # a combination of the columns already in
                level[j] = 0
                continue
            blas.daxpy(term, level, width, -level.item(j) / pivot)
            blas.daxpy(term, rate, width, -rate.item(j) / pivot)
            rate[j] -= leaving
            inverse_pivots[n_terms] = 1 / pivot
            n_terms += 1
    path[done:] = 0
    return path
