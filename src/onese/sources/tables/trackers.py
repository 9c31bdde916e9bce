"""The tables of optuna, MLflow, Ray Tune and Weights & Biases, which have a row for each run."""

import re
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from onese.core import checks
from onese.sources.saved_params import literal
from onese.sources.tables.headings import PREFIX, key, unprefixed
from onese.sources.tables.table import Table

_FINISHED = ("complete", "finished", "terminated")
_FAILED = ("fail", "failed", "error", "crashed")
_UNFINISHED = ("pruned", "running", "waiting", "killed", "scheduled", "pending", "paused")
_FOLD_SCORES = re.compile(r"(?:user_attrs[_ ]|system_attrs[_ ]terminator:)cv_scores( split \d+)?")
_BOOKKEEPING = re.compile(
    r"tags\..*|system_attrs[_ ].*|_.*|number|datetime_.*|run_id|experiment_.*|trial_id|pid|"
    r"timestamp|time_.*|training_iteration|iterations_since_restore",
    re.IGNORECASE,
)


def read_runs(table: Table) -> tuple[Table, list[str]]:
    """Return a tracker's finished runs under plain names, and the names of their parameters.

    Any other table comes back with its unfinished runs dropped, if it has a column of states.
    """
    table = _finished(table)
    prefixes = {name: PREFIX.match(name) for name in table.columns}
    logged = [name for name, found in prefixes.items() if found and found["parameter"]]
    if not logged:
        return table, []
    index = table.index
    if "number" in table.columns and table.columns["number"].dtype.kind in "iu":
        index = table.columns["number"]
    table = _with_objective_by_split(table)
    columns = {unprefixed(name, table.columns): table.columns[name] for name in logged}
    parameters = list(columns)
    for name, column in table.columns.items():
        # Ray repeats a parameter among the results when a run reports it.
        if name not in logged and not _BOOKKEEPING.fullmatch(name):
            columns.setdefault(unprefixed(name, table.columns), column)
    return replace(table, columns=columns, index=index), parameters


def _with_objective_by_split(table: Table) -> Table:
    """Keep optuna's fold scores if they make up its objective; unnamed, as they may be losses."""
    saved = [name for name in table.columns if _FOLD_SCORES.fullmatch(name)]
    if not saved or "value" not in table.columns:
        return table
    columns = {name: column for name, column in table.columns.items() if name not in saved}
    if len(saved) == 1:  # a file holds each trial's list as text
        lists = (literal(str(cell)) for cell in table.columns[saved[0]])
        by_split = zip_longest(*(each if isinstance(each, list) else () for each in lists))
        scores = checks.numbers(list(by_split) or [(None,) * len(table)], saved[0], ndim=2).T
    else:
        scores = np.column_stack([table.numbers(name) for name in saved])
    if sign := sign_of_objective(scores, table.numbers("value")):
        columns |= {f"split {k}": column for k, column in enumerate(sign * scores.T)}
    return replace(table, columns=columns)


def sign_of_objective(scores: np.ndarray, objective: np.ndarray) -> int:
    """Return 1 if each trial's objective is the mean of its scores, -1 if minus that, or else 0."""
    usable = np.isfinite(scores).all(axis=1) & np.isfinite(objective)
    means, objective = scores[usable].mean(axis=1), objective[usable]
    if not usable.any():
        return 0
    return next((s for s in (1, -1) if np.allclose(s * means, objective, rtol=1e-6, atol=0)), 0)


def _finished(table: Table) -> Table:
    """Drop the runs that were cut short, whose results look ordinary; mark those that failed."""
    name = next((name for name in table.columns if key(name) in ("state", "status")), None)
    if name is None:
        return table
    states = np.array([str(cell).lower().rpartition(".")[2] for cell in table.columns[name]])
    if not np.isin(states, _FINISHED + _FAILED + _UNFINISHED).all():
        return table
    if not np.isin(states, _FINISHED).any():
        raise ValueError(f"No run has finished, by the column {name!r}. Wait for one to do so.")
    columns = {other: column for other, column in table.columns.items() if other != name}
    table = replace(table, columns=columns, failed=np.isin(states, _FAILED), of_runs=True)
    return table.take(np.flatnonzero(~np.isin(states, _UNFINISHED)))
