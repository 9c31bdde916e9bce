"""Find out which kind of table a source is, and read it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike

import numpy as np

from onese.core.metric import Stated
from onese.sources import boosting, cv_results, histories, loops
from onese.sources.how import How
from onese.sources.results import Results
from onese.sources.tables import (
    candidates,
    files,
    folds,
    headings,
    limits,
    memory,
    summaries,
    trackers,
)
from onese.sources.tables.layout import Layout, lay_out
from onese.sources.tables.table import Table

_LIBRARIES = (cv_results, boosting)
_LIBRARY_RESULT = re.compile(r"(split\d+|mean|std)_test_.+(?<!_time)|.+-(mean|std|stdv)")


def read(source: object, how: How) -> tuple[Results, How]:
    """Read a table in memory or in a file. Return ``how`` too, with the table's own spellings."""
    if isinstance(source, str | PathLike | files.Text):
        return _interpret(files.read(source, partial(_is_column, how)), how)
    if isinstance(source, Mapping) and not any(hasattr(type(c), "keys") for c in source.values()):
        for library in _LIBRARIES:  # their own dicts hold masks and models, which aren't cells
            if library.recognises(source):
                return library.read(source, how), how
    if (by_fold := histories.find(source)) is not None:
        if not histories.has_own_axis(by_fold, how):
            return histories.read(by_fold, how), how
        source = histories.as_records(by_fold)
    if (results := loops.read(source, how)) is not None:
        return results, how
    return _interpret(memory.read(loops.as_records(source, how) or source), how)


def _is_column(how: How, name: str) -> bool:
    given = (how.param, how.metric, how.se, how.sd, how.size)
    keys = [headings.key(name) for name in given if name is not None]
    return headings.key(name) in keys or headings.is_known(headings.unprefixed(name))


def _interpret(table: Table, how: How) -> tuple[Results, How]:
    for library in _LIBRARIES:
        if library.recognises(table.columns):
            limits.check(len(table), "candidates")
            return library.read({name: _converted(table, name) for name in table.columns}, how), how
    if (by_column := loops.read_frame(table, how)) is not None:
        return by_column, how
    table, logged = trackers.read_runs(table)
    layout = summaries.find_spreads(lay_out(table, how, logged))
    if layout.roles[layout.results[0]] == "fold values":
        layout, results = folds.read_wide(layout, how)
    elif layout.named("fold"):
        layout, results = folds.read_long(layout, how)
    else:
        limits.check(len(layout.table), "candidates")
        results = summaries.read(layout, how)
    results = replace(
        results,
        accepts=(*results.accepts, "metric", "size"),
        metric=_metric(layout, results, how),
        index=layout.table.index,
        sizes=candidates.sizes(layout, how, results.parameters),
    )
    if isinstance(how.simpler, Mapping):
        how = replace(how, simpler={str(table.find(k)): way for k, way in how.simpler.items()})
    return results, how if how.param is None else replace(how, param=table.find(how.param))


def _metric(layout: Layout, results: Results, how: How) -> Stated:
    # glmnet's only scores are AUC and C, which never exceed 1.
    is_error = layout.dialect.is_glmnet and layout.metric is None and (results.stored > 1).any()
    says = is_error and how.greater_is_better is None
    return Stated(layout.metric, greater_is_better=False if says else None)


def _converted(table: Table, name: str) -> np.ndarray:
    if _LIBRARY_RESULT.fullmatch(name):
        table.check_percentages(name)
        return table.numbers(name)
    return candidates.with_whole_numbers(table.values(name))
