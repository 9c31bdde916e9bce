"""A ``cv_results_`` table: on its own, saved and read back, or inside a search."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from onese.core import Curve, Note, checks, order
from onese.sources import scorers
from onese.sources.assemble import assemble
from onese.sources.how import How
from onese.sources.metrics import known_metric
from onese.sources.parameters import columns_of, describe_parameters
from onese.sources.saved_params import candidates_of

Columns = Mapping[Any, Any]

_SPLIT = re.compile(r"split(\d+)_(test|train)_(.+)")


def recognises(columns: Columns) -> bool:
    """Tell whether a table has the columns of a ``cv_results_``."""
    names = list(map(str, columns))
    has_params = any(name == "params" or name.startswith("param_") for name in names)
    return (
        any(name.startswith("split0_test_") for name in names)
        or {"mean_test_score", "std_test_score"} <= set(names)
        or (has_params and any(name.startswith("mean_test_") for name in names))
    )


def read(columns: Columns, how: How) -> Curve:
    """Read a ``cv_results_`` that has lost its estimator, scorer and splitter."""
    how.refuse("se", "sd", because="a cv_results_ table says where its spread is")
    how.refuse("sample_weight", "n_jobs", because="a table has no estimator to fit")
    # A single metric is stored as "score", so metric= may give its real name.
    renamed = metrics_of(columns) == ["score"] and how.metric not in (None, "mean_test_score")
    key = "score" if renamed else choose_metric(columns, how.metric)
    scoring = scorers.describe_name(str(how.metric) if renamed else key)
    stored = split_values(columns, key)
    if stored is None:
        found = _from_summary(columns, key, scoring, how)
    else:
        scoring = scorers.orient(scoring, stored, how)
        stored[_looks_failed(columns, stored, scoring)] = np.nan
        found = from_splits(columns, key, stored, scoring)
        if found["weights"] is None:
            _check_against_mean(columns, key, stored)
        found["notes"] = scorers.unknown_splitter_notes(stored.shape[1], how)
    if how.size is not None:
        checks.one_of(how.size, "size", tuple(columns))
        found["size"] = checks.numbers(columns[how.size], "size")
    rows = candidates_of(columns, skip=how.size)
    if "iter" in columns and "n_resources" in columns:
        return assemble(how, **last_round(columns, rows, found))
    return assemble(how, **describe_parameters(rows), **found)


def metrics_of(columns: Columns) -> list[str]:
    """List the metrics that a table holds."""
    matches = (re.fullmatch(r"(?:mean|split0)_test_(.+)", str(name)) for name in columns)
    return list(dict.fromkeys(match[1] for match in matches if match))


def choose_metric(columns: Columns, given: str | None) -> str:
    """Return the metric asked for, by its name or its column of means, or else the only one."""
    metrics = metrics_of(columns)
    if given is None and len(metrics) > 1:
        raise ValueError(
            f"There are several metrics ({', '.join(metrics)}). Pass one, such as "
            f"metric={metrics[0]!r}."
        )
    key = metrics[0] if given is None else str(given).removeprefix("mean_test_")
    checks.one_of(key, "metric", tuple(metrics))
    return key


def split_values(columns: Columns, key: str) -> np.ndarray | None:
    """Return a metric's (candidates, splits) array, if the table has one."""
    matches = (_SPLIT.fullmatch(str(name)) for name in columns)
    names = {int(m[1]): m[0] for m in matches if m and (m[2], m[3]) == ("test", key)}
    if not names:
        return None
    if missing := set(range(max(names))) - set(names):
        raise ValueError(f"The column split{min(missing)}_test_{key} is missing. Keep every split.")
    length = len(columns[names[0]])
    return np.column_stack([_floats(columns, names[i], length) for i in range(len(names))])


def from_splits(
    columns: Columns, key: str, stored: np.ndarray, scoring: scorers.Scoring
) -> dict[str, Any]:
    """Return the arguments of ``assemble`` that a metric's columns give."""
    values = scoring.sign * stored + 0.0  # adding zero turns -0.0 into 0.0
    weights = _fold_weights(columns, key, stored)
    return {"values": values, "weights": weights, **_labels(columns, key, scoring)}


def last_round(
    columns: Columns,
    rows: Sequence[Mapping[str, Any]],
    found: dict[str, Any],
    estimator: Any = None,
) -> dict[str, Any]:
    """Keep a halving search's last round: rounds differ in budget, so can't be compared."""
    rounds, budget = _floats(columns, "iter"), _floats(columns, "n_resources")
    kept = np.flatnonzero(rounds == rounds.max())
    tried = {
        name: order.as_column(column)
        for name, column in columns_of(rows).items()
        if column != budget.tolist()  # the resource is listed among the parameters
    }
    by_row = ("values", "mean", "se", "train", "size")
    found = found | {name: found[name][kept] for name in by_row if found.get(name) is not None}
    if rounds.max() > 0:
        note = Note(
            "last-round",
            f"Only the {len(kept)} candidates that reached the last halving round are compared, "
            "since rounds differ in budget.",
            "Run a full search over the promising range to give simpler candidates their chance.",
        )
        found["notes"] = [*found["notes"], note]
    parameters = describe_parameters([rows[row] for row in kept.tolist()], estimator)
    tried = {name: column for name, column in tried.items() if name in parameters["params"]}
    return found | parameters | {"index": kept, "tried": tried}


