"""Tables of results, in memory or in files, in the shapes and dialects people bring."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from onese.core import Curve
from onese.core.names import Meaning
from onese.sources import boosting, cv_results
from onese.sources.assemble import assemble
from onese.sources.how import How
from onese.sources.tables import candidates, files, folds, headings, limits, memory, summaries
from onese.sources.tables.direction import direction
from onese.sources.tables.layout import lay_out
from onese.sources.tables.table import Table

_LIBRARIES = (cv_results, boosting)
_LIBRARY_RESULT = re.compile(r"(split\d+|mean|std)_test_.+(?<!_time)|.+-(mean|std|stdv)")


def read(source: Any, how: How) -> Curve:
    """Read a DataFrame, a dict of columns, a list of records or a file."""
    if isinstance(source, str | PathLike):
        return _interpret(files.read(source, partial(_is_column, how)), how)
    for library in _LIBRARIES:  # their own dicts hold masks and models, which aren't cells
        if isinstance(source, Mapping) and library.recognises(source):
            return library.read(source, how)
    return _interpret(memory.read(source), how)


def parse(text: str, how: How) -> Curve:
    """Read the text of a CSV or TSV file."""
    return _interpret(files.parse(text, partial(_is_column, how)), how)


def _is_column(how: How, name: str) -> bool:
    given = (how.param, how.metric, how.se, how.sd, how.size)
    keys = [headings.key(name) for name in given if name is not None]
    return headings.key(name) in keys or headings.is_known(name)


def _interpret(table: Table, how: How) -> Curve:
    for library in _LIBRARIES:
        if library.recognises(table.columns):
            limits.check(len(table), "candidates")
            return library.read({name: _converted(table, name) for name in table.columns}, how)
    how.refuse("sample_weight", "n_jobs", because="a table has no estimator to fit")
    layout = summaries.find_spreads(lay_out(table, how))
    if layout.roles[layout.results[0]] == "fold values":
        layout, params, stored = folds.read_wide(layout, how)
    elif layout.named("fold"):
        layout, params, stored = folds.read_long(layout, how)
    else:
        limits.check(len(layout.table), "candidates")
        params, stored = candidates.parameters(layout, how), summaries.read(layout, how)

    results = stored["values" if "values" in stored else "mean"]
    label, greater_is_better, sign = direction(layout.metric, results, how.greater_is_better)
    if sign < 0:
        stored |= {name: -stored[name] for name in ("values", "mean", "train") if name in stored}
    return assemble(
        _with_column_names(how, table),
        params,
        known={name: Meaning() for name in params if headings.is_negated(name)},
        metric=label,
        greater_is_better=greater_is_better,
        index=layout.table.index,
        **candidates.sizes(layout, how, params),
        **stored,
    )


def _converted(table: Table, name: str) -> np.ndarray:
    if _LIBRARY_RESULT.fullmatch(name):
        table.check_percentages(name)
        return table.numbers(name)
    return candidates.with_whole_numbers(table.values(name))


def _with_column_names(how: How, table: Table) -> How:
    """Spell the parameters that the keywords name as the table does."""
    if isinstance(how.simpler, Mapping):
        how = replace(how, simpler={str(table.find(k)): way for k, way in how.simpler.items()})
    return how if how.param is None else replace(how, param=table.find(how.param))
