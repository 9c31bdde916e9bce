"""Room for the key and for long names, in a new figure or within the user's Axes."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase

from onese.figures.fitted import FittedFigure, size_in_points
from onese.figures.panel import Panel
from onese.figures.ticks import tick_font


class Headroom(Artist):
    """Keeps rows 0 to ``n - 1`` below the key at any size, until the user sets the y limits."""

    axes: Axes
    zorder = -2

    def __init__(self, ax: Axes, n: int, points: float) -> None:
        super().__init__()
        self._n, self._points = n, points
        ax.add_artist(self).set_clip_on(False)
        self._set_limits()

    def draw(self, renderer: RendererBase) -> None:
        self._set_limits()

    def _set_limits(self) -> None:
        ax = self.axes
        if ax.get_autoscaley_on():
            span = self._n / (1 - min(self._points / size_in_points(ax)[1], 0.8))
            foot, way = (self._n - 0.5, -1) if ax.yaxis_inverted() else (-0.5, 1)
            ax.set_ylim(foot, foot + way * span, auto=None)


def grow(panel: Panel, points: float) -> None:
    """Give a new figure the height at which its Axes is so many points tall."""
    figure = panel.ax.figure
    assert isinstance(figure, FittedFigure)
    figure.lengthen((points - panel.height) / 72)
    panel.height = points


def give_up(panel: Panel, left: float = 0, below: float = 0) -> None:
    """Give points of the Axes to its tick labels, as a layout will, or else as a colorbar does."""
    ax, figure = panel.ax, panel.ax.get_figure(root=True)
    left, below = min(max(left, 0), panel.width / 2), min(max(below, 0), panel.height / 2)
    if (
        (left or below)
        and figure
        and not (isinstance(figure, FittedFigure) or figure.get_layout_engine())
    ):
        box = ax.get_position()
        box.p0 += (box.width * left / panel.width, box.height * below / panel.height)
        ax.set_position(box)
        ax.set_in_layout(True)
    panel.width, panel.height = panel.width - left, panel.height - below


def match_ticks(panel: Panel) -> None:
    """Shrink the tick labels with the rest of the text, where the Axes is small."""
    if (size := panel.font.get_size_in_points()) < 0.9 * tick_font(
        panel.ax.xaxis
    ).get_size_in_points():
        panel.ax.tick_params(labelsize=size)
