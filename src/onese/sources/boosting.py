"""The results of ``xgboost.cv``, ``lightgbm.cv`` and ``catboost.cv``: error by round."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from onese.core import Curve, checks
from onese.core.names import squash
from onese.sources.assemble import assemble
from onese.sources.how import How
from onese.sources.metrics import Metric, higher_is_better, known_metric

_XGBOOST = re.compile(r"test-(.+)-mean")  # catboost's too
_LIGHTGBM = re.compile(r"(?!train )(?:valid )?(.+)-mean")

# Names of the three libraries' own that the shared list of metrics lacks.
_LOSSES = (
    "mphe poissonnloglik gammanloglik gammadeviance coxnloglik tweedienloglik aftnloglik quantile "
    "huber fair poisson gamma tweedie kullbackleibler crossentropylambda multiclass "
    "multiclassonevsall multirmse multilogloss expectile logcosh smape hingeloss hammingloss"
)
_SCORES = "ndcg map pre aucmu totalf1 prauc wkappa intervalregressionaccuracy"


def recognises(columns: Mapping[Any, Any]) -> bool:
    """Tell whether a table has the columns of a booster's cross-validation."""
    return bool(_metrics(columns))


def read(columns: Mapping[Any, Any], how: How) -> Curve:
    """Read one metric's curve over the number of rounds."""
    how.refuse("se", "sd", "size", because="a booster's results say where everything is")
    how.refuse("sample_weight", "n_jobs", because="a table has no estimator to fit")
    metrics = _metrics(columns)
    name = _choose(metrics, how.metric)
    mean_column, sd_column, train_column = metrics[name]
    mean = checks.numbers(columns[mean_column], mean_column)
    sd = checks.numbers(columns[sd_column], sd_column, len(mean))
    n_folds = _fold_count(columns, how)
    divisor = n_folds if "iterations" in columns else n_folds - 1  # only catboost's SD has ddof 1
    metric = _describe(name, how)
    return assemble(
        how,
        {"rounds": _rounds(columns, len(mean)).astype(int)},
        mean=mean,
        se=sd / np.sqrt(divisor) if n_folds > 1 else None,
        se_method="folds",
        n_folds=n_folds,
        train=columns.get(train_column),
        metric=metric.label,
        greater_is_better=metric.greater_is_better,
    )


def _metrics(columns: Mapping[Any, Any]) -> dict[str, tuple[str, str, str]]:
    """Map each metric to its columns of means, SDs and training means."""
    found = {}
    for column in map(str, columns):
        stem = column.removesuffix("-mean")
        if (match := _XGBOOST.fullmatch(column)) and f"{stem}-std" in columns:
            found[match[1]] = (column, f"{stem}-std", f"train-{match[1]}-mean")
        elif (match := _LIGHTGBM.fullmatch(column)) and f"{stem}-stdv" in columns:
            found[match[1]] = (column, f"{stem}-stdv", f"train {match[1]}-mean")
    return found


def _choose(metrics: Mapping[str, tuple[str, ...]], given: str | None) -> str:
    if given is None and len(metrics) > 1:
        raise ValueError(
            f"There are several metrics ({', '.join(metrics)}). Pass one, such as "
            f"metric={next(iter(metrics))!r}."
        )
    for name, (mean_column, *_) in metrics.items():
        alias = known_metric(name) is not None and known_metric(name) == known_metric(given)
        if given in (None, name, mean_column) or (alias and given not in metrics):
            return name
    raise ValueError(f"metric={given!r} is not in the results. Pass one of {list(metrics)}.")


def _fold_count(columns: Mapping[Any, Any], how: How) -> int:
    if how.n_folds is not None:
        return how.n_folds
    if "cvbooster" in columns:
        return len(columns["cvbooster"].boosters)
    raise ValueError(
        "A booster's results hold a standard deviation but not the number of folds, which the "
        "standard error needs. Pass n_folds= (by default 3 in xgboost and catboost, 5 in lightgbm)."
    )


def _rounds(columns: Mapping[Any, Any], length: int) -> np.ndarray:
    if "rounds" in columns:
        return checks.numbers(columns["rounds"], "rounds", length)
    # A frame's index still counts the rounds, from 0, after rows were dropped or sorted.
    name = next((n for n in ("iterations", "Unnamed: 0", "", "index") if n in columns), None)
    if name is None:
        return np.arange(1, length + 1)
    index = checks.numbers(columns[name], name or "the index", length)
    if name != "iterations" and index.min() == 1:
        raise ValueError(
            "The index starts at 1, so either the first row was dropped or the rows were "
            "renumbered. Add a column named 'rounds' with the number of rounds."
        )
    return index + 1


def _describe(name: str, how: How) -> Metric:
    stem = re.split(r"[@:]", name)[0]
    known = known_metric(stem)
    if known is None and squash(stem) in f"{_LOSSES} {_SCORES}".split():
        known = Metric(name, squash(stem) in _SCORES.split())
    label = known.label if known and stem == name else name
    return Metric(label, higher_is_better(name, known, how.greater_is_better))
