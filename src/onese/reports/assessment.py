"""The table and the caption of ``assess``."""

import numpy as np
import pandas as pd

from onese.diagnostics.assessment import Assessment
from onese.reports import words
from onese.reports.latex import Row
from onese.reports.numbers import to_precision
from onese.reports.table import TextTable


def assessment_table(result: Assessment) -> TextTable:
    """Return each model and rule, with its outer and inner results."""
    frame = result.to_frame()
    se = np.nan_to_num(frame["se"].min())  # one precision for the whole table
    names = {
        "outer": "Outer",
        "se": "SE",
        "size": "Mean size",
        "inner": "Inner",
        "optimism": "Optimism",
    }
    shown = frame[list(names)].dropna(axis="columns", how="all")

    def cell(column: str, value: float) -> str:
        return f"{value:,.1f}" if column == "size" and value >= 0 else to_precision(value, se)

    # Each model may bring a rule of its own.
    rules = list(frame.index.unique("rule"))
    sections: dict[str, list[Row]] = {}
    for model in result.inner:
        rows = pd.DataFrame(shown.loc[model]).reindex(rules)
        sections[str(model)] = [[names[c], *(cell(c, v) for v in rows[c])] for c in shown.columns]
    remarks = [
        f"Outer: {words.in_sentence(words.metric_name(result.outer))} on held-out rows.",
        f"SE: {words.se_method(result.outer)}; {result.outer.splits.name}.",
        *_on_the_searches(result),
    ]
    if "size" in shown:
        sized = {
            n: words.in_sentence(c.size_name) for n, c in result.inner.items() if c.size is not None
        }
        remarks.append(words.by_model("Size", sized))
    if "inner" in shown:
        remarks.append(
            "Inner: the search’s own mean for that choice. Optimism: how much better it looked."
        )
    return TextTable(["", *rules], sections, remarks, turned=True)


def assessment_caption(result: Assessment) -> str:
    """Return the caption of the figure of nested cross-validation."""
    outer, has_inner = result.outer, result.to_frame()["inner"].notna().any()
    bars = "" if outer.se is None else f", ±1 standard error {words.se_method(outer)}"
    inner = " Diamonds show what the search reported for each, and dashed lines its best."
    return (
        f"Nested cross-validation ({outer.splits.name}), with the search repeated in each outer "
        f"split. Points show the mean {words.in_sentence(words.metric_name(outer))} on held-out "
        f"rows{bars}.{inner if has_inner else ''} {' '.join(_on_the_searches(result))}"
    )


def _on_the_searches(result: Assessment) -> list[str]:
    tuning = {
        name: f"{words.in_sentence(words.metric_name(curve))}, by {curve.splits.name}"
        for name, curve in result.inner.items()
    }
    orders = {name: words.order(curve) for name, curve in result.inner.items()}
    return [words.by_model("Tuned on", tuning), words.by_model("Simpler", orders)]
