"""One Axes of error against complexity, with the decision on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onese.core import Curve
from onese.core.selection import Selection
from onese.figures import means, text
from onese.figures.abscissa import Abscissa, draw_axis
from onese.figures.marks import Decision, draw_legend, draw_sizes, draw_uprights, look_of
from onese.figures.ordinate import leave_out_far
from onese.figures.placement import Placer
from onese.figures.theme import Pen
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


def draw_panel(
    pen: Pen, decision: Decision, along: Abscissa, layers: Layers, cutoff: float
) -> Placer:
    """Draw everything but the y axis. Call the placer's ``make_room`` once all panels are drawn."""
    curve, placer = decision.curve, Placer(pen)
    draw_axis(pen, along)
    rows = means.draw_means(pen, decision, along, layers.band)
    in_order = rows[np.argsort(along.at[rows], kind="stable")]  # a frontier may run leftwards
    if layers.splits:
        look = {"color": pen.faint(0.38, pen.colors[0]), "lw": 0.6, "key": "each split"}
        means.join(pen, "splits", along, in_order, curve.values, zorder=1.55, **look)
    if layers.train:
        look = {
            "color": pen.faint(0.8),
            "lw": 1.1,
            "ls": (0, (3, 1, 1, 1, 1, 1)),
            "key": "training",
        }
        means.join(pen, "train", along, in_order, curve.train, zorder=2.2, **look)
    for number, selection in enumerate(decision.selections, start=1):
        color, dashes, _ = look_of(pen, number)
        if len(decision.selections) == 1:
            color, dashes = pen.faint(0.85), (0, (5, 2.5))
        draw_threshold(pen, placer, selection, along, in_order, color=color, ls=dashes)
    draw_marked_points(pen, decision, along)
    draw_uprights(pen, placer, decision, along)
    draw_sizes(pen, decision, along, rows)
    leave_out_far(pen, [(curve, along)], cutoff)
    if not decision.selections:
        lacking = "no order given" if curve.simpler is None else "no SE"
        placer.loose.append(pen.label("notice", f"no 1-SE choice:\n{lacking}", pen.faint(0.7)))
    draw_legend(pen, placer)
    return placer


def draw_threshold(
    pen: Pen,
    placer: Placer,
    selection: Selection,
    along: Abscissa,
    rows: np.ndarray,
    *,
    owner: str = "",
    **look: Any,
) -> None:
    """Draw a rule's threshold: a labelled level, or a curve named in the legend."""
    name = owner + words.threshold_name(selection.curve, selection.rule.label)
    if isinstance(selection.threshold, np.ndarray):
        means.join(pen, "threshold", along, rows, selection.threshold, key=name, lw=1, **look)
        return
    line = pen.ax.axhline(selection.threshold, lw=pen.scale, marker="none", zorder=2.4, **look)
    pen.ax.update_datalim([(along.at[rows[0]], selection.threshold)])
    label = pen.label("threshold_label", text.literal(name), look["color"])
    placer.levels.append((pen.add("threshold", line), label))


def draw_marked_points(pen: Pen, decision: Decision, along: Abscissa, color: Any = None) -> None:
    """Draw the best candidate with the bar that makes the threshold, and each rule's choice."""
    curve, best = decision.curve, decision.best
    if curve.se is not None:
        ends = curve.mean[best] + curve.se[best] * np.array([-1, 1])
        capped = {
            "ls": "-",
            "lw": 1.6,
            "marker": "_",
            "ms": 6,
            "mew": 1.3,
            "solid_capstyle": "butt",
        }
        pen.line(
            "best_bar", along.at[[best, best]], ends, color=color or pen.ink, zorder=4, **capped
        )
    for number, position in enumerate(decision.positions):
        own_color, _, marker = look_of(pen, number)
        # Where marks coincide, each shows around the one in front of it.
        in_front = decision.positions[:number].count(position)
        pen.line(
            "chosen" if number else "best",
            [along.at[position]],
            [curve.mean[position]],
            marker=marker,
            ms=6.5 if number == 0 else 9 + 3 * in_front,
            color=color or own_color,
            mec=pen.paper,
            zorder=5 - 0.01 * number,
        )
