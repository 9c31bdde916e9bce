"""The marked candidates: their upright lines, labels and sizes."""

import numpy as np

from onese.core import Curve
from onese.core.columns import is_number, varies
from onese.core.names import LEAVES, meaning
from onese.core.selection import candidate
from onese.figures import text
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.positions import XPositions, shown_values
from onese.figures.size_axis import SizeAxis
from onese.figures.ticks import typeset
from onese.reports import words
from onese.reports.numbers import distinct, number

_MOST_SETTINGS = 2
_SYMBOLS = {"λ": r"\lambda", "α": r"\alpha", "γ": r"\gamma", "C": "C", "k": "k"}


def draw_marked_points(panel: Panel, marks: Marks, xs: XPositions) -> None:
    """Draw the best candidate with the bar that makes the threshold, and each rule's choice."""
    curve, best = marks.curve, marks.best
    if curve.se is not None:
        ends = curve.mean[best] + curve.se[best] * np.array([-1, 1])
        caps = {"marker": "_", "ms": 6, "mew": 1.3, "solid_capstyle": "butt"}
        bar = {"color": panel.mark_look(0)[0], "ls": "-", "lw": 1.6, "zorder": 4}
        panel.line("best_bar", xs.at[[best, best]], ends, **bar, **caps)
    draw_markers(panel, marks, xs.at, curve.mean)


def draw_markers(panel: Panel, marks: Marks, x: np.ndarray, y: np.ndarray) -> None:
    """Draw the best candidate's marker and each choice's, given every candidate's coordinates."""
    for turn, position in enumerate(marks.positions):
        color, _, marker = panel.mark_look(turn)
        # Where marks coincide, each shows around the one in front of it.
        size = 9 + 3 * marks.positions[:turn].count(position) if turn else 6.5
        look = {"marker": marker, "ms": size, "color": color, "mec": panel.paper}
        point = x[[position]], y[[position]]
        panel.line("chosen" if turn else "best", *point, zorder=5 - 0.01 * turn, **look)


def draw_marker_lines(panel: Panel, marks: Marks, xs: XPositions, *, labelled: bool = True) -> None:
    """Draw a line through each marked candidate, with one label where several coincide."""
    for turn, position in enumerate(marks.positions):
        if panel.series and not turn:  # among several sources, only the choices have lines
            continue
        part = "chosen" if turn else "best"
        color, dashes, _ = panel.mark_look(turn)
        line = panel.ax.axvline(xs.at[position], color=color, ls=dashes, marker="none", zorder=2)
        line.set_linewidth(panel.scale * (1 if panel.series else 1.1))
        panel.add(f"{part}_line", line)
        sharing = [other for other, at in enumerate(marks.positions) if at == position]
        label = None
        if turn != leading(sharing):
            line.set_alpha(0)
        elif labelled:
            label = panel.label(
                f"{part}_label", _label(panel, marks, sharing), color, bbox=panel.backing
            )
        panel.layout.vlines.append((line, label))


def leading(sharing: list[int]) -> int:
    """Return which of the marks on one candidate styles them all: the first rule's."""
    return next((turn for turn in sharing if turn), 0)


def _label(panel: Panel, marks: Marks, sharing: list[int]) -> str:
    position = marks.positions[sharing[0]]
    if panel.series:
        return f"{panel.series.short_name}: {number(candidate(marks.curve, position).size)}"
    return _first_line(marks, sharing, panel) + _other_settings(marks, position, panel)


def _other_settings(marks: Marks, position: int, panel: Panel) -> str:
    """Name, on further lines, the parameters that neither the label nor a legend gives."""
    curve = marks.curve
    if not curve.others or curve.order.held:
        return ""
    is_unnamed = _is_named_by_size(curve) and not words.size_is_x(curve)
    names = [curve.param, *curve.others] if is_unnamed else list(curve.others)
    if len(names) > _MOST_SETTINGS:  # then only those in which the marked candidates differ
        names = [name for name in names if varies(curve.params[name][marks.positions])]
    if len(names) > _MOST_SETTINGS:  # more would crowd out the data; the caption has them all
        return ""
    settings = (words.setting(curve, curve.params_at(position), (name,)) for name in names)
    return "".join(
        f"\n{text.shorten(line, 0.6 * panel.width, panel.font)}" for line in settings if line
    )


def _is_named_by_size(curve: Curve) -> bool:
    is_pruning = curve.size_name == LEAVES and meaning(curve.param).scale == "even"
    return words.size_is_x(curve) or is_pruning or (curve.order.by == "size" and bool(curve.others))


def _first_line(marks: Marks, sharing: list[int], panel: Panel) -> str:
    curve, room = marks.curve, 0.8 * panel.width
    rules = [selection.rule for selection in marks.selections]
    found = candidate(curve, marks.positions[sharing[0]])
    given = shown_values(curve, curve.param)[marks.positions].tolist()
    value = distinct(given)[sharing[0]]
    value = (
        typeset(value)
        if is_number(given[sharing[0]])
        else text.shorten(value, room / 2, panel.font)
    )
    name = words.param_name(curve)
    by_size = _is_named_by_size(curve)
    if name in _SYMBOLS and not by_size:
        tags = [
            words.best_word(curve),
            *(rule.tag.replace("%", r"\%").replace(" ", r"\,") for rule in rules),
        ]
        terms = [rf"${_SYMBOLS[name]}_\mathrm{{{tags[n]}}}$" for n in sharing]
        return " = ".join([*terms, value])
    names = [words.best_word(curve), *(rule.label for rule in rules)]
    who = " and ".join(names[n] for n in sharing)
    if by_size and found.size is not None:
        what, value = text.literal(words.counted(found.size, curve.size_name)), number(found.size)
    else:
        what = f"{text.literal(name)} = {value}"
    # Two labels may have to share the width.
    if text.width(f"{who}: {what}", panel.font) < room * (0.65 if len(sharing) == 1 else 1):
        return f"{who}: {what}"
    fits = text.width(f"{who} at {value}", panel.font) < room
    return f"{who} at {value}" if fits else f"{who}\nat {value}"


def draw_sizes(panel: Panel, marks: Marks, xs: XPositions, rows: np.ndarray) -> None:
    """Draw the top axis for these candidates, unless sizes are unknown, equal or on the x axis."""
    curve = marks.curve
    if curve.size is None or xs.shows_size:
        return
    sizes = curve.size[[*rows, *marks.positions]]
    if len(rows) > 1 and (sizes == sizes[0]).all():  # a row of equal numbers would say nothing
        return
    sharing: dict[tuple[float, float], list[int]] = {}
    for turn, position in enumerate(marks.positions):
        if not np.isnan(curve.size[position]):
            sharing.setdefault((xs.at[position], curve.size[position]), []).append(turn)
    marked = [(*key, panel.mark_look(leading(turns))[0]) for key, turns in sharing.items()]
    title, groups = curve.size_name, curve.group[rows]
    if curve.others and len(rows) > 1 and (groups == groups[0]).all():
        if not marks.in_chosen_group[marks.positions].all():
            rows = rows[:0]  # one curve's sizes would be misread beside another's
        elif len(curve.others) <= 2:
            title += f" at {words.setting(curve, curve.params_at(rows[0]), curve.others)}"
    SizeAxis(panel, xs.at[rows], curve.size[rows], marked, title)
