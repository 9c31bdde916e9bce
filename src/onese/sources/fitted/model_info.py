"""What a caption or a table of coefficients says of a user's model."""

import numpy as np
from sklearn import ensemble, svm
from sklearn import linear_model as lm
from sklearn.base import BaseEstimator, is_classifier
from sklearn.tree import BaseDecisionTree

from onese.core import ModelInfo
from onese.sizing import ensembles, measures, wrappers
from onese.sizing.data import count_rows
from onese.sources.fitted.reading import Request

_NAMES: list[tuple[type | tuple[type, ...], str]] = [
    ((lm.Lasso, lm.LassoLars, lm.MultiTaskLasso), "lasso regression"),
    (lm.ElasticNet, "elastic-net regression"),
    (lm.Ridge, "ridge regression"),
    (lm.LogisticRegression, "logistic regression"),
    (lm.PoissonRegressor, "Poisson regression"),
    (BaseDecisionTree, "decision tree"),
    ((ensemble.RandomForestClassifier, ensemble.RandomForestRegressor), "random forest"),
    ((svm.SVC, svm.SVR, svm.LinearSVC, svm.LinearSVR), "support vector machine"),
    (measures.NETWORKS, "neural network"),
]
_GLM_RATIOS = {"binomial": "Odds ratio", "poisson": "Rate ratio"}


def describe_model(models: list[BaseEstimator], request: Request) -> ModelInfo:
    """Describe the candidates, given an unfitted one of each kind, and the data if there is any."""
    names = {_name(wrappers.layers(model)[-1]) for model in models}
    ratios = {_ratio(wrappers.layers(model)[-1]) for model in models}
    shape = list(getattr(request.X, "shape", ()))
    info = ModelInfo(
        names.pop() if len(names) == 1 else None,
        n_rows=None if request.X is None else count_rows(request.X),
        n_features=getattr(request.whole, "n_features_in_", shape[1] if shape[1:] else None),
        has_offset=request.how.offset is not None,
        ratio=ratios.pop() if len(ratios) == 1 else None,
    )
    y = np.asarray(() if request.y is None else request.y)
    if y.dtype.names:  # scikit-survival's: the event, then the time
        return info._replace(n_events=int(y[y.dtype.names[0]].sum()))
    classes = getattr(wrappers.layers(request.whole)[-1], "classes_", None)
    if classes is None and y.size and y.ndim == 1 and any(map(is_classifier, models)):
        classes = np.unique(y)
    if classes is None and info.ratio == "Odds ratio" and y.dtype.kind in "iufb":
        classes = np.arange(2)  # glum's binomial family takes 0 and 1
    if not isinstance(classes, np.ndarray) or classes.ndim != 1:
        return info
    if len(classes) != 2:
        return info._replace(outputs=tuple(map(str, classes)), ratio=None)
    n_events = int((y == classes[1]).sum()) if y.size else None
    return info._replace(event=str(classes[1]), n_events=n_events)


def _name(model: BaseEstimator) -> str:
    if ensembles.is_booster(model) and (
        ensembles.rounds_parameter(model) or "catboost" in wrappers.libraries(model)
    ):
        return "boosted trees"
    return next((name for kind, name in _NAMES if isinstance(model, kind)), type(model).__name__)


def _ratio(model: BaseEstimator) -> str | None:
    if isinstance(model, lm.LogisticRegression) or getattr(model, "loss", None) == "log_loss":
        return "Odds ratio" if measures.is_linear(model) else None
    if isinstance(model, lm.PoissonRegressor):
        return "Rate ratio"
    family = wrappers.libraries(model)
    if "sksurv.linear_model" in family and hasattr(model, "predict_survival_function"):
        return "Hazard ratio"
    return _GLM_RATIOS.get(str(model.family)) if "glum" in family and model.link == "auto" else None
