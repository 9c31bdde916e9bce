"""The key along the top of the Axes: the marks, the thresholds and the order, in words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform
from matplotlib.typing import ColorType

from onese.figures import text
from onese.figures.markers import leading
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.reports import words
from onese.reports.numbers import to_precision

LEAST_FONT = 6  # points
_GLUE = "\N{NO-BREAK SPACE}"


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
        speaker = leading(turns)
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
        return [*entries, remark(panel, f"no 1-SE choice: {marks.why_no_choice}")]
    order = words.order(curve, marks.selections[0].best.params)
    return [*entries, remark(panel, f"Simpler: {order}", "order")]


def remark(panel: Panel, phrase: str, part: str = "notice") -> Entry:
    """Return an entry in faint ink."""
    return Entry(part, phrase, (), panel.faint(0.7))


def wrap(phrase: str, room: float, font: FontProperties, max_lines: int = 6) -> str:
    """Break a phrase into lines, never within "C = 1" or "± 1 SE", and escape it."""
    glued = re.sub(r" = |± 1 ", lambda found: found[0].replace(" ", _GLUE), phrase)
    return text.wrap(glued, room, font, max_lines).replace(_GLUE, " ")


def draw_key(
    panel: Panel,
    entries: Sequence[Entry],
    most: float = np.inf,
    left: float = 0,
    lift: bool = False,
) -> float:
    """Set the entries in lines inside the top of the Axes. Return their height in points.

    To keep within ``most``, the text shrinks, and then the order is left to the caption. The lines
    start so many points ``left`` of the Axes; ``lift`` sets them above it.
    """
    if panel.style.get("legend") is False:
        return 0
    entries = [
        entry
        for entry in entries
        if panel.style.get(entry.part) is not False
        and (not entry.samples or any(sample.get_visible() for sample in entry.samples))
    ]
    font = panel.font.copy()
    while True:
        em, (places, height) = font.get_size_in_points(), _flow(entries, panel.width + left, font)
        if height <= most or em <= LEAST_FONT:
            break
        font.set_size(max(0.9 * em, LEAST_FONT))
    if height > 1.2 * most:
        entries = [entry for entry in entries if entry.part != "order"]
        places, height = _flow(entries, panel.width + left, font)
    corner = Affine2D().translate(-left, height + 0.2 * em if lift else 0) + from_corner(panel.ax)
    # Inside a frame, a backing interrupts the grid lines.
    backing = panel.backing if panel.ax.get_frame_on() and not lift else None
    for entry, (content, x, top) in zip(entries, places, strict=True):
        baseline = top + (content.count("\n") + 0.75) * text.LINE_HEIGHT * em
        label = panel.label(entry.part, content, entry.color, fontproperties=font, bbox=backing)
        label.set(transform=corner, position=(x + em * _indent(entry), -baseline), in_layout=False)
        for artist in entry.samples:
            across = x + em * np.array([0.5] if artist.get_linestyle() == "None" else [0, 1.9])
            sample = Line2D(across, np.full(len(across), -top - text.LINE_HEIGHT * em / 2))
            sample.update_from(artist)
            sample.set(transform=corner, zorder=2 + artist.zorder, in_layout=False, clip_on=False)
            panel.ax.add_artist(sample)
    return height + 0.5 * em


def _flow(
    entries: Sequence[Entry], room: float, font: FontProperties
) -> tuple[list[tuple[str, float, float]], float]:
    """Return each entry's text, left and top, and the height of them all."""
    em = font.get_size_in_points()
    places: list[tuple[str, float, float]] = []
    x, top, bottom = np.inf, 0.0, 0.0
    for entry in entries:
        content = wrap(entry.phrase, room - em * (_indent(entry) + 0.3), font)
        length = em * _indent(entry) + text.width(content, font)
        if x + length > room or (not entry.samples and len(places) > 1):
            x, top = 0.2 * em, bottom + 0.25 * em
        places.append((content, x, top))
        x += length + em
        bottom = max(bottom, top + (content.count("\n") + 1) * text.LINE_HEIGHT * em)
    return places, bottom


def _indent(entry: Entry) -> float:
    """Return the font sizes that an entry's sample takes."""
    return max(
        (1.5 if each.get_linestyle() == "None" else 2.4 for each in entry.samples), default=0
    )
