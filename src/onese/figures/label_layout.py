"""Put labels beside their lines, clear of the data and of each other."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

from onese.figures.canvas import FittedFigure
from onese.figures.free_space import FreeSpace

_NOT_DATA = ("log_ticks", "axis_break", "zero_line", "leaders")


class LabelLayout(Artist):
    """Positions labels just before each drawing, when the Axes' size and limits are final."""

    axes: Any
    zorder = -1

    def __init__(self, ax: Axes, parts: Mapping[str, list[Line2D]]) -> None:
        super().__init__()
        self.vlines: list[tuple[Line2D, Text | None]] = []  # marker lines
        self.hlines: list[tuple[Line2D, Text | None]] = []  # threshold lines
        self.floating: list[Text | Legend] = []
        self.path_names: list[tuple[Text, Line2D]] = []  # names of paths, with their leaders
        self.names_side = 1
        self._parts = parts
        self._settled: list[Text | Legend] = []  # outside the Axes for good
        self._outside: list[Text | Legend] = []
        ax.add_artist(self).set_clip_on(False)

    def draw(self, renderer: Any) -> None:
        if self.axes.get_yscale() != "log":  # the user may have changed it
            self.axes.yaxis.label.set_text(re.sub(r",\slog\sscale", "", self.axes.get_ylabel()))
        self._arrange(renderer)

    def get_tightbbox(self, renderer: Any = None) -> None:
        self._arrange(renderer)

    def make_room(self, shrink: float | None = None) -> None:
        """Raise the y limit until the labels fit above the data, even if a layout shrinks it."""
        ax = self.axes
        shrink = shrink or (0.9 if isinstance(ax.figure, FittedFigure) else 0.85)
        ax.autoscale_view()
        self._raise_until(lambda: self._arrange(None, shrink), 20)

        def legend_fits() -> bool:
            self._arrange(None, shrink)
            return not any(isinstance(item, Legend) for item in self._outside)

        # A legend is worth a little more room, but can go beneath the Axes.
        enough = ax.dataLim.intervaly.copy()
        if self.floating and not self._raise_until(legend_fits, 4):
            ax.dataLim.intervaly = enough
            ax.autoscale_view()
        for legend in (item for item in self._outside if isinstance(item, Legend)):
            if isinstance(ax.figure, FittedFigure):
                ax.figure.lengthen(legend.get_window_extent().height / ax.figure.dpi)
        # Settled now, so that a layout engine sees the margin these will take.
        self._settled = self._outside

    def _raise_until(self, fits: Callable[[], bool], most_steps: int) -> bool:
        ax = self.axes
        for _ in range(most_steps if ax.get_autoscaley_on() else 0):
            if fits():
                return True
            ax.update_datalim([(ax.get_xlim()[0], ax.get_ylim()[1])], updatex=False)
            ax.autoscale_view()
        return fits()

    def _arrange(self, renderer: Any, shrink: float = 1) -> bool:
        """Place every label; tell whether those that belong along the top found room there."""
        guides = [line for line, _ in (*self.vlines, *self.hlines)]
        guides += [line for part in _NOT_DATA for line in self._parts.get(part, ())]
        space = FreeSpace(self.axes, shrink)
        space.add_data(line for line in self.axes.lines if line not in guides)
        space.add_data(self.axes.patches)
        xs = [space.points(line)[0, 0] for line, _ in self.vlines]
        ys = [space.points(line)[0, 1] for line, _ in self.hlines]
        space.vlines = [
            x for x, (line, _) in zip(xs, self.vlines, strict=True) if line.get_visible()
        ]
        space.hlines = [
            y for y, (line, _) in zip(ys, self.hlines, strict=True) if line.get_visible()
        ]
        if self.path_names:
            space.name_ends(
                self.path_names, -self.names_side if self.axes.xaxis_inverted() else self.names_side
            )
        fits = self._flag_uprights(space, xs)
        in_margin = [
            (label, y)
            for y, (_, label) in zip(ys, self.hlines, strict=True)
            if label
            and _shows(label, 0 <= y <= space.height)
            and (label in self._settled or not space.beside_level(label, y))
        ]
        space.in_right_margin(in_margin)
        self._outside = [label for label, _ in in_margin]
        for item in (item for item in self.floating if item.get_visible()):
            if isinstance(item, Text):
                fits &= space.anywhere(item, renderer)
            elif item in self._settled or not space.anywhere(item, renderer):
                space.beneath(item, renderer)
                self._outside.append(item)
        return fits

    def _flag_uprights(self, space: FreeSpace, xs: list[float]) -> bool:
        """Label the marker lines. A label that must pass another line goes over its end."""
        flags = [
            (x, line, label)
            for x, (line, label) in zip(xs, self.vlines, strict=True)
            if label and _shows(label, 0 <= x <= space.width)
        ]
        flags.sort(key=lambda flag: -round(min(space.sides(flag[2], flag[0]))[0]))
        start = len(space.taken)
        for order in (flags, flags[::-1], flags):  # data may have forced a label to the other side
            del space.taken[start:]
            fits, reaches = True, []
            for x, line, label in order:
                reaches.append(space.ceiling(x))
                line.set_ydata([0, reaches[-1] / space.height])
                fits &= space.beside_upright(label, x)
            if reaches == [space.ceiling(x) for x, _, _ in order]:
                break
        return fits


def _shows(label: Text, in_view: bool) -> bool:
    """Hide a label whose line is out of view, leaving ``visible`` to the user."""
    if not in_view:
        label.set_position((np.nan, np.nan))
    return in_view and label.get_visible()
