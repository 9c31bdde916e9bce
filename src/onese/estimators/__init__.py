"""scikit-learn estimators that cross-validate a whole path and choose along it."""

from onese.estimators.base import RuleCV
from onese.estimators.folds import strata_of
from onese.estimators.held_out import score_held_out
from onese.estimators.linear import CoxPathCV, ElasticNetPathCV, LogisticPathCV, PoissonPathCV
from onese.estimators.tree import PrunedTreeCV

__all__ = [
    "CoxPathCV",
    "ElasticNetPathCV",
    "LogisticPathCV",
    "PoissonPathCV",
    "PrunedTreeCV",
    "RuleCV",
    "score_held_out",
    "strata_of",
]
