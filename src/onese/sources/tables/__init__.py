"""Tables of results, in memory or in files, in the shapes and dialects people bring."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from onese.curve import Curve
from onese.sources.assemble import assemble
from onese.sources.how import How
from onese.sources.tables import candidates, files, folds, headings, memory, summaries
from onese.sources.tables.direction import direction
from onese.sources.tables.layout import lay_out
from onese.sources.tables.table import Table


def read(source: Any, how: How) -> Curve:
    """Read a DataFrame, a dict of columns, a list of records or a file."""
    if isinstance(source, str | PathLike):
        return _interpret(files.read(source, partial(_is_column, how)), how)
    return _interpret(memory.read(source), how)


def parse(text: str, how: How) -> Curve:
    """Read the text of a CSV or TSV file."""
    return _interpret(files.parse(text, partial(_is_column, how)), how)


def _is_column(how: How, name: str) -> bool:
    given = (how.param, how.metric, how.se, how.sd, how.size)
    keys = [headings.key(name) for name in given if name is not None]
    return headings.key(name) in keys or headings.is_known(name)


def _interpret(table: Table, how: How) -> Curve:
    layout = summaries.find_spreads(lay_out(table, how))
    if layout.roles[layout.results[0]] == "fold values":
        layout, params, stored = folds.read_wide(layout, how)
    elif layout.named("fold"):
        layout, params, stored = folds.read_long(layout, how)
    else:
        params, stored = candidates.parameters(layout, how), summaries.read(layout, how)

    results = stored["values" if "values" in stored else "mean"]
    label, greater_is_better, sign = direction(layout.metric, results, how.greater_is_better)
    if sign < 0:
        stored |= {name: -stored[name] for name in ("values", "mean", "train") if name in stored}
    return assemble(
        _with_column_names(how, table),
        params,
        axis=candidates.axes(params, how),
        metric=label,
        greater_is_better=greater_is_better,
        index=layout.table.index,
        **candidates.sizes(layout, how, params),
        **stored,
    )


def _with_column_names(how: How, table: Table) -> How:
    """Spell the parameters that the keywords name as the table does."""
    if isinstance(how.simpler, Mapping):
        how = replace(how, simpler={str(table.find(k)): way for k, way in how.simpler.items()})
    return how if how.param is None else replace(how, param=table.find(how.param))
