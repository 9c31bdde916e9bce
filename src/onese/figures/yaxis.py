"""The y axis: its scale and label, and what is left off it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D

from onese.core import Curve
from onese.core.checks import one_of
from onese.core.metric_names import look_up
from onese.figures import text
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.positions import XPositions
from onese.figures.ticks import RoomyLocator, use_plain_ticks
from onese.reports import words
from onese.reports.numbers import number

_LOG_FROM = 8  # worst error over best, beyond which a linear axis would flatten the decision
_OTHERS = 3  # times the deciding curve's range
_FAR, _GAP = 40, 3  # an outlier is so many SEs behind, and so many times as far as the rest


class YScale(NamedTuple):
    """The scale, and the loss beyond which candidates are marked at the edge instead."""

    scale: str
    cutoff: float = np.inf
    is_asked_for: bool = False

    def on(self, ax: Axes) -> str:
        """Return the scale for an Axes: its own, if the user has set one or shares it."""
        is_taken = ax.get_yscale() != "linear" or ax.get_shared_y_axes().joined(ax, ax)
        return ax.get_yscale() if is_taken and not self.is_asked_for else self.scale


def choose_y_scale(
    all_marks: Sequence[Marks], behind: Sequence[np.ndarray], yscale: str | None
) -> YScale:
    """Keep the decision readable, unless a scale is asked for. ``behind`` is also drawn."""
    one_of(yscale, "yscale", (None, "linear", "log"))
    curves = [marks.curve for marks in all_marks]
    least = min(np.nanmin(values) for values in (*(curve.mean for curve in curves), *behind))
    if yscale == "log" and least <= 0:
        raise ValueError("yscale='log' would hide values at or below 0. Pass yscale='linear'.")
    if yscale is not None:
        return YScale(yscale, is_asked_for=True)
    loss = np.sort(np.concatenate([curve.loss[~curve.failed] for curve in curves]))
    margin = max(_reach(marks) for marks in all_marks) - loss[0]
    behind_by = np.maximum(loss - loss[0], margin)
    is_jump = behind_by[1:] > np.maximum(_GAP * behind_by[:-1], _FAR * (margin or behind_by[:-1]))
    is_jump &= (np.arange(1, len(loss)) >= max(len(loss) / 2, 3)) & (behind_by[:-1] > 0)
    worst = loss[0] + behind_by[is_jump.argmax() if is_jump.any() else -1]
    cap = max(map(_room_for_others, all_marks))
    is_cut = is_jump.any() or worst > cap
    worst = loss[loss <= cap][-1] if worst > cap else worst
    is_wide = 0 < _LOG_FROM * loss[0] < worst and least > loss[0] / 100 and margin < loss[0]
    return YScale("log" if is_wide else "linear", worst + 1e-9 * abs(worst) if is_cut else np.inf)


def _room_for_others(marks: Marks) -> float:
    """Return the worst loss that other settings may show without flattening the deciding curve."""
    own = marks.curve.loss[marks.in_chosen_group]
    best, worst = np.nanmin(own), max(np.nanmax(own), _reach(marks))
    return best + _OTHERS * (worst - best) if marks.curve.order.held and worst > best else np.inf


def _reach(marks: Marks) -> float:
    """Return the worst loss that plays a part in the decision."""
    curve, best = marks.curve, marks.best
    se = 0 if curve.se is None else np.nan_to_num(curve.se[best])
    levels = [value for rule, _, value, _ in marks.thresholds if not rule.per_candidate]
    sign = -1 if curve.greater_is_better else 1
    return max(curve.loss[best] + se, *curve.loss[marks.positions], *(sign * np.array(levels)))


def leave_out_far(panel: Panel, curves: Sequence[tuple[Curve, XPositions]], cutoff: float) -> None:
    """End the y axis before the outliers, and point to them from its edge."""
    ax, is_score = panel.ax, curves[0][0].greater_is_better
    at, mean, loss = (
        np.concatenate(parts)
        for parts in zip(*((xs.at, c.mean, c.loss) for c, xs in curves), strict=True)
    )
    far = loss > cutoff
    if not far.any():
        return
    se = np.concatenate([0 * c.mean if c.se is None else np.nan_to_num(c.se) for c, _ in curves])
    near = loss <= cutoff  # never empty: it holds the best candidate
    sign = -1 if is_score else 1
    start = np.nanmin([*(loss - se)[near], *_drawn(panel, "train", sign)])
    end = max(cutoff, *(loss + se)[near])
    ax.dataLim.intervaly = sorted((sign * start, sign * (end + 0.1 * (end - start))))
    for line in panel.artists.get("line", ()):  # it would shoot through the labels
        line.set_ydata(np.where(sign * line.get_ydata() > cutoff, np.nan, line.get_ydata()))
    point_off_scale(panel, at[far], mean[far], is_score=is_score)


def point_off_scale(
    panel: Panel, at: np.ndarray, mean: np.ndarray, *, is_score: bool, horizontal: bool = False
) -> None:
    """Point from the edge to means that lie beyond it, and give the worst in the legend."""
    ax, worst = panel.ax, number(mean.min() if is_score else mean.max()).replace("-", "−")
    pointer = _OffScale(at, mean, horizontal=horizontal)
    pointer.set(
        marker=("><" if horizontal else "^v")[is_score], color=panel.ink, ms=5 * panel.scale
    )
    pointer.set(
        transform=ax.get_yaxis_transform() if horizontal else ax.get_xaxis_transform(), zorder=4
    )
    panel.add("off_scale", ax.add_artist(pointer), f"off scale, to {worst}")


def _drawn(panel: Panel, part: str, sign: int) -> list[float]:
    return [sign * y for line in panel.artists.get(part, ()) for y in line.get_ydata()]


class _OffScale(Line2D):
    """Triangles at the edge of the Axes, for as long as their points lie beyond it."""

    axes: Axes

    def __init__(self, at: np.ndarray, mean: np.ndarray, *, horizontal: bool = False) -> None:
        self._turn = slice(None, None, -1 if horizontal else 1)
        self._points = np.column_stack([at, mean])
        super().__init__([], [], linestyle="none")
        self.set_data([at, np.full(len(at), np.nan)][self._turn])

    def draw(self, renderer: RendererBase) -> None:
        to_axes = self.axes.transData - self.axes.transAxes
        share = to_axes.transform(self._points[:, self._turn])[:, self._turn][:, 1]
        edge = np.select([share > 1, share < 0], [0.985, 0.015], np.nan)
        self.set_data([self._points[:, 0], edge][self._turn])
        super().draw(renderer)


def label_errors(panel: Panel, curves: Sequence[Curve], scale: str) -> None:
    """Set up the y axis: its scale, and a label that names the metric and the SE method."""
    ax = panel.ax
    if scale != ax.get_yscale():
        ax.set_yscale(scale)
    known, highest = look_up(curves[0].metric), max(np.nanmax(curve.mean) for curve in curves)
    is_share = known and known.is_score and 0 < highest <= 1  # room for labels is no score above 1
    use_plain_ticks(ax.yaxis, RoomyLocator(span=(-np.inf, 1 + 1e-9 if is_share else np.inf)))
    metric, detail = error_title(curves)
    labels = panel.layout.y_labels
    for is_log in (True, False):
        labels[is_log] = _fitted(panel, (metric, f"({detail}{', log scale' if is_log else ''})"))
    ax.yaxis.label.set(text=labels[scale == "log"], **text.PLAIN)


def error_title(curves: Sequence[Curve]) -> tuple[str, str]:
    """Return the metric, and how it was cross-validated."""
    designs = {curve.splits.name for curve in curves}
    methods = {curve.se_method for curve in curves if curve.se is not None}
    kinds = {"pooled": "pooled ", "nadeau-bengio": "Nadeau–Bengio "}
    detail = designs.pop() if len(designs) == 1 else "CV"
    if methods:
        detail += f", ± 1 {kinds.get(methods.pop(), '') if len(methods) == 1 else ''}SE"
    return words.metric_name(next((curve for curve in curves if curve.metric), curves[0])), detail


def label_y(panel: Panel, *phrases: str) -> None:
    """Label the y axis on one line if it fits, and otherwise phrase by phrase."""
    panel.ax.yaxis.label.set(text=_fitted(panel, phrases), **text.PLAIN)


def _fitted(panel: Panel, phrases: Sequence[str]) -> str:
    font = panel.ax.yaxis.label.get_fontproperties()
    return text.by_phrase(phrases, panel.height, font, max_lines=3)
