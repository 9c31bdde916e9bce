"""The data of the figure: means, their SEs, and the curves behind them."""

from typing import Any

import numpy as np
from matplotlib.patches import Polygon

from onese.core import Curve
from onese.figures.abscissa import Abscissa
from onese.figures.marks import Decision
from onese.figures.theme import DASHES, Pen
from onese.reports import words

DENSE = 250  # more candidates than this become a line and a band
_BINS = 700  # slices thinner than the line that is drawn through them
_MOST_NAMED_CURVES = 7


def left_to_right(along: Abscissa, mask: np.ndarray) -> np.ndarray:
    """Return the positions of some candidates, in the order a line should join them."""
    rows = np.flatnonzero(mask & ~np.isnan(along.at))
    return rows[np.argsort(along.at[rows], kind="stable")]


def is_scattered(curve: Curve, along: Abscissa) -> bool:
    """Tell a random search, or a grid ranked by size, from a family of curves."""
    if not curve.others:
        return False
    return len(curve) < 2 * (curve.group.max() + 1) or (along.shows_size and not curve.order.held)


def outline(along: Abscissa, rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return x and the lowest and highest y, in slices too thin to see if there are many rows."""
    x, y = along.at[rows], y[rows]
    if len(rows) <= 2 * _BINS:
        return x, y, y
    even = along.evenly(x)
    starts = np.unique(np.searchsorted(even, np.linspace(even[0], even[-1], _BINS)[:-1]))
    starts = np.append(starts[starts < len(x) - 1], len(x) - 1)
    return x[starts], np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)


def trace(along: Abscissa, rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the vertices of a line through these candidates that keeps every extreme."""
    x, low, high = outline(along, rows, y)
    return (x, low) if low is high else (np.repeat(x, 2), np.column_stack([low, high]).ravel())


def join(pen: Pen, part: str, along: Abscissa, rows: np.ndarray, y: Any, **look: Any) -> Any:
    """Draw one line through these candidates for each column of ``y``."""
    pieces = [trace(along, rows, column) for column in np.reshape(y, (len(y), -1)).T]
    xs, ys = zip(*((np.append(x, np.nan), np.append(y, np.nan)) for x, y in pieces), strict=True)
    return pen.line(part, np.concatenate(xs)[:-1], np.concatenate(ys)[:-1], **look)


def draw_spread(
    pen: Pen, curve: Curve, along: Abscissa, rows: np.ndarray, band: bool, color: Any = None
) -> None:
    """Draw ±1 SE as bars or as a band."""
    if curve.se is None:
        return
    low, high = curve.mean - curve.se, curve.mean + curve.se
    rows = rows[~np.isnan(low[rows])]
    if band and len(rows) > 1:
        (x, bottom, _), (_, _, top) = outline(along, rows, low), outline(along, rows, high)
        corners = np.column_stack([np.r_[x, x[::-1]], np.r_[bottom, top[::-1]]])
        area = Polygon(corners, color=color or pen.colors[0], alpha=0.17, lw=0, zorder=1.6)
        pen.ax.update_datalim(corners)  # add_patch would do this, one vertex at a time
        pen.add("band", pen.ax.add_artist(area))
    else:
        close = len(rows) > pen.width / 8
        look = {"color": pen.faint(0.27 if close else 0.42, color), "lw": 0.8 if close else 1.1}
        caps = {} if close else {"ls": "-", "marker": "_", "ms": 3.5}
        pen.strokes("bars", along.at[rows], low[rows], high[rows], zorder=1.7, **look, **caps)


def draw_points(
    pen: Pen, decision: Decision, along: Abscissa, rows: np.ndarray, color: Any
) -> None:
    """Draw the means: filled where the first rule finds them eligible, otherwise hollow."""
    curve, eligible = decision.curve, decision.eligible
    apart = pen.width / pen.scale / len(np.unique(along.at[rows]))
    size = np.clip(apart, 2.8, 5)
    look = {"marker": "o", "ms": size, "mew": min(size / 5, 0.9), "rasterized": len(rows) > 5000}
    hollow, filled = rows[~eligible[rows]], rows[eligible[rows]]
    outside = {"color": color if curve.others else pen.faint(0.7), "mfc": pen.paper}
    pen.line("points", along.at[hollow], curve.mean[hollow], zorder=3, **outside, **look)
    pen.line("eligible", along.at[filled], curve.mean[filled], zorder=3.1, color=color, **look)


def draw_means(pen: Pen, decision: Decision, along: Abscissa, band: bool | None) -> np.ndarray:
    """Draw every candidate; return the positions of those the top axis describes."""
    curve, blue = decision.curve, pen.colors[0]
    if curve.failed.any():
        at = along.at[curve.failed]
        cross = {"marker": "x", "ms": 5, "mew": 1.1, "color": pen.ink, "zorder": 3}
        low = {"transform": pen.ax.get_xaxis_transform(), "key": "failed"}
        pen.line("failed", at, np.full(len(at), 0.025), **cross, **low)
    if is_scattered(curve, along):
        return _draw_scatter(pen, decision, along)
    rows = left_to_right(along, decision.front)
    dense = len(rows) > DENSE
    draw_spread(pen, curve, along, rows, dense if band is None else band)
    names = _curve_names(curve, decision)
    key = names.get(curve.group[rows[0]])
    if curve.simpler is not None or along.scale != "even":  # unordered categories aren't a path
        look = {"color": blue, "lw": 1.3} if curve.others else {"color": pen.faint(0.55)}
        join(pen, "line", along, rows, curve.mean, key=key, zorder=2.6, **look)
    if not dense:
        draw_points(pen, decision, along, np.flatnonzero(decision.front | decision.eligible), blue)
    elif decision.selections:
        inside = np.where(decision.eligible, curve.mean, np.nan)
        join(pen, "eligible", along, rows, inside, color=blue, lw=2, zorder=3.1)
    _draw_other_curves(pen, decision, along, names)
    return rows


def _curve_names(curve: Curve, decision: Decision) -> dict[int, str]:
    if not curve.others:
        return {}
    groups, first = np.unique(curve.group, return_index=True)
    named = len(groups) <= _MOST_NAMED_CURVES and len(curve.others) <= 2
    return {
        group: words.setting(curve, curve.params_at(position), curve.others)
        for group, position in zip(groups, first, strict=True)
        if named or decision.front[position]
    }


def _draw_other_curves(
    pen: Pen, decision: Decision, along: Abscissa, names: dict[int, str]
) -> None:
    curve, all_named = decision.curve, len(names) > 1
    colors = [*pen.colors[2:], pen.faint(0.45), pen.faint(0.5, pen.colors[1])]
    for number, group in enumerate(np.unique(curve.group[~decision.front])):
        rows = left_to_right(along, curve.group == group)
        look: dict[str, Any] = {"color": pen.faint(0.3), "key": "other settings"}
        if all_named:
            look = {
                "color": colors[number],
                "ls": DASHES[::-1][number],
                "key": names[group],
                "lw": 1,
            }
        if (~curve.failed[rows]).sum() == 1:
            look |= {"marker": ".", "ls": look.get("ls", "-")}
        join(pen, "others", along, rows, curve.mean, zorder=1.8, **look)
    if all_named:  # the legend lists the curves in their parameter's order
        pen.keys = {name: pen.keys[name] for name in names.values() if name in pen.keys} | pen.keys


def _draw_scatter(pen: Pen, decision: Decision, along: Abscissa) -> np.ndarray:
    curve = decision.curve
    rows = left_to_right(along, ~curve.failed)
    draw_points(pen, decision, along, rows, pen.colors[0])
    # From the simple side; at each x the best comes first.
    inward = rows[np.lexsort((curve.loss[rows], -(along.simpler_side or -1) * along.at[rows]))]
    so_far = np.minimum.accumulate(curve.loss[inward])
    records = inward[np.r_[True, so_far[1:] < so_far[:-1]]]
    x = np.repeat(along.at[np.r_[records, inward[-1]]], 2)[1:-1]
    steps = {"color": pen.colors[0], "lw": 1.2, "key": "best so far, simplest first", "zorder": 2.6}
    if along.simpler_side:
        pen.line("frontier", x, np.repeat(curve.mean[records], 2), **steps)
    draw_spread(pen, curve, along, rows if len(rows) <= DENSE else records, band=False)
    return records
