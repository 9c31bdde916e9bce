"""Which reader a fitted object goes to, or what to fit instead."""

from collections.abc import Callable

import numpy as np
from sklearn import covariance, feature_selection, model_selection
from sklearn import linear_model as lm
from sklearn.base import BaseEstimator
from sklearn.tree import BaseDecisionTree

from onese.sizing.wrappers import libraries
from onese.sources.fitted import built_in, glmnet, glms, logistic, ridge, search, trials
from onese.sources.fitted.reading import Reading, Request

Reader = Callable[[BaseEstimator, Request], Reading]
Family = str | type | tuple[type, ...]  # a library's name, or classes

# A family, an attribute that fitting sets, and the reader.
_READERS: list[tuple[Family, str, Reader]] = [
    ((lm.RidgeCV, lm.RidgeClassifierCV), "alpha_", ridge.read),
    (lm.LogisticRegressionCV, "scores_", logistic.read),
    (covariance.GraphicalLassoCV, "cv_results_", built_in.read_graphical),
    (feature_selection.RFECV, "cv_results_", built_in.read_rfe),
    (lm.LarsCV, "mse_path_", built_in.read_lars),
    ("sklearn.linear_model", "mse_path_", built_in.read_lasso),
    ("optuna_integration", "study_", trials.read_search),
    ("optuna", "study_", trials.read_search),
    ("optuna", "get_trials", trials.read_study),
    ("glum", "deviance_path_", glms.read_glum),
    ("skglm", "scores_path_", glms.read_skglm),
    ("glmnet", "cv_mean_score_", glmnet.read_python_glmnet),
    ("glmnet", "score_path_", glmnet.read_glmstar),
    (object, "cv_results_", search.read),
]
_NEAREST: list[tuple[Family, str]] = [
    ("glum", "GeneralizedLinearRegressorCV"),
    ("skglm", "GeneralizedLinearEstimatorCV"),
    (
        "glmnet",
        "it after cross_validation_path (glmstar), or with n_splits of 3 or more (python-glmnet)",
    ),
    (
        (lm.OrthogonalMatchingPursuit, lm.OrthogonalMatchingPursuitCV),
        "GridSearchCV(OrthogonalMatchingPursuit(), {'n_nonzero_coefs': ...})",
    ),
    (
        feature_selection.SequentialFeatureSelector,
        "a GridSearchCV over n_features_to_select, of a Pipeline with the selector and the model",
    ),
    (feature_selection.RFE, "RFECV"),
    (lm.Lars, "LassoLarsCV"),
    (lm.Lasso, "LassoCV or onese.ElasticNetPathCV"),
    ("statsmodels", "LassoCV or onese.ElasticNetPathCV"),
    ("adelie", "LassoCV or onese.ElasticNetPathCV"),
    ("sksurv.linear_model", "a GridSearchCV of it, or onese.CoxPathCV"),
    (lm.ElasticNet, "ElasticNetCV or onese.ElasticNetPathCV"),
    ((lm.Ridge, lm.RidgeClassifier), "RidgeCV or RidgeClassifierCV"),
    (lm.LogisticRegression, "LogisticRegressionCV or onese.LogisticPathCV"),
    (BaseDecisionTree, "onese.PrunedTreeCV"),
    (covariance.GraphicalLasso, "GraphicalLassoCV"),
    (model_selection.LearningCurveDisplay, "ValidationCurveDisplay"),
    *((name, f"the result of {name}.cv") for name in ("xgboost", "lightgbm", "catboost")),
    (np.ndarray, "a tuple (x, mean, se)"),
]


def reader_for(source: object) -> Reader:
    """Return the source's reader, or raise an error that names what to pass."""
    if isinstance(source, type):
        raise TypeError(f"{source.__name__} is a class. Pass an instance of it, after fitting.")
    for family, attribute, reader in _READERS:
        if _belongs(source, family) and hasattr(source, attribute):
            return reader
    name = type(source).__name__
    fitted = any(key.endswith("_") and key[0] != "_" for key in getattr(source, "__dict__", ()))
    if not fitted and hasattr(source, "fit") and hasattr(source, "cv"):
        raise ValueError(f"This {name} isn't fitted. Call its fit method first.")
    nearest = next(
        (advice for family, advice in _NEAREST if _belongs(source, family)),
        "a fitted search such as GridSearchCV, a table of results, or an object with a "
        "to_onese_curve() method",
    )
    raise TypeError(f"This {name} keeps no cross-validation curve. Pass {nearest}.")


def _belongs(source: object, family: Family) -> bool:
    return family in libraries(source) if isinstance(family, str) else isinstance(source, family)
