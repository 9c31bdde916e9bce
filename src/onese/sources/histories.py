"""A training history, or some other small table, for each fold."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from onese.core import Note, checks
from onese.core.metric import Stated
from onese.core.metric_names import look_up
from onese.core.splits import Splits
from onese.sources.cv_results import choose_metric
from onese.sources.how import How
from onese.sources.parameters import by_name
from onese.sources.results import Results
from onese.sources.tables import headings

History = Mapping[str, Sequence[float]]

_HELD_OUT = re.compile(r"(?:val|valid|validation|test)[_/](.+)")
_RATES = ("lr", "learning_rate")  # logged beside the results, as a schedule changes them


def find(source: object) -> list[History] | None:
    """Return each fold's table as a dict of columns; None if the source isn't a set of those."""
    if (one := _columns(source)) is not None:  # which has no column for the epoch
        return [one] if all(look_up(name) or name in _RATES for name in one) else None
    if not isinstance(source, Mapping | list | tuple):
        return None
    items = source.values() if isinstance(source, Mapping) else source
    found = [columns for item in items if (columns := _columns(item)) is not None]
    if not found or len(found) < len(source):
        return None
    if isinstance(source, Mapping) and not all("fold" in str(key).lower() for key in source):
        if {"loss", "val_loss"} <= found[0].keys():
            raise ValueError(
                "The dict's keys could be folds or candidates. If each history is a fold's, pass "
                "list(source.values()); if not, make a table with a row per candidate and fold."
            )
        return None
    return found


def _columns(item: Any) -> History | None:
    """Return a dict, a frame or Keras's History as columns, if one is of held-out results."""
    item = getattr(item, "history", item)
    names = list(item) if isinstance(item, Mapping) else list(getattr(item, "columns", ()))
    if "fit_time" in names or not any(_HELD_OUT.fullmatch(str(name)) for name in names):
        return None
    columns = {str(name): item[name] for name in names}
    is_table = all(
        np.iterable(each) and not isinstance(each, str | Mapping) for each in columns.values()
    )
    return {name: list(each) for name, each in columns.items()} if is_table else None


def has_own_axis(histories: list[History], how: How) -> bool:
    """Tell whether a column says what each row is, so that the rows aren't simply the epochs."""
    return any(
        name not in _RATES
        and (name == how.param or headings.is_parameter(name) or headings.role(name) == "fold")
        for name in histories[0]
    )


def as_records(histories: list[History]) -> list[dict[str, object]]:
    """Return the rows of all the tables. Unless they have a column for it, each is a fold."""
    has_folds = any(headings.role(name) == "fold" for name in histories[0])
    return [
        dict(zip(each, row, strict=True)) | ({} if has_folds else {"fold": fold})
        for fold, each in enumerate(histories)
        for row in zip(*each.values(), strict=True)
    ]


def read(histories: list[History], how: How) -> Results:
    """Read the validation metric after each epoch."""
    keys = [key for key in histories[0] if all(key in history for history in histories)]
    # A later key takes the name: the one asked for, or else validation before test.
    keys.sort(key=lambda key: (key == how.metric, not key.startswith("test")))
    columns = {found[1]: key for key in keys if (found := _HELD_OUT.fullmatch(key))}
    wanted = next((name for name, key in columns.items() if key == how.metric), how.metric)
    name = choose_metric(list(columns), wanted or ("loss" if "loss" in columns else None))
    lengths = [len(history[columns[name]]) for history in histories]

    def by_epoch(key: str) -> np.ndarray:
        return checks.numbers([each[key][: min(lengths)] for each in histories], key, ndim=2).T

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
