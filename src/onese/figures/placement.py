"""Put labels beside their lines, clear of the data and of each other."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

from onese.figures.canvas import SnugFigure
from onese.figures.page import Page
from onese.figures.theme import Pen

_NOT_DATA = ("log_ticks", "axis_break", "zero_line", "leaders")


class Placer(Artist):
    """Positions labels just before each drawing, when the Axes' size and limits are final."""

    axes: Any
    zorder = -1

    def __init__(self, pen: Pen) -> None:
        super().__init__()
        self.uprights: list[tuple[Line2D, Text | None]] = []  # marker lines
        self.levels: list[tuple[Line2D, Text | None]] = []  # threshold lines
        self.loose: list[Text | Legend] = []
        self.tags: list[tuple[Text, Line2D]] = []  # names of paths, with their leaders
        self.tag_side = 1
        self._parts = pen.artists
        self._settled: list[Text | Legend] = []  # outside the Axes for good
        self._outside: list[Text | Legend] = []
        pen.ax.add_artist(self).set_clip_on(False)

    def draw(self, renderer: Any) -> None:
        if self.axes.get_yscale() != "log":  # the user may have changed it
            self.axes.yaxis.label.set_text(re.sub(r",\slog\sscale", "", self.axes.get_ylabel()))
        self._arrange(renderer)

    def get_tightbbox(self, renderer: Any = None) -> None:
        self._arrange(renderer)

    def make_room(self, shrink: float | None = None) -> None:
        """Raise the y limit until the labels fit above the data, even if a layout shrinks it."""
        ax = self.axes
        shrink = shrink or (0.9 if isinstance(ax.figure, SnugFigure) else 0.85)
        ax.autoscale_view()
        self._raise_until(lambda: self._arrange(None, shrink), 20)

        def legend_fits() -> bool:
            self._arrange(None, shrink)
            return not any(isinstance(item, Legend) for item in self._outside)

        # A legend is worth a little more room, but can go beneath the Axes.
        enough = ax.dataLim.intervaly.copy()
        if self.loose and not self._raise_until(legend_fits, 4):
            ax.dataLim.intervaly = enough
            ax.autoscale_view()
        for legend in (item for item in self._outside if isinstance(item, Legend)):
            if isinstance(ax.figure, SnugFigure):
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
        guides = [line for line, _ in (*self.uprights, *self.levels)]
        guides += [line for part in _NOT_DATA for line in self._parts.get(part, ())]
        page = Page(self.axes, shrink)
        page.add_data(line for line in self.axes.lines if line not in guides)
        page.add_data(self.axes.patches)
        xs = [page.points(line)[0, 0] for line, _ in self.uprights]
        ys = [page.points(line)[0, 1] for line, _ in self.levels]
        page.uprights = [
            x for x, (line, _) in zip(xs, self.uprights, strict=True) if line.get_visible()
        ]
        page.levels = [
            y for y, (line, _) in zip(ys, self.levels, strict=True) if line.get_visible()
        ]
        if self.tags:
            page.name_ends(
                self.tags, -self.tag_side if self.axes.xaxis_inverted() else self.tag_side
            )
        fits = self._flag_uprights(page, xs)
        in_margin = [
            (label, y)
            for y, (_, label) in zip(ys, self.levels, strict=True)
            if label
            and _shows(label, 0 <= y <= page.height)
            and (label in self._settled or not page.beside_level(label, y))
        ]
        page.in_right_margin(in_margin)
        self._outside = [label for label, _ in in_margin]
        for item in (item for item in self.loose if item.get_visible()):
            if isinstance(item, Text):
                fits &= page.anywhere(item, renderer)
            elif item in self._settled or not page.anywhere(item, renderer):
                page.beneath(item, renderer)
                self._outside.append(item)
        return fits

    def _flag_uprights(self, page: Page, xs: list[float]) -> bool:
        """Label the marker lines. A label that must pass another line goes over its end."""
        flags = [
            (x, line, label)
            for x, (line, label) in zip(xs, self.uprights, strict=True)
            if label and _shows(label, 0 <= x <= page.width)
        ]
        flags.sort(key=lambda flag: -round(min(page.sides(flag[2], flag[0]))[0]))
        start = len(page.taken)
        for order in (flags, flags[::-1], flags):  # data may have forced a label to the other side
            del page.taken[start:]
            fits, reaches = True, []
            for x, line, label in order:
                reaches.append(page.ceiling(x))
                line.set_ydata([0, reaches[-1] / page.height])
                fits &= page.beside_upright(label, x)
            if reaches == [page.ceiling(x) for x, _, _ in order]:
                break
        return fits


def _shows(label: Text, in_view: bool) -> bool:
    """Hide a label whose line is out of view, leaving ``visible`` to the user."""
    if not in_view:
        label.set_position((np.nan, np.nan))
    return in_view and label.get_visible()
