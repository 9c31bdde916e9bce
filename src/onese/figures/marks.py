"""The marked candidates: their upright lines, labels and sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onese.core import Curve
from onese.core.columns import is_number, plain
from onese.core.names import LEAVES, meaning
from onese.core.rules import Rule, listed_rules
from onese.core.selection import Selection, allows_no_choice, candidate, decide, find_best
from onese.figures import text
from onese.figures.abscissa import Abscissa
from onese.figures.placement import Placer
from onese.figures.size_axis import SizeAxis
from onese.figures.theme import DASHES, SHAPES, Pen
from onese.figures.ticks import typeset
from onese.reports import words
from onese.reports.numbers import distinct, number

Rules = Rule | Sequence[Rule] | None
_SYMBOLS = {"λ": r"\lambda", "α": r"\alpha", "γ": r"\gamma", "C": "C", "k": "k"}


@dataclass(frozen=True, eq=False)
class Decision:
    """A curve, its best candidate's position, and what each rule made of it."""

    curve: Curve
    best: int
    selections: list[Selection]

    @classmethod
    def of(cls, curve: Curve, rules: Rules) -> "Decision":
        """Apply the rules. With none named, a curve that allows no choice is still drawn."""
        best = int(find_best(curve.loss))
        if rules is None and allows_no_choice(curve):
            return cls(curve, best, [])
        return cls(curve, best, [decide(curve, rule) for rule in listed_rules(rules)])

    @property
    def positions(self) -> list[int]:
        """The best candidate's position, then each rule's choice."""
        return [self.best, *(selection.chosen.position for selection in self.selections)]

    @property
    def choice(self) -> int:
        """The position of the first rule's choice, or with no rule of the best candidate."""
        return self.selections[0].chosen.position if self.selections else self.best

    @property
    def eligible(self) -> np.ndarray:
        """The candidates that the first rule admits; with no rule, none."""
        return self.selections[0].eligible if self.selections else np.zeros(len(self.curve), bool)

    @property
    def front(self) -> np.ndarray:
        """The candidates that share the first choice's other parameters."""
        return self.curve.group == self.curve.group[self.choice]


def look_of(pen: Pen, turn: int) -> tuple[Any, Any, str]:
    """Return the colour, dashes and marker of the best candidate (0) or a rule's choice."""
    if turn == 0:
        return pen.ink, (0, (1, 1.8)), "D"
    kind = (turn - 1) % 5
    return pen.colors[1 + kind], DASHES[kind], SHAPES[kind]


def draw_uprights(
    pen: Pen, placer: Placer, decision: Decision, along: Abscissa, *, labelled: bool = True
) -> None:
    """Draw a line through each marked candidate, with one label where several coincide."""
    positions = decision.positions
    for turn, position in enumerate(positions):
        part = "chosen" if turn else "best"
        color, dashes, _ = look_of(pen, turn)
        line = pen.ax.axvline(along.at[position], color=color, ls=dashes, marker="none", zorder=2)
        line.set_linewidth(1.1 * pen.scale)
        pen.add(f"{part}_line", line)
        sharing = [other for other, at in enumerate(positions) if at == position]
        label = None
        if turn != _speaker(sharing):
            line.set_alpha(0)
        elif labelled:
            content = _label(decision, sharing, pen) + _other_settings(decision, position, pen)
            label = pen.label(f"{part}_label", content, color, bbox=pen.backing)
        placer.uprights.append((line, label))


def _speaker(sharing: list[int]) -> int:
    """Of marks on one candidate, the first rule's gives the line and the label their look."""
    return next((turn for turn in sharing if turn), 0)


def _other_settings(decision: Decision, position: int, pen: Pen) -> str:
    """Name, on further lines, the parameters that neither the label nor a legend gives."""
    curve = decision.curve
    names = (curve.param, *curve.others) if _is_named_by_size(curve) else curve.others
    if not curve.others or curve.order.held or len(names) > 3:
        return ""
    settings = (words.setting(curve, curve.params_at(position), (name,)) for name in names)
    return "".join(
        f"\n{text.shorten(line, 0.6 * pen.width, pen.font)}" for line in settings if line
    )


def _is_named_by_size(curve: Curve) -> bool:
    is_pruning = curve.size_name == LEAVES and meaning(curve.param).scale == "even"
    return words.size_is_x(curve) or is_pruning or (curve.simpler == "size" and bool(curve.others))


