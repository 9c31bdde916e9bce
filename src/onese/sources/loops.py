"""What a hand-written loop collects: scores by candidate, or each fold's training history."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from onese.core import Note, checks
from onese.core.columns import is_number
from onese.core.metric import Stated
from onese.core.metric_names import look_up
from onese.core.splits import Splits
from onese.sources.cv_results import choose_metric
from onese.sources.how import How
from onese.sources.parameters import by_name
from onese.sources.results import Results
from onese.sources.tables import headings

_VALIDATION = re.compile(r"(?:val|valid|validation|test)[_/](.+)")


def read(source: Any, how: How) -> Results | None:
    """Return a loop's results, if it kept each split's; None for any other source."""
    if isinstance(source, Mapping) and _is_history(source) and all(map(look_up, source)):
        source = [source]  # one run's history, which has no column for the epoch
    if isinstance(source, list) and source:
        histories = [getattr(item, "history", item) for item in source]  # as Keras returns them
        return _histories(histories, how) if all(map(_is_history, histories)) else None
    if _has_a_column_per_candidate(source):
        source = {name: column.to_numpy() for name, column in source.items()}
    if not (isinstance(source, Mapping) and source):
        return None
    if all(_has_scores(item) for item in source.values()):
        return _cross_validated(source, how)
    if _is_by_candidate(source, how) and all(
        _is_scores(item, key, how) for key, item in source.items()
    ):
        return _by_key(source, source.values(), Stated(), how)
    return None


def as_records(source: object, how: How) -> list[dict[str, object]] | None:
    """Return a dict of each candidate's mean, (mean, spread) or named results as rows."""
    if not (isinstance(source, Mapping) and source and _is_by_candidate(source, how)):
        return None
    name, records = _parameter_name(source, how), []
    for key, item in source.items():
        if is_number(item):
            item = {"mean": item}
        elif isinstance(item, tuple if isinstance(key, str) else tuple | list) and len(item) == 2:
            item = {"mean": item[0], "spread": item[1]}
        if not isinstance(item, Mapping):
            return None
        records.append({name: key, **item})
    return records


def _is_by_candidate(source: Mapping[object, object], how: How) -> bool:
    """Tell whether a dict's keys are candidates, rather than the names of columns."""
    named = (how.param, how.metric, how.se, how.sd, *how.ordered)
    names = [key for key in source if isinstance(key, str)]
    return not any(name in named or (len(name) > 1 and headings.is_known(name)) for name in names)


def _has_a_column_per_candidate(frame: Any) -> bool:
    """Tell whether a DataFrame could be made of a dict of scores: nothing labels its rows."""
    if not hasattr(frame, "iloc") or frame.index.name or not frame.columns.is_unique:
        return False
    rows, columns = ([*range(length)] for length in frame.shape)
    return (
        list(frame.index) == rows and list(frame.columns) != columns and frame.columns.nlevels == 1
    )


def _parameter_name(keys: Iterable[object], how: How) -> str:
    is_value = any(is_number(key) or isinstance(key, tuple) for key in keys)
    return how.param or next(iter(how.ordered), "x" if is_value else "model")


def _has_scores(item: Any) -> bool:
    return any(np.ndim(item[f"test_{name}"]) == 1 for name in _names(item, "test_"))


def _names(item: object, start: str) -> list[str]:
    """Return the keys or columns that start so, without that start."""
    keys = item.keys() if hasattr(item, "keys") else ()
    return [key.removeprefix(start) for key in keys if str(key).startswith(start)]


def _is_scores(item: Any, key: object, how: How) -> bool:
    is_sequence = isinstance(item, list | tuple) and len(item) != 2  # a pair is a mean and a spread
    if not (is_sequence or getattr(item, "ndim", 0) == 1) or not all(map(is_number, item)):
        return False
    # Under a name, whole numbers are likelier a table's column than a model's scores.
    return (
        not isinstance(key, str) or bool(look_up(how.metric)) or np.asarray(item).dtype.kind == "f"
    )


def _is_history(item: Any) -> bool:
    keys = list(item.keys()) if hasattr(item, "keys") else []
    has_validation = any(_VALIDATION.fullmatch(str(key)) for key in keys)
    return has_validation and "fit_time" not in keys and all(np.ndim(item[k]) == 1 for k in keys)


def _stacked(rows: Iterable[Sequence[float]], keys: Iterable[object]) -> np.ndarray:
    by_key = dict(zip(map(repr, keys), rows, strict=True))
    lengths = {len(row): key for key, row in by_key.items()}
    if len(lengths) > 1:
        counts = ", ".join(f"{key} has {length}" for length, key in lengths.items())
        raise ValueError(f"The numbers of scores differ: {counts}. Use one cv for all of them.")
    return checks.numbers([list(row) for row in by_key.values()], "The scores", ndim=2)


def _by_key(
    keys: Iterable[object],
    scores: Iterable[Sequence[float]],
    metric: Stated,
    how: How,
    **found: Any,
) -> Results:
    """Read one row of scores for each key: a parameter's value, or a model's name."""
    keys = list(keys)
    return Results(
        kind="a dict of scores",
        parameters=by_name({_parameter_name(keys, how): keys}, from_search=True),
        metric=metric,
        splits=Splits(_stacked(scores, keys)),
        **found,
    )


def _cross_validated(source: Mapping[object, Any], how: How) -> Results:
    names = [_names(item, "test_") for item in source.values()]
    shared = [name for name in names[0] if all(name in each for each in names)]
    if not shared:
        raise ValueError("The results share no metric. Give cross_validate one scoring for all.")
    is_unnamed = shared == ["score"]
    name = "score" if is_unnamed else choose_metric(shared, how.metric, prefix="test_")
    train = None
    if all(name in _names(item, "train_") for item in source.values()):
        train = _stacked((item[f"train_{name}"] for item in source.values()), source).mean(axis=1)
    scores = (item[f"test_{name}"] for item in source.values())
    accepts = () if is_unnamed else ("metric",)
    return _by_key(source, scores, Stated(name, maximised=True), how, train=train, accepts=accepts)


def _histories(histories: list[Any], how: How) -> Results:
    """Read the validation metric after each epoch, one history for each fold."""
    keys = [key for key in histories[0] if all(key in history for history in histories)]
    columns = {found[1]: key for key in keys if (found := _VALIDATION.fullmatch(str(key)))}
    wanted = next((name for name, key in columns.items() if key == how.metric), how.metric)
    name = choose_metric(list(columns), wanted or ("loss" if "loss" in columns else None))
    lengths = [len(history[columns[name]]) for history in histories]

    def by_epoch(key: str) -> np.ndarray:
        return checks.numbers(
            [list(each[key])[: min(lengths)] for each in histories], key, ndim=2
        ).T

    train = next((key for key in (name, f"train_{name}", f"train/{name}") if key in keys), None)
    note = Note(
        "unequal-histories",
        f"The folds ran for {min(lengths)} to {max(lengths)} epochs, so only the first "
        f"{min(lengths)} can be compared.",
        "Train every fold for the same number of epochs, without early stopping.",
    )
    return Results(
        kind="a list of training histories",
        accepts=("metric",),
        parameters=by_name({how.param or "epoch": np.arange(1, min(lengths) + 1)}),
        metric=Stated(name, greater_is_better=False if name == "loss" else None),
        splits=Splits(by_epoch(columns[name])),
        train=None if train is None else by_epoch(train).mean(axis=1),
        notes=(note,) if min(lengths) < max(lengths) else (),
    )
