"""The decision and what it is made from, on NumPy alone."""

from onese.core.columns import UNSET
from onese.core.curve import Curve, ModelInfo
from onese.core.notes import Note

__all__ = ["UNSET", "Curve", "ModelInfo", "Note"]
