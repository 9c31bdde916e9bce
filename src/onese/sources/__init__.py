"""Readers: each turns one family of sources into a Curve."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from onese.core import Curve
from onese.sources.how import How
from onese.sources.ready import revise


def as_curve(source: Any, X: Any = None, y: Any = None, **how: Any) -> Curve:
    """Read any source as a :class:`Curve`. The source is never changed.

    Parameters
    ----------
    source : object
        A fitted search, a DataFrame, a dict of columns, a list of records, the path of a table
        or of a saved record, a ``Curve``, or any object with a ``to_onese_curve()`` method.
    X, y : array-like, optional
        The data, to measure each candidate's size. Without them nothing is fitted.
    param : str, optional
        The parameter or column on the x axis, where that is ambiguous.
    simpler : {"smaller", "larger", "size"}, dict or list, optional
        Which values of ``param`` are simpler; or measured size; or an ordered dict such as
        ``{"max_depth": "smaller", "min_samples_leaf": "larger"}``; or categories, simplest first.
    metric : str, optional
        Which metric, or the column of means.
    se, sd : str, optional
        A table's column of standard errors, or of standard deviations.
    size : str or callable, optional
        A table's column of sizes, or a function of a fitted model.
    greater_is_better : bool, optional
        Needed only when the source and the metric's name don't say.
    n_folds : int, optional
        Folds in one repeat, where the source doesn't record it.
    se_method : {"folds", "pooled", "nadeau-bengio"}, optional
        How split values become a standard error. By default, what suits the splitter.
    sample_weight : array-like, optional
        The weights the source was fitted with, for measuring sizes.
    n_jobs : int, optional
        Workers for measuring sizes, where each candidate must be refitted.

    Returns
    -------
    Curve

    Examples
    --------
    >>> import onese
    >>> onese.as_curve({"lambda": [0.1, 1], "mse": [2.0, 2.1], "se": [0.2, 0.2]})
    <Curve of 2 candidates over 'lambda'; simpler: larger lambda>
    """
    options = How.parse(how)
    if isinstance(source, Curve):
        return revise(source, options)
    # Readers are imported on use, so that each source loads only the libraries it needs.
    if isinstance(source, str | PathLike) and str(source).lower().endswith(".json"):
        from onese.sources import record

        return revise(record.read(source), options)
    if isinstance(source, str | PathLike | Mapping | list) or hasattr(source, "columns"):
        from onese.sources import tables

        return tables.read(source, options)
    from onese.sources import fitted

    return fitted.read(source, X, y, options)
