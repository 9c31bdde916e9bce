"""Check the features, weights, offsets and penalties that an estimator was given."""

from collections.abc import Iterator, Mapping
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from onese.core import Note
from onese.core.columns import is_number
from onese.core.errors import listed
from onese.sizing.data import Matrix

PenaltyFactor = ArrayLike | Mapping[str, float] | None
NEGLIGIBLE = 1e-7  # a weight, as a share of the largest


def features(
    model: BaseEstimator, X: Matrix, *, reset: bool = True, for_tree: bool = False
) -> np.ndarray:
    """Return X as floats, dense or CSR. An error names the columns at fault."""
    if refused := _not_numeric(X):
        raise ValueError(
            f"The columns {refused} hold text, categories or dates. Encode them as numbers first, "
            "as with pandas.get_dummies(X, drop_first=True)."
        )
    rows = validate_data(
        model,
        X,
        reset=reset,
        accept_sparse="csr",
        dtype=np.float32 if for_tree else float,
        ensure_all_finite=False,
        ensure_min_samples=2 if reset else 1,
    )
    values = rows.data if sparse.issparse(rows) else rows
    bad = np.isinf(values) if for_tree and values is rows else ~np.isfinite(values)
    if bad.any():
        columns = np.flatnonzero(bad.any(axis=0)) if values is rows else rows.indices[bad]
        names = np.array(feature_names(model))[np.unique(columns)].tolist()
        raise ValueError(
            f"X has missing (NaN) or infinite values in the columns {listed(names)}. Drop those "
            "rows, or fill the values in, as with SimpleImputer."
        )
    return rows


def _not_numeric(X: Matrix) -> list[object]:
    """Return the names of a pandas or polars frame's columns that aren't plain numbers."""
    if not isinstance(X, pd.DataFrame):
        schema = getattr(X, "schema", None)
        kinds = schema.items() if isinstance(schema, Mapping) else ()
        return [name for name, kind in kinds if not kind.is_numeric() and str(kind) != "Boolean"]
    return [
        name
        for name, column in X.select_dtypes(exclude=["number", "bool"]).items()
        if column.dtype != object or any(isinstance(value, str) for value in column)
    ]


def feature_names(model: BaseEstimator) -> list[str]:
    """Return the names of the columns that a model has seen: their own, or x0, x1 and so on."""
    if hasattr(model, "feature_names_in_"):
        return model.feature_names_in_.tolist()
    return [f"x{i}" for i in range(model.n_features_in_)]


def row_weights(sample_weight: ArrayLike | None, n: int) -> np.ndarray:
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
    heavy = np.flatnonzero(weights > NEGLIGIBLE * weights.max())
    if len(heavy) < min(5, int(np.count_nonzero(weights))):
        raise ValueError(
            f"sample_weight reaches {weights.max():g}, and next to row {listed(heavy.tolist())} "
            "the other rows count for nothing. Check the weights, or cap them."
        )
    return weights


def on_the_weights(weights: np.ndarray) -> Iterator[Note]:
    """Yield a note if one row outweighs all the others."""
    if (share := weights.max() / weights.sum()) > 0.5:
        yield Note(
            "heavy-weight",
            f"Row {weights.argmax()} has {share:.0%} of the total weight, so the curve and its SE "
            "rest mostly on that row.",
            "Check sample_weight, or cap it.",
        )


def row_offsets(offset: ArrayLike, n: int, n_outputs: int) -> np.ndarray:
    """Return an offset for each row, or with several outputs a (rows, outputs) array."""
    values = np.array(offset, dtype=float)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.shape != (shape := (n,) if n_outputs == 1 else (n, n_outputs)):
        each = "row" if n_outputs == 1 else "row and class"
        raise ValueError(f"offset has shape {values.shape}. Pass {shape}: a value for each {each}.")
    if not np.isfinite(values).all():
        raise ValueError(
            f"offset is missing or infinite in row {np.argwhere(~np.isfinite(values))[0, 0]}, as "
            "the log of an exposure of zero would be. Drop such rows."
        )
    return values


def penalty_factors(given: PenaltyFactor, model: BaseEstimator, X: Matrix) -> np.ndarray:
    """Return a factor for each column that the model has seen, from an array or by name."""
    if given is None:
        return np.ones(model.n_features_in_)
    names = feature_names(model)
    if isinstance(given, pd.Series) and not pd.api.types.is_integer_dtype(given.index):
        given = {str(name): factor for name, factor in given.items()}
    if isinstance(given, Mapping):
        labels = getattr(X, "columns", range(len(names)))  # an array's are its positions
        known = dict(zip(labels, names, strict=True)) | {name: name for name in names}
        if unknown := [name for name in given if name not in known]:
            remedy = f"Use its column names: {listed(names)}."
            if not hasattr(model, "feature_names_in_"):
                remedy = (
                    "X has no column names: pass a DataFrame, or call "
                    "set_output(transform='pandas') on the Pipeline."
                )
            raise ValueError(f"penalty_factor names {listed(unknown)}, not in X. {remedy}")
        by_name = {known[label]: factor for label, factor in given.items()}
        given = [by_name.get(name, 1.0) for name in names]
    factors = np.array(given)
    if factors.shape != (len(names),) or factors.dtype.kind not in "biuf":
        raise ValueError(
            f"penalty_factor needs a number for each of the {len(names)} columns of X. Pass an "
            "array of that length, or a dict such as {'age': 0}, which leaves the rest at 1."
        )
    if bad := [names[i] for i in np.flatnonzero(~(factors >= 0))]:
        raise ValueError(
            f"penalty_factor is negative or missing for {listed(bad)}. Pass 0 to force a feature "
            "in, or a positive number to penalise it."
        )
    if not factors[np.isfinite(factors)].any():
        raise ValueError(
            "penalty_factor leaves no feature to penalise, so there is no path. Give some feature "
            "a positive, finite factor."
        )
    return factors.astype(float)


def l1_ratios(l1_ratio: ArrayLike) -> list[float]:
    """Return the distinct mixtures of the lasso and ridge to try."""
    ratios = np.atleast_1d(l1_ratio)
    is_numeric = ratios.ndim == 1 and ratios.size and ratios.dtype.kind in "iuf"
    if not (is_numeric and ((ratios >= 0) & (ratios <= 1)).all()):
        raise ValueError(
            f"l1_ratio={l1_ratio!r}. Pass a number from 0 (ridge) to 1 (the lasso), or a list."
        )
    return list(dict.fromkeys(ratios.astype(float).tolist()))


def lambda_grid(lambdas: ArrayLike) -> int | np.ndarray:
    """Return how many penalties to try, or the penalties themselves, largest first."""
    if is_number(lambdas) and isinstance(lambdas, Integral) and int(lambdas) > 0:
        return int(lambdas)
    grid = np.asarray(lambdas)
    if grid.ndim == 1 and grid.size and grid.dtype.kind in "iuf":
        grid = np.unique(grid.astype(float))[::-1]
        if np.isfinite(grid).all() and grid[-1] >= 0:
            return grid
    raise ValueError(
        f"lambdas={lambdas!r}. Pass how many penalties to try, or a list of them, each finite and "
        "zero or more."
    )
