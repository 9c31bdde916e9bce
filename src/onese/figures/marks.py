"""What a figure marks on a curve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onese.core import Curve, Note
from onese.core.notes import on_the_results
from onese.core.rules import Rule, listed_rules
from onese.core.selection import Selection, Threshold, decide, find_best, find_threshold

Rules = Rule | Sequence[Rule] | None


@dataclass(frozen=True, eq=False)
class Marks:
    """A curve's best candidate, and each rule's threshold and choice.

    With no order there are no ``selections``; with no SE and no rule, no ``thresholds`` either.
    """

    curve: Curve
    best: int
    thresholds: list[Threshold]
    selections: list[Selection]

    @classmethod
    def of(cls, curve: Curve, rules: Rules) -> Marks:
        """Apply the rules as far as the curve allows."""
        best = int(find_best(curve.loss))
        lacks_se = curve.se is None or np.isnan(curve.se[best])
        listed = [] if rules is None and curve.rule is None and lacks_se else listed_rules(rules)
        thresholds = [find_threshold(curve, rule) for rule in listed]
        selections = [decide(curve, rule) for rule in listed] if curve.order.by else []
        return cls(curve, best, thresholds, selections)

    @property
    def positions(self) -> list[int]:
        """The best candidate's position, then each rule's choice."""
        return [self.best, *(selection.chosen.position for selection in self.selections)]

    @property
    def choice(self) -> int:
        """The position of the first rule's choice or, with none, of the best candidate."""
        return self.selections[0].chosen.position if self.selections else self.best

    @property
    def inside(self) -> np.ndarray:
        """Which candidates are at or inside the first rule's threshold."""
        return self.thresholds[0].inside if self.thresholds else np.zeros(len(self.curve), bool)

    @property
    def in_chosen_group(self) -> np.ndarray:
        """Which candidates share the first choice's other parameters."""
        return self.curve.group == self.curve.group[self.choice]

    @property
    def why_no_choice(self) -> str:
        """What the curve lacks, when there are no ``selections``."""
        return "no SE" if self.curve.order.by else "no order given"

    @property
    def notes(self) -> tuple[Note, ...]:
        """The notes on the first choice or, with none, on the results."""
        if self.selections:
            return self.selections[0].notes
        return (*self.curve.notes, *on_the_results(self.curve))
