"""Tables with one row per candidate: a mean, and perhaps an SE, an SD or bounds."""

from dataclasses import replace
from typing import Any

import numpy as np

from onese.core import Note
from onese.sources.how import How
from onese.sources.tables import headings
from onese.sources.tables.layout import Layout
from onese.sources.tables.table import listed, missing

_UNCLEAR = ("unclear", False)
_BOUNDS = ("lower", "upper", "interval")
# A column "n" or "count" above this may well count rows or repeats, which would shrink the SE.
_MOST_PLAUSIBLE_FOLDS = 20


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


def read(layout: Layout, how: How) -> dict[str, Any]:
    """Return the Curve's arguments for the means, their SEs and the training results."""
    table, (name,) = layout.table, layout.results
    mean = table.numbers(name)
    stored: dict[str, Any] = {"mean": mean}
    table.check_percentages(name)
    count = layout.one("count")
    if how.se is not None or (how.sd is None and layout.named("se")):
        stored |= _given_se(layout, how)
    elif layout.named("sd"):
        stored |= _from_sd(layout, how)
    elif layout.named("lower") and layout.named("upper"):
        stored["se"] = _from_bounds(layout, mean)
    elif unclear := layout.named("unclear"):
        raise ValueError(
            f"It isn't clear whether {listed(unclear)} gives the SE of {name!r}. {table.listing} "
            f"Pass se={unclear[0]!r} if it is a standard error, or sd={unclear[0]!r} and n_folds= "
            "if it is a standard deviation."
        )
    elif bounds := layout.named(*_BOUNDS):
        raise ValueError(
            f"The SE of {name!r} can't be told from the range in {listed(bounds)}. Add a column "
            "'se': half the range's width, divided by the number of SEs on each side (for 95%, "
            "1.96 or the t quantile that was used)."
        )
    if count and layout.dialect.roles and "se" in stored:
        stored["mean"] = _without_incomplete(mean, table.numbers(count))
    return stored | _training(layout)


def _without_incomplete(mean: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Blank out the means of fewer splits than the rest: some of theirs failed."""
    return np.where(counts < np.fmax.reduce(counts), np.nan, mean)


def _column(layout: Layout, role: str, given: str | None) -> np.ndarray:
    table, names = layout.table, layout.named(role)
    if given is None and len(names) > 1:
        raise ValueError(f"{listed(names)} could each be the spread. Pass {role}= with one.")
    name = names[0] if given is None else table.require(given, role)
    spread = table.numbers(name)
    table.check_percentages(*layout.results, name)
    if given is None and table.is_in_percent(name) != table.is_in_percent(layout.results[0]):
        raise ValueError(
            f"Only one of {layout.results[0]!r} and {name!r} is marked as a percentage. Pass "
            f"{role}={name!r} if they are in the same unit."
        )
    wrong = (spread < 0) | np.isinf(spread)
    table.refuse(name, wrong, "can't be a spread, which is finite and not negative. Correct it")
    return spread


def _given_se(layout: Layout, how: How) -> dict[str, Any]:
    if how.se is not None:
        how.refuse("sd", because="se= already names the spread")
    stored: dict[str, Any] = {"se": _column(layout, "se", how.se)}
    name = layout.named("se")[0] if how.se is None else layout.table.require(how.se, "se")
    if headings.key(name) in layout.dialect.roles:
        stored["se_method"] = layout.dialect.se_method
        if count := layout.one("count"):
            stored["n_folds"] = int(np.nanmax(layout.table.numbers(count)))
            if how.n_folds not in (None, stored["n_folds"]):
                because = f"the table's SE is already pooled over {stored['n_folds']} splits"
                how.refuse("n_folds", because=because)
    elif how.se is None and (*layout.results, name) == ("mean_error", "std_error"):
        stored["notes"] = [
            Note(
                "std-error",
                "'std_error' was read as a standard error, not as the SD of the error.",
                "If it is an SD, pass sd='std_error' and n_folds=.",
            )
        ]
    return stored


def _from_sd(layout: Layout, how: How) -> dict[str, Any]:
    table, sd = layout.table, _column(layout, "sd", how.sd)
    method = layout.dialect.se_method or "folds"
    if how.se_method in ("folds", "pooled"):  # over one repeat they are the same number
        method = how.se_method
    counted = layout.one("folds") or layout.one("count")
    if how.n_folds is not None and not (counted and how.se_method == "pooled"):
        if how.n_folds == 1:
            raise ValueError("One split has no standard deviation. Pass n_folds= with 2 or more.")
        return {"se": sd / np.sqrt(how.n_folds), "se_method": method}
    if counted is None:
        name = how.sd or layout.named("sd")[0]
        raise ValueError(
            f"{name!r} is read as a standard deviation, so the SE needs the number of folds. "
            f"{table.listing} Pass n_folds=, or se={name!r} if it is a standard error already."
        )
    counts, mean = table.numbers(counted), table.numbers(layout.results[0])
    vague = layout.roles[counted] == "count"
    if vague:
        mean = _without_incomplete(mean, counts)
    wrong = np.isfinite(mean) & ~((counts > 1) & (counts == counts.round()) & np.isfinite(counts))
    table.refuse(counted, wrong, "isn't a number of folds. Correct it, or pass n_folds=")
    if vague and how.se_method != "pooled":
        table.refuse(
            counted,
            counts > _MOST_PLAUSIBLE_FOLDS,
            "may count rows or repeats rather than folds. Pass n_folds=, for one repeat",
        )
    counts = np.where(np.isfinite(mean), counts, np.nan)
    n_folds = int(np.nanmin(counts)) if np.isfinite(mean).any() else None
    return {"mean": mean, "se": sd / np.sqrt(counts), "se_method": method, "n_folds": n_folds}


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


def _training(layout: Layout) -> dict[str, Any]:
    for name in layout.named("train"):
        own = headings.key(name) in layout.dialect.roles
        if own or headings.is_training(name, layout.results[0]):
            return {"train": layout.table.numbers(name)}
    return {}
