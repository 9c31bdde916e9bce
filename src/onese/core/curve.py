"""The Curve: validated candidates, sorted simplest first."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from onese.core import checks, order, splits
from onese.core.names import bare, meaning

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

SCALES = ("log", "linear", "count", "even")


class Note(NamedTuple):
    """A finding about a curve or a choice: a stable code, one sentence, and a remedy.

    Examples
    --------
    >>> print(Note("few-splits", "The SE rests on 3 splits.", "Use 5 or more folds."))
    The SE rests on 3 splits. Use 5 or more folds. [few-splits]
    """

    code: str
    message: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.message} {self.remedy} [{self.code}]"


class Curve:
    """Cross-validated error by complexity. Immutable; its arrays run simplest first.

    Parameters
    ----------
    x : array-like
        The parameter's value for each candidate, in any order. ``None`` means "no limit".
    mean : array-like
        Mean error or score. A candidate whose mean isn't finite has failed.
    se : array-like, optional
        Standard error of each mean (not a standard deviation).
    simpler : {"smaller", "larger", "size"}, dict, list or None
        Which values of ``x`` are simpler; or smaller ``size``; or a dict of directions for several
        ``params``, the first deciding; or the values listed simplest first. ``None``: no order.
    size : array-like, optional
        Size of each candidate fitted on all rows.
    greater_is_better : bool, default=False
        Whether ``mean`` is a score rather than an error.
    param, metric, size_name : str, optional
        Names for ``x``, ``mean`` and ``size``.
    scale : {"log", "linear", "count", "even"}, optional
        How to space ``x`` in a figure. By default, from its name and values.
    params : dict of array-like, optional
        Every parameter's values, where there are several or they differ from ``x``.
    train : array-like, optional
        Mean training error or score.
    coefs, feature_names : array-like, optional
        Coefficients on all rows, (candidates, features) or (candidates, outputs, features).
    values, weights, n_folds, se_method, test_ratio : optional
        What ``mean`` and ``se`` were made from: see :meth:`from_folds`.
    shared_splits : bool, default=True
        Whether every candidate was scored on the same splits.
    fold_key : str, optional
        Identifies the partition of the rows: curves with equal keys share their folds.
    closed_ends : (bool, bool), default=(False, False)
        Whether no simpler model, and no more complex one, exists beyond these candidates.
    index : array-like of int, optional
        Each candidate's position in the source. By default, its position in ``x``.
    notes : sequence of Note
        What the source revealed about the analysis.
    rule : Rule, optional
        The rule the source itself applied, used when the caller names none.
    make_model : callable, optional
        Takes a candidate's parameters and returns an unfitted estimator.

    Attributes
    ----------
    rank : ndarray of int
        Complexity, from 0. Equally simple candidates share a rank.
    failed : ndarray of bool
        Candidates that can't be selected. Their ``mean`` is NaN.
    others : tuple of str
        The parameters that vary besides ``param``.
    group : ndarray of int
        Equal for candidates with the same values of ``others``.

    Examples
    --------
    >>> curve = Curve([0.01, 0.1, 1], [0.205, 0.2, 0.21], [0.015] * 3, simpler="larger")
    >>> curve.x.tolist(), curve.index.tolist()
    ([1.0, 0.1, 0.01], [2, 1, 0])
    """

    def __init__(
        self,
        x: Any,
        mean: ArrayLike,
        se: ArrayLike | None = None,
        *,
        simpler: order.Simpler,
        size: ArrayLike | None = None,
        greater_is_better: bool = False,
        param: str = "x",
        metric: str | None = None,
        size_name: str | None = None,
        scale: str | None = None,
        params: Mapping[str, Any] | None = None,
        train: ArrayLike | None = None,
        coefs: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        values: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        n_folds: int | None = None,
        se_method: str | None = None,
        test_ratio: float | None = None,
        shared_splits: bool = True,
        fold_key: str | None = None,
        closed_ends: tuple[bool, bool] = (False, False),
        index: ArrayLike | None = None,
        notes: Sequence[Note] = (),
        rule: Any = None,
        make_model: Callable[[dict[str, Any]], Any] | None = None,
    ) -> None:
        checks.one_of(greater_is_better, "greater_is_better", (True, False))
        checks.one_of(scale, "scale", (None, *SCALES))
        checks.one_of(se_method, "se_method", (None, "given", *splits.SE_METHODS))
        self.param, self.metric = str(param), metric
        self.simpler = order.normalise(simpler)
        self.greater_is_better = bool(greater_is_better)
        self.scale = scale

        self.x = checks.axis_values(x, self.param)
        n = len(self.x)
        self.index = (
            np.arange(n) if index is None else checks.numbers(index, "index", n).astype(int)
        )
        self.params = {self.param: self.x} | {
            name: checks.same_length(order.as_column(column), name, n)
            for name, column in (params or {}).items()
        }
        self.mean = checks.numbers(mean, "mean", n)
        self.se = _optional(se, "se", n)
        self.train = _optional(train, "train", n)
        self.size = _optional(size, "size", n)
        self.size_name = size_name or meaning(self.param).size_name or "Size"
        if size is None and meaning(self.param).size_name and self.x.dtype != object:
            self.size = self.x.astype(float)
        self.coefs = None if coefs is None else checks.same_length(np.asarray(coefs), "coefs", n)
        self.feature_names = None if feature_names is None else tuple(map(str, feature_names))

        self.values = None if values is None else checks.numbers(values, "values", n, ndim=2)
        n_splits = None if self.values is None else self.values.shape[1]
        self.weights = None if weights is None else checks.fold_weights(weights, n_splits or 0)
        self.n_folds = None if n_folds is None else checks.fold_count(n_folds, n_splits)
        self.se_method = se_method or "given"
        self.test_ratio = test_ratio
        self.shared_splits, self.fold_key = shared_splits, fold_key

        self.closed_ends = (bool(closed_ends[0]), bool(closed_ends[1]))
        self.notes = tuple(notes)
        self.rule, self.make_model = rule, make_model

        self.failed = self._blank_out_failures()
        self.others = tuple(
            name for name, column in self.params.items() if name != param and order.varies(column)
        )
        self.group = np.zeros(n, dtype=int)
        if self.others:
            self.group = order.dense_rank([self.params[name] for name in self.others])
        self.rank = order.dense_rank(self._complexity())
        self._sort_and_freeze()

    @classmethod
    def from_folds(
        cls,
        x: Any,
        values: ArrayLike,
        *,
        simpler: order.Simpler,
        weights: ArrayLike | None = None,
        n_folds: int | None = None,
        se_method: str | None = None,
        test_ratio: float | None = None,
        **details: Any,
    ) -> Curve:
        """Make a curve from each candidate's value on each split.

        Parameters
        ----------
        x, simpler, **details
            As for :class:`Curve`. ``train`` may be per split too.
        values : array-like of shape (candidates, splits)
            Errors or scores. Repeats lie one after another.
        weights : array-like of shape (splits,), optional
            Weight of each split, such as its number of rows.
        n_folds : int, optional
            Folds in one repeat. By default the splits are one repeat.
        se_method : {"folds", "pooled", "nadeau-bengio"}, optional
            By default "folds", or "nadeau-bengio" when ``test_ratio`` is given.
        test_ratio : float, optional
            Test rows over training rows, for random subsampling.

        Examples
        --------
        >>> curve = Curve.from_folds([1], [[0, 0, 3]], simpler="smaller", weights=[1, 1, 4])
        >>> print(curve.mean, curve.se)
        [2.] [1.]
        """
        checks.one_of(se_method, "se_method", (None, *splits.SE_METHODS))
        if test_ratio is not None and not 0 < test_ratio < np.inf:
            raise ValueError(f"test_ratio={test_ratio!r}. Pass test rows over training rows.")
        values = checks.numbers(values, "values", len(checks.axis_values(x, "x")), ndim=2)
        n_splits = values.shape[1]
        if n_splits == 0:
            raise ValueError("values has no splits. Pass a (candidates, splits) array.")
        weights = None if weights is None else checks.fold_weights(weights, n_splits)
        n_folds = checks.fold_count(n_splits if n_folds is None else n_folds, n_splits)
        se_method = se_method or ("folds" if test_ratio is None else "nadeau-bengio")
        design: dict[str, Any] = {"weights": weights, "n_folds": n_folds, "test_ratio": test_ratio}
        se = splits.standard_error(values, se_method, **design) if n_splits > 1 else None
        if np.ndim(details.get("train")) == 2:  # type: ignore[arg-type]
            details["train"] = np.mean(details["train"], axis=1)
        mean = splits.split_mean(values, weights)
        return cls(
            x, mean, se, simpler=simpler, values=values, se_method=se_method, **design, **details
        )

    @property
    def loss(self) -> np.ndarray:
        """The means, signed so that lower is better."""
        return -self.mean if self.greater_is_better else self.mean

    @property
    def held(self) -> tuple[str, ...]:
        """The parameters that a rule holds at the best candidate's values."""
        return () if self.simpler == "size" or isinstance(self.simpler, Mapping) else self.others

    @property
    def order(self) -> str:
        """Which candidates count as simpler, in words."""
        return order.describe(self.simpler, bare(self.param))

    def params_at(self, position: int) -> dict[str, Any]:
        """Return the parameters of the candidate at a position in the arrays."""
        row = {name: order.plain(column[position]) for name, column in self.params.items()}
        return {name: value for name, value in row.items() if value is not order.UNSET}

    def standard_error(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Apply this curve's SE method to other per-split values: differences, or a resample."""
        return splits.standard_error(
            values,
            "folds" if self.se_method == "given" else self.se_method,
            weights=self.weights if weights is None else weights,
            n_folds=self.n_folds,
            test_ratio=self.test_ratio,
        )

    def arguments(self) -> dict[str, Any]:
        """Return the keywords that make this curve again."""
        return {name: getattr(self, name) for name in inspect.signature(Curve).parameters}

    def replace(self, **changes: Any) -> Curve:
        """Return a copy with some arguments changed. New arrays follow this curve's order."""
        return Curve(**(self.arguments() | changes))

    def to_frame(self) -> pd.DataFrame:
        """Return one row per candidate, simplest first, indexed by position in the source."""
        import pandas as pd

        results = {"mean": self.mean, "se": self.se, "size": self.size, "train": self.train}
        columns = {name: self.params[name] for name in (self.param, *self.others)}
        for name, column in results.items():
            if column is not None:
                columns = {f"param_{k}" if k == name else k: v for k, v in columns.items()}
                columns[name] = column
        return pd.DataFrame(columns | {"failed": self.failed}, index=self.index)

    def __len__(self) -> int:
        return len(self.x)

    def __repr__(self) -> str:
        return f"<Curve of {len(self)} candidates over {self.param!r}; simpler: {self.order}>"

    def __setattr__(self, name: str, value: Any) -> None:
        if "_frozen" in vars(self):
            raise AttributeError(f"A Curve is immutable. Use curve.replace({name}=...).")
        super().__setattr__(name, value)

    def _blank_out_failures(self) -> np.ndarray:
        failed = ~np.isfinite(self.mean)
        if self.values is not None:
            self.values[np.isinf(self.values)] = np.nan
            failed |= np.isnan(self.values).any(axis=1)
        if failed.all():
            raise ValueError(
                "Every candidate failed: each has a missing or infinite value. Check the fits "
                "and the metric (R² is undefined on a fold of one row, AUC on a fold of one "
                "class: use fewer folds), then pass finite results."
            )
        self.mean[failed] = np.nan
        if self.se is not None:
            self.se[failed] = np.nan
            self.se = None if np.isnan(self.se).all() else checks.not_negative(self.se, "se")
        if self.size is not None:
            checks.not_negative(self.size, "size")
        return failed

    def _complexity(self) -> list[np.ndarray]:
        if self.simpler is None:
            return [np.zeros(len(self))]
        if self.simpler == "size":
            if self.size is None or np.isnan(self.size[~self.failed]).any():
                raise ValueError(
                    "simpler='size' needs the size of every candidate. Pass the data (X and y) "
                    "with a fitted search, or size= with a table."
                )
            return [np.nan_to_num(self.size, nan=np.inf)]
        declared = self.simpler if isinstance(self.simpler, Mapping) else {self.param: self.simpler}
        columns = self.params | {self.param: self.x}
        for name in declared:
            checks.one_of(name, "simpler: the parameter ", tuple(columns))
        return [order.complexity(columns[name], way, name) for name, way in declared.items()]

    def _sort_and_freeze(self) -> None:
        if self.simpler is None:
            rows = np.arange(len(self))
        elif self.rank.max() == len(self) - 1:
            rows = np.empty_like(self.rank)
            rows[self.rank] = np.arange(len(self))
        else:  # equally simple candidates are sorted by content, so that row order can't matter
            se = self.mean if self.se is None else self.se
            rows = np.lexsort((se, self.loss, self.group, order.codes(self.x), self.rank))
        self.params = {name: _read_only(column[rows]) for name, column in self.params.items()}
        for name, value in list(vars(self).items()):
            if isinstance(value, np.ndarray):
                setattr(self, name, _read_only(value if name == "weights" else value[rows]))
        self._frozen = True


def _optional(values: ArrayLike | None, name: str, length: int) -> np.ndarray | None:
    return None if values is None else checks.numbers(values, name, length)


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
