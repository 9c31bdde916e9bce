"""The short table of a selection."""

from collections.abc import Sequence

import numpy as np

from onese.core import Curve
from onese.core.selection import Selection
from onese.reports import words
from onese.reports.latex import Row
from onese.reports.numbers import MISSING, number, to_precision
from onese.reports.table import TextTable


def selection_table(selection: Selection) -> TextTable:
    """Lay out the best and chosen candidates, then the threshold, the methods and the notes."""
    curve, pair = selection.curve, (selection.best, selection.chosen)
    positions = [found.position for found in pair]
    rows = parameter_rows(curve, positions, digits=4)
    rows.append([words.metric_name(curve), *(to_precision(c.mean, pair[0].se) for c in pair)])
    if curve.se is not None:
        rows.append(["SE", *(to_precision(c.se, pair[0].se) for c in pair)])
    if curve.size is not None and not words.size_is_x(curve):
        rows.append([curve.size_name, *(size_text(c.size) for c in pair)])
    remarks = [
        f"Threshold: {threshold_text(selection)}.",
        f"SE: {words.se_method(curve)}; {curve.splits.name}.",
        f"Simpler: {words.order(curve, selection.best.params)}.",
    ]
    return TextTable(["", "best", "chosen"], {"": rows}, remarks, selection.notes, turned=True)


def parameter_rows(curve: Curve, positions: Sequence[int], digits: int = 3) -> list[Row]:
    """Return a row for each parameter that varies and that one of these candidates has."""
    rows: list[Row] = [
        [words.param_name(curve, name), *words.values(curve, name, positions, digits)]
        for name in (curve.param, *curve.others)
    ]
    return [row for row in rows if set(row[1:]) != {MISSING}]


def size_text(size: float | None) -> str:
    """Format a size that may be unknown."""
    return MISSING if size is None else number(size)


def threshold_text(selection: Selection) -> str:
    """Give the threshold's value and formula."""
    name = words.threshold_name(selection.curve, selection.rule.label)
    if isinstance(selection.threshold, np.ndarray):
        at_choice = selection.threshold[selection.chosen.position]
        return f"{name}, which is {to_precision(at_choice, selection.best.se)} at the choice"
    return f"{name} = {to_precision(selection.threshold, selection.best.se)}"
