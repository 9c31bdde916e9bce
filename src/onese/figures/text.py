"""Escaping and measuring text. Lengths are in points and need no renderer."""

import re
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.text import Text
from numpy.typing import ArrayLike

# With these, a label means the same under any style sheet.
PLAIN: dict[str, Any] = {"usetex": False, "parse_math": True}
LINE_HEIGHT = 1.25  # in font sizes
_MATH = re.compile(r"(?<!\\)\$(.*?)(?<!\\)\$")


class Label(Text):
    """Text that is placed anew at each drawing, until the user places it."""

    _placed: tuple[object, ...] | None = None

    def place(self, x: float, y: float, **alignment: str) -> None:
        """Move the label, unless the user has."""
        if not self.is_moved:
            self.set(position=(x, y), **alignment)
            self._placed = self._placing()

    @property
    def is_moved(self) -> bool:
        """Whether the user has set the position or the alignment."""
        return self._placed not in (None, self._placing())

    def _placing(self) -> tuple[object, ...]:
        # As text, so that the NaN of a hidden label equals itself.
        position = str(tuple(map(float, self.get_unitless_position())))
        return position, self.get_horizontalalignment(), self.get_verticalalignment()


def literal(text: object) -> str:
    """Escape the user's text, so that matplotlib never reads it as mathematics."""
    return str(text).replace("$", r"\$")


def width(text: str, font: FontProperties) -> float:
    """Return the width of a label's longest line, erring on the wide side."""
    path = findfont(font)
    shown = _MATH.sub(
        lambda math: re.sub(r"\\math\w+|[{}_^]|(?<=\\\w)[a-z]+|\\", "", math[1]), text
    )
    longest = max(sum(_advance(path, letter) for letter in line) for line in shown.split("\n"))
    operators = text.count(r"\times") + text.count("arrow")  # set with space around them
    return (1.04 * longest + operators) * font.get_size_in_points()


@lru_cache(maxsize=4096)
def _advance(font_path: str, letter: str) -> float:
    font = get_font(font_path)
    if not font.get_char_index(ord(letter)):  # another font will supply it
        return 1.15 if east_asian_width(letter) in "WF" else 0.8
    font.set_size(100, 72)
    return font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def shorten(text: str, room: float, font: FontProperties) -> str:
    """Cut the middle from the user's text until it fits, and escape it."""
    short, keep = text, len(text)
    while keep > 4 and width(literal(short), font) > room:
        keep -= 1 + keep // 20
        short = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
    return literal(short)


def wrap(text: str, room: float, font: FontProperties, max_lines: int = 2) -> str:
    """Break the user's text into lines that fit, and escape it."""
    lines, letters = [text], len(text)
    while letters > 8 and max(width(literal(line), font) for line in lines) > room:
        letters -= 1 + letters // 20
        lines = textwrap.wrap(text, letters, break_long_words=False)
    lines[max_lines - 1 :] = [" ".join(lines[max_lines - 1 :])]
    return "\n".join(shorten(line, room, font) for line in lines).strip()


def by_phrase(phrases: Sequence[str], room: float, font: FontProperties, max_lines: int = 2) -> str:
    """Set phrases on one line if they fit, and otherwise wrap each by itself."""
    whole = literal(" ".join(phrases))
    if width(whole, font) <= room:
        return whole
    em = font.get_size_in_points()
    room = max(room, 6 * em, min(1.35 * room, 11.5 * em))  # a short phrase may overhang
    return "\n".join(wrap(phrase, room, font, max_lines) for phrase in phrases)


def spread(centres: ArrayLike, lengths: ArrayLike, low: float, high: float) -> np.ndarray:
    """Move labels along a line, as little as keeps them apart and between two bounds."""
    order = np.argsort(centres, kind="stable")
    lengths = np.broadcast_to(lengths, order.shape)[order]
    packed = np.cumsum(lengths) - lengths / 2
    # Labels keep apart exactly when their offsets from tight packing never fall.
    offsets = np.asarray(centres)[order] - packed
    rising = (np.maximum.accumulate(offsets) + np.minimum.accumulate(offsets[::-1])[::-1]) / 2
    slack = high - lengths.sum()
    placed = np.empty(len(order))
    placed[order] = packed + (np.clip(rising, low, slack) if slack >= low else (low + slack) / 2)
    return placed
