"""What a search's parameters mean, given the estimators they belong to."""

from collections.abc import Mapping, Sequence

from sklearn import (
    covariance,
    discriminant_analysis,
    feature_selection,
    gaussian_process,
    kernel_approximation,
    kernel_ridge,
    naive_bayes,
    neighbors,
    svm,
)
from sklearn import linear_model as lm
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer

from onese.core import names
from onese.core.curve import Params
from onese.core.names import COUNT, L1_PENALTY, L2_PENALTY, PENALTY, Meaning, bare
from onese.sizing import ensembles, measures, wrappers
from onese.sources.parameters import DEFAULT, Parameter, columns_of

_SPARSE = (
    *(lm.ElasticNet, lm.MultiTaskElasticNet, lm.Lars),
    *(lm.QuantileRegressor, covariance.GraphicalLasso),
)
_RIDGED = (
    *(lm.Ridge, lm.RidgeClassifier, lm.HuberRegressor, kernel_ridge.KernelRidge),
    *(lm.PoissonRegressor, lm.GammaRegressor, lm.TweedieRegressor, *measures.NETWORKS),
    *(naive_bayes.MultinomialNB, naive_bayes.BernoulliNB, naive_bayes.ComplementNB),
    *(naive_bayes.CategoricalNB, gaussian_process.GaussianProcessRegressor),
)
_KERNELS = (
    *(svm.SVC, svm.SVR, svm.NuSVC, svm.NuSVR, svm.OneClassSVM, kernel_ridge.KernelRidge),
    *(kernel_approximation.RBFSampler, kernel_approximation.Nystroem),
)
_SMOOTHING = Meaning("larger", most_complex=0)

# Parameter names, the classes in which they have a meaning that the name alone lacks, and that.
_PAIRS: list[tuple[str, type | tuple[type, ...], Meaning]] = [
    ("alpha", _SPARSE, L1_PENALTY),
    ("alpha", _RIDGED, L2_PENALTY),
    (
        "alpha",
        (feature_selection.SelectFpr, feature_selection.SelectFdr),
        COUNT._replace(scale=None),
    ),
    ("gamma", _KERNELS, Meaning("smaller", "log")),
    ("epsilon", (svm.SVR, svm.LinearSVR), _SMOOTHING),
    ("nu", svm.NuSVC, Meaning("larger")),
    ("nu", svm.NuSVR, Meaning("smaller")),
    ("var_smoothing", naive_bayes.GaussianNB, PENALTY),
    ("shrinkage", discriminant_analysis.LinearDiscriminantAnalysis, _SMOOTHING),
    ("reg_param", discriminant_analysis.QuadraticDiscriminantAnalysis, _SMOOTHING),
    (
        "radius",
        (neighbors.RadiusNeighborsClassifier, neighbors.RadiusNeighborsRegressor),
        _SMOOTHING,
    ),
    ("k", feature_selection.SelectKBest, COUNT),
    (
        "percentile",
        feature_selection.SelectPercentile,
        COUNT._replace(scale="linear", most_complex=100),
    ),
    (
        "threshold",
        (feature_selection.SelectFromModel, feature_selection.VarianceThreshold),
        names.LEAST_GAIN,
    ),
    ("max_features", (feature_selection.SelectFromModel, CountVectorizer), COUNT),
    ("min_df", CountVectorizer, Meaning("larger", None, names.SETS_SIZE, most_complex=1)),
]
_IN_BOOSTERS = {
    **dict.fromkeys(("max_iter", "iterations", "num_iterations"), COUNT),
    **dict.fromkeys(("learning_rate", "eta"), names.LEARNING_RATE),
    "gamma": names.LEAST_GAIN,
    "lambda": L2_PENALTY,
}
# What None stands for in each library, where it isn't "no limit".
_DEFAULTS: dict[str, Mapping[str, object]] = {
    "xgboost": {"max_depth": 6, "max_leaves": None, "n_estimators": 100, "min_child_weight": 1}
    | {"gamma": 0, "reg_alpha": 0},
    "lightgbm": {"max_depth": None, "num_leaves": 31, "n_estimators": 100, "learning_rate": 0.1}
    | {"min_child_samples": 20, "min_split_gain": 0, "reg_alpha": 0, "reg_lambda": 0},
    "catboost": {"depth": 6, "max_depth": 6, "iterations": 1000, "n_estimators": 1000}
    | {"l2_leaf_reg": 3},
}


