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


def read(source: object, how: How) -> Results | None:
    """Return a loop's results; None if the source is some other dict or list."""
    if isinstance(source, Mapping) and _is_history(source) and all(map(look_up, source)):
        source = [source]  # one run's history, which has no column for the epoch
    if isinstance(source, list) and source:
        histories = [getattr(item, "history", item) for item in source]  # as Keras returns them
        return _histories(histories, how) if all(map(_is_history, histories)) else None
    if not (isinstance(source, Mapping) and source):
        return None
    if all(_names(item, "test_") for item in source.values()):
        return _cross_validated(source, how)
    named = (how.param, how.metric, how.se, how.sd)
    is_table = any(
        isinstance(key, str) and (key in named or headings.role(key) in ("mean", "fold values"))
        for key in source
    )
    if is_table or not all(_is_scores(item, key) for key, item in source.items()):
        return None
    return _by_key(source, source.values(), Stated(), how)


def _names(item: object, start: str) -> list[str]:
    """Return the keys or columns that start so, without that start."""
    keys = item.keys() if hasattr(item, "keys") else ()
    return [key.removeprefix(start) for key in keys if str(key).startswith(start)]


def _is_scores(item: object, key: object) -> bool:
    if not isinstance(item, np.ndarray | list | tuple) or not all(map(is_number, item)):
        return False
    # Under a name, whole numbers are likelier a table's column than a model's scores.
    return not isinstance(key, str) or np.asarray(item).dtype.kind == "f"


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
    is_value = any(is_number(key) or isinstance(key, tuple) for key in keys)
    name = how.param or next(iter(how.ordered), "x" if is_value else "model")
    return Results(
        kind="a dict of scores",
        parameters=by_name({name: keys}, from_search=True),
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
