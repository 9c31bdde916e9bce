"""The one place that decides a metric's label, direction and sign, or that it must ask."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from onese.core.errors import Question, refusal
from onese.core.metric_names import Known, look_up

_SOUNDS_LIKE_A_LOSS = re.compile(r"(loss|error|deviance|cost)$", re.IGNORECASE)
_CALLED_NEGATIVE = re.compile(r"neg(?:ative|ated)?[_ ](.+)", re.IGNORECASE)


class Stated(NamedTuple):
    """All that a source says of its metric, apart from the values."""

    name: str | None = None
    maximised: bool = False  # the source takes higher for better, as scikit-learn does
    negated: bool = False  # a scorer says that it changed the sign
    certain: bool = False  # the name is the library's own, so the caller can't overrule it
    by_function: bool = False  # the name is that of the user's own function, so may mean anything
    greater_is_better: bool | None = None  # of the stored values, where the source says outright


class Metric(NamedTuple):
    """A metric as it is shown: ``sign`` times the stored values, under ``label``."""

    label: str | None
    greater_is_better: bool
    sign: int = 1

    @classmethod
    def judge(cls, stated: Stated, values: np.ndarray, given: bool | None = None) -> Metric:
        """Settle the metric from the source's word, the values and the caller's word.

        Examples
        --------
        >>> Metric.judge(Stated("mse"), np.array([-3.0, -2.0]))
        Metric(label='Mean squared error', greater_is_better=False, sign=-1)
        """
        finite = values[np.isfinite(values)]
        negative = bool((finite < 0).any() and not (finite > 0).any())
        known = look_up(stated.name) if stated.negated else _known(stated.name)
        label = known.label if known and not known.called_negative else stated.name
        found = _by_name(stated, known, negative, any_positive=bool((finite > 0).any()))
        if found is not None and found.sign < 0:  # the caller may mean either sign, so can't err
            if stated.certain and given not in (None, found.greater_is_better):
                raise _overruled(found)
            return found
        word = stated.greater_is_better if given is None else given
        if word is None:
            if found is None:
                raise _question(stated, known, negative, finite)
            return found
        if stated.greater_is_better not in (None, word):
            raise _overruled(cls(label, not word))
        if found is None or found.greater_is_better == word:
            if negative and word and known and not known.is_score:
                return cls(known.label, False, -1)
            return cls(label, word)
        if stated.certain or (stated.maximised and negative):
            raise _overruled(found)
        return cls("Loss" if label == "Score" else stated.name, word)


def _known(name: str | None) -> Known | None:
    """Look a name up. Any name that starts with "neg" is that of a negated loss."""
    known = None if name is None else look_up(name)
    if known is None and (negated := _CALLED_NEGATIVE.fullmatch(name or "")):
        words = negated[1].replace("_", " ")
        return Known(words[:1].upper() + words[1:], False, called_negative=True)
    if known and known.is_score and known.called_negative and known.signed:
        return Known(str(name), False, signed=True)  # a negated score is a loss
    return known


def _by_name(
    stated: Stated, known: Known | None, negative: bool, *, any_positive: bool
) -> Metric | None:
    """Return the metric as the name and the source's habit give it; None if they leave doubt."""
    if stated.negated:
        is_score = bool(known and known.is_score and stated.certain)
        label = known.label if known else stated.name
        return Metric("Loss" if label in (None, "Score") else label, is_score, -1)
    if known is None:
        suspect = not negative and _SOUNDS_LIKE_A_LOSS.search(stated.name or "")
        return Metric(stated.name, True) if stated.maximised and not suspect else None
    if known.called_negative:
        return None if any_positive else Metric(known.label, known.is_score, -1)
    if stated.by_function and not known.is_score and any_positive:
        return None
    if negative and not known.signed:  # it can't be negative, so it was negated
        return Metric(known.label, known.is_score, -1)
    if negative and not known.is_score and not stated.certain:
        return Metric(known.label, False, -1) if stated.maximised else None
    return Metric(known.label, known.is_score)


def _overruled(metric: Metric) -> ValueError:
    way = "higher" if metric.greater_is_better else "lower"
    return refusal("greater_is_better", f"the source says that {way} is better for its metric")


def _question(stated: Stated, known: Known | None, negative: bool, values: np.ndarray) -> Question:
    name = stated.name
    if known and known.called_negative:
        problem = f"{name!r} is named like a negated loss, but has positive values"
    elif known and negative:
        problem = f"{name!r} is all negative, as a negated loss would be"
    elif stated.maximised:
        problem = f"{name!r} sounds like a loss, but make_scorer wasn't told to negate it"
    elif name is None:
        problem = "Nothing says whether the results are errors or scores"
    else:
        problem = f"It isn't known whether {name!r} is an error or a score"
    answers = [
        (False, " if the smallest number is the best"),
        (True, " if the largest number is the best"),
    ]
    # The likelier answer is offered first: a negated loss, or a share such as an accuracy.
    is_share = (
        known is None and not stated.maximised and values.size > 0 and 0.5 < values.max() <= 1
    )
    (first, when), (second, otherwise) = answers[::-1] if negative or is_share else answers
    return Question(
        f"{problem}. Pass ",
        {"greater_is_better": first},
        f"{when}, or ",
        {"greater_is_better": second},
        f"{otherwise}.",
    )
