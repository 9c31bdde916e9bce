"""Put labels beside their lines, clear of the data and of each other."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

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
        self._outside: list[Text] = []
        pen.ax.add_artist(self).set_clip_on(False)

    def draw(self, renderer: Any) -> None:
        self._arrange(renderer)

    def get_tightbbox(self, renderer: Any = None) -> None:
        self._arrange(renderer)

    def make_room(self, shrink: float = 0.85) -> None:
        """Raise the y limit until the labels fit above the data, even if a layout shrinks it."""
        ax = self.axes
        ax.autoscale_view()
        for _ in range(20):
            if self._arrange(None, shrink) or not ax.get_autoscaley_on():
                break
            ax.update_datalim([(ax.get_xlim()[0], ax.get_ylim()[1])], updatex=False)
            ax.autoscale_view()
        # Settled now, so that a layout engine sees the margin these labels will take.
        self._outside = [label for _, label in self.levels if label and label.get_rotation()]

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
            page.name_ends(self.tags, self.tag_side)
        at_top = [
            page.beside_upright(label, x)
            for x, (_, label) in zip(xs, self.uprights, strict=True)
            if label and _shows(label, 0 <= x <= page.width)
        ]
        outside = [
            (label, y)
            for y, (_, label) in zip(ys, self.levels, strict=True)
            if label
            and _shows(label, 0 <= y <= page.height)
            and (label in self._outside or not page.beside_level(label, y))
        ]
        page.in_right_margin(outside)
        at_top += [page.anywhere(item, renderer) for item in self.loose if item.get_visible()]
        return all(at_top)


def _shows(label: Text, in_view: bool) -> bool:
    """Hide a label whose line is out of view, leaving ``visible`` to the user."""
    if not in_view:
        label.set_position((np.nan, np.nan))
    return in_view and label.get_visible()
