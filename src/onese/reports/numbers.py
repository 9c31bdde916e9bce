"""Numbers as a paper prints them."""

import math
from collections.abc import Sequence
from typing import Any

from onese.core.columns import is_number

MISSING = "–"


def number(value: Any, digits: int = 3) -> str:
    """Format a parameter or size to some significant digits, never rounding a whole part."""
    if not is_number(value):
        return " ".join(str(value).split())
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10**digits - 1 <= abs(value) < 1e7 or isinstance(value, int):
        return f"{value:,.0f}"
    return _short_exponent(f"{value:,.{digits}g}")


def distinct(values: Sequence[Any], digits: int = 3) -> list[str]:
    """Format values with enough digits that different ones look different."""
    texts = [number(value, digits) for value in values]
    if digits < 17 and len(set(texts)) < len(set(map(repr, values))):
        return distinct(values, digits + 1)
    return texts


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
