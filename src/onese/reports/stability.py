"""The table and the caption of ``stability``."""

from itertools import groupby

import numpy as np

from onese.core.selection import candidate
from onese.diagnostics.stability import Stability
from onese.reports import words
from onese.reports.caption import Shown, figure_caption
from onese.reports.numbers import MISSING, number, percent
from onese.reports.summary import parameter_rows, size_text
from onese.reports.table import TextTable

_MOST_CHOICES = 5


def stability_table(result: Stability) -> TextTable:
    """Return the commonest choices, with their shares."""
    selection = result.selection
    curve, chosen, share = selection.curve, selection.chosen.position, result.chosen_share
    often = np.argsort(-share, kind="stable")[:_MOST_CHOICES]
    listed = sorted({*often[share[often] > 0].tolist(), chosen})
    rows = parameter_rows(curve, listed)
    if curve.size is not None and not words.size_is_x(curve):
        rows.append([curve.size_name, *(size_text(candidate(curve, at).size) for at in listed)])
    rows.append(["Chosen in", *map(percent, share[listed])])
    rows.append(["Best in", *map(percent, result.best_share[listed])])
    remarks = [
        f"The commonest choices in {result.n_resamples:,} resamples of the stored splits "
        f"({curve.splits.name}), with nothing refitted. New data would vary more.",
        *_range_of_choices(result),
        f"{_choices_by_k(result)}.",
        f"Simpler: {words.order(curve)}.",
    ]
    header = ["", *("chosen" if position == chosen else "" for position in listed)]
    return TextTable(header, {"": rows}, remarks, selection.notes, turned=True)


def stability_caption(result: Stability, top: Shown) -> str:
    """Return the caption of the curve and the two strips beneath it."""
    selection = result.selection
    return (
        f"{figure_caption(selection.curve, [selection], [top])} Middle: the share of "
        f"{result.n_resamples:,} resamples of the splits in which each candidate is the best, and "
        "the chosen one. Bottom: the choice as the margin grows."
    )


def _range_of_choices(result: Stability) -> list[str]:
    """Return a sentence on the middle 90% of the choices, if one thing orders them."""
    curve = result.selection.curve
    ends = np.searchsorted(np.cumsum(result.chosen_share), [0.05, 0.95]).tolist()
    if curve.order.by == "size":
        low, high = (candidate(curve, end).size for end in ends)
        span = f"{number(low)} to {words.counted(high, curve.size_name)}"
    elif len(curve.order.ways) == 1:
        (name,) = curve.order.ways
        rising = ends[::-1] if curve.order.side(name) > 0 else ends
        span = f"{words.param_name(curve, name)} = {' to '.join(words.values(curve, name, rising))}"
    else:
        return []
    return [f"The middle 90% of choices run from {span}."]


def _choices_by_k(result: Stability) -> str:
    """Return the choice at four margins, naming only the parameters that change with them."""
    curve, margins = result.selection.curve, (0, 0.5, 1, 2)
    found = [next(c for start, c in reversed(result.by_k) if start <= k) for k in margins]
    if len({each.position for each in found}) == 1:
        return "The choice is the same for every margin from k = 0 to 2"
    rows = parameter_rows(curve, [each.position for each in found])
    rows = [row for row in rows if len(set(row[1:])) > 1]
    texts = [
        words.counted(each.size, curve.size_name)
        if curve.order.by == "size" or not rows
        else ", ".join(f"{row[0]} = {row[at]}" for row in rows if row[at] != MISSING)
        for at, each in enumerate(found, 1)
    ]
    runs = groupby(zip(texts, margins, strict=True), key=lambda pair: pair[0])
    return "; ".join(f"k = {' or '.join(str(k) for _, k in run)}: {text}" for text, run in runs)
