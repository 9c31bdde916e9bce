"""Which reader a fitted object goes to, or what to fit instead."""

from collections.abc import Callable
from typing import Any

from onese.core import Curve
from onese.sources.fitted import (
    display,
    glmnet,
    glms,
    graphical,
    lasso,
    logistic,
    rfe,
    ridge,
    search,
    trials,
)
from onese.sources.fitted.reading import Reading, Request
from onese.sources.parameters import lineage

Reader = Callable[[Any, Request], Reading | Curve]

# A class or library in the source's lineage (None: any), an attribute that fitting sets, a reader.
_READERS: list[tuple[str | None, str, Reader]] = [
    ("_BaseRidgeCV", "alpha_", ridge.read),
    ("LogisticRegressionCV", "scores_", logistic.read),
    ("GraphicalLassoCV", "cv_results_", graphical.read),
    ("RFECV", "cv_results_", rfe.read),
    ("LinearModelCV", "mse_path_", lasso.read),
    ("LarsCV", "mse_path_", lasso.read_lars),
    ("ValidationCurveDisplay", "test_scores", display.read),
    ("OptunaSearchCV", "study_", trials.read_search),
    ("optuna", "get_trials", trials.read_study),
    ("glum", "deviance_path_", glms.read_glum),
    ("skglm", "scores_path_", glms.read_skglm),
    ("glmnet", "cv_mean_score_", glmnet.read_python_glmnet),
    ("glmnet", "score_path_", glmnet.read_glmstar),
    (None, "cv_results_", search.read),
]

_NEAREST = {
    "glum": "GeneralizedLinearRegressorCV",
    "skglm": "GeneralizedLinearEstimatorCV",
    "glmnet": "it after cross_validation_path (glmstar), or with n_splits of 3 or more "
    "(python-glmnet)",
    "OrthogonalMatchingPursuitCV OrthogonalMatchingPursuit": "GridSearchCV("
    "OrthogonalMatchingPursuit(), {'n_nonzero_coefs': ...})",
    "SequentialFeatureSelector RFE": "RFECV",
    "Lars": "LassoLarsCV",
    "Lasso statsmodels adelie": "LassoCV or onese.ElasticNetPathCV",
    "ElasticNet": "ElasticNetCV or onese.ElasticNetPathCV",
    "_BaseRidge": "RidgeCV or RidgeClassifierCV",
    "LogisticRegression": "LogisticRegressionCV or onese.LogisticPathCV",
    "BaseDecisionTree": "onese.PrunedTreeCV",
    "GraphicalLasso": "GraphicalLassoCV",
    "LearningCurveDisplay": "ValidationCurveDisplay",
    "xgboost": "the result of xgboost.cv",
    "lightgbm": "the result of lightgbm.cv",
    "catboost": "the result of catboost.cv",
    "ndarray Series": "a tuple (x, mean, se)",
}


def reader_for(source: Any) -> Reader:
    """Return the source's reader, or raise an error that names what to pass."""
    name, family = type(source).__name__, lineage(type(source))
    if isinstance(source, type):
        raise TypeError(f"{source.__name__} is a class. Pass an instance of it, after fitting.")
    for member, attribute, reader in _READERS:
        if (member is None or member in family) and hasattr(source, attribute):
            return reader
    fitted = any(key.endswith("_") and key[0] != "_" for key in getattr(source, "__dict__", ()))
    if not fitted and hasattr(source, "fit") and any(word.endswith("CV") for word in family):
        raise ValueError(f"This {name} isn't fitted. Call its fit method first.")
    nearest = next(
        (advice for members, advice in _NEAREST.items() if family.intersection(members.split())),
        "a fitted search such as GridSearchCV, a table of results, or an object with a "
        "to_onese_curve() method",
    )
    raise TypeError(f"This {name} keeps no cross-validation curve. Pass {nearest}.")
