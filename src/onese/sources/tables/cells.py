"""What a cell holds: a number as people write it, nothing, or text."""

import re
from collections.abc import Iterable
from numbers import Number

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "-", "–", "—")
NO_LIMIT = ("none", "unlimited", "no limit")

_LONGEST_NUMBER = 400
_OTHER = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}})+)(?:[{mark}]\d*)?"
        r"(?:e[-+]?\d+)?|inf|infinity)",
        re.IGNORECASE,
    )
    for mark, group in _OTHER.items()
}
_TO_PYTHON = {
    mark: str.maketrans(mark, ".", f"{group}'’ \u00a0\u2009\u202f")
    for mark, group in _OTHER.items()
}


def tidy(cell: object) -> object:
    """Return ``None`` for an empty cell, a float for a number, and text without stray spaces."""
    if isinstance(cell, str):
        cell = cell.strip()
        return None if cell in MISSING else cell
    if isinstance(cell, Number) and not isinstance(cell, bool | complex):
        return None if cell != cell else float(cell)  # type: ignore[arg-type]
    return cell


def readings(text: str) -> dict[str, float]:
    """Return the text's value under each decimal mark that makes it a number."""
    if len(text) > _LONGEST_NUMBER:
        return {}
    digits = text.replace("−", "-").removesuffix("%").rstrip()
    scale = 100 if text.endswith("%") else 1
    return {
        mark: float(digits.translate(_TO_PYTHON[mark])) / scale
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(digits)
    }


def is_number(cell: object) -> bool:
    """Tell whether a tidied cell is a number, under either decimal mark."""
    return bool(readings(cell)) if isinstance(cell, str) else isinstance(cell, float)


def settled_marks(texts: Iterable[str], usual: str | None) -> dict[str, str]:
    """Say which decimal mark to read ``1.234`` and ``1,234`` with, where other cells show it.

    The keys are the marks in those doubtful cells. ``usual`` is the decimal mark to expect of
    this kind of table when no cell says otherwise.
    """
    decimal, grouping = set(), set()
    for text in texts:
        if len(found := readings(text)) == 1:
            (mark,) = found
            decimal.add(mark)
            grouping |= {_OTHER[mark]} & set(text)
    decimal = decimal or set(usual or "")
    if len(decimal) != 1:
        return {}
    (mark,) = decimal
    return dict.fromkeys({mark} | grouping, mark)
