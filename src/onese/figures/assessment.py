"""Nested cross-validation: each rule's outer result beside what the search reported."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from onese.figures import canvas, text
from onese.figures.display import Display
from onese.figures.marks import draw_legend, look_of
from onese.figures.panel import label_errors
from onese.figures.placement import Placer
from onese.figures.size_axis import SizeAxis
from onese.figures.theme import Pen, Style, check_style

if TYPE_CHECKING:
    from onese.diagnostics.nested import Assessment


def draw_assessment(
    assessment: Assessment,
    *,
    ax: Axes | None = None,
    width: canvas.Width = None,
    style: Style | None = None,
) -> Display:
    """Draw one column per model and rule, with each model's inner best as a dashed level."""
    style, frame = check_style(style), assessment.to_frame()
    models = frame.index.unique("model")
    model = models.get_indexer(frame.index.get_level_values("model"))
    at = np.arange(len(frame)) + 0.6 * model
    with canvas.single(ax, width) as ax:
        pen = Pen(ax, style)
        placer = Placer(pen)
        label_errors(pen, [assessment.outer], "linear")
        outer, se = frame["outer"].to_numpy(), frame["se"].to_numpy()
        pen.strokes("bars", at, outer - se, outer + se, color=pen.faint(0.5), lw=1.3)
        for row, turn in enumerate(frame.groupby("model", sort=False).cumcount()):
            color, _, marker = look_of(pen, turn)
            point = {"marker": marker, "ms": 9 if turn else 7, "color": color, "mec": pen.paper}
            pen.line("outer", at[[row]], outer[[row]], zorder=3, **point)
        pen.explain("outer folds", "outer")
        for number in range(len(models)):
            ends = at[model == number][[0, -1]] + (-0.35, 0.35)
            level = frame["inner_best"].to_numpy()[model == number][:2]
            dashed = {"color": pen.colors[0], "lw": 1.4, "ls": (0, (4, 2)), "zorder": 2.5}
            pen.line("inner", ends, level, key="best inner CV mean", **dashed)
        _label_columns(pen, frame.index.get_level_values("rule"), at, models, model)
        if frame["size"].notna().any():
            SizeAxis(pen, at, frame["size"].to_numpy().round(1), [], "Mean size")
        draw_legend(pen, placer)
        placer.make_room()
    return Display([pen])


def _label_columns(pen: Pen, rules: Any, at: np.ndarray, models: Any, model: np.ndarray) -> None:
    column = 0.85 * pen.width / (np.ptp(at) + 1)
    names = [text.wrap(rule, column, pen.font, max_lines=3) for rule in rules]
    pen.ax.set_xticks(at, names, fontproperties=pen.font, **text.PLAIN)
    # The models' names are minor ticks' labels, set beneath the rules'.
    centres = [at[model == number].mean() for number in range(len(models))]
    room = column * len(at) / len(models)
    pen.ax.xaxis.remove_overlapping_locs = False
    titles = [text.wrap(str(name), room, pen.font) for name in models]
    pen.ax.set_xticks(centres, titles, minor=True, fontproperties=pen.font, **text.PLAIN)
    lines = 1 + max(name.count("\n") for name in names)
    drop = (1.2 + text.LINE_HEIGHT * lines) * pen.font.get_size_in_points()
    pen.ax.tick_params("x", which="minor", length=0, pad=drop)
