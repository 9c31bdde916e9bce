"""Numbers as a paper prints them."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from onese.core.columns import is_number, plain

MISSING = "–"
_NAMED = re.compile(r"([A-Z]\w+)\((?:\w+=.*)?\)|<function (?:\S+\.)?(\w+) at \w+>")


def number(value: object, digits: int = 3) -> str:
    """Format a number to some significant digits, never rounding a whole part.

    An estimator or a function goes by its name, and a Pipeline by those of its steps.
    """
    if isinstance(steps := getattr(value, "steps", None), list):  # a Pipeline
        return " + ".join(number(step) for _, step in steps)
    if isinstance(value, list) and len(value) == 1:  # as scikit-survival takes a penalty
        return number(plain(value[0]), digits)
    if not is_number(value):
        # Known by its text, since that is all that a saved record keeps.
        named = _NAMED.fullmatch(_in_full(value))
        return named[1] or named[2] if named else _in_full(value)
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10**digits - 1 <= abs(value) < 1e7 or isinstance(value, int):
        return f"{value:,.0f}"
    return _short_exponent(f"{value:,.{digits}g}")


def distinct(values: Sequence[object], digits: int = 3) -> list[str]:
    """Format values with enough digits that different ones look different."""
    texts = [number(value, digits) for value in values]
    if len(set(texts)) >= len(set(map(repr, values))):
        return texts
    numbers = {value: text for value, text in zip(values, texts, strict=True) if is_number(value)}
    if digits < 17 and len(set(numbers.values())) < len(numbers):
        return distinct(values, digits + 1)
    counts = Counter(text for text, _ in set(zip(texts, map(_in_full, values), strict=True)))
    return [
        _in_full(value) if counts[text] > 1 else text
        for value, text in zip(values, texts, strict=True)
    ]


def _in_full(value: object) -> str:
    return " ".join(str(value).split())


def coefficient(value: float, null: float) -> str:
    """Format a coefficient or ratio to three digits, or as many as tell it from no effect."""
    digits = (
        max(3, math.floor(math.log10(abs(value))) - _exponent(value - null) + 1)
        if 0 < abs(value) < math.inf
        else 3
    )
    return number(value) if abs(value) >= 99.95 else _short_exponent(f"{value:#.{digits}g}")


def percent(share: float) -> str:
    """Format a share, which rounds to 0% or 100% only if it is that."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def to_precision(value: float | None, se: float | None) -> str:
    """Format a mean, SE or threshold down to the SE's second significant digit."""
    if value is None or math.isnan(value):
        return MISSING
    if not se:
        return number(value, 4)
    place = _exponent(se) - 1
    if place >= -7 and abs(value) < 1e7:
        return f"{value:z,.{max(-place, 0)}f}"
    return _short_exponent(f"{value:.{min(max(_exponent(value) - place, 1), 15)}e}")


def _exponent(value: float) -> int:
    return int(f"{value:.1e}".partition("e")[2])


def _short_exponent(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else text
