"""What a reader of estimators is given, what it returns, and the steps that many share."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from onese.core.names import NONZERO
from onese.sizing.sizes import configured
from onese.sources import scorers
from onese.sources.how import How
from onese.sources.parameters import PENALTY
from onese.sources.splitters import Folds, UnknownDesign, describe_folds

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """What the user passed. ``whole`` is the source inside its Pipeline, if it has one."""

    whole: Any
    X: Any
    y: Any
    how: How


@dataclass
class Reading:
    """The arguments of ``assemble``, and how to make a candidate's unfitted estimator.

    That is ``model`` with the candidate's parameters set, or else ``make(parameters)``.
    ``winner`` is the row and the coefficients or leaves of the source's own fit, to check data by.
    """

    stored: dict[str, Any]
    model: Any = None
    make: Callable[[Params], Any] | None = None
    winner: tuple[int, Any] | None = None

    def __post_init__(self) -> None:
        if self.model is not None:
            self.make = partial(configured, self.model)


def merged(*parts: Mapping[str, Any]) -> dict[str, Any]:
    """Join sets of arguments, keeping the notes of all."""
    notes = [note for part in parts for note in part.get("notes", ())]
    return {name: value for part in parts for name, value in part.items()} | {"notes": notes}


def folds(cv: Any, n_splits: int, request: Request, **details: Any) -> dict[str, Any]:
    """Return what the splitter says, as ``describe_folds`` does, checked against ``n_folds``."""
    how = request.how
    try:
        found = describe_folds(cv, request.X, request.y, n_splits=n_splits, **details)
    except UnknownDesign:
        if how.se_method != "pooled" and not (how.n_folds and isinstance(cv, Iterator)):
            raise
        return Folds()._asdict()
    ours = cv is None or isinstance(cv, Integral) or type(cv).__module__.startswith("sklearn.")
    if ours and how.n_folds not in (None, recorded := found.n_folds or n_splits):
        how.refuse("n_folds", because=f"the source's splitter has {recorded} in one repeat")
    return found._asdict()


def scores(values: np.ndarray, scoring: scorers.Scoring, how: How) -> dict[str, Any]:
    """Return the values and labels of a source that keeps one metric."""
    scorers.check_metric(how, scoring, "score")
    scoring = scorers.orient(scoring, values, how)
    return {
        "values": scoring.sign * values + 0.0,
        "metric": scoring.label,
        "greater_is_better": scoring.greater_is_better,
    }


def penalty_grid(name: str, penalties: Any, ratios: Any = None) -> dict[str, Any]:
    """Return the parameters of a grid that runs through the penalties once for each l1 ratio."""
    ratios = None if ratios is None else np.atleast_1d(np.asarray(ratios, dtype=float))
    penalties = np.atleast_1d(np.asarray(penalties, dtype=float))
    shape = (1 if ratios is None else len(ratios), penalties.shape[-1])
    params = {name: np.broadcast_to(penalties, shape).ravel()}
    grid = {"known": {} if name == "C" else {name: PENALTY}, "tried": dict(params)}
    if ratios is not None:
        params["l1_ratio"] = np.repeat(ratios, shape[1])
    return grid | {"params": params}


def stored_path(coefs: np.ndarray, names: Any = None) -> dict[str, Any]:
    """Return the sizes that go with coefficients which the source kept from all rows."""
    coefs = coefs if coefs.ndim == 3 else coefs[:, None]
    size = np.where(np.isnan(coefs).any(axis=(1, 2)), np.nan, coefs.any(axis=1).sum(axis=1))
    coefs = coefs[:, 0] if coefs.shape[1] == 1 else coefs
    return {"size": size, "size_name": NONZERO, "coefs": coefs, "feature_names": names}


def without_cv(source: Any, kind: type | None = None, **changes: Any) -> Any:
    """Return the plain counterpart of a CV estimator, such as a Lasso, with the same settings."""
    kind = kind or next(_counterparts(source))
    accepted = inspect.signature(kind).parameters
    own = {name: value for name, value in source.get_params(deep=False).items() if name in accepted}
    own |= {name: value for name, value in changes.items() if name in accepted}
    return kind(**clone(own, safe=False))


def _counterparts(source: Any) -> Iterator[type]:
    for base in type(source).__mro__:
        name = base.__name__.removesuffix("CV")
        for module in (base.__module__, base.__module__.partition(".")[0]):
            kind = getattr(sys.modules.get(module), name, None)
            if name != base.__name__ and isinstance(kind, type):
                yield kind
