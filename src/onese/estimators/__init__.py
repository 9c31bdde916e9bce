"""scikit-learn estimators that cross-validate a whole path and choose along it."""

from onese.estimators.paths import ElasticNetPathCV, LogisticPathCV
from onese.estimators.tree import PrunedTreeCV

__all__ = ["ElasticNetPathCV", "LogisticPathCV", "PrunedTreeCV"]
