"""Follow a sparse path on a few columns at a time, checking that no other column belongs."""

from collections.abc import Callable

import numpy as np

from onese.solvers.design import Design

# Given columns, a slice of the penalties and the coefficients to start from, returns
# coefficients (penalties, outputs, columns) and residuals (penalties, outputs, rows).
Solver = Callable[[np.ndarray, slice, np.ndarray], tuple[np.ndarray, np.ndarray]]


def screened_path(
    design: Design,
    solve: Solver,
    null_slopes: np.ndarray,
    l1: np.ndarray,
    tolerance: np.ndarray,
    *,
    stride: int,
    spare: int,
    positive: bool = False,
) -> np.ndarray:
    """Return coefficients (penalties, outputs, columns), given the empty model's slopes.

    A working set has the columns in use, half as many again, and ``spare`` more. It is tried on
    ``stride`` penalties, and kept for as many of them as leave every other column at zero.
    """
    n_outputs, p = null_slopes.shape
    path = np.zeros((len(l1), n_outputs, p))
    pull = (null_slopes if positive else np.abs(null_slopes)).max(axis=0)
    done = int(np.count_nonzero(l1 >= (pull - tolerance).max()))
    kept = np.full(p, not l1.any())
    while done < len(l1):
        size = spare + 3 * np.count_nonzero(kept) // 2
        size = size if 3 * size < 2 * p else p  # checking the rest would cost more than it saves
        which = np.sort(np.argpartition(np.where(kept, -np.inf, -pull), size - 1)[:size])
        block = slice(done, done + stride)
        coefs, residuals = solve(which, block, path[max(done - 1, 0)][:, which])
        good = len(coefs)
        if size < p:
            slopes = design.slopes(residuals)
            pulls = slopes if positive else np.abs(slopes, out=slopes)
            pulls = pulls[:, 0] if n_outputs == 1 else pulls.max(axis=1)
            missed = pulls > l1[block, None] + tolerance
            missed[:, which] = False
            good = int(np.append(missed.any(axis=1), True).argmax())
            pull = pulls[-1 if good else 0]
        del residuals
        path[done : done + good, :, which] = coefs[:good]
        done += good
        if good:
            kept = path[done - 1].any(axis=0) | (not l1.any())
        else:
            kept[which] = True
    return path
