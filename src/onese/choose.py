"""From any source to a selection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from onese.core.rules import Rule
from onese.core.selection import Selection
from onese.sources.read import selection_of

if TYPE_CHECKING:
    from onese.sizing.data import Matrix, Target


def select(
    source: object,
    X: Matrix | None = None,
    y: Target | None = None,
    *,
    rule: Rule | None = None,
    **how: object,
) -> Selection:
    """Choose the simplest candidate whose cross-validated error is close enough to the best.

    Parameters
    ----------
    source : object
        A fitted search, a table, a file path or a :class:`Curve`.
    X, y : array-like, optional
        The data, to measure each candidate's size. Without them nothing is fitted.
    rule : Rule, optional
        ``OneSE()`` by default. A source that applied a rule itself (one of this package's
        estimators, a search with ``Refit``, a saved record) defaults to that rule.
    **how
        How to read the source: see :func:`as_curve`.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import onese
    >>> table = {"leaves": [2, 4, 8, 16], "error": [0.24, 0.21, 0.2, 0.205], "se": [0.015] * 4}
    >>> choice = onese.select(table)
    >>> choice.best.x, choice.chosen.x
    (8, 4)
    """
    return selection_of(source, X, y, rule, how, caller="select")
