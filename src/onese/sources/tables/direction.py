"""What a table's results are called, and which way is better."""

from typing import NamedTuple

import numpy as np

from onese.sources.tables.headings import metric_named

_MAY_BE_NEGATIVE = ("Error", "Loss")


class Direction(NamedTuple):
    """The curve's label and direction, and the sign that shows a negated loss as the loss."""

    label: str | None
    greater_is_better: bool
    sign: int = 1


def direction(name: str | None, values: np.ndarray, given: bool | None) -> Direction:
    """Judge results by their name and sign. ``given`` is about the numbers as they stand."""
    negative = bool((values < 0).any() and not (values > 0).any())
    found = None if name is None else metric_named(name)
    if found is None:
        if given is None and name is not None:
            raise _ask(f"It isn't known whether {name!r} is an error or a score")
        if given is None and negative:
            raise _ask("The results are all negative, as a negated loss would be")
        return Direction(name, bool(given))

    (label, is_score), called_negative = found
    if is_score:
        if called_negative:  # such as the negative log-likelihood
            return Direction(name, bool(given))
        return Direction(label, given is not False)
    if given is None and called_negative != negative:
        if called_negative:
            raise _ask(f"{name!r} is named like a negated loss, but has positive values")
        if label in _MAY_BE_NEGATIVE:
            raise _ask(f"{name!r} is all negative, as a negated loss would be")
    if negative and given is not False:
        return Direction(label, False, -1)
    return Direction(name if given else label, bool(given))


def _ask(problem: str) -> ValueError:
    return ValueError(
        f"{problem}. Pass greater_is_better=True if the largest number is the best, or "
        "greater_is_better=False if the smallest is."
    )
