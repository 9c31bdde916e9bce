"""Cross-validated error by complexity: what every source becomes and every rule reads."""

from onese.curve.curve import Curve, Note
from onese.curve.order import UNSET

__all__ = ["UNSET", "Curve", "Note"]
