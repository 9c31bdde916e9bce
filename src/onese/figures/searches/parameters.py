"""A search's parameters: which of them vary, and how their values are named."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.font_manager import FontProperties

from onese.core import Curve
from onese.core.columns import UNSET, is_number, is_step, varies
from onese.core.names import SETS_KIND, meaning
from onese.figures import text
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.positions import XPositions, place_param
from onese.figures.ticks import tick_font
from onese.reports import words
from onese.reports.numbers import MISSING

_MOST_NAMED = 40
FEW_VALUES = 8  # so few are evenly spaced, each with its own tick


def varied_params(curve: Curve) -> list[str]:
    """Return the parameters that vary, or the only one."""
    is_varied = varies(curve.params[curve.param]) or not curve.others
    return [curve.param, *curve.others] if is_varied else list(curve.others)


def kind_params(curve: Curve) -> list[str]:
    """Return the parameters that change the kind of model, such as a kernel or a whole step."""
    return [
        name
        for name in varied_params(curve)
        if meaning(name).effect == SETS_KIND or any(map(is_step, curve.params[name].tolist()))
    ]


def counted_params(marks: Marks) -> list[str]:
    """Return the parameters that order the best candidate's rivals."""
    return marks.curve.order.counted(marks.curve.params_at(marks.best))


def place(marks: Marks, param: str, scale: str | None) -> XPositions:
    """Place the candidates by a parameter, with a simpler side only if the order counts it."""
    xs = place_param(marks.curve, param, scale)
    if param in counted_params(marks):
        return xs
    if xs.scale == "even" and marks.curve.order.side(param) > 0:  # with no arrow, numbers rise
        last = len(xs.named) - 1
        xs = replace(xs, at=last - xs.at, named={last - at: v for at, v in xs.named.items()})
    return replace(xs, simpler_side=0)


def value_names(curve: Curve, param: str, rows: Iterable[int]) -> list[str]:
    """Return short names for a parameter's values at some candidates."""
    names = words.values(curve, param, list(rows))
    return [str(UNSET) if name == MISSING else re.sub(r"^-(?=\d)", "−", name) for name in names]


def settings(
    curve: Curve, rows: Sequence[int], params: Sequence[str], *, named: bool = True
) -> list[str]:
    """Return some parameters of each candidate, such as "C = 1, γ = 0.1", less the unset ones."""
    parts: list[list[str]] = [[] for _ in rows]
    for param in params:
        prefix = f"{words.param_name(curve, param)} = " if named else ""
        for part, name in zip(parts, words.values(curve, param, rows), strict=True):
            part += [] if name == MISSING else [prefix + name]
    return [", ".join(part) for part in parts]


def tick_names(curve: Curve, param: str, xs: XPositions, room: float, panel: Panel) -> list[str]:
    """Return a name for each place on an even axis; none if it has more numbers than fit."""
    n_numbers = sum(map(is_number, xs.named.values()))
    if xs.scale != "even" or n_numbers > FEW_VALUES or len(xs.named) > _MOST_NAMED:
        return []
    names = value_names(curve, param, np.unique(xs.at, return_index=True)[1])
    return names if n_numbers < len(names) or level_width(names, panel.font) <= room else []


def level_width(names: Sequence[str], font: FontProperties) -> float:
    """Return the points that an x axis needs to show these names level, once they are wrapped."""
    widths = np.pad(
        [max(text.width(p.strip(), font) for p in _pieces(name)) for name in names] or [0], 1
    )
    return len(names) * (max(widths[1:] + widths[:-1]) / 2 + 0.5 * font.get_size_in_points())


def name_ticks(panel: Panel, names: Sequence[str]) -> float:
    """Put a name at each place on the x axis, level if there is room. Return their height."""
    font = tick_font(panel.ax.xaxis)
    em = font.get_size_in_points()
    labels = [_wrap(name, panel.width / len(names) - 0.5 * em, font) for name in names]
    lines = max(label.count("\n") + 1 for label in labels)
    is_level = level_width(names, font) <= panel.width and lines <= 4
    if not is_level:
        labels = [text.shorten(name, 10 * em, font) for name in names]
    step = int(np.ceil(1.1 * em * len(names) / panel.width))
    if not is_level or panel.ax.xaxis.get_tick_params().get("rotation"):
        panel.ax.tick_params("x", labelrotation=0 if is_level else 90)
    panel.ax.set_xticks(range(0, len(names), step), labels[::step], **text.PLAIN)
    panel.ax.set_xlim(-0.5, len(names) - 0.5)
    return text.LINE_HEIGHT * em * lines if is_level else max(text.width(n, font) for n in labels)


def _pieces(name: str) -> list[str]:
    """Split an escaped name where it may wrap: at its commas, or else between its words."""
    breaks = r"(?<=, )" if ", " in name else r"(?<=[ _])(?=\w\w)|(?<=[a-z])(?=[A-Z])"
    return re.split(breaks, text.literal(name))


def _wrap(name: str, room: float, font: FontProperties) -> str:
    first, *pieces = _pieces(name)
    lines = [first]
    for piece in pieces:
        fits = text.width((lines[-1] + piece).strip(), font) <= room
        lines[-1:] = [lines[-1] + piece] if fits else [lines[-1].rstrip(), piece]
    return "\n".join(lines)