def _label(decision: Decision, sharing: list[int], pen: Pen) -> str:
    curve, room = decision.curve, 0.8 * pen.width
    rules = [selection.rule for selection in decision.selections]
    found = candidate(curve, decision.positions[sharing[0]])
    value = distinct([plain(curve.x[position]) for position in decision.positions])[sharing[0]]
    value = typeset(value) if is_number(found.x) else text.shorten(value, room / 2, pen.font)
    name = words.param_name(curve)
    by_size = _is_named_by_size(curve)
    if name in _SYMBOLS and not by_size:
        tags = ["min", *(rule.tag.replace("%", r"\%").replace(" ", r"\,") for rule in rules)]
        terms = [rf"${_SYMBOLS[name]}_\mathrm{{{tags[n]}}}$" for n in sharing]
        return " = ".join([*terms, value])
    names = [words.best_word(curve), *(rule.label for rule in rules)]
    who = " and ".join(names[n] for n in sharing)
    if by_size and found.size is not None:
        what, value = text.literal(words.counted(found.size, curve.size_name)), number(found.size)
    else:
        what = f"{text.literal(name)} = {value}"
    # Two labels may have to share the width.
    if text.width(f"{who}: {what}", pen.font) < room * (0.65 if len(sharing) == 1 else 1):
        return f"{who}: {what}"
    fits = text.width(f"{who} at {value}", pen.font) < room
    return f"{who} at {value}" if fits else f"{who}\nat {value}"


def draw_sizes(pen: Pen, decision: Decision, along: Abscissa, rows: np.ndarray) -> None:
    """Draw the top axis for these candidates, unless sizes are unknown or on the x axis."""
    curve = decision.curve
    if curve.size is None or along.shows_size:
        return
    sharing: dict[tuple[float, float], list[int]] = {}
    for turn, position in enumerate(decision.positions):
        if not np.isnan(curve.size[position]):
            sharing.setdefault((along.at[position], curve.size[position]), []).append(turn)
    marked = [(*key, look_of(pen, _speaker(turns))[0]) for key, turns in sharing.items()]
    title, groups = curve.size_name, curve.group[rows]
    if curve.others and len(rows) > 1 and (groups == groups[0]).all():
        if not decision.front[decision.positions].all():
            rows = rows[:0]  # one curve's sizes would be misread beside another's
        elif len(curve.others) <= 2:
            title += f" at {words.setting(curve, curve.params_at(rows[0]), curve.others)}"
    SizeAxis(pen, along.at[rows], curve.size[rows], marked, title)


def draw_legend(pen: Pen, placer: Placer) -> None:
    """Explain the parts that no label names."""
    if not pen.keys:
        return
    font = pen.font.copy()
    font.set_size(0.9 * font.get_size_in_points())
    em = font.get_size_in_points()
    # Values of one parameter are listed under its name.
    subjects = {key.rpartition(" = ")[0] for key in pen.keys}
    title = subjects.pop() if len(subjects) == 1 and " = " not in min(subjects) else ""
    room = 0.8 * pen.width - 4 * em
    names = [text.shorten(key.removeprefix(f"{title} = "), room, font) for key in pen.keys]
    widest = max(text.width(name, font) for name in names) + 4 * em
    crowded = len(names) * 1.5 * em > pen.height / 3
    legend = pen.ax.legend(
        list(pen.keys.values()),
        ["key"] * len(names),  # matplotlib would drop a name that starts with an underscore
        ncols=max(1, min(int(0.85 * pen.width / widest), 3)) if crowded else 1,
        prop=font,
        loc="lower left",
        **{"borderaxespad": 0, "borderpad": 0.4, "labelspacing": 0.3, "columnspacing": 1},
        **{"handlelength": 2.4, "handletextpad": 0.5, "labelcolor": [pen.ink] * len(names)},
        **{"frameon": True, "facecolor": pen.paper, "edgecolor": pen.faint(0.2), "framealpha": 1},
    )
    legend.set_title(text.shorten(title, room, font), font)
    legend.get_title().set(color=pen.ink, **text.PLAIN)
    legend.get_frame().set(boxstyle="square,pad=0", linewidth=0.6)
    for label, name in zip(legend.get_texts(), names, strict=True):
        label.set(text=name, **text.PLAIN)
    placer.loose.append(pen.add("legend", legend))
