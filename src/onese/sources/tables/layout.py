"""Which columns of a table hold the results."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from onese.core.errors import KeywordError, Question, listed
from onese.core.metric_names import HELD_OUT, look_up
from onese.sources.how import How
from onese.sources.tables import cells, headings
from onese.sources.tables.dialects import ROW_NAMES, Dialect
from onese.sources.tables.table import Table, missing


@dataclass(frozen=True, eq=False)
class Layout:
    """A table cut down to one metric, with each column's role."""

    table: Table
    dialect: Dialect
    roles: dict[str, str | None]
    results: tuple[str, ...] = ()  # the column of means or values, or one column per fold
    metric: str | None = None  # as the table or the user names it
    logged: Collection[str] = ()  # the parameters that a tracker lists

    def named(self, *roles: str | None) -> list[str]:
        """Return the columns that have one of these roles."""
        return [name for name, role in self.roles.items() if role in roles]

    def one(self, role: str) -> str | None:
        """Return the column that has a role, if any."""
        names = self.named(role)
        if len(names) > 1:
            raise ValueError(f"{listed(names)} could each be the {role} column. Keep only one.")
        return names[0] if names else None


def lay_out(table: Table, how: How, logged: Collection[str] = ()) -> Layout:
    """Give the columns their roles, and keep one metric. ``logged`` are a tracker's parameters."""
    dialect = headings.dialect_of(list(table.columns))
    roles = {name: _role(table, name, dialect) for name in table.columns}
    roles |= dict.fromkeys(logged, "parameter")
    given = [("param", how.param), ("se", how.se), ("sd", how.sd)]
    given += [("simpler", name) for name in how.ordered]
    for keyword, name in given:
        if name is not None:
            role = keyword if keyword in ("se", "sd") else "parameter"
            roles[table.require(name, keyword)] = role
    layout = Layout(table, dialect, roles, metric=dialect.metric, logged=logged)
    if column := layout.one("metric"):
        return _choose_results(_choose_rows(layout, column, how.metric), replace(how, metric=None))
    return _choose_results(layout, how)


def _role(table: Table, name: str, dialect: Dialect) -> str | None:
    if re.fullmatch(ROW_NAMES, name):
        return "row names"
    role = headings.role(name, dialect)
    column = table.columns[name]
    if role == "metric" and any(map(cells.is_number, column[:1].tolist())):
        return "mean"
    if role == "mean" and column.dtype == object and not any(map(cells.is_number, column)):
        # A column "loss" may name the loss function; "0.2 ± 0.1" is a result gone wrong.
        return "mean" if any(re.search(r"\d\W\d", str(cell)) for cell in column) else None
    return role


def _choose_rows(layout: Layout, column: str, wanted: str | None) -> Layout:
    table = layout.table
    labels = table.columns[column]
    table.refuse(column, missing(labels), "should name the metric. Fill it in")
    names = list(dict.fromkeys(labels.tolist()))
    if wanted is not None:
        matches = [name for name in names if _same_metric(name, wanted)]
        matches = [name for name in matches if name == wanted] or matches
    else:
        matches = names
    if len(matches) != 1:
        error = Question if wanted is None else KeywordError
        raise error(
            f"The table holds {listed(names)}. Pass one of them, such as ",
            {"metric": names[0]},
            ".",
        )
    rows = np.flatnonzero(labels == matches[0])
    return replace(layout, table=table.take(rows), metric=str(matches[0]))


def _same_metric(name: str, wanted: str) -> bool:
    known = look_up(name)
    same_name = headings.key(name) == headings.key(wanted)
    qualified = _is_held_out(wanted)  # "test_rmse" isn't "cv_rmse"
    return same_name or (bool(known) and not qualified and known == look_up(wanted))


def _choose_results(layout: Layout, how: How) -> Layout:
    by_metric: dict[str, list[str]] = {}
    for name in layout.named("fold values"):
        by_metric.setdefault((headings.fold_in(name) or ("",))[0], []).append(name)
    column = None if how.metric is None else layout.table.find(how.metric)
    if by_metric and column is None and how.se is None and how.sd is None:
        metric = _pick(list(by_metric), how.metric, layout)
        results = tuple(by_metric[metric])
    else:
        means = layout.named("mean")
        if layout.dialect.roles:  # the tool's own column outranks any that were added
            means = [name for name in means if headings.key(name) in layout.dialect.roles]
        if how.metric is None and "loss" in map(headings.key, means):  # a training loop's own
            means = [name for name in means if headings.key(name) == "valloss"] or means
        metric = column or _pick(means, how.metric, layout)
        results = (metric,)
        if layout.roles[metric] in ("parameter", "se", "sd"):
            problem = f" names {metric!r}, which has another role. Name the means."
            raise KeywordError({"metric": ...}, problem)
        layout = replace(layout, roles=layout.roles | {metric: "mean"})
        if headings.key(metric) == "valloss" and (train := layout.table.find("loss")):
            layout = replace(layout, roles=layout.roles | {train: "train"})
    if _is_unnamed(metric):
        return replace(layout, results=results, metric=layout.metric or _label(how.metric))
    return replace(layout, results=results, metric=layout.metric or metric)


def _is_unnamed(name: str) -> bool:
    bare = re.sub(HELD_OUT, "", headings.key(name))
    return not bare or bare == "metric" or headings.is_unnamed_metric(name)


def _label(metric: str | None) -> str | None:
    return None if metric is None or _is_unnamed(metric) else metric


def _pick(names: list[str], wanted: str | None, layout: Layout) -> str:
    matches, table = names, layout.table
    if wanted is not None:
        matches = [name for name in names if _same_metric(name, wanted)]
        if len(names) == 1 and _is_unnamed(names[0]):
            matches = names  # the keyword says what the unnamed results are
    if len(matches) == 1:
        return matches[0]
    if len(matches) > 1:
        problem = f"The table has several results: {listed(matches)}. Pass one of them, such as "
        raise Question(problem, {"metric": max(matches, key=_is_held_out)}, ".")
    problem = "No column is named like a mean error or score"
    if wanted is not None:
        problem = f"No column holds {wanted!r}"
    spare = _spare_numbers(layout)
    problem += f". {table.listing} Pass the column of results"
    if wanted is not None or not spare:
        raise KeywordError(f"{problem} as ", {"metric": ...}, ".")
    raise Question(f"{problem}, such as ", {"metric": spare[0]}, ".")


def _is_held_out(name: str) -> bool:
    return bool(re.search(HELD_OUT, headings.key(name)))


def _spare_numbers(layout: Layout) -> list[str]:
    """Return the columns with no role that could hold results, the likeliest first."""
    table = layout.table
    names = [n for n in layout.named(None) if table.values(n).dtype.kind == "f"]
    names = [
        n for n in names if not headings.is_parameter(n) and not missing(table.values(n)).all()
    ]
    spreads = {
        name
        for name in names
        for mean in ("", *names)
        if name != mean and headings.spread_of(name, mean)
    }
    return [name for name in names[::-1] if name not in spreads]
