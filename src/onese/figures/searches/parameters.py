"""A search's parameters: which of them vary, and how their values are named."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.font_manager import FontProperties

from onese.core import Curve
from onese.core.columns import UNSET, is_number, varies
from onese.core.names import SETS_KIND, meaning
from onese.figures import text
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.ticks import tick_font
from onese.figures.xaxis import XPositions, place_param
from onese.reports import words
from onese.reports.numbers import MISSING
from onese.sources.parameters import is_step

_NBSP = "\N{NO-BREAK SPACE}"  # keeps a name with its value where lines wrap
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
    return xs if param in counted_params(marks) else replace(xs, simpler_side=0)


def value_names(curve: Curve, param: str, rows: Iterable[int]) -> list[str]:
    """Return short names for a parameter's values at some candidates."""
    names = words.values(curve, param, list(rows))
    return [str(UNSET) if name == MISSING else name for name in names]


def settings(
    curve: Curve, rows: Sequence[int], params: Sequence[str], *, named: bool = True
) -> list[str]:
    """Return some parameters of each candidate, such as "C = 1, γ = 0.1", less the unset ones."""
    parts: list[list[str]] = [[] for _ in rows]
    for param in params:
        prefix = f"{words.param_name(curve, param)}{_NBSP}={_NBSP}" if named else ""
        for part, name in zip(parts, words.values(curve, param, rows), strict=True):
            part += [] if name == MISSING else [prefix + name]
    return [", ".join(part) for part in parts]


def category_names(curve: Curve, param: str, xs: XPositions) -> list[str]:
    """Return the name of each place on an axis where no tick can be spared; else nothing."""
    values = xs.named.values() if xs.scale == "even" else ()
    n_numbers = sum(map(is_number, values))
    if n_numbers == len(values) or n_numbers > FEW_VALUES or len(values) > _MOST_NAMED:
        return []
    return value_names(curve, param, np.unique(xs.at, return_index=True)[1])


def level_width(names: Sequence[str], font: FontProperties) -> float:
    """Return the points that an x axis needs to show these names level, wrapped at spaces."""
    words_of = ([text.literal(word) for word in name.split(" ")] for name in names)
    widths = np.array([0, *(max(text.width(word, font) for word in each) for each in words_of), 0])
    return len(names) * (max(widths[1:] + widths[:-1]) / 2 + 0.5 * font.get_size_in_points())


def name_categories(panel: Panel, names: Sequence[str]) -> float:
    """Name every category on the x axis, level if there is room. Return the names' height."""
    font = tick_font(panel.ax.xaxis)
    em = font.get_size_in_points()
    is_level = level_width(names, font) <= panel.width and max(n.count(" ") for n in names) < 4
    if is_level:
        labels = [_wrap(name, panel.width / len(names) - 0.5 * em, font) for name in names]
        height = text.LINE_HEIGHT * em * max(label.count("\n") + 1 for label in labels)
    else:
        labels = [text.shorten(name, 8 * em, font) for name in names]
        height = max(text.width(label, font) for label in labels)
    step = int(np.ceil(1.1 * em * len(names) / panel.width))
    panel.ax.tick_params("x", labelrotation=0 if is_level else 90)
    panel.ax.set_xticks(range(0, len(names), step), labels[::step], **text.PLAIN)
    panel.ax.set_xlim(-0.5, len(names) - 0.5)
    return height


def _wrap(name: str, room: float, font: FontProperties) -> str:
    """Put each word on its own line, unless the name fits whole."""
    name = text.literal(name)
    return name if text.width(name, font) <= room else name.replace(" ", "\n")
