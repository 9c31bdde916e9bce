"""The table and the caption of ``inclusion``."""

from numbers import Integral

import pandas as pd

from onese.diagnostics.inclusion import Inclusion
from onese.reports import words
from onese.reports.latex import escape
from onese.reports.numbers import number, percent
from onese.reports.table import TextTable

MOST_FEATURES = 30


def most_kept(result: Inclusion, most: int) -> pd.DataFrame:
    """Return the shares of at most so many features."""
    if not isinstance(most, Integral) or most < 1:
        raise ValueError(f"max_features={most!r}. Pass a whole number, such as 30.")
    return result.to_frame().head(most)


def inclusion_table(result: Inclusion) -> TextTable:
    """Return the shares of the features that were chosen most often."""
    shares = most_kept(result, MOST_FEATURES).itertuples()
    rows = [[name, *map(percent, pair)] for name, *pair in shares]
    return TextTable(
        ["Kept in", "best", "chosen"], {"": rows}, _on_inclusion(result, MOST_FEATURES)
    )


def inclusion_caption(result: Inclusion, most: int = MOST_FEATURES, *, latex: bool = False) -> str:
    """Return the caption of the figure that shows at most so many features."""
    marks = "Hollow diamonds are for the best model, and filled circles for the chosen one."
    whole = " ".join([*_on_inclusion(result, most), marks])
    return escape(whole) if latex else whole


def _on_inclusion(result: Inclusion, most: int) -> list[str]:
    """Return sentences on the subsamples, the two models, and their sizes."""
    curve, n_features = result.curve, result.best.shape[1]
    assert curve.rule is not None
    rows = _span([len(each) for each in result.subsamples])
    kept = [("in whole groups", result.grouped), ("stratified by outcome", result.stratified)]
    drawn = ", ".join(["drawn without replacement", *(how for how, holds in kept if holds)])
    model = words.study(curve.model._replace(n_rows=None, n_events=None))
    sizes = [
        f"{number(float(counts.median()))} (range {_span(counts.tolist())})"
        for counts in (result.best.sum(axis=1), result.chosen.sum(axis=1))
    ]
    sentences = [
        f"Share of {len(result.subsamples):,} subsamples in which each feature was kept; each has "
        f"{rows} of the {result.n_rows:,} rows, {drawn}.",
        f"Each time, the {model} was tuned anew by {curve.splits.name}: the best model has the "
        f"{'highest' if curve.greater_is_better else 'lowest'} cross-validated "
        f"{words.in_sentence(words.metric_name(curve))}, and the chosen one is the simplest "
        f"({words.order(curve)}) within {curve.rule.label} of it.",
        f"They kept a median of {sizes[0]} and {sizes[1]} features.",
    ]
    if n_features > most:
        sentences.append(f"The {most:,} most often chosen of {n_features:,} features are shown.")
    return sentences


def _span(counts: list[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
