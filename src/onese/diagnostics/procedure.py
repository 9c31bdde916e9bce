"""Run a whole search again on some of the rows, as ``assess`` and ``inclusion`` do."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import PredefinedSplit, check_cv
from sklearn.utils import _safe_indexing, indexable

from onese.core.errors import Incomplete, KeywordError, Keywords
from onese.core.rules import Rule
from onese.core.selection import Selection
from onese.estimators import RuleCV, strata_of
from onese.sizing import wrappers
from onese.sizing.data import Matrix, Target, count_rows
from onese.sizing.settings import spare_the_data
from onese.sources.read import selection_of
from onese.sources.splitters import needs_groups


class Sample(NamedTuple):
    """Everything that has one entry for each row."""

    X: Matrix
    y: Target
    groups: np.ndarray | None = None
    sample_weight: np.ndarray | None = None
    offset: np.ndarray | None = None

    @classmethod
    def checked(cls, X: Matrix, y: Target, **per_row: ArrayLike | None) -> Sample:
        """Return the sample, or raise if its parts differ in length."""
        arrays = {name: np.asarray(each) for name, each in per_row.items() if each is not None}
        for name, each in {"y": y, **arrays}.items():
            if each is not None and np.shape(each)[:1] != (count_rows(X),):
                raise ValueError(
                    f"{name} needs one entry for each of the {count_rows(X)} rows of X."
                )
        return cls(*indexable(X, y), **arrays)

    def take(self, rows: np.ndarray) -> Sample:
        """Return these rows of every part."""
        return Sample._make([None if part is None else _safe_indexing(part, rows) for part in self])

    def strata(self, estimator: BaseEstimator) -> np.ndarray | None:
        """Return the classes or events that a search's rows should be spread evenly by."""
        return strata_of(wrappers.layers(estimator)[-1], self.y)

    @property
    def keywords(self) -> dict[str, np.ndarray | None]:
        """All but X and y, by their keywords."""
        return {"groups": self.groups, **self.fitted_with}

    @property
    def fitted_with(self) -> dict[str, np.ndarray]:
        """The weights and the offset, if there are any, by their keywords."""
        both = {"sample_weight": self.sample_weight, "offset": self.offset}
        return {name: values for name, values in both.items() if values is not None}


def check_searches(estimators: Mapping[str, object], caller: str, offset: object) -> None:
    """Refuse anything that can't be fitted again as it was."""
    if not estimators or not all(hasattr(each, "get_params") for each in estimators.values()):
        raise TypeError(
            f"{caller} reruns the search, so it needs the search or CV estimator itself. For "
            "stored results, use stability()."
        )
    curves = (getattr(wrappers.layers(each)[-1], "curve_", None) for each in estimators.values())
    if offset is None and any(curve is not None and curve.model.has_offset for curve in curves):
        raise KeywordError("The model was tuned with an offset. Pass it as ", {"offset": ...}, ".")


@contextmanager
def offering(**given: object) -> Iterator[None]:
    """Put these keywords in the call that an error offers, which would differ without them."""
    try:
        yield
    except Incomplete as error:
        error.keywords = {k: v for k, v in given.items() if v is not None} | dict(error.keywords)
        raise


def rerun(
    estimator: BaseEstimator,
    sample: Sample,
    rows: np.ndarray,
    rules: Sequence[Rule | None],
    how: Keywords,
    caller: str,
) -> tuple[BaseEstimator, Selection]:
    """Return a copy of the search fitted on these rows, and the first rule's decision on it."""
    part, fitted = sample.take(rows), spare_the_data(clone(estimator))
    search = wrappers.layers(fitted)[-1]
    cv = _on_rows(getattr(search, "cv", None), rows)
    if cv is not None:
        search.cv = cv
    is_ours = isinstance(search, RuleCV)  # which know their sizes, and take any groups
    by_group = needs_groups(cv) or (is_ours and isinstance(cv, Integral | None))
    keywords = wrappers.fit_keywords(getattr(search, "estimator", None), **part.fitted_with)
    keywords["groups"] = part.groups if by_group else None
    fitted.fit(part.X, part.y, **wrappers.fit_keywords(fitted, **keywords))
    if not is_ours or how.get("size") is not None:
        how = {**how, **part.fitted_with}
    return fitted, selection_of(
        fitted, part.X, part.y, rules[0], how, caller=caller, only_marked=len(rules) == 1
    )


def _on_rows(cv: object, rows: np.ndarray) -> object:
    """Return folds that were fixed row by row, as they fall on these rows; any other as it is."""
    if not isinstance(cv, PredefinedSplit | list | tuple):
        return cv
    splits = (
        [
            np.flatnonzero(np.isin(rows, np.flatnonzero(side) if side.dtype == bool else side))
            for side in map(np.asarray, split)
        ]
        for split in check_cv(cv).split()
    )
    return [(train, test) for train, test in splits if len(test)]
