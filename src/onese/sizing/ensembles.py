"""The leaves of trees, forests and boosters."""

import re

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.tree import BaseDecisionTree

from onese.sizing import private
from onese.sizing.wrappers import libraries

BOOSTING_LIBRARIES = {"xgboost", "lightgbm", "catboost"}
HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
GRADIENT = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
ADAPTIVE = (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor)
BAGGED = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
FORESTS = (
    *(ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    *(ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
)


def is_booster(model: object) -> bool:
    """Tell whether a model adds its trees in rounds."""
    in_rounds = isinstance(model, HISTOGRAM + GRADIENT + ADAPTIVE)
    return in_rounds or bool(libraries(model) & BOOSTING_LIBRARIES)


def has_leaves(model: BaseEstimator) -> bool:
    """Tell, before fitting, whether a model is made of trees."""
    if isinstance(model, ADAPTIVE + BAGGED):
        return model.estimator is None or isinstance(model.estimator, BaseDecisionTree)
    if is_booster(model):
        return getattr(model, "booster", None) != "gblinear"
    return hasattr(model, "get_n_leaves") or isinstance(model, FORESTS)


def needs_more_than_the_data(model: BaseEstimator) -> bool:
    """Tell whether a booster's fit took a validation set or categories, which X and y lack."""
    family = libraries(model)
    if not family & BOOSTING_LIBRARIES:
        return False
    settings = model.get_params()
    if any(value for name, value in settings.items() if name.startswith("early_stopping_round")):
        return True
    if "catboost" in family and model.is_fitted():
        has_categories = model.get_cat_feature_indices() and not settings.get("cat_features")
        return bool(has_categories) or model.get_best_iteration() is not None
    return "lightgbm" in family and bool(getattr(model, "best_iteration_", 0))


def rounds_parameter(model: BaseEstimator) -> str | None:
    """Return the count of trees or rounds, if a shorter fit is the start of a longer one."""
    if isinstance(model, HISTOGRAM):
        return "max_iter"
    if "xgboost" in libraries(model):  # its forests grow all their trees in one round
        import xgboost

        in_one_round = isinstance(model, xgboost.XGBRFClassifier | xgboost.XGBRFRegressor)
        return None if in_one_round else "n_estimators"
    if "lightgbm" in libraries(model):  # any alias that is set overrides it
        aliases = (name for name in model.get_params() if re.search("iter|round|num_tree", name))
        return None if any(aliases) else "n_estimators"
    # catboost is left out: its other defaults depend on the number of rounds.
    return "n_estimators" if isinstance(model, FORESTS + GRADIENT + ADAPTIVE + BAGGED) else None


def leaves_by_round(model: BaseEstimator) -> np.ndarray:
    """Return the leaves that each round, or each tree of a forest, adds to a fitted model."""
    family = libraries(model)
    if isinstance(model, HISTOGRAM):
        return np.array(private.histogram_leaves(model))
    if "catboost" in family:
        return np.array(model.get_tree_leaf_counts(), dtype=int)
    if "xgboost" in family:
        booster = model.get_booster()
        leaves = [tree.count(":leaf=") for tree in booster.get_dump()]
        rounds = booster.num_boosted_rounds()
    elif "lightgbm" in family:
        text = model.booster_.model_to_string()
        leaves = [int(count) for count in re.findall(r"^num_leaves=(\d+)$", text, re.MULTILINE)]
        rounds = len(leaves) // model.booster_.num_model_per_iteration()
    else:
        trees = getattr(model, "estimators_", [model])
        leaves, rounds = [tree.get_n_leaves() for tree in np.ravel(trees)], len(trees)
    return np.reshape(leaves, (rounds, -1)).sum(axis=1)
