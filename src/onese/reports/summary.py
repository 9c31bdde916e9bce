"""The short table of a selection."""

from functools import partial

import numpy as np

from onese.core.selection import Selection
from onese.reports import words
from onese.reports.numbers import MISSING, distinct, number, to_precision
from onese.reports.table import Table


def selection_table(selection: Selection) -> Table:
    """Lay out the best and chosen candidates, then the threshold, the methods and the notes."""
    curve, pair = selection.curve, (selection.best, selection.chosen)
    columns = [("", ["best", "chosen"])]
    columns.append((words.param_name(curve), distinct([c.x for c in pair], 4)))
    for name in curve.others:
        values = [c.params.get(name, MISSING) for c in pair]
        columns.append((words.param_name(curve, name), distinct(values, 4)))
    columns.append((words.metric_name(curve), [to_precision(c.mean, pair[0].se) for c in pair]))
    if curve.se is not None:
        columns.append(("SE", [to_precision(c.se, pair[0].se) for c in pair]))
    if curve.size is not None and not words.size_is_x(curve):
        columns.append((curve.size_name, [size_text(c.size) for c in pair]))
    header, cells = zip(*columns, strict=True)
    remarks = [
        f"Threshold: {threshold_text(selection)}.",
        f"SE: {words.se_method(curve)}; {curve.splits.name}.",
        f"Simpler: {order_text(selection)}.",
    ]
    return Table(header, list(zip(*cells, strict=True)), remarks, selection.notes)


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


def order_text(selection: Selection) -> str:
    """State the order the rule used, and what it held fixed."""
    curve = selection.curve
    held = words.setting(curve, selection.best.params, curve.order.held)
    order = curve.order.words(partial(words.param_name, curve), selection.best.params)
    return f"{order}, holding {held}" if held else order
