"""The table of ``coefficients``."""

import pandas as pd

from onese.diagnostics.coefficients import Coefficients
from onese.reports import words
from onese.reports.caption import candidates, design
from onese.reports.latex import Row
from onese.reports.numbers import MISSING, coefficient
from onese.reports.table import TextTable


def coefficients_table(result: Coefficients) -> TextTable:
    """Return both models, with a row for each feature that either keeps."""
    selection, frame = result.selection, result.to_frame()
    curve, dropped = selection.curve, 1 if result.exponentiated else 0
    model, positions = curve.model, [selection.best.position, selection.chosen.position]

    def rows(part: pd.DataFrame) -> list[Row]:
        return [
            [str(name), *(MISSING if v == dropped else coefficient(v, dropped) for v in pair)]
            for name, *pair in part.itertuples()
        ]

    sections = (
        {"": rows(frame)}
        if frame.index.nlevels == 1
        else {
            f"{'Class' if model.outputs else 'Output'} {output}": rows(part.droplevel("output"))
            for output, part in frame.groupby("output", sort=False)
        }
    )
    what = (
        f"{model.ratio or 'Exponentiated coefficient'}s" if result.exponentiated else "Coefficients"
    )
    if model.ratio and not result.exponentiated:
        what += f" (log {model.ratio.lower()}s)"
    if event := words.event(model):
        what += f" for {event}"
    unit = "standard deviation" if result.standardized else "unit"
    passed_on = " after preprocessing" if result.transformed and not result.standardized else ""
    best, chosen = candidates(curve, positions)
    remarks = [
        f"{what}, per {unit} of each feature{passed_on}; a dash marks one that is left out."
        if len(frame)
        else "Neither model keeps a feature.",
        design(curve),
        f"Best: {best}, the {'highest' if curve.greater_is_better else 'lowest'} cross-validated "
        f"{words.in_sentence(words.metric_name(curve))}.",
        f"Chosen: {chosen}, the simplest within {selection.rule.label} of it.",
        f"Simpler: {words.order(curve, selection.best.params)}.",
    ]
    corner = (model.ratio or "exp(coefficient)") if result.exponentiated else "Coefficient"
    return TextTable([corner, "best", "chosen"], sections, remarks, selection.notes)
