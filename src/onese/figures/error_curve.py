"""One Axes of error against complexity, with the decision on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onese.core import Curve
from onese.core.selection import Selection
from onese.figures import means, text
from onese.figures.legend import draw_legend
from onese.figures.markers import draw_marked_points, draw_marker_lines, draw_sizes
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.xaxis import XPositions, draw_x_axis
from onese.figures.yaxis import leave_out_far
from onese.reports import words


@dataclass(frozen=True)
class Layers:
    """What to draw besides the means."""

    splits: bool = False
    train: bool = False
    band: bool | None = None

    def check(self, curve: Curve) -> None:
        """Refuse a layer that the source didn't store."""
        if self.splits and curve.values is None:
            raise ValueError("This source keeps no per-split values. Leave out splits=True.")
        if self.train and curve.train is None:
            raise ValueError(
                "This source keeps no training scores. Fit the search with "
                "return_train_score=True, or leave out train=True."
            )

    def behind(self, curve: Curve) -> list[Any]:
        """Return the values of the layers that are drawn."""
        return [curve.values] * self.splits + [curve.train] * self.train


def draw_error_curve(
    panel: Panel, marks: Marks, xs: XPositions, layers: Layers, cutoff: float
) -> None:
    """Draw everything but the y axis. Call ``layout.make_room`` once all panels are drawn."""
    curve = marks.curve
    draw_x_axis(panel, xs)
    rows = means.draw_means(panel, marks, xs, layers.band)
    in_order = rows[np.argsort(xs.at[rows], kind="stable")]  # a frontier may run leftwards
    if layers.splits:
        look = {"color": panel.faint(0.38, panel.colors[0]), "lw": 0.6, "key": "each split"}
        means.join(panel, "splits", xs, in_order, curve.values, zorder=1.55, **look)
    if layers.train:
        look = {"color": panel.faint(0.8), "lw": 1.1, "key": "training", "zorder": 2.2}
        means.join(panel, "train", xs, in_order, curve.train, ls=(0, (3, 1, 1, 1, 1, 1)), **look)
    for number, selection in enumerate(marks.selections, start=1):
        color, dashes, _ = panel.mark_look(number)
        if len(marks.selections) == 1:
            color, dashes = panel.faint(0.85), (0, (5, 2.5))
        draw_threshold(panel, selection, xs, in_order, color=color, ls=dashes)
    draw_marked_points(panel, marks, xs)
    draw_marker_lines(panel, marks, xs)
    draw_sizes(panel, marks, xs, rows)
    leave_out_far(panel, [(curve, xs)], cutoff)
    if not marks.selections:
        lacking = "no order given" if curve.order.by is None else "no SE"
        panel.notice(f"no 1-SE choice:\n{lacking}")
    draw_legend(panel)


def draw_threshold(
    panel: Panel,
    selection: Selection,
    xs: XPositions,
    rows: np.ndarray,
    *,
    owner: str = "",
    **look: Any,
) -> None:
    """Draw a rule's threshold: a labelled level, or a curve named in the legend."""
    name = owner + words.threshold_name(selection.curve, selection.rule.label)
    if isinstance(selection.threshold, np.ndarray):
        means.join(panel, "threshold", xs, rows, selection.threshold, key=name, lw=1, **look)
        return
    line = panel.ax.axhline(selection.threshold, lw=panel.scale, marker="none", zorder=2.4, **look)
    panel.ax.update_datalim([(xs.at[rows[0]], selection.threshold)])
    label = panel.label("threshold_label", text.literal(name), look["color"])
    panel.layout.hlines.append((panel.add("threshold", line), label))