def describe_parameters(
    rows: Sequence[Params], estimator: BaseEstimator, n_inputs: int | None = None
) -> dict[str, Parameter]:
    """Describe each parameter that the candidates set. ``n_inputs`` reach the last step."""
    # A search can swap whole steps, so a parameter may have an owner for each candidate.
    swaps = [{k: v for k, v in row.items() if hasattr(v, "get_params")} for row in rows]
    keys = [tuple((name, id(step)) for name, step in each.items()) for each in swaps]
    parts = {}
    for key, steps in dict(zip(keys, swaps, strict=True)).items():
        model = wrappers.configured(estimator, steps) if steps else estimator
        parts[key] = {"": model, **model.get_params()}
    columns, found = columns_of(rows), {}
    for name, column in columns.items():
        path = name.rpartition("__")[0]
        owned = (parts[key].get(path) for key, row in zip(keys, rows, strict=True) if name in row)
        owners = list({id(owner): owner for owner in owned}.values())
        siblings = {bare(other) for other in columns if other.rpartition("__")[0] == path}
        meanings = {_meaning(bare(name), owner, siblings) for owner in owners}
        if len(meanings) > 1:
            meanings = {each._replace(effect=None) for each in meanings}
        known = meanings.pop() if len(meanings) == 1 else Meaning()
        if bare(name) in ("degree", "gamma") and any(isinstance(o, _KERNELS) for o in owners):
            kernel, own = name.removesuffix(bare(name)) + "kernel", getattr(owners[0], "kernel", "")
            known = _under_kernels(
                bare(name), known, [r.get(kernel, own) for r in rows if name in r]
            )
        stand_ins = _stand_ins(bare(name), owners)
        found[name] = Parameter.of(name, column, known, stand_ins=stand_ins, n_inputs=n_inputs)
    return found


def _under_kernels(name: str, known: Meaning, kernels: list[object]) -> Meaning:
    """Return what ``degree`` or ``gamma`` means, given that some kernels ignore it."""
    is_used = [
        kernel in ("poly", "polynomial") if name == "degree" else kernel != "linear"
        for kernel in kernels
    ]
    if not any(is_used):
        return known._replace(simpler=None, effect=None)
    return known if all(is_used) else known._replace(effect=None)


def _meaning(name: str, owner: BaseEstimator, searched: set[str]) -> Meaning:
    """Return a parameter's meaning in an estimator, of which some others are ``searched`` too."""
    family = wrappers.libraries(owner)
    if ensembles.is_booster(owner):
        if name == "alpha" and "xgboost" in family:  # elsewhere it is a quantile
            return L2_PENALTY
        return _IN_BOOSTERS.get(name, names.meaning(name))
    for each, classes, meaning in _PAIRS:
        if name == each and isinstance(owner, classes):
            return meaning
    if name not in ("alpha", "alphas", "C"):
        return names.meaning(name)
    if not (measures.is_linear(owner) or isinstance(owner, _KERNELS)):
        return names.meaning(name)
    effect = None if searched & {"penalty", "l1_ratio"} else _effect_of_penalty(owner)
    return (names.meaning(name) if name == "C" else PENALTY)._replace(effect=effect)


def _effect_of_penalty(model: BaseEstimator) -> str | None:
    if isinstance(model, lm.LogisticRegression):
        return names.SHRINKS if measures.has_only_l2(model) else names.SETS_SIZE
    if isinstance(model, (*_KERNELS, svm.LinearSVR)):
        return names.SHRINKS
    return {"l2": names.SHRINKS, "l1": names.SETS_SIZE}.get(str(getattr(model, "penalty", None)))


def _stand_ins(name: str, owners: list[BaseEstimator]) -> dict[object, object]:
    """Return what None, and a depth of 0, mean in these estimators."""
    each: list[dict[object, object]] = []
    for owner in owners:
        library = next(iter(wrappers.libraries(owner) & _DEFAULTS.keys()), None)
        each.append({} if library is None else {None: _DEFAULTS[library].get(name, DEFAULT)})
        if library == "catboost":
            each[-1][0] = 0  # a constant model
    return each[0] if all(own == each[0] for own in each) else {None: DEFAULT}
