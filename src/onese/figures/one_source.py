"""The figures of one source: its error curve, its coefficient paths, or both."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from onese.figures import text
from onese.figures.display import SelectionDisplay
from onese.figures.error_curve import Layers, draw_error_curve, shown_curve
from onese.figures.markers import draw_sizes
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.paths import Paths, draw_paths
from onese.figures.positions import XPositions
from onese.figures.theme import Style
from onese.figures.yaxis import YScale, label_errors
from onese.reports.caption import figure_caption


def draw_source(
    axes: Sequence[Axes],
    marks: Marks,
    xs: XPositions,
    style: Style,
    *,
    paths: Paths | None = None,
    errors: tuple[Layers, YScale] | None = None,
) -> SelectionDisplay:
    """Draw the paths on the first Axes and the errors on the last; letter them if both."""
    panels, shown = [Panel(ax, style) for ax in axes], []
    first, last = panels[0], panels[-1]
    if paths is not None:
        draw_paths([(first, marks, xs, paths)], labelled=errors is None)
        draw_sizes(first, marks, xs, np.flatnonzero(marks.in_chosen_group))
        shown.append(paths.shown(xs.against))
    if errors is not None:
        layers, y_scale = errors
        label_errors(last, [marks.curve], y_scale.on(last.ax))
        draw_error_curve(last, marks, xs, layers, y_scale.cutoff)
        shown.append(shown_curve([last], xs.against))
    for panel, letter in zip(panels, "AB" if len(panels) > 1 else "", strict=False):
        _draw_letter(panel, letter)
    for panel in panels:
        panel.layout.make_room()
    return SelectionDisplay(panels, marks, figure_caption(marks.curve, marks.selections, shown))


def _draw_letter(panel: Panel, letter: str) -> None:
    """Set a panel's letter off its upper left corner, clear of the ticks of both axes."""
    em = panel.ax.xaxis.label.get_fontproperties().get_size_in_points()
    offset = (-2.2 * em, (1.6 if "size_axis" in panel.artists else 0.5) * em)
    mark = panel.ax.annotate(letter, (0, 1), offset, "axes fraction", "offset points", **text.PLAIN)
    mark.set(size=1.3 * em, weight="bold", color=panel.ink, ha="right", va="bottom")
    panel.add("letter", mark)
