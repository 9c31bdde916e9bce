"""Tables that keep every split's value: one column per fold, or one row per candidate and fold."""

import re
from dataclasses import replace

import numpy as np

from onese.core.columns import codes, dense_rank
from onese.core.errors import KeywordError, listed
from onese.core.metric_names import look_up
from onese.core.splits import Splits
from onese.sources.how import How
from onese.sources.results import Results
from onese.sources.tables import candidates, headings, limits
from onese.sources.tables.layout import Layout
from onese.sources.tables.table import missing


def read_wide(layout: Layout, how: How) -> tuple[Layout, Results]:
    """Read a column for each fold. The layout comes back with the metric's name, if one shows."""
    table = layout.table
    limits.check(len(table), "candidates")
    places = {name: (headings.fold_in(name) or ("", 0, 0))[1:] for name in layout.results}
    names = sorted(places, key=places.__getitem__)
    numbers = sorted({fold for _, fold in places.values()})
    has_gaps = numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers)
    if has_gaps or len(set(places.values())) < len(names) or layout.named("fold"):
        raise KeywordError(
            f"The columns {listed(names)} aren't one for each fold. Give each candidate a row, and "
            "number the folds from 0 or 1 with none left out; or pass the means as ",
            {"metric": ...},
            ".",
        )
    table.check_percentages(*names)
    values = np.column_stack([table.results(name) for name in names])
    repeats = codes(np.array([places[name][0] for name in names]))
    if layout.metric is None and how.greater_is_better is None:
        layout = _named_by_summary(layout, values)
    splits = Splits(values, n_folds=_folds_per_repeat(repeats))
    called_folds = "fold" in headings.key(names[0])
    return layout, replace(candidates.read(layout, how), splits=splits, called_folds=called_folds)


def _named_by_summary(layout: Layout, values: np.ndarray) -> Layout:
    """Name bare fold columns after their average, such as "Mean accuracy", if there is one."""
    named = [name for name in layout.named("mean") if look_up(name)]
    usable = np.isfinite(values).all(axis=1)
    for name in named:
        summary = layout.table.numbers(name)[usable]
        if len(named) == 1 and np.allclose(summary, values[usable].mean(axis=1), rtol=0.05, atol=0):
            return replace(layout, metric=name)
    return layout


def read_long(layout: Layout, how: How) -> tuple[Layout, Results]:
    """Gather each candidate's rows. A fold that a candidate lacks counts as failed."""
    table, (name,) = layout.table, layout.results
    fold, repeat = _splits(layout)
    split = dense_rank([repeat, fold])
    params = candidates.parameters(layout, how, split)
    candidate = dense_rank(list(params.values()))
    shape = (candidate.max() + 1, split.max() + 1)
    limits.check(shape[0], "candidates")
    limits.check(shape[0] * shape[1], "cells")
    if np.bincount(candidate).max() < shape[1]:
        raise ValueError(
            f"No candidate has all {shape[1]} folds named in {layout.one('fold')!r}. Label the "
            "folds the same way for every candidate."
        )

    def gathered(column: str) -> np.ndarray:
        values = np.full(shape, np.nan)
        values[candidate, split] = table.results(column)
        return values

    table.check_percentages(name)
    repeats = np.empty(shape[1], dtype=int)
    repeats[split] = repeat
    is_one_run = repeat.max() == 0 and how.n_folds is None
    method = layout.dialect.se_method if is_one_run else None
    splits = Splits(gathered(name), n_folds=_folds_per_repeat(repeats), se_method=method)
    training = [column for column in layout.named("train") if headings.is_training(column, name)]
    train = gathered(training[0]).mean(axis=1) if training else None
    called_folds = "fold" in headings.key(layout.one("fold"))

    first = np.full(shape[0], len(table))
    np.minimum.at(first, candidate, np.arange(len(table)))
    layout = _without_fold_sizes(layout, how, first[candidate])
    results = candidates.read(layout, how, {name: column[first] for name, column in params.items()})
    results = replace(results, splits=splits, train=train, called_folds=called_folds)
    return replace(layout, table=table.take(first)), results


def _splits(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Number each row's fold and repeat."""
    table, name = layout.table, str(layout.one("fold"))
    fold, labels = _numbered(layout, name)
    is_fold = np.array([bool(re.search(r"\d|^.$", str(label))) for label in labels])
    table.refuse(name, ~is_fold[fold], "doesn't number a fold. Keep only the rows of single folds")
    if column := layout.one("repeat"):
        return fold, _numbered(layout, column)[0]
    return fold, codes(np.array([headings.repeat_in(label) or 0 for label in labels]))[fold]


def _numbered(layout: Layout, name: str) -> tuple[np.ndarray, list[object]]:
    """Number a column's labels in their natural order, so that Fold2 comes before Fold10."""
    column = layout.table.columns[name]
    layout.table.refuse(name, missing(column), "should say which split this is. Fill it in")
    if column.dtype != object:
        labels, numbered = np.unique(column, return_inverse=True)
        return numbered, labels.tolist()
    cells = column.tolist()
    natural = sorted(set(cells), key=lambda c: re.sub(r"\d+", lambda n: n[0].zfill(12), str(c)))
    numbering = {label: code for code, label in enumerate(natural)}
    return np.fromiter(map(numbering.get, cells), int, len(cells)), natural


def _folds_per_repeat(repeats: np.ndarray) -> int | None:
    counts = np.bincount(repeats)
    if len(counts) == 1:
        return None
    if counts.min() != counts.max() or counts[0] == 1:
        raise ValueError(
            f"The repeats have {listed(counts.tolist())} folds. Give each the same number, 2 or "
            "more."
        )
    return int(counts[0])


def _without_fold_sizes(layout: Layout, how: How, first: np.ndarray) -> Layout:
    """Set aside sizes that differ between folds: they aren't those of a fit on all rows."""
    table, roles = layout.table, dict(layout.roles)
    asked = None if how.size is None or callable(how.size) else table.require(how.size, "size")
    for name in [asked] if asked else layout.named("size"):
        size = table.values(name)
        differs = (size != size[first]) & ~missing(size)
        if asked:
            table.refuse(
                name, differs, "differs from the candidate's other folds. Give it one size"
            )
        elif differs.any():
            roles[name] = "unused"
    return replace(layout, roles=roles)
