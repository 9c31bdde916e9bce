"""Put labels beside their lines, clear of the data and of each other."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from onese.figures.fitted import FittedFigure
from onese.figures.free_space import FreeSpace
from onese.figures.text import Label

_NOT_DATA = ("log_ticks", "axis_break", "zero_line", "leaders")


class LabelLayout(Artist):
    """Positions labels just before each drawing, when the Axes' size and limits are final."""

    axes: Axes
    zorder = -1

    def __init__(self, ax: Axes, parts: Mapping[str, list[Line2D]]) -> None:
        super().__init__()
        self.vlines: list[tuple[Line2D, Label | None]] = []  # marker lines
        self.hlines: list[tuple[Line2D, Label | None]] = []  # threshold lines
        self.floating: list[Label | Legend] = []
        self.path_names: list[tuple[Label, Line2D]] = []  # with their leaders
        self.names_side, self.names_outside = 1, False
        self.y_labels: dict[bool, str] = {}  # by whether the scale is log
        self._parts = parts
        self._legend_corner, self._is_tidy = (0.0, 0.0), True
        self._settled: list[Label | Legend] = []  # outside the Axes for good
        self._outside: list[Label | Legend] = []
        ax.add_artist(self).set_clip_on(False)

    def draw(self, renderer: RendererBase) -> None:
        if self.axes.get_ylabel() in self.y_labels.values():  # the scale may have been changed
            self.axes.yaxis.label.set_text(self.y_labels[self.axes.get_yscale() == "log"])
        self._arrange(renderer)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> None:
        self._arrange(renderer)

    def make_room(self, shrink: float | None = None) -> None:
        """Raise the y limit until the labels fit above the data, even if a layout shrinks it."""
        ax = self.axes
        shrink = shrink or (0.9 if isinstance(ax.figure, FittedFigure) else 0.85)
        ax.autoscale_view()
        self._raise_until(lambda: self._arrange(None, shrink), 20)

        def is_tidy() -> bool:
            self._arrange(None, shrink)
            return self._is_tidy

        # A legend inside the Axes, and labels that cross no line, are worth a little more room.
        enough = ax.dataLim.intervaly.copy()
        if not (self._is_tidy or self._raise_until(is_tidy, 4)):
            ax.dataLim.intervaly = enough
            ax.autoscale_view()
        for legend in (item for item in self._outside if isinstance(item, Legend)):
            if isinstance(ax.figure, FittedFigure) and ax.figure.may_grow:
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

    def _arrange(self, renderer: RendererBase | None, shrink: float = 1) -> bool:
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
        labels = [label for _, label in (*self.vlines, *self.hlines) if label]
        moved = [item for item in (*labels, *self.floating) if self._is_users(item, renderer)]
        for item in moved:
            if item.axes is not None and item.get_visible():
                space.reserve(item, renderer)
        if self.path_names:
            side = -self.names_side if self.axes.xaxis_inverted() else self.names_side
            space.name_ends(self.path_names, side, outside=self.names_outside)
        fits = self._label_vlines(space, xs)
        in_margin = [
            (label, y)
            for y, (_, label) in zip(ys, self.hlines, strict=True)
            if label
            and _needs_place(label, 0 <= y <= space.height)
            and (label in self._settled or not space.beside_hline(label, y))
        ]
        space.in_right_margin(in_margin)
        self._outside = [label for label, _ in in_margin]
        for item in (item for item in self.floating if item.get_visible() and item not in moved):
            if isinstance(item, Label):
                fits &= space.anywhere(item, renderer)
            elif item in self._settled or not space.anywhere(item, renderer):
                space.beneath(item, renderer)
                self._outside.append(item)
                self._is_tidy = False
        self._legend_corner = space.legend_corner or self._legend_corner
        return fits

    def _is_users(self, item: Label | Legend, renderer: RendererBase | None) -> bool:
        """Tell whether the user has moved or removed a label or the legend."""
        if item.axes is None:
            return True
        if isinstance(item, Label):
            return item.is_moved
        corner = self.axes.transAxes.inverted().transform(item.get_window_extent(renderer).min)
        return not np.allclose(corner, self._legend_corner)

    def _label_vlines(self, space: FreeSpace, xs: list[float]) -> bool:
        """Label the marker lines. A label that must pass another line goes over its end."""
        flags = [
            (x, line, label)
            for x, (line, label) in zip(xs, self.vlines, strict=True)
            if label and _needs_place(label, 0 <= x <= space.width)
        ]
        flags.sort(key=lambda flag: -round(min(space.sides(flag[2], flag[0]))[0]))
        start = len(space.taken)
        for order in (flags, flags[::-1], flags):  # data may have forced a label to the other side
            del space.taken[start:]
            fits, reaches = True, []
            for x, line, label in order:
                reaches.append(space.ceiling(x))
                line.set_ydata([0, reaches[-1] / space.height])
                fits &= space.beside_vline(label, x)
            self._is_tidy = reaches == [space.ceiling(x) for x, _, _ in order]
            if self._is_tidy:
                break
        return fits


def _needs_place(label: Label, in_view: bool) -> bool:
    """Tell whether a label is ours to place. One whose line is out of view is hidden."""
    if not in_view:
        label.place(np.nan, np.nan)  # ``visible`` is left to the user
    return in_view and label.get_visible() and not label.is_moved
