"""The key along the top of the Axes: the marks, the thresholds and the order, in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform
from matplotlib.typing import ColorType

from onese.figures import text
from onese.figures.canvas import FittedFigure, size_in_points
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.reports import words
from onese.reports.numbers import to_precision


class Entry(NamedTuple):
    """A phrase of the key, after a sample of the artists that it explains."""

    part: str
    phrase: str
    samples: Sequence[Line2D] = ()
    color: ColorType | None = None


def from_corner(ax: Axes) -> Transform:
    """Return coordinates in points from the top left corner of the Axes."""
    inches = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans
    return inches + ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]


def mean_text(marks: Marks, value: float) -> str:
    """Return a mean or threshold to the precision of the best candidate's SE."""
    se = None if marks.curve.se is None else np.nan_to_num(marks.curve.se[marks.best])
    return to_precision(value, se).replace("-", "−")


def marked(panel: Panel, marks: Marks) -> dict[int, Entry]:
    """Return what each marked candidate is called, by position. Marks may share a candidate."""
    names = [words.best_word(marks.curve), *(each.rule.label for each in marks.selections)]
    markers = [*panel.artists.get("best", ()), *panel.artists.get("chosen", ())]
    entries = {}
    for position in marks.positions:
        turns = [turn for turn, at in enumerate(marks.positions) if at == position]
        speaker = next(filter(None, turns), 0)
        entries[position] = Entry(
            "chosen_label" if speaker else "best_label",
            words.listed([names[turn] for turn in turns]),
            [markers[turn] for turn in turns],
            panel.mark_look(speaker)[0],
        )
    return entries


def explain(panel: Panel, marks: Marks, names: Sequence[str] = ()) -> list[Entry]:
    """Return the entries for what a panel shows. ``names`` are the marked candidates'."""
    curve, entries = marks.curve, []
    for position, entry in marked(panel, marks).items():
        mean = mean_text(marks, curve.mean[position])
        what = f"{names[marks.positions.index(position)]} ({mean})" if names else mean
        entries.append(entry._replace(phrase=f"{entry.phrase}: {what}"))
    for line, each in zip(panel.artists.get("threshold", ()), marks.thresholds, strict=True):
        phrase = words.threshold_name(curve, each.rule.label)
        if not isinstance(each.value, np.ndarray):
            phrase += f" = {mean_text(marks, each.value)}"
        entries.append(Entry("threshold_label", phrase, [line]))
    for phrase, line in panel.legend_entries.items():
        assert isinstance(line, Line2D)
        entries.append(Entry("legend", phrase, [line]))
    if not marks.selections:
        lacking = "no SE" if curve.order.by else "no order given"
        return [*entries, remark(panel, f"no 1-SE choice: {lacking}")]
    order = words.order(curve, marks.selections[0].best.params)
    return [*entries, remark(panel, f"Simpler: {order}", "order")]


def remark(panel: Panel, phrase: str, part: str = "notice") -> Entry:
    """Return an entry in faint ink."""
    return Entry(part, phrase, (), panel.faint(0.7))


def draw_key(panel: Panel, entries: Sequence[Entry], left: float = 0, above: bool = False) -> float:
    """Set the entries in lines inside the top of the Axes, or ``above`` it. Return their height.

    The lines start so many points ``left`` of the Axes.
    """
    if panel.style.get("legend") is False:
        return 0
    em, room = panel.font.get_size_in_points(), panel.width + left
    line_height, shift = text.LINE_HEIGHT * em, Affine2D().translate(-left, 0)
    corner = shift + from_corner(panel.ax)
    # Inside a frame, a backing interrupts the grid lines.
    backing = panel.backing if panel.ax.get_frame_on() and not above else None
    x, top, bottom = 0.0, 0.0, 0.0
    for part, phrase, samples, color in entries:
        if panel.style.get(part) is False or (
            samples and not any(map(Artist.get_visible, samples))
        ):
            continue
        is_line = any(sample.get_linestyle() != "None" for sample in samples)
        indent = em * (2.4 if is_line else 1.5 if samples else 0)
        content = text.wrap(phrase, room - indent - 0.3 * em, panel.font, max_lines=6)
        length = indent + text.width(content, panel.font) + 0.3 * em
        if x == 0 or x + length > room:
            x, top = 0, bottom + 0.25 * em
        baseline = top + (content.count("\n") + 0.75) * line_height
        label = panel.label(part, content, color, in_layout=False, bbox=backing)
        label.set(transform=corner, position=(x + 0.2 * em + indent, -baseline))
        for artist in samples:
            across = np.array([0, 1.9] if is_line else [0.5]) * em + x + 0.2 * em
            sample = Line2D(across, np.full(len(across), -top - line_height / 2))
            sample.update_from(artist)
            sample.set(transform=corner, zorder=2 + artist.zorder, in_layout=False, clip_on=False)
            panel.ax.add_artist(sample)
        x, bottom = x + length + 0.6 * em, max(bottom, baseline + 0.25 * line_height)
    shift.translate(0, bottom + 0.1 * em if above else 0)
    return bottom + 0.5 * em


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
            key = min(self._points / size_in_points(ax)[1], 0.8)
            span = self._n / (1 - key) * (-1 if ax.yaxis_inverted() else 1)
            foot = self._n - 0.5 if ax.yaxis_inverted() else -0.5
            ax.set_ylim(foot, foot + span, auto=None)


def grow(panel: Panel, points: float) -> None:
    """Give a new figure the height at which its Axes is so many points tall."""
    figure = panel.ax.figure
    assert isinstance(figure, FittedFigure)
    figure.lengthen((points - panel.height) / 72)
    panel.height = points
