"""Tables with one row per candidate: a mean, and perhaps an SE, an SD or bounds."""

import re
from dataclasses import replace

import numpy as np

from onese.core.errors import Question, listed
from onese.core.splits import Splits
from onese.sources.how import How
from onese.sources.results import Results, Spread
from onese.sources.tables import candidates, headings
from onese.sources.tables.layout import Layout
from onese.sources.tables.table import missing

_UNCLEAR = ("unclear", False)
_BOUNDS = ("lower", "upper", "interval")


def find_spreads(layout: Layout) -> Layout:
    """Give the spread of the chosen means its role, and set aside those of other metrics."""
    roles, means = dict(layout.roles), layout.named("mean")
    settled, several = bool(layout.named("se", "sd")), len(means) > 1
    found: dict[str, tuple[str, bool]] = {}
    for name in layout.named(None):
        if any(headings.spread_of(name, mean) for mean in means or [""]):
            roles[name] = "unused"
            own = any((headings.spread_of(name, m) or ("", False))[1] for m in means)
            spread = headings.spread_of(name, layout.results[0])
            if spread and (spread[1] or not own) and not missing(layout.table.columns[name]).all():
                found[name] = spread
    if headings.is_unnamed_metric(layout.results[0]):  # beside "mean", "error" is an error bar
        found |= {m: _UNCLEAR for m in means if headings.key(m) in ("err", "error")}
    if any(named for _, named in found.values()):
        found = {name: spread for name, spread in found.items() if spread[1] or not several}
    for name, (kind, named) in {} if settled else found.items():
        vague = "interval" if kind in _BOUNDS else "unclear"
        roles[name] = vague if several and not named else kind
    if {"se", "sd"} & set(roles.values()):  # then a "sigma" or "margin" may be a parameter
        roles |= {name: None for name in layout.named(None) if found.get(name) == _UNCLEAR}
    return replace(layout, roles=roles)


def read(layout: Layout, how: How) -> Results:
    """Read the means, their spread and the training results."""
    table, (name,) = layout.table, layout.results
    results = replace(
        candidates.read(layout, how),
        accepts=("se", "sd"),
        mean=table.results(name),
        train=_training(layout),
    )
    table.check_percentages(name)
    if how.se is not None or (how.sd is None and layout.named("se")):
        return _with_se(results, layout, how)
    if layout.named("sd"):
        return _with_sd(results, layout, how)
    if layout.named("lower") and layout.named("upper"):
        return replace(results, se=_from_bounds(layout, table.numbers(name)))
    if unclear := layout.named("unclear"):
        doubt = f"it isn't clear whether {listed(unclear)} gives the SE of {name!r}"
        raise _se_or_sd(f"The columns are {listed(table.columns)}; {doubt}", unclear[0])
    if bounds := layout.named(*_BOUNDS):
        raise ValueError(
            f"The SE of {name!r} can't be told from the range in {listed(bounds)}. Add a column "
            "'se': half the range's width, divided by the number of SEs on each side (for 95%, "
            "1.96 or the t quantile that was used)."
        )
    return results


def _se_or_sd(problem: str, column: str) -> Question:
    return Question(
        f"{problem}. Pass ",
        {"se": column},
        " if it is a standard error, or ",
        {"sd": column, "n_folds": 5},
        ", with your number of folds, if it is a standard deviation.",
    )


def _without_incomplete(mean: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Blank out the means of fewer splits than the rest: some of theirs failed."""
    return np.where(counts < np.fmax.reduce(counts), np.nan, mean)


def _column(layout: Layout, role: str, given: str | None) -> tuple[str, np.ndarray]:
    table, names = layout.table, layout.named(role)
    if given is None and len(names) > 1:
        problem = f"{listed(names)} could each be the spread. Pass one, such as "
        raise Question(problem, {role: names[0]}, ".")
    name = names[0] if given is None else table.require(given, role)
    spread = table.numbers(name)
    table.check_percentages(*layout.results, name)
    if given is None and table.is_in_percent(name) != table.is_in_percent(layout.results[0]):
        problem = f"Only one of {layout.results[0]!r} and {name!r} is marked as a percentage. Pass "
        raise Question(problem, {role: name}, " if they are in the same unit.")
    wrong = (spread < 0) | np.isinf(spread)
    table.refuse(name, wrong, "can't be a spread, which is finite and not negative. Correct it")
    return name, spread


def _with_se(results: Results, layout: Layout, how: How) -> Results:
    if how.se is not None:
        how.refuse("sd", because="another column is already named as the SE")
    name, se = _column(layout, "se", how.se)
    if headings.key(name) not in layout.dialect.roles:
        pair = f"{headings.key(layout.results[0])} {name.lower()}"
        if how.se is None and re.fullmatch(
            r"(mean|avg|average)(\w*)error st(d|dev)[_ ]?(\2[_ ])?error", pair
        ):
            raise _se_or_sd(
                f"Beside {layout.results[0]!r}, {name!r} may be the SD of the error", name
            )
        return replace(results, se=se)
    mean, n_splits = layout.table.results(layout.results[0]), None
    if count := layout.one("count"):
        counts = layout.table.numbers(count)
        mean, n_splits = _without_incomplete(mean, counts), int(np.nanmax(counts))
    splits = Splits(n_folds=n_splits, se_method=layout.dialect.se_method)
    return replace(results, mean=mean, se=se, splits=splits)


def _with_sd(results: Results, layout: Layout, how: How) -> Results:
    table, (name, sd) = layout.table, _column(layout, "sd", how.sd)
    mean, counts = table.results(layout.results[0]), None
    counted = layout.one("folds") or layout.one("count")
    splits = Splits(se_method=layout.dialect.se_method)
    if counted is not None and (how.n_folds is None or how.se_method == "pooled"):
        counts = table.numbers(counted)
        if layout.roles[counted] == "count":
            mean = _without_incomplete(mean, counts)
        is_count = (counts > 1) & (counts == counts.round()) & np.isfinite(counts)
        table.refuse(counted, np.isfinite(mean) & ~is_count, "isn't a number of folds. Correct it")
        counts = np.where(np.isfinite(mean) | ~np.isfinite(mean).any(), counts, np.nan)
        if layout.roles[counted] == "folds" and how.n_folds is None:
            splits = replace(splits, n_folds=int(np.nanmin(counts)))
    return replace(results, mean=mean, sd=Spread(repr(name), sd, 1, counts), splits=splits)


def _from_bounds(layout: Layout, mean: np.ndarray) -> np.ndarray:
    table, names = layout.table, (str(layout.one("lower")), str(layout.one("upper")))
    table.check_percentages(*layout.results, *names)
    lower, upper = map(table.numbers, names)
    se = (upper - lower) / 2
    slack = np.maximum(_last_digit(np.concatenate([lower, mean, upper])), 0.05 * se)
    table.refuse(
        names[1],
        (se < 0) | (np.abs(lower + se - mean) > slack + 1e-12 * np.abs(mean)),
        f"and {names[0]!r} aren't equally far above and below the mean, as bounds of ±1 SE are. "
        "Correct them, or add a column of standard errors",
    )
    return se


def _last_digit(values: np.ndarray) -> float:
    """Return the unit that the numbers were rounded to."""
    values = values[np.isfinite(values)]
    exact = (d for d in range(15) if np.allclose(values, values.round(d), rtol=1e-14, atol=0))
    return 10.0 ** -next(exact, 15)


def _training(layout: Layout) -> np.ndarray | None:
    for name in layout.named("train"):
        own = headings.key(name) in layout.dialect.roles
        if own or headings.is_training(name, layout.results[0]):
            return layout.table.numbers(name)
    return None
