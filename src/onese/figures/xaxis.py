"""The x axis: its scale, ticks, breaks and label."""

from functools import partial

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKUP
from matplotlib.transforms import Bbox, TransformedBbox

from onese.core.columns import is_number
from onese.figures import text
from onese.figures.panel import Panel
from onese.figures.positions import XPositions
from onese.figures.ticks import (
    NoMinorTicks,
    PlainFormatter,
    RoomyLocator,
    tick_font,
    use_plain_ticks,
)

_CUES = {-1: "(← simpler)", 0: "", 1: "(simpler →)"}


def draw_x_axis(panel: Panel, xs: XPositions, *, has_gutter: bool = False) -> None:
    """Set up the scale, ticks and label, with every candidate in view, failed or not."""
    ax = panel.ax
    in_use = ax.xaxis.get_major_formatter()
    if isinstance(in_use, PlainFormatter) and in_use.named != xs.named:
        raise ValueError(
            "This x axis already shows another curve, on which the same places stand for other "
            "values. Use Axes that don't share x, or pass against='size'."
        )
    if xs.scale == "log" and ax.get_xscale() != "log":
        ax.set_xscale("log")
    at = xs.at[~np.isnan(xs.at)]
    ends = xs.to_even(np.array([at.min(), at.max()]))
    if xs.scale == "even" or ends[0] == ends[1]:
        ends += np.array([-0.3, 0.3]) * ((abs(ends[0]) or 1) if xs.scale == "linear" else 1)
    ax.update_datalim([(end, 1) for end in xs.from_even(ends)], updatey=False)

    aside = [] if xs.scale == "even" else list(xs.named)
    usual = at[~np.isin(at, aside)]
    span = (usual.min(), usual.max())
    # One break on each side, between the numbers and the nearest place that is set aside.
    nearest = [
        *sorted(x for x in aside if x < span[0])[-1:],
        *sorted(x for x in aside if x > span[1])[:1],
    ]
    ends = np.array([nearest, np.clip(nearest, *span)])
    breaks = np.sqrt(ends.prod(axis=0)) if xs.scale == "log" else ends.mean(axis=0)
    # Round ticks would be false beyond a break, and pointless among the names of paths.
    bounds = max([-np.inf, *breaks[breaks < span[0]]]), min([np.inf, *breaks[breaks > span[1]]])
    bounds = span if has_gutter or xs.scale == "even" else bounds
    few = xs.scale == "count" and len(usual) < 200 and 2 < len(set(usual)) <= 12
    locator = RoomyLocator(
        xs.scale, bounds, aside, sorted(set(usual)) if few or xs.scale == "even" else ()
    )
    use_plain_ticks(ax.xaxis, locator, xs.named)

    on_spine = {"transform": ax.get_xaxis_transform(), "clip_on": False, "zorder": 3}
    if aside:
        slashes = {"marker": "$//$", "ms": 8, "mew": 0, "color": panel.ink}
        panel.line("axis_break", breaks, 0 * breaks, **slashes, **on_spine).set_in_layout(False)
    if xs.scale == "log" and rcParams["xtick.bottom"] and span[1] < 1e7 * span[0]:
        _draw_log_ticks(panel, span)
    if xs.scale == "even":
        _tilt_crowded_categories(panel, xs)

    label_with_cue(ax.xaxis, xs.name, xs.simpler_side, panel.width)


def label_with_cue(axis: Axis, name: str, side: int, room: float) -> None:
    """Label an x or y axis with a name, and an arrow that keeps pointing at the simpler side."""
    font = axis.label.get_fontproperties()
    cue = _CUES[-side if axis.get_inverted() else side]
    beside = 0.85 * room - text.width(cue, font)
    name = text.wrap(name, 0.9 * room, font)
    gap = "  " if text.width(name.rpartition("\n")[2], font) <= beside else "\n"
    axis.set_label_text(f"{name}{gap}{cue}".strip(), fontproperties=font, **text.PLAIN)
    changed = "xlim_changed" if axis is axis.axes.xaxis else "ylim_changed"
    axis.axes.callbacks.connect(changed, partial(_turn_cue, axis, side))


def _turn_cue(axis: Axis, side: int, _: Axes) -> None:
    side = -side if axis.get_inverted() else side
    axis.label.set_text(axis.get_label_text().replace(_CUES[-side], _CUES[side]))


class _LogTicks(Line2D):
    """Minor ticks as one line of markers: real ones would double the drawing time.

    They give way when the user changes the scale or the minor ticks, or hides the ticks.
    """

    axes: Axes

    def __init__(self, ax: Axes, span: tuple[float, float]) -> None:
        powers = np.arange(np.floor(np.log10(span[0])), np.log10(span[1]) + 1)
        at = np.outer(10**powers, range(1, 10)).ravel()
        at = at[(at >= span[0]) & (at <= span[1])]
        super().__init__(at, 0 * at, linestyle="none", color=rcParams["xtick.color"])
        self.set(marker=TICKUP if rcParams["xtick.direction"] == "in" else TICKDOWN)
        self.set(transform=ax.get_xaxis_transform(), markeredgecolor="auto")

    def draw(self, renderer: RendererBase) -> None:
        axis = self.axes.xaxis
        if (
            isinstance(axis.get_minor_locator(), NoMinorTicks)
            and axis.majorTicks[0].tick1line.get_visible()
        ):
            super().draw(renderer)


def _draw_log_ticks(panel: Panel, span: tuple[float, float]) -> None:
    ticks = panel.ax.add_line(_LogTicks(panel.ax, span))
    ticks.set_markersize(panel.scale * rcParams["xtick.minor.size"])
    ticks.set_markeredgewidth(panel.scale * rcParams["xtick.minor.width"])
    ticks.set_clip_box(TransformedBbox(Bbox([[0, -1], [1, 1]]), panel.ax.transAxes))
    panel.add("log_ticks", ticks)


def _tilt_crowded_categories(panel: Panel, xs: XPositions) -> None:
    """Unlike numbers, categories can't be read from their neighbours, so all should show."""
    if len(xs.named) > 40 or not any(
        value is not None and not is_number(value) for value in xs.named.values()
    ):
        return
    font = tick_font(panel.ax.xaxis)
    labels = PlainFormatter(xs.named).format_ticks(list(xs.named))
    widths = np.array([text.width(label, font) + font.get_size_in_points() for label in labels])
    if (widths[1:] + widths[:-1]).max(initial=0) / 2 * len(labels) > 0.85 * panel.width:
        panel.ax.tick_params("x", labelrotation=90)