def _floats(columns: Columns, name: str, length: int | None = None) -> np.ndarray:
    column = columns[name]
    if not isinstance(column, np.ndarray) or column.dtype.kind != "f":
        column = [None if isinstance(cell, str) and not cell.strip() else cell for cell in column]
    return checks.numbers(column, name, length)


def _labels(columns: Columns, key: str, scoring: scorers.Scoring) -> dict[str, Any]:
    train = f"mean_train_{key}"
    return {
        "metric": scoring.label,
        "greater_is_better": scoring.greater_is_better,
        "train": scoring.sign * _floats(columns, train) if train in columns else None,
        "notes": [],
    }


def _from_summary(columns: Columns, key: str, scoring: scorers.Scoring, how: How) -> dict[str, Any]:
    mean = _floats(columns, f"mean_test_{key}")
    scoring = scorers.orient(scoring, mean, how)
    found = {"mean": scoring.sign * mean, **_labels(columns, key, scoring)}
    if f"std_test_{key}" not in columns:
        return found
    if how.n_folds is None:
        raise ValueError(
            f"std_test_{key} is a standard deviation, not a standard error. Pass n_folds=, or "
            "keep the split columns."
        )
    se = _floats(columns, f"std_test_{key}") / np.sqrt(max(how.n_folds - 1, 1))  # ddof 0
    return found | {"se": se if how.n_folds > 1 else None, "se_method": "folds"}


def _fold_weights(columns: Columns, key: str, stored: np.ndarray) -> np.ndarray | None:
    """Recover the weights of a source that averages folds by their size, as dask-ml does."""
    usable = np.isfinite(stored).all(axis=1)
    if not (usable.any() and f"mean_test_{key}" in columns and f"std_test_{key}" in columns):
        return None
    mean, sd = (_floats(columns, f"{part}_test_{key}")[usable, None] for part in ("mean", "std"))
    scale = np.abs(stored[usable]).max() or 1.0
    deviations, sd = (stored[usable] - mean) / scale, sd / scale
    if not np.abs(deviations.mean(axis=1)).max() > 1e-7 or not np.isfinite(sd + mean).all():
        return None
    # Under the true weights, which sum to one, each of these rows averages to zero.
    moments = np.vstack([deviations, deviations**2 - sd**2])
    system = np.vstack([moments, np.ones(stored.shape[1])])
    shift = np.linalg.lstsq(system, np.r_[-moments.sum(axis=1), 0], rcond=None)[0]
    weights = 1 + shift
    exact = np.abs(moments @ weights).max() < 1e-12 and weights.min() > 0
    return weights if exact else None


def _check_against_mean(columns: Columns, key: str, stored: np.ndarray) -> None:
    """Refuse a table that has lost its last splits, allowing for a rounded file."""
    if f"mean_test_{key}" not in columns:
        return
    mean = _floats(columns, f"mean_test_{key}", len(stored))
    both = np.c_[stored, mean]
    rounded = (10.0**-d for d in range(9) if np.array_equal(both.round(d), both, equal_nan=True))
    with np.errstate(invalid="ignore"):
        excess = np.abs(stored.mean(axis=1) - mean) - 0.005 * np.abs(both).max(axis=1)
    if (excess > next(rounded, 0)).any():
        raise ValueError(
            f"mean_test_{key} is not the mean of the {stored.shape[1]} split columns. Keep every "
            "split, or none of them."
        )


def _looks_failed(columns: Columns, stored: np.ndarray, scoring: scorers.Scoring) -> np.ndarray:
    """Find the marks of a numeric ``error_score``, whose value a table doesn't keep."""
    failed = np.zeros(len(stored), dtype=bool)
    if "mean_score_time" in columns:  # a failed fit is never scored; a coarse clock can read 0 too
        constant = (stored == stored[:, :1]).all(axis=1) & (stored[:, 0] != 1)
        failed |= constant & (_floats(columns, "mean_score_time") == 0)
    negated = (stored < 0).any() and not (stored > 0).any()
    if negated and (scoring.sign < 0 or known_metric(scoring.label) in (None, ("Score", True))):
        failed |= (~np.signbit(stored) & (stored == 0)).any(axis=1)  # a real zero would be -0.0
    return failed
