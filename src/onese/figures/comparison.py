"""``compare``: several sources in one figure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from onese.core.names import EFFECTIVE_DF
from onese.figures import canvas, text
from onese.figures.display import Display
from onese.figures.error_curve import Layers, draw_candidates, draw_error_curve
from onese.figures.legend import draw_legend
from onese.figures.marks import Marks
from onese.figures.panel import Panel, Series
from onese.figures.paths import coefficients_of, draw_paths
from onese.figures.theme import DASHES, Style
from onese.figures.xaxis import XPositions, draw_x_axis, place_sizes
from onese.figures.yaxis import YScale, label_errors, leave_out_far
from onese.reports import words
from onese.reports.comparison import Comparison
from onese.reports.files import Destination

if TYPE_CHECKING:
    import pandas as pd

_MOST_COLUMNS = 3
_MOST_OVERLAID = 6


class ComparisonDisplay(Display):
    """A :class:`Display` of several sources. Printing it gives their table.

    Attributes
    ----------
    selections_ : dict of Selection
    notes_ : tuple of Note
        On the folds, then each source's own.
    """

    def __init__(self, panels: Sequence[Panel], comparison: Comparison) -> None:
        super().__init__(panels)
        self._comparison = comparison
        self.selections_, self.notes_ = comparison.selections, comparison.notes

    def to_frame(self) -> pd.DataFrame:
        """Return each model's best and chosen rows, with paired differences from the first's."""
        return self._comparison.to_frame()

    def to_latex(self, path: Destination = None) -> str:
        """Return the same table as a booktabs ``tabular``; also save it, given a path."""
        return self._comparison.to_latex(path)

    def caption(self, *, latex: bool = False) -> str:
        """Return a figure caption that states the method and each model's result."""
        return self._comparison.caption(latex=latex)

    def __repr__(self) -> str:
        return repr(self._comparison)


def _panels(
    all_marks: dict[str, Marks],
    axes: dict[str, XPositions],
    layers: Layers,
    y_scale: YScale,
    paths: bool,
    width: canvas.Width,
    style: Style,
) -> list[Panel]:
    # Panels too narrow for their labels are stacked instead.
    most = _MOST_COLUMNS if width is None else max(1, int(canvas.inches(width) / 2.3))
    bands = math.ceil(len(all_marks) / min(most, _MOST_COLUMNS))
    columns, tall = math.ceil(len(all_marks) / bands), 2 if paths else 1
    shape = (1.45 if paths else 0.8) * bands / columns
    curves = [marks.curve for marks in all_marks.values()]
    with canvas.grid(width, shape, bands * tall, columns, default=0.3 + 0.55 * columns) as cells:
        tops, bottoms = cells[::tall].flat, cells[tall - 1 :: tall].flat
        # Before any scale is set, since sharing doesn't pass on one that is there already.
        for ax in tops[1 : len(all_marks)]:
            ax.sharey(tops[0])
        for place in range(len(all_marks) if paths else 0):
            bottoms[place].sharex(tops[place])
        panels, beneath = [], []
        colors: dict[str, Any] = {}
        for place, (name, marks) in enumerate(all_marks.items()):
            panel = Panel(tops[place], style)
            label_errors(panel, curves, y_scale.scale)
            if place % columns:
                panel.ax.set_ylabel("")
                panel.ax.tick_params("y", labelleft=False)
            font = panel.ax.xaxis.label.get_fontproperties()
            title = text.wrap(str(name), 0.8 * panel.width, font)
            panel.ax.set_title(title, size=1.1 * font.get_size(), weight="bold", **text.PLAIN)
            draw_error_curve(panel, marks, axes[name], layers, y_scale.cutoff)
            panels.append(panel)
            if paths:
                below = Panel(bottoms[place], style)
                coefs = coefficients_of(marks.curve, None)
                (draw_paths(below, marks, axes[name], *coefs, colors, labelled=False))
                panel.ax.set_xlabel("")
                panel.ax.tick_params("x", labelbottom=False)
                beneath.append(below)
        panels = panels + beneath
        for ax in cells.flat:
            if all(panel.ax is not ax for panel in panels):
                ax.remove()
        for panel in panels:
            panel.layout.make_room()
    return panels


def _overlay(
    panel: Panel,
    all_marks: dict[str, Marks],
    band: bool | None,
    xscale: str | None,
    y_scale: YScale,
) -> None:
    curves = [marks.curve for marks in all_marks.values()]
    names = list(dict.fromkeys(curve.size_name for curve in curves))
    short = ("effective df" if name == EFFECTIVE_DF else words.in_sentence(name) for name in names)
    title = names[0] if len(names) == 1 else f"Size: {' or '.join(short)}"
    shared = place_sizes(np.concatenate([curve.size for curve in curves]), title, xscale)
    label_errors(panel, curves, y_scale.scale)
    draw_x_axis(panel, shared)
    places = np.split(shared.at, np.cumsum([len(curve) for curve in curves])[:-1])
    axes = [XPositions(at, title, shared.scale, shared.simpler_side) for at in places]
    for turn, ((name, marks), xs) in enumerate(zip(all_marks.items(), axes, strict=True)):
        short_name = text.shorten(str(name), panel.width / 4, panel.font)
        panel.series = Series(str(name), short_name, panel.colors[turn], ("-", *DASHES[1:])[turn])
        draw_candidates(panel, marks, xs, Layers(band=band))
    rules = {marks.selections[0].rule.label for marks in all_marks.values()}
    margin = rules.pop() if len(rules) == 1 else "margin"
    panel.explain(words.best_word(curves[0]), "best")
    panel.explain(f"{margin} choice", "chosen")
    leave_out_far(panel, list(zip(curves, axes, strict=True)), y_scale.cutoff)
    draw_legend(panel)
    panel.layout.make_room()
