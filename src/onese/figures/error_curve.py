"""One Axes of error against complexity, with the decision on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from onese.core import Curve
from onese.figures import means, text
from onese.figures.legend import draw_legend
from onese.figures.markers import draw_marked_points, draw_marker_lines, draw_sizes
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.positions import XPositions
from onese.figures.xaxis import draw_x_axis
from onese.figures.yaxis import leave_out_far
from onese.reports import words
from onese.reports.caption import Shown


class Layers(NamedTuple):
    """What to draw besides the means."""

    splits: bool = False
    train: bool = False
    band: bool | None = None

    def values(self, curve: Curve) -> list[np.ndarray]:
        """Return the values of the extra curves, or raise if the source didn't store them."""
        if self.splits and curve.values is None:
            raise ValueError("This source keeps no per-split values. Leave out splits=True.")
        if self.train and curve.train is None:
            raise ValueError(
                "This source keeps no training scores. Fit the search with "
                "return_train_score=True, or leave out train=True."
            )
        drawn = (curve.values if self.splits else None, curve.train if self.train else None)
        return [values for values in drawn if values is not None]


def draw_error_curve(
    panel: Panel, marks: Marks, xs: XPositions, layers: Layers, cutoff: float
) -> None:
    """Draw everything but the y axis. Call ``layout.make_room`` once all panels are drawn."""
    draw_x_axis(panel, xs)
    rows = draw_candidates(panel, marks, xs, layers, cutoff)
    draw_sizes(panel, marks, xs, rows)
    leave_out_far(panel, [(marks.curve, xs)], cutoff)
    if not marks.selections:
        panel.notice(f"no 1-SE choice:\n{marks.why_no_choice}")
    draw_legend(panel)


def shown_curve(panels: Sequence[Panel], against: str | None) -> Shown:
    """Return what a caption needs to know of the error curves drawn on these panels."""

    def has(part: str) -> bool:
        return any(a.get_visible() for panel in panels for a in panel.artists.get(part, ()))

    layers = {"band": has("band"), "train": has("train"), "splits": has("splits")}
    bars = has("bars") or has("band") or any(panel.series for panel in panels)
    return Shown("curve", against, output=None, bars=bars, top_axis=has("size_axis"), **layers)


def draw_candidates(
    panel: Panel,
    marks: Marks,
    xs: XPositions,
    layers: Layers,
    cutoff: float,
    *,
    labelled: bool = True,
) -> np.ndarray:
    """Draw one source's means, thresholds and markers; return the rows of its main line."""
    curve = marks.curve
    rows = means.draw_means(panel, marks, xs, layers.band, cutoff)
    in_order = rows[np.argsort(xs.at[rows], kind="stable")]  # a frontier may run leftwards
    if layers.splits:
        look = {"color": panel.faint(0.38, panel.colors[0]), "lw": 0.6, "key": "each split"}
        means.join(panel, "splits", xs, in_order, curve.values, zorder=1.55, **look)
    if layers.train and curve.train is not None:
        look = {"color": panel.faint(0.8), "lw": 1.1, "key": "training", "zorder": 2.2}
        means.join(panel, "train", xs, in_order, curve.train, ls=(0, (3, 1, 1, 1, 1, 1)), **look)
    draw_thresholds(panel, marks, xs, in_order, labelled=labelled)
    draw_marked_points(panel, marks, xs)
    draw_marker_lines(panel, marks, xs)
    return rows


def draw_thresholds(
    panel: Panel, marks: Marks, xs: XPositions, rows: np.ndarray, *, labelled: bool = True
) -> None:
    """Draw each rule's threshold: a labelled level, or a curve along ``rows`` in the legend."""
    for number, (rule, _, value, _) in enumerate(marks.thresholds, start=1):
        name = words.threshold_name(marks.curve, rule.label)
        label = text.literal(name)
        if panel.series:
            name, label = f"{panel.series.name} {name}", f"{panel.series.short_name} {label}"
        look = threshold_look(panel, marks, number)
        if isinstance(value, np.ndarray):
            key = name if labelled else None
            means.join(panel, "threshold", xs, rows, value, key=key, lw=1, **look)
            continue
        line = panel.ax.axhline(value, lw=panel.scale, marker="none", zorder=2.4, **look)
        panel.ax.update_datalim([(xs.at[marks.best], value)])
        shown = panel.label("threshold_label", label, look["color"]) if labelled else None
        panel.layout.hlines.append((panel.add("threshold", line), shown))


def threshold_look(panel: Panel, marks: Marks, number: int) -> dict[str, Any]:
    """Return the colour and dashes of the threshold of rule 1, 2, ..."""
    color, dashes, _ = panel.mark_look(number)
    if panel.series:
        dashes = (0, (1, 2))
    elif len(marks.thresholds) == 1:
        color, dashes = panel.faint(0.85), (0, (5, 2.5))
    return {"color": color, "ls": dashes}
