"""Cross-validated error by complexity: what every source becomes and every rule reads."""

from onese.core.curve import Curve, Note
from onese.core.order import UNSET

__all__ = ["UNSET", "Curve", "Note"]
