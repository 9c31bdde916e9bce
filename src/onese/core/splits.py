"""Means and standard errors of per-split values."""

import numpy as np

SE_METHODS = ("folds", "pooled", "nadeau-bengio")


def split_mean(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Average the last axis, which holds the splits."""
    with np.errstate(invalid="ignore"):  # a failed split may be infinite
        if weights is None:
            return values.mean(axis=-1)
        return (values * weights).sum(axis=-1) / weights.sum(axis=-1)


def standard_error(
    values: np.ndarray,
    method: str = "folds",
    *,
    weights: np.ndarray | None = None,
    n_folds: int | None = None,
    test_ratio: float | None = None,
) -> np.ndarray:
    """Return the SE of the mean over the last axis, whose repeats lie one after another."""
    n_splits = values.shape[-1]
    n_folds = n_folds or n_splits
    if method == "folds":
        # Repeats reuse the same rows, so their variances are averaged rather than divided.
        repeats = values.reshape(*values.shape[:-1], -1, n_folds)
        by_repeat = None if weights is None else weights.reshape(*weights.shape[:-1], -1, n_folds)
        return np.sqrt(_sample_variance(repeats, by_repeat).mean(axis=-1) / n_folds)
    share = 1 / n_splits
    if method == "nadeau-bengio":
        share += 1 / (n_folds - 1) if test_ratio is None else test_ratio
    return np.sqrt(_sample_variance(values, weights) * share)


def _sample_variance(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    count = values.shape[-1]
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum(-1)[..., None]
    with np.errstate(invalid="ignore"):
        shifted = values - values[..., :1]  # so that equal values give exactly zero
        shifted -= np.einsum("...k,...k->...", shifted, shares)[..., None]
        return np.einsum("...k,...k->...", shifted * shifted, shares) * count / (count - 1)
