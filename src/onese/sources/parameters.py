"""What a search's parameters mean, given the estimators they belong to."""

from collections.abc import Mapping, Sequence
from typing import Any

from onese.core import UNSET, order
from onese.core.names import Meaning, bare, meaning
from onese.sources.axis import axes_of

PENALTY = Meaning("larger", "log", most_complex=0)
_COUNT = Meaning("smaller", "count")
_BOOSTERS = "BaseGradientBoosting BaseHistGradientBoosting BaseWeightBoosting xgboost lightgbm "
_BOOSTERS += "catboost"

# Parameter names, then the classes or libraries in which they have this meaning.
_PAIRS = [
    (
        "alpha alphas",
        "ElasticNet _BaseRidge Lars BaseSGD HuberRegressor QuantileRegressor KernelRidge "
        "_GeneralizedLinearRegressor BaseMultilayerPerceptron GraphicalLasso _BaseDiscreteNB "
        "GaussianProcessRegressor xgboost glum skglm celer CoxnetSurvivalAnalysis "
        "CoxPHSurvivalAnalysis LogisticRegression",
        PENALTY,
    ),
    ("gamma", "BaseLibSVM KernelRidge RBFSampler Nystroem", Meaning("smaller", "log")),
    ("epsilon", "SVR LinearSVR", Meaning("larger", most_complex=0)),
    ("nu", "NuSVC", Meaning("larger")),
    ("nu", "NuSVR", Meaning("smaller")),
    ("gamma min_split_loss min_split_gain min_child_weight", _BOOSTERS, Meaning("larger")),
    ("min_child_samples min_data_in_leaf", _BOOSTERS, Meaning("larger", "count")),
    ("l2_leaf_reg lambda_l1 lambda_l2", _BOOSTERS, PENALTY),
    ("n_estimators max_iter iterations max_leaves", _BOOSTERS, _COUNT),
    ("learning_rate eta", _BOOSTERS, Meaning("smaller", "log")),
    ("n_estimators learning_rate", "XGBRFRegressor XGBRFClassifier", Meaning()),
    ("k", "SelectKBest", _COUNT),
    ("percentile", "SelectPercentile", Meaning("smaller", "linear", most_complex=100)),
    ("n_features_to_select", "RFE SequentialFeatureSelector", _COUNT),
    ("max_features", "SelectFromModel CountVectorizer", _COUNT),
    ("n_knots", "SplineTransformer", _COUNT),
]
# Here, as everywhere in xgboost and catboost, None stands for some middling value.
_NONE_IS_DEFAULT = ("gamma", "n_nonzero_coefs", "n_features_to_select", "n_estimators")


def columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Turn each candidate's parameters into a column per parameter."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name, UNSET) for row in rows] for name in names}


def describe_parameters(rows: Sequence[Mapping[str, Any]], estimator: Any = None) -> dict[str, Any]:
    """Return ``params``, ``known`` and ``axis`` for ``assemble``, from each candidate's dict."""
    params = {name: order.as_column(column) for name, column in columns_of(rows).items()}
    known, none_is_default = {}, set()
    for name, column in params.items():
        # A search can swap whole steps, so a parameter may have several owners.
        owners = {type(_owner(estimator, name, row)) for row in rows if name in row}
        lineages = [lineage(owner) for owner in owners]
        meanings = {_meaning(name, family) for family in lineages}
        known[name] = meanings.pop() if len(meanings) == 1 else Meaning()
        if {"xgboost", "catboost"} & set().union(*lineages) or bare(name) in _NONE_IS_DEFAULT:
            none_is_default.add(name)
        if known[name].scale == "count" and column.dtype.kind == "f" and column.max() <= 1:
            known[name] = known[name]._replace(scale="linear")  # shares, not counts
    axis = axes_of(params, from_search=True, none_is_default=none_is_default)
    return {"params": params, "known": known, "axis": axis}


def _owner(estimator: Any, name: str, row: Mapping[str, Any]) -> Any:
    path = name.split("__")[:-1]
    for depth, part in enumerate(path, 1):
        listed = getattr(estimator, "steps", None) or getattr(estimator, "transformers", ())
        child = next((step[1] for step in listed if step[0] == part), None)
        child = getattr(estimator, part, None) if child is None else child
        estimator = row.get("__".join(path[:depth]), child)
    return estimator


def lineage(owner: type) -> set[str]:
    """Return the names of a class, of its bases, and of the libraries they come from."""
    return {
        word for base in owner.__mro__ for word in (base.__name__, base.__module__.split(".")[0])
    }


def _meaning(name: str, family: set[str]) -> Meaning:
    for names, owners, what in reversed(_PAIRS):
        if bare(name) in names.split() and family.intersection(owners.split()):
            return what
    return meaning(name)
