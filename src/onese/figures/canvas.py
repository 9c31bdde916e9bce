"""New figures, at a journal's widths."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.spines import Spine
from matplotlib.transforms import Bbox

from onese.core import Note
from onese.core.columns import is_number
from onese.core.errors import KeywordError
from onese.figures import notebook, saving

Width = str | float | None
Ems = tuple[float, float]  # two lengths, in font sizes
NAMED_INCHES = {"single": 3.4, "double": 7.0, "slide": 40 / 3}
_SLIDE_HEIGHT = 7.5  # inches, at 16:9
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


def inches(width: object, default: float = 1) -> float:
    """Return a width in inches. With none, it is ``default`` times the style sheet's."""
    if width is None:
        return default * rcParams["figure.figsize"][0]
    across = NAMED_INCHES.get(width) if isinstance(width, str) else width
    if not (is_number(across) and 1 <= across <= 100):
        remedy = ". Pass 'single', 'double', 'slide', or inches from 1 to 100."
        raise KeywordError({"width": width}, remedy)
    return float(across)


@contextmanager
def grid(
    width: Width,
    shape: float,
    rows: int = 1,
    columns: int = 1,
    *,
    height: float | None = None,
    default: float = 1,
    gaps: Ems | None = None,
    sides: Ems = (6.5, 1),
    layout: str | None = None,
    **subplots: Any,
) -> Iterator[np.ndarray]:
    """Open a figure, by default ``shape`` times as tall as wide; close it if drawing fails.

    Until labels are measured, ``gaps`` guesses the room between columns and between rows, and
    ``sides`` that on the left and right.
    """
    across = inches(width, default)
    if height is not None and not (is_number(height) and 1 <= height <= 100):
        raise KeywordError({"height": height}, ". Pass inches from 1 to 100.")
    import matplotlib.pyplot as plt

    narrow, is_slide = across / columns < 4.5, width == "slide"
    tall = min(across * shape * (1.15 if narrow else 1), _SLIDE_HEIGHT if is_slide else np.inf)
    if is_font_set("axes.labelsize"):  # large text needs more height than the width suggests
        tall = max(tall, 20 * FontProperties(size=rcParams["axes.labelsize"]).get_size() / 72)
    figure = plt.figure(figsize=(across, height or tall), FigureClass=FittedFigure, layout=layout)
    assert isinstance(figure, FittedFigure)
    figure.may_grow = height is None and not is_slide
    try:
        axes = figure.subplots(rows, columns, squeeze=False, **subplots)
        for ax in axes.flat if width is not None else ():
            _set_font_size(ax, 18 if is_slide else 8 if narrow else 9 if across <= 7.5 else 11)
        usual = (1.5 if subplots.get("sharey") else 6, 1.2 if subplots.get("sharex") else 7.5)
        figure.fill_with(list(axes.flat), gaps or usual, sides)
        yield axes
    except Exception:
        plt.close(figure)
        raise


@contextmanager
def single(
    ax: object,
    width: Width,
    height: float | None = None,
    *,
    shape: float = 0.66,
    least_ems: float = 0,
) -> Iterator[Axes]:
    """Yield the user's Axes, or a new figure's that is at least so many font sizes tall."""
    if ax is not None:
        yield own_axes([ax], width, height)[0]
        return
    with grid(width, shape, height=height) as axes:
        figure, em = axes[0, 0].figure, axes[0, 0].xaxis.label.get_size()
        if figure.may_grow and (lacking := least_ems * em / 72 - figure.get_figheight()) > 0:
            figure.lengthen(lacking)
        yield axes[0, 0]


@contextmanager
def pair(ax: object, width: Width, height: float | None) -> Iterator[Sequence[Axes]]:
    """Yield the user's two Axes, or a new figure's: side by side, or stacked if it is narrow."""
    if ax is not None:
        axes = list(np.ravel(np.array(ax, dtype=object)))
        if len(axes) != 2:
            raise ValueError("paths=True draws two panels. Pass two Axes: ax=(left, right).")
        yield own_axes(axes, width, height)
        return
    shape, rows, columns = (0.38, 1, 2) if inches(width, 1.5) >= 5.5 else (1.35, 2, 1)
    with grid(width, shape, rows, columns, height=height, default=1.5, gaps=(8.5, 7.5)) as cells:
        yield list(cells.flat)


def own_axes(axes: Sequence[object], width: Width, height: float | None) -> list[Axes]:
    """Return the user's Axes. Refuse anything else, and a size for a figure that exists already."""
    for ax in axes:
        if not isinstance(ax, Axes):
            kind = type(ax).__name__
            raise TypeError(f"ax is a {kind}. Pass one matplotlib Axes, such as axes[0].")
    if width is not None or height is not None:
        raise ValueError("width= and height= size a new figure, but ax= was given. Leave one out.")
    return [ax for ax in axes if isinstance(ax, Axes)]


def is_font_set(*keys: str) -> bool:
    """Tell whether the user has set the font size, or one of these sizes that follow from it."""
    return any(
        rcParams[key] != rcParamsDefault[key]  # type: ignore[index]
        for key in ("font.size", *keys)
    )


def _set_font_size(ax: Axes, points: float) -> None:
    if not is_font_set("xtick.labelsize", "ytick.labelsize"):
        ax.tick_params(labelsize=points - 0.5, length=points / 3, pad=points / 3)
    for label in () if is_font_set("axes.labelsize") else (ax.xaxis.label, ax.yaxis.label):
        label.set_fontsize(points)
    if not is_font_set("axes.titlesize"):
        ax.title.set_fontsize(points)
