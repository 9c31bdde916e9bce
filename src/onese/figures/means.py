"""The data of the figure: means, their SEs, and the curves behind them."""

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.typing import ColorType

from onese.core import Curve
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.positions import XPositions
from onese.figures.theme import DASHES
from onese.reports import words

DENSE = 250  # more candidates than this become a line and a band
_SLICES = 700
_MOST_NAMED_CURVES = 7


def left_to_right(xs: XPositions, mask: np.ndarray) -> np.ndarray:
    """Return the positions of some candidates, in the order a line should join them."""
    rows = np.flatnonzero(mask & ~np.isnan(xs.at))
    return rows[np.argsort(xs.at[rows], kind="stable")]


def main_line(marks: Marks, xs: XPositions, mask: np.ndarray) -> np.ndarray:
    """Return the candidates that a line joins, from left to right.

    Where several have one size it takes a marked one, or else the best from before the path first
    grew beyond that size, so that it never doubles back.
    """
    if not xs.shows_size:
        return left_to_right(xs, mask)
    rows = np.flatnonzero(mask & ~np.isnan(xs.at))
    size = xs.at[rows]
    is_return, is_unmarked = size < np.maximum.accumulate(size), ~np.isin(rows, marks.positions)
    rows = rows[np.lexsort((marks.curve.loss[rows], is_return, is_unmarked, size))]
    return rows[np.unique(xs.at[rows], return_index=True)[1]]


def is_scattered(curve: Curve, xs: XPositions) -> bool:
    """Tell a random search, or a grid ranked by size, from a family of curves."""
    if not curve.others:
        return False
    return len(curve) < 2 * (curve.group.max() + 1) or (xs.shows_size and not curve.order.held)


def _outline(xs: XPositions, rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return x and the lowest and highest y, in slices too thin to see if there are many rows."""
    x, y = xs.at[rows], y[rows]
    if len(rows) <= 2 * _SLICES:
        return x, y, y
    even = xs.to_even(x)
    starts = np.unique(np.searchsorted(even, np.linspace(even[0], even[-1], _SLICES)[:-1]))
    starts = np.append(starts[starts < len(x) - 1], len(x) - 1)
    return x[starts], np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)


def join(
    panel: Panel, part: str, xs: XPositions, rows: np.ndarray, y: np.ndarray, **look: object
) -> Line2D:
    """Draw a line through these candidates for each column of ``y``, all as one artist."""
    x, low, high = _outline(xs, rows, y.reshape(len(y), -1))
    if low is not high:  # the line keeps both extremes of each slice
        x, low = np.repeat(x, 2), np.stack([low, high], axis=1).reshape(2 * len(x), -1)
    broken = np.vstack([low, np.full(low.shape[1], np.nan)]).ravel("F")
    return panel.line(part, np.tile([*x, np.nan], low.shape[1])[:-1], broken[:-1], **look)


def draw_spread(
    panel: Panel,
    curve: Curve,
    xs: XPositions,
    rows: np.ndarray,
    band: bool,
    color: ColorType | None = None,
) -> None:
    """Draw ±1 SE as bars or as a band."""
    if curve.se is None:
        return
    rows = rows[~np.isnan(curve.se[rows])]
    low, high = curve.mean - curve.se, curve.mean + curve.se
    if band and len(rows) > 1:
        (x, bottom, _), (_, _, top) = _outline(xs, rows, low), _outline(xs, rows, high)
        corners = np.column_stack([np.r_[x, x[::-1]], np.r_[bottom, top[::-1]]])
        area = Polygon(corners, color=color or panel.colors[0], alpha=0.17, lw=0, zorder=1.6)
        if not panel.series:  # opaque, for EPS, and so behind the grid lines
            area.set(color=panel.faint(0.17, panel.colors[0]), alpha=None, zorder=0.4)
        panel.ax.update_datalim(corners)  # add_patch would do this, one vertex at a time
        panel.add("band", panel.ax.add_artist(area))
    else:
        close = len(rows) > panel.width / 8
        look = {"color": panel.faint(0.27 if close else 0.42, color), "lw": 0.8 if close else 1.1}
        caps = {} if close else {"ls": "-", "marker": "_", "ms": 3.5}
        panel.strokes("bars", xs.at[rows], low[rows], high[rows], zorder=1.7, **look, **caps)


def draw_points(
    panel: Panel, marks: Marks, xs: XPositions, rows: np.ndarray, color: ColorType
) -> None:
    """Draw the means: filled inside the first rule's threshold, otherwise hollow."""
    curve, inside = marks.curve, marks.inside
    size = np.clip(panel.width / panel.scale / len(np.unique(xs.at[rows])), 2.8, 5)
    look = {"marker": "o", "ms": size, "mew": min(size / 5, 0.9), "rasterized": len(rows) > 5000}
    hollow, filled = rows[~inside[rows]], rows[inside[rows]]
    outside = {"color": color if curve.others else panel.faint(0.7), "mfc": panel.paper}
    panel.line("points", xs.at[hollow], curve.mean[hollow], zorder=3, **outside, **look)
    panel.line("eligible", xs.at[filled], curve.mean[filled], zorder=3.1, color=color, **look)


def draw_failed(panel: Panel, curve: Curve, xs: XPositions) -> None:
    """Draw a cross at the foot of the Axes for each failed candidate."""
    if (at := xs.at[curve.failed]).size:
        low = {"transform": panel.ax.get_xaxis_transform(), "zorder": 3}
        panel.line("failed", at, np.full(len(at), 0.025), **panel.cross, **low)


def draw_means(
    panel: Panel, marks: Marks, xs: XPositions, band: bool | None, cutoff: float
) -> np.ndarray:
    """Draw every candidate; return the positions of those the top axis describes."""
    curve, blue = marks.curve, panel.colors[0]
    draw_failed(panel, curve, xs)
    if is_scattered(curve, xs):
        return _draw_scatter(panel, marks, xs)
    rows = left_to_right(xs, marks.in_chosen_group)
    joined = main_line(marks, xs, marks.in_chosen_group)
    if series := panel.series:  # several sets of points and bars would muddy each other
        if band is not None:
            draw_spread(panel, curve, xs, joined, band, series.color)
        own = {"color": series.color, "ls": series.dashes, "key": series.name}
        join(panel, "line", xs, joined, curve.mean, lw=1.6, zorder=2.6, **own)
        return joined
    dense = len(rows) > DENSE
    band = dense if band is None else band
    draw_spread(panel, curve, xs, joined if band else rows, band)
    names = _curve_names(marks)
    if curve.order.by or xs.scale != "even":  # unordered categories aren't a path
        look = {"color": blue, "lw": 1.3} if curve.others else {"color": panel.faint(0.55)}
        key = names.get(curve.group[marks.choice])
        on_path = np.where(np.isin(xs.at, xs.unordered), np.nan, curve.mean)
        join(panel, "line", xs, joined, on_path, key=key, zorder=2.6, **look)
    if not dense:
        is_rival = marks.inside & (not curve.order.held)
        draw_points(panel, marks, xs, np.flatnonzero(marks.in_chosen_group | is_rival), blue)
    elif marks.thresholds:
        inside = np.where(marks.inside, curve.mean, np.nan)
        join(panel, "eligible", xs, joined, inside, color=blue, lw=2, zorder=3.1)
        even = xs.to_even(xs.at[joined])
        if (apart := joined[:-1][np.diff(even) > np.ptp(even) / 80]).size:
            draw_points(panel, marks, xs, apart, blue)  # where the axis spreads a few of them out
    _draw_other_curves(panel, marks, xs, names, cutoff)
    return joined


def _curve_names(marks: Marks) -> dict[int, str]:
    curve = marks.curve
    if not curve.others:
        return {}
    groups, first = np.unique(curve.group, return_index=True)
    named = len(groups) <= _MOST_NAMED_CURVES and len(curve.others) <= 2
    return {
        group: words.setting(curve, curve.params_at(position), curve.others)
        for group, position in zip(groups, first, strict=True)
        if named or marks.in_chosen_group[position]
    }


def _draw_other_curves(
    panel: Panel, marks: Marks, xs: XPositions, names: dict[int, str], cutoff: float
) -> None:
    curve, all_named = marks.curve, len(names) > 1
    colors = [*panel.colors[2:], panel.faint(0.45), panel.faint(0.5, panel.colors[1])]
    own = curve.mean[left_to_right(xs, marks.in_chosen_group)]
    for number, group in enumerate(np.unique(curve.group[~marks.in_chosen_group])):
        rows = left_to_right(xs, curve.group == group)
        if not (curve.loss[rows] <= cutoff).any():  # crosses or triangles stand for all of it
            continue
        look: dict[str, object] = {"color": panel.faint(0.3), "key": "other settings"}
        if all_named:
            if np.array_equal(curve.mean[rows], own, equal_nan=True):
                names[group] += " (coincides)"
            look = {
                "color": colors[number],
                "ls": DASHES[::-1][number],
                "key": names[group],
                "lw": 1,
            }
        if (~curve.failed[rows]).sum() == 1:
            look |= {"marker": ".", "ls": look.get("ls", "-")}
        join(panel, "others", xs, rows, curve.mean, zorder=1.8, **look)
        if curve.order.held and (inside := rows[marks.inside[rows]]).size:
            # These can't be chosen, so they are smaller, and keep their own curve's colour.
            dots = {"marker": "o", "ms": np.clip(panel.width / len(rows) / 3, 1.2, 3.5), "mew": 0}
            panel.line(
                "eligible",
                xs.at[inside],
                curve.mean[inside],
                color=look["color"],
                zorder=1.9,
                **dots,
            )
    if all_named:  # the legend lists the curves in their parameter's order
        entries = panel.legend_entries
        panel.legend_entries = {n: entries[n] for n in names.values() if n in entries} | entries


def _draw_scatter(panel: Panel, marks: Marks, xs: XPositions) -> np.ndarray:
    curve = marks.curve
    rows = left_to_right(xs, ~curve.failed)
    draw_points(panel, marks, xs, rows, panel.colors[0])
    # From the simple side; at each x the best comes first.
    inward = rows[np.lexsort((curve.loss[rows], -(xs.simpler_side or -1) * xs.at[rows]))]
    so_far = np.minimum.accumulate(curve.loss[inward])
    records = inward[np.r_[True, so_far[1:] < so_far[:-1]]]
    x = np.repeat(xs.at[np.r_[records, inward[-1]]], 2)[1:-1]
    steps = {
        "color": panel.colors[0],
        "lw": 1.2,
        "key": "best so far, simplest first",
        "zorder": 2.6,
    }
    if xs.simpler_side:
        panel.line("frontier", x, np.repeat(curve.mean[records], 2), **steps)
    draw_spread(panel, curve, xs, rows if len(rows) <= DENSE else records, band=False)
    return records
