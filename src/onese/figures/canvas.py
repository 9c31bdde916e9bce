"""New figures, at a journal's widths."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from onese.core.columns import is_number
from onese.core.errors import KeywordError

Width = str | float | None
COLUMN_INCHES = {"single": 3.4, "double": 7.0}
_PADDING = 4  # points


class FittedFigure(Figure):
    """A figure whose one Axes fills it, leaving just the room that the labels need.

    A layout engine would do the same, but draws everything twice and measures it four times.
    This stands aside once the user adds an Axes, a figure title, or a layout of their own.
    """

    _fitted: tuple[float, ...] | None = None

    def draw(self, renderer: Any) -> None:
        is_bare = len(self.axes) == 1 and not (self.texts or self.legends)
        # bbox_inches="tight" has measured the figure already, and crops it by moving its origin.
        uncropped = np.allclose(
            self.transFigure.transform([[0, 0], [1, 1]]), self.bbox.get_points()
        )
        if is_bare and uncropped and self.get_layout_engine() is None and self._is_untouched():
            self.fit(renderer)
        super().draw(renderer)

    def fit(self, renderer: Any = None) -> None:
        """Set the margins: to a guess, and then, given a renderer, to what the labels take."""
        # Always starting from the guess makes every drawing the same.
        size = 72 * self.get_size_inches()
        em = self.axes[0].xaxis.label.get_fontproperties().get_size_in_points()
        self._set_margins(em * np.array([[6.5, 4], [1, 3.5]]) / size)
        ax, margins = self.axes[0], np.zeros((2, 2))
        for _ in range(0 if renderer is None else 3):
            ticks, outer = _ticks(ax), ax.get_tightbbox(renderer)
            assert outer is not None
            overhang = (outer.get_points() - ax.bbox.get_points()) * [[-1], [1]] / self.bbox.size
            margins = np.maximum(margins, overhang + _PADDING / size)
            self._set_margins(margins)
            if _ticks(ax) == ticks:  # otherwise their labels must be measured again
                break

    def lengthen(self, inches: float) -> None:
        """Make the figure taller."""
        self.set_figheight(self.get_figheight() + inches)
        self.fit()

    def _set_margins(self, margins: np.ndarray) -> None:
        (left, bottom), (right, top) = margins.clip(0, [[0.6], [0.35]])
        self.subplots_adjust(left, bottom, 1 - right, 1 - top)
        self._fitted = self.axes[0].get_position().bounds

    def _is_untouched(self) -> bool:
        return self._fitted == self.axes[0].get_position().bounds


def _ticks(ax: Axes) -> list[list[float]]:
    return [list(axis.get_majorticklocs()) for axis in (ax.xaxis, ax.yaxis)]


def size_in_points(ax: Axes) -> np.ndarray:
    """Return the width and height of the Axes."""
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def inches(width: Any) -> float:
    """Return a named or numeric width in inches."""
    across = COLUMN_INCHES.get(width) if isinstance(width, str) else width
    if across is None or not (is_number(across) and 1 <= across <= 100):
        raise KeywordError({"width": width}, ". Pass 'single', 'double', or inches from 1 to 100.")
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
    **layout: Any,
) -> Iterator[np.ndarray]:
    """Open a figure that is by default ``shape`` times as tall as wide; close it if drawing fails.

    Without a width it is ``default`` times as wide as the style sheet's.
    """
    across = default * rcParams["figure.figsize"][0] if width is None else inches(width)
    if height is not None and not (is_number(height) and 1 <= height <= 100):
        raise KeywordError({"height": height}, ". Pass inches from 1 to 100.")
    import matplotlib.pyplot as plt

    alone = rows == columns == 1
    narrow = across / columns < 4.5
    tall = across * shape * (1.15 if narrow else 1) if height is None else height
    figure = plt.figure(
        figsize=(across, tall),
        FigureClass=FittedFigure if alone else Figure,
        layout=None if alone else "constrained",
    )
    try:
        axes = figure.subplots(rows, columns, squeeze=False, **layout)
        for ax in axes.flat:
            if width is not None:
                _set_font_size(ax, 8 if narrow else 9 if across <= 7.5 else 11)
        if isinstance(figure, FittedFigure):
            figure.fit()
        yield axes
    except Exception:
        plt.close(figure)
        raise


@contextmanager
def single(
    ax: Axes | None,
    width: Width,
    height: float | None = None,
    *,
    shape: float = 0.66,
    least_ems: float = 0,
) -> Iterator[Axes]:
    """Yield the user's Axes, or a new figure's that is at least so many font sizes tall."""
    if ax is None:
        with grid(width, shape, height=height) as axes:
            figure, em = axes[0, 0].figure, axes[0, 0].xaxis.label.get_size()
            if height is None and (lacking := least_ems * em / 72 - figure.get_figheight()) > 0:
                figure.lengthen(lacking)
            yield axes[0, 0]
        return
    if not isinstance(ax, Axes):
        raise TypeError(f"ax is a {type(ax).__name__}. Pass one matplotlib Axes, such as axes[0].")
    if width is not None or height is not None:
        raise ValueError("width= and height= size a new figure, but ax= was given. Leave one out.")
    yield ax


def _set_font_size(ax: Axes, points: float) -> None:
    ax.tick_params(labelsize=points - 0.5, length=points / 3, pad=points / 3)
    for label in (ax.xaxis.label, ax.yaxis.label, ax.title):
        label.set_fontsize(points)
