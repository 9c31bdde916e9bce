"""Check the weights, penalties and folds that an estimator was given."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection as ms
from sklearn.utils import check_array

from onese.core.columns import is_number
from onese.sources.splitters import Split, shuffled_folds


def check_numeric(X: Any) -> None:
    """Name a DataFrame's text columns, where scikit-learn would only quote one cell."""
    if isinstance(X, pd.DataFrame) and len(X):
        others = X.select_dtypes(exclude=["number", "bool"])
        if text := [name for name, column in others.items() if isinstance(column.iloc[0], str)]:
            raise ValueError(
                f"The columns {text} hold text. Encode them first, as with "
                "pandas.get_dummies(X, drop_first=True)."
            )


def row_weights(sample_weight: Any, n: int) -> np.ndarray:
    """Return one weight for each row."""
    if sample_weight is None:
        return np.ones(n)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has shape {weights.shape}. Pass {n} weights, one per row.")
    if (weights < 0).any() or not weights.any():
        raise ValueError(
            "sample_weight has negative values, or every weight is zero. Pass weights of zero or "
            "more, some of them positive."
        )
    return weights


def check_two_classes(y: np.ndarray, weights: np.ndarray) -> None:
    """Refuse labels that leave nothing to tell apart."""
    labels = y[weights > 0]
    if (labels == labels[0]).all():
        raise ValueError(f"y has only one class, {labels[0]}. Pass rows of two or more classes.")


def check_mixture(l1_ratio: Any, standardize: Any) -> None:
    """Refuse an ``l1_ratio`` or ``standardize`` that means nothing."""
    if not (is_number(l1_ratio) and 0 <= l1_ratio <= 1):
        raise ValueError(f"l1_ratio={l1_ratio!r}. Pass one number from 0 (ridge) to 1 (the lasso).")
    if standardize not in (True, False):
        raise ValueError(f"standardize={standardize!r}. Pass True or False.")


def lambda_grid(lambdas: Any, slopes: np.ndarray, l1_ratio: float, n: int) -> np.ndarray:
    """Return descending penalties: those given, or glmnet's grid from the empty model's slopes."""
    if is_number(lambdas) and isinstance(lambdas, Integral) and int(lambdas) > 0:
        top = np.abs(slopes).max() / max(l1_ratio, 0.001) or 1.0
        return top * np.logspace(0, -2 if n < slopes.shape[-1] else -4, int(lambdas))
    grid = np.asarray(lambdas)
    if grid.ndim == 1 and grid.size and grid.dtype.kind in "iuf":
        grid = np.unique(grid.astype(float))[::-1]
        if np.isfinite(grid).all() and grid[-1] >= 0:
            return grid
    raise ValueError(
        f"lambdas={lambdas!r}. Pass how many penalties to try, or a list of them, each finite and "
        "zero or more."
    )


def make_splits(
    cv: Any, X: Any, y: np.ndarray, groups: Any, weights: np.ndarray, classifier: bool, seed: Any
) -> tuple[Any, list[Split]]:
    """Return the splitter that ``cv`` stands for, and its training and test rows."""
    if cv is None or isinstance(cv, Integral):
        strata = y if classifier and y.ndim == 1 else None
        cv = shuffled_folds(10 if cv is None else int(cv), strata, groups is not None, seed)
    elif hasattr(cv, "__len__") and isinstance(next(iter(cv), None), Real):
        raise ValueError("cv lists a fold for each row. Pass cv=PredefinedSplit(folds).")
    splitter = ms.check_cv(cv)
    rows = np.arange(len(y))
    with warnings.catch_warnings():
        # A rare class is spread as far as it goes, and need not be in every test fold.
        warnings.filterwarnings("ignore", "The least populated class")
        splits = [(rows[train], rows[test]) for train, test in splitter.split(X, y, groups)]
    if not splits:
        raise ValueError(
            "cv gave no splits. A generator can be used only once: pass the splitter, or a list."
        )
    for number, split in enumerate(splits, 1):
        if not all(weights[part].any() for part in split):
            raise ValueError(
                f"Split {number} has no training rows or no test rows of positive weight. Drop the "
                "rows of weight zero, or use fewer folds."
            )
    return splitter, splits
