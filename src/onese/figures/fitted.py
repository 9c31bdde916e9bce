"""A figure that fits its Axes to their labels as it is drawn."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.spines import Spine
from matplotlib.transforms import Bbox

from onese.core import Note
from onese.figures import notebook, saving

Ems = tuple[float, float]  # two lengths, in font sizes
_PADDING = 4  # points


class FittedFigure(Figure):
    """A figure whose grid of Axes fills it, leaving just the room that the labels need.

    Constrained layout does the same, but draws everything twice and measures it four times. It
    takes over if the user adds an Axes or a figure title; a layout of their own is left alone.
    """

    notes: Sequence[Note] = ()
    may_grow = True  # unless a height was asked for
    _grid: Sequence[Axes] = ()
    _gaps = _sides = (0.0, 0.0)
    _fitted: Sequence[tuple[float, ...]] = ()

    def fill_with(self, axes: Sequence[Axes], gaps: Ems, sides: Ems) -> None:
        """Take charge of these Axes, with a first guess at the room between and beside them."""
        self._grid, self._gaps, self._sides = axes, gaps, sides
        self._fit(None)

    def lengthen(self, inches: float) -> None:
        """Make the figure taller."""
        self.set_figheight(self.get_figheight() + inches)
        self._fit(None)

    def draw(self, renderer: RendererBase) -> None:
        # bbox_inches="tight" has measured the figure already, and crops it by moving its origin.
        corners = self.transFigure.transform([[0, 0], [1, 1]])
        is_free = np.allclose(corners, self.bbox.get_points()) and self.get_layout_engine() is None
        with saving.spelt_for_tex(self) if saving.is_for_tex(self) else nullcontext():
            if self.texts or self.legends or any(ax not in self._grid for ax in self.axes):
                if is_free and self._is_untouched():
                    ConstrainedLayoutEngine().execute(self)
                    self._remember()
            elif is_free and self._is_untouched():
                self._fit(renderer)
            super().draw(renderer)

    @property
    def _ipython_display_(self) -> Callable[[], None] | None:
        return self.show_with_notes if self.notes and notebook.is_inline() else None

    def show_with_notes(self) -> None:
        """Show the figure in a notebook, and its notes beneath it."""
        notes, self.notes = self.notes, ()  # without them, IPython shows it as any other figure
        try:
            notebook.show(self, notes)
        finally:
            self.notes = notes

    def _fit(self, renderer: RendererBase | None) -> None:
        """Set the margins: to a guess, and then, given a renderer, to what the labels take."""
        axes = [ax for ax in self._grid if ax in self.axes and ax.get_visible()]
        if not axes:
            return
        # Always starting from the guess makes every drawing the same.
        em = axes[0].xaxis.label.get_fontproperties().get_size_in_points()
        spans = [_spans(ax) for ax in axes]
        columns, rows = (max(span[way].stop for span in spans) for way in (0, 1))
        (across, down), (left, right) = self._gaps, self._sides
        guess = np.r_[left, [across] * (columns - 1), right], np.r_[3.5, [down] * (rows - 1), 4]
        self._arrange(axes, [em * gaps for gaps in guess])
        # For each column and row, the room taken before it and after it, in points.
        taken = [np.zeros((columns, 2)), np.zeros((rows, 2))]
        measured: dict[Axes, tuple[list[list[float]], np.ndarray]] = {}
        for _ in range(0 if renderer is None else 3):
            stale = [ax for ax in axes if ax not in measured or _has_changed(ax, *measured[ax])]
            if not stale:
                break
            for ax in stale:
                measured[ax] = _ticks(ax), size_in_points(ax)
                for room, cells, ends in zip(
                    taken, _spans(ax), _overhang(ax, renderer), strict=True
                ):
                    edges = [cells[0], cells[-1]], [0, 1]
                    room[edges] = np.maximum(room[edges], ends + _PADDING)
            self._arrange(axes, [np.r_[room[:, 0], 0] + np.r_[0, room[:, 1]] for room in taken])

    def _arrange(self, axes: Sequence[Axes], gaps: Sequence[np.ndarray]) -> None:
        """Place the Axes, given the points before, between and after the columns and the rows."""
        grid = axes[0].get_gridspec()
        assert grid is not None
        ratios, edges = (grid.get_width_ratios(), grid.get_height_ratios()), []
        for gap, ratio, inches in zip(gaps, ratios, self.get_size_inches(), strict=True):
            gap = gap / (72 * inches)
            gap *= min(1, 0.8 / gap.sum())  # however long the labels, the Axes keep some room
            shares = np.asarray(ratio or [1], dtype=float)[: len(gap) - 1]
            lengths = (1 - gap.sum()) * shares / shares.sum()
            ends = np.cumsum(gap[:-1] + lengths)
            edges.append((ends - lengths, ends))
        (left, right), (top, bottom) = edges[0], 1 - np.array(edges[1])
        self.subplots_adjust(left[0], bottom[-1], right[-1], top[0])
        for ax in axes:
            columns, rows = _spans(ax)
            x, y = left[columns[0]], bottom[rows[-1]]
            ax.set_position((x, y, right[columns[-1]] - x, top[rows[0]] - y))
            ax.set_in_layout(True)
        self._remember()

    def _remember(self) -> None:
        self._fitted = [ax.get_position(original=True).bounds for ax in self._grid]

    def _is_untouched(self) -> bool:
        return self._fitted == [ax.get_position(original=True).bounds for ax in self._grid]


def _spans(ax: Axes) -> tuple[range, range]:
    cell = ax.get_subplotspec()
    assert cell is not None
    return cell.colspan, cell.rowspan


def _ticks(ax: Axes) -> list[list[float]]:
    return [list(axis.get_majorticklocs()) for axis in (ax.xaxis, ax.yaxis)]


def _has_changed(ax: Axes, ticks: list[list[float]], size: np.ndarray) -> bool:
    """Tell whether an Axes has other ticks than before, or has shrunk enough to move a label."""
    return _ticks(ax) != ticks or bool((size_in_points(ax) < 0.95 * size).any())


def _overhang(ax: Axes, renderer: RendererBase | None) -> np.ndarray:
    """Return how far an Axes' labels reach, in points: [[left, right], [above, below]]."""
    # Spines and lines reach no further than the ticks, and are slow to measure. The rest come
    # first, since the top axis moves the titles.
    extra = [a for a in ax.get_default_bbox_extra_artists() if not isinstance(a, Spine | Line2D)]
    boxes = [a.get_tightbbox(renderer) for a in extra]
    boxes.append(ax.get_tightbbox(renderer, bbox_extra_artists=[]))
    drawn = [b for b in boxes if b is not None and np.isfinite(b.bounds).all() and any(b.size)]
    outer, inner = Bbox.union(drawn), ax.bbox
    pixels = [
        [inner.x0 - outer.x0, outer.x1 - inner.x1],
        [outer.y1 - inner.y1, inner.y0 - outer.y0],
    ]
    return np.array(pixels) * 72 / ax.figure.dpi


def size_in_points(ax: Axes) -> np.ndarray:
    """Return the width and height of the Axes."""
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi
