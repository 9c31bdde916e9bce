"""The x axis: where each candidate stands, and how that is labelled."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.markers import TICKDOWN, TICKUP
from matplotlib.transforms import Bbox, TransformedBbox

from onese.core import Curve, order
from onese.core.checks import one_of
from onese.core.columns import codes
from onese.core.curve import SCALES
from onese.core.names import meaning
from onese.figures import text
from onese.figures.theme import Pen
from onese.figures.ticks import PlainFormatter, RoomyLocator, use_plain_ticks
from onese.reports import words

_CUES = {-1: "(← simpler)", 0: "", 1: "(simpler →)"}


@dataclass(frozen=True, eq=False)
class Abscissa:
    """Candidates' positions along the x axis."""

    at: np.ndarray
    name: str
    scale: str
    simpler_side: int  # -1 left, 1 right, 0 neither
    named: dict[float, Any] = field(default_factory=dict)  # positions that aren't their value
    shows_size: bool = False

    def evenly(self, at: np.ndarray) -> np.ndarray:
        """Return positions in units that are proportional to distance on the page."""
        return np.log10(at) if self.scale == "log" else at

    def unevenly(self, distance: np.ndarray) -> np.ndarray:
        """Undo :meth:`evenly`."""
        return 10**distance if self.scale == "log" else distance


def abscissa(curve: Curve, against: str | None, scale: str | None) -> Abscissa:
    """Place a curve's candidates by their parameter or by their size."""
    one_of(against, "against", (None, "param", "size"))
    if against == "size" or (against is None and curve.simpler == "size"):
        if curve.size is None or np.isnan(curve.size[~curve.failed]).any():
            raise ValueError(
                "against='size' needs each candidate's size. Pass the data (X and y) with a "
                "fitted search, or size= with a table."
            )
        return by_size(curve.size, curve.size_name, scale)
    one_of(scale, "xscale", (None, *SCALES))
    way = curve.order.ways.get(curve.param)
    name, x = words.param_name(curve), curve.x
    shows_size = words.size_is_x(curve)
    if shows_size:
        name = curve.size_name
    if isinstance(way, tuple):
        places = order.complexity(way, x, curve.params[curve.param])
        return _even(x, tuple(x[np.argsort(places, kind="stable")].tolist()), name, shows_size)
    if way is None and x.dtype == object:
        return _even(x, way, name, shows_size)
    side = {"smaller": -1, "larger": 1}.get(str(way), 0)
    values = x.astype(float) if x.dtype != object else -side * order.complexity(str(way), x, x)
    finite = values[np.isfinite(values)]
    declared = curve.scale or meaning(curve.param).scale
    scale = scale or (_scale_of(finite) if declared in (None, "count") else declared)
    if scale == "log" and (finite < 0).any():
        scale = "linear"
    if scale == "even" or not finite[finite != 0].size:
        return _even(x, way, name, shows_size)
    at, named = _set_aside(values, x, scale)
    return Abscissa(at, name, scale, side, named, shows_size)


def by_size(size: np.ndarray, name: str, scale: str | None) -> Abscissa:
    """Place candidates by a measure that grows with complexity."""
    one_of(scale, "xscale", (None, "log", "linear", "count"))
    known = size[~np.isnan(size)]
    if scale is None:
        wide = known.min() >= 1 and known.max() >= 150 * known.min()
        scale = "log" if wide else "linear" if (known % 1).any() else "count"
    at, named = _set_aside(size, size, scale)
    return Abscissa(at, name, scale, -1, named, shows_size=True)


def _scale_of(values: np.ndarray) -> str:
    """Choose a scale for counts, and for a parameter whose name doesn't give one."""
    positive = values[values > 0]
    if positive.size > 2 and values.min() >= 0 and positive.max() >= 50 * positive.min():
        middle, low, high = np.median(positive), positive.min(), positive.max()
        if middle < low + 0.2 * (high - low):  # a linear axis would crush half the candidates
            return "log"
    return "linear" if (values % 1).any() else "count"


def _even(x: np.ndarray, way: Any, name: str, shows_size: bool) -> Abscissa:
    steps = codes(x if way is None else order.complexity(way, x, x))
    first = np.unique(steps, return_index=True)[1]
    if way is None and x.dtype == object:  # categories keep the source's order
        steps, first = np.argsort(np.argsort(first))[steps], np.sort(first)
    named: dict[float, Any] = dict(enumerate(x[first].tolist()))
    return Abscissa(steps.astype(float), name, "even", -bool(way), named, shows_size)


def _set_aside(values: np.ndarray, x: np.ndarray, scale: str) -> tuple[np.ndarray, dict]:
    """Give 0 on a log axis, and "no limit" on any, a place just beyond the other values."""
    with np.errstate(divide="ignore", invalid="ignore"):
        even = np.log10(np.where(values < 0, 0, values)) if scale == "log" else values
    at, named = values.copy(), {}
    if np.isinf(even).any() and np.isfinite(even).any():
        usual = np.unique(even[np.isfinite(even)])
        gap = np.ptp(usual) / np.clip(len(usual), 4, 7) or 1
        for end, beyond in ((-np.inf, usual[0] - gap), (np.inf, usual[-1] + gap)):
            if (rows := even == end).any():
                at[rows] = place = 10**beyond if scale == "log" else beyond
                named[place] = order.plain(x[rows][0])
    return at, named


def draw_axis(pen: Pen, along: Abscissa, *, has_gutter: bool = False) -> None:
    """Set up the scale, ticks and label, with every candidate in view, failed or not."""
    ax = pen.ax
    in_use = ax.xaxis.get_major_formatter()
    if isinstance(in_use, PlainFormatter) and in_use.named != along.named:
        raise ValueError(
            "This x axis already shows another curve, on which the same places stand for other "
            "values. Use Axes that don't share x, or pass against='size'."
        )
    if along.scale == "log" and ax.get_xscale() != "log":
        ax.set_xscale("log")
    at = along.at[~np.isnan(along.at)]
    ends = along.evenly(np.array([at.min(), at.max()]))
    if along.scale == "even" or ends[0] == ends[1]:
        ends += np.array([-0.3, 0.3]) * ((abs(ends[0]) or 1) if along.scale == "linear" else 1)
    ax.update_datalim([(end, 1) for end in along.unevenly(ends)], updatey=False)

    aside = [] if along.scale == "even" else list(along.named)
    usual = at[~np.isin(at, aside)]
    span = (usual.min(), usual.max())
    ends = np.array([np.array(aside), np.clip(aside, *span)])
    breaks = np.sqrt(ends.prod(axis=0)) if along.scale == "log" else ends.mean(axis=0)
    # Round ticks would be false beyond a break, and pointless among the names of paths.
    bounds = max([-np.inf, *breaks[breaks < span[0]]]), min([np.inf, *breaks[breaks > span[1]]])
    bounds = span if has_gutter or along.scale == "even" else bounds
    few = along.scale == "count" and len(usual) < 200 and 2 < len(set(usual)) <= 12
    locator = RoomyLocator(along.scale, bounds, aside, sorted(set(usual)) if few else ())
    use_plain_ticks(ax.xaxis, locator, along.named)

    on_spine = {"transform": ax.get_xaxis_transform(), "clip_on": False, "zorder": 3}
    if aside:
        slashes = {"marker": "$//$", "ms": 8, "mew": 0, "color": pen.ink}
        pen.line("axis_break", breaks, 0 * breaks, **slashes, **on_spine).set_in_layout(False)
    if along.scale == "log" and rcParams["xtick.bottom"] and span[1] < 1e7 * span[0]:
        _draw_log_ticks(pen, span)
    if along.scale == "even":
        _tilt_crowded_categories(pen, along)

    font = ax.xaxis.label.get_fontproperties()
    cue = _CUES[along.simpler_side * (-1 if ax.xaxis_inverted() else 1)]
    name = text.wrap(along.name, 0.85 * pen.width - text.width(cue, font), font)
    ax.set_xlabel(f"{name}  {cue}".strip(), fontproperties=font, **text.PLAIN)
    ax.callbacks.connect("xlim_changed", partial(_turn_cue, along.simpler_side))


def _turn_cue(side: int, ax: Axes) -> None:
    """Keep the arrow pointing at the simpler models when the user inverts the axis."""
    side = -side if ax.xaxis_inverted() else side
    ax.xaxis.label.set_text(ax.get_xlabel().replace(_CUES[-side], _CUES[side]))


def _draw_log_ticks(pen: Pen, span: tuple[float, float]) -> None:
    # One line of markers: as real minor ticks they would double the drawing time.
    powers = np.arange(np.floor(np.log10(span[0])), np.log10(span[1]) + 1)
    at = np.outer(10**powers, range(1, 10)).ravel()
    at = at[(at >= span[0]) & (at <= span[1])]
    pen.line(
        "log_ticks",
        at,
        0 * at,
        marker=TICKUP if rcParams["xtick.direction"] == "in" else TICKDOWN,
        ms=rcParams["xtick.minor.size"],
        mew=rcParams["xtick.minor.width"],
        color=rcParams["xtick.color"],
        transform=pen.ax.get_xaxis_transform(),
    ).set_clip_box(TransformedBbox(Bbox([[0, -1], [1, 1]]), pen.ax.transAxes))


def _tilt_crowded_categories(pen: Pen, along: Abscissa) -> None:
    """Unlike numbers, categories can't be read from their neighbours, so all should show."""
    if len(along.named) > 40 or not any(
        value is not None and not order.is_number(value) for value in along.named.values()
    ):
        return
    font = pen.ax.xaxis.get_major_ticks(1)[0].label1.get_fontproperties()
    labels = PlainFormatter(along.named).format_ticks(list(along.named))
    widest = max(text.width(label, font) for label in labels) + font.get_size_in_points()
    if widest * len(labels) > 0.8 * pen.width:
        pen.ax.tick_params("x", labelrotation=90)
