"""What a reader found. It decides nothing: ``build`` does that, for every source alike."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from onese.core import ModelInfo, Note
from onese.core.curve import FitModel, MakeModel
from onese.core.metric import Metric, Stated
from onese.core.order import Order
from onese.core.rules import Rule
from onese.core.sizes import Sizes
from onese.core.splits import Splits
from onese.sources.parameters import Parameter


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    """A source's candidates in its own order, with its numbers in the sign it stored them in."""

    kind: str  # for messages: "a table"
    accepts: Collection[str] = ()  # keywords that this source takes, beyond those that all do

    parameters: Mapping[str, Parameter]
    index: np.ndarray | None = None  # each candidate's position in the source
    is_grid: bool | None = None  # or a random search; None where only the values can show it
    closed_ends: tuple[bool, bool] = (False, False)
    order: tuple[str, Order] | None = None  # the x axis and the order, where the source has them

    metric: Stated | Metric
    splits: Splits = field(default_factory=Splits)  # its n_folds is None where no splitter says
    called_folds: bool = False  # whether the source calls its splits folds
    mean: np.ndarray | None = None  # None where the split values give it
    se: np.ndarray | None = None
    sd: Spread | None = None
    train: np.ndarray | None = None

    sizes: Sizes | None = None
    measure: Callable[[], Sizes | None] | None = None  # fits every candidate, so is called last
    may_order_by_size: bool = False
    make_model: MakeModel | None = None
    fit_model: FitModel | None = None
    model: ModelInfo = field(default_factory=ModelInfo)
    rule: Rule | None = None
    notes: tuple[Note, ...] = ()

    @property
    def stored(self) -> np.ndarray:
        """The (candidates, splits) values, or else the means as one column."""
        return np.asarray(self.mean)[:, None] if self.splits.values is None else self.splits.values


@dataclass(frozen=True, eq=False)
class Spread:
    """Standard deviations over the splits."""

    name: str
    values: np.ndarray
    ddof: int
    counts: np.ndarray | None = None  # the splits behind each, where a column gives them
    usual_folds: int = 5  # the source's default, to suggest
