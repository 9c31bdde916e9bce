"""Several selections side by side."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from onese.core import Curve, Note
from onese.core.names import squash
from onese.core.selection import Candidate, Selection
from onese.reports import caption, words
from onese.reports.numbers import to_precision
from onese.reports.summary import size_text
from onese.reports.table import Table, Tabular, latex_text

if TYPE_CHECKING:
    import pandas as pd


class Comparison(Tabular):
    """Each model's best and chosen candidate and, on shared folds, its paired difference.

    Differences are from the first model: best from best, and chosen from chosen.
    """

    def __init__(self, selections: Mapping[str, Selection]) -> None:
        if not selections:
            raise ValueError("There is nothing to compare. Pass a dict of name: source.")
        self.selections = dict(selections)
        self._curves = {name: selection.curve for name, selection in selections.items()}
        self.metric = common_metric(self._curves)
        self._reference = next(iter(self.selections.values()))
        self.notes = (
            *_fold_notes(self._curves),
            *(
                note._replace(message=f"{name}: {note.message}")
                for name, selection in self.selections.items()
                for note in selection.notes
            ),
        )

    def to_frame(self) -> pd.DataFrame:
        """Return two rows a model. The differences are NaN where the folds aren't shared."""
        import pandas as pd

        return pd.DataFrame(self._rows()).set_index(["model", "choice"])

    def caption(self, *, latex: bool = False) -> str:
        """Return each model's caption under its name, giving a shared method once."""
        methods = {name: caption.method(curve) for name, curve in self._curves.items()}
        shared = set(methods.values()) if len(set(methods.values())) == 1 else set()
        each = (
            f"{name}: {'' if shared else methods[name] + ' '}{caption.result(selection)}"
            for name, selection in self.selections.items()
        )
        whole = " ".join([*shared, *each])
        return latex_text(whole) if latex else whole

    def _rows(self) -> list[dict[str, Any]]:
        rows = []
        for name, selection in self.selections.items():
            for choice in ("best", "chosen"):
                found: Candidate = getattr(selection, choice)
                difference, difference_se = self._difference(selection, choice)
                rows.append(
                    {"model": name, "choice": choice, "param": selection.curve.param}
                    | {key: getattr(found, key) for key in ("x", "mean", "se", "size")}
                    | {"difference": difference, "difference_se": difference_se}
                )
        return rows

    def _difference(self, selection: Selection, choice: str) -> tuple[float, float]:
        curve, base = selection.curve, self._reference.curve
        if selection is self._reference or not _same_folds(curve, base):
            return np.nan, np.nan
        if curve.values is None or base.values is None or curve.values.shape[1] < 2:
            return np.nan, np.nan
        ours, theirs = getattr(selection, choice), getattr(self._reference, choice)
        per_split = curve.values[ours.position] - base.values[theirs.position]
        return ours.mean - theirs.mean, float(base.splits.se(per_split))

    def _table(self) -> Table:
        records, se = self._rows(), self._reference.best.se
        paired = any(np.isfinite(record["difference"]) for record in records)
        header = ["", "", "", "Mean", "SE", "Size", "Diff.", "Its SE"]
        rows = []
        for record in records:
            selection = self.selections[record["model"]]
            curve, found = selection.curve, getattr(selection, record["choice"])
            params = found.params | {curve.param: found.x}
            paired_se = np.nan_to_num(record["difference_se"]) or se
            rows.append(
                [
                    str(record["model"]) if record["choice"] == "best" else "",
                    record["choice"],
                    words.setting(curve, params, (curve.param, *curve.others)),
                    to_precision(found.mean, se),
                    to_precision(found.se, se),
                    size_text(found.size),
                    to_precision(record["difference"], paired_se),
                    to_precision(record["difference_se"], paired_se),
                ]
            )
        remarks = [
            f"Mean: {words.in_sentence(self.metric)}.",
            self._remark("Threshold", lambda s: words.threshold_name(s.curve, s.rule.label)),
            self._remark("Splits", lambda s: s.curve.splits.name),
            self._remark("SE", lambda s: words.se_method(s.curve)),
            self._remark(
                "Size",
                lambda s: (
                    "unknown" if s.curve.size is None else words.in_sentence(s.curve.size_name)
                ),
            ),
        ]
        if paired:
            first = next(iter(self.selections))
            remarks.append(f"Diff.: minus the same row of {first}, paired by fold.")
        shown = slice(None if paired else -2)
        return Table(header[shown], [row[shown] for row in rows], remarks, self.notes, n_labels=3)

    def _remark(self, topic: str, describe: Any) -> str:
        texts = {name: describe(selection) for name, selection in self.selections.items()}
        if len(set(texts.values())) == 1:
            return f"{topic}: {describe(self._reference)}."
        return f"{topic}: {'; '.join(f'{text} for {name}' for name, text in texts.items())}."


def common_metric(curves: Mapping[str, Curve]) -> str:
    """Return the curves' metric, or raise if they differ."""
    named = [curve for curve in curves.values() if curve.metric]
    directions = {curve.greater_is_better for curve in curves.values()}
    if len({squash(curve.metric) for curve in named}) > 1 or len(directions) > 1:
        listed = ", ".join(f"{name}: {words.metric_name(curve)}" for name, curve in curves.items())
        raise ValueError(
            f"The sources use different metrics ({listed}), so they can't share an axis. "
            "Fit them with the same scoring."
        )
    return words.metric_name((named or list(curves.values()))[0])


def _same_folds(one: Curve, other: Curve) -> bool | None:
    """Tell whether two curves used the same splits; None where that can't be known."""
    if one.n_folds and other.n_folds and one.n_folds != other.n_folds:
        return False
    if not (one.shared_splits and other.shared_splits):
        return False
    if one.fold_key is None or other.fold_key is None:
        return None
    if one.fold_key == other.fold_key:
        return True
    same_kind = one.fold_key.partition(":")[0] == other.fold_key.partition(":")[0]
    return False if same_kind else None


def _fold_notes(curves: Mapping[str, Curve]) -> list[Note]:
    verdicts = {_same_folds(*pair) for pair in combinations(curves.values(), 2)}
    notes = []
    if False in verdicts:
        notes.append(
            Note(
                "different-folds",
                "The models were scored on different folds, so part of any gap is chance.",
                "Fit them with one seeded splitter to get paired differences.",
            )
        )
    elif None in verdicts:
        notes.append(
            Note(
                "unknown-folds",
                "It isn't known whether the models were scored on the same folds.",
                "For paired differences, compare fitted searches that used one seeded splitter.",
            )
        )
    if len({curve.metric is None for curve in curves.values()}) > 1:
        notes.append(
            Note(
                "unnamed-metric",
                "A source doesn't name its metric, and was taken to share the others'.",
                "Check that it does.",
            )
        )
    return notes
