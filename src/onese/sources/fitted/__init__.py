"""Fitted objects and tuples of arrays. Each module here reads one family."""

from typing import Any

from onese.core import Curve
from onese.sources.how import How


def read(source: Any, X: Any, y: Any, how: How) -> Curve:
    """Read anything that isn't a table, a file or a Curve."""
    # Imported on use, so that arrays and other libraries' objects don't load scikit-learn.
    if isinstance(source, tuple):
        from onese.sources.fitted import arrays

        return arrays.read(source, how)
    from onese.sources.fitted import estimator

    return estimator.read(source, X, y, how)
