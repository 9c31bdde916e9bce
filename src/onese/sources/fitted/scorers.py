"""What a scikit-learn scorer says of its metric."""

from sklearn import base, covariance, decomposition, linear_model, mixture, neighbors
from sklearn.feature_selection import RFE

from onese.core.metric import Stated
from onese.core.metric_names import look_up
from onese.sizing import private, wrappers

_SCORE_METHODS: dict[object, str] = {
    base.ClassifierMixin.score: "Accuracy",
    base.RegressorMixin.score: "R²",
    linear_model.PoissonRegressor.score: "D²",
    covariance.EmpiricalCovariance.score: "Log-likelihood",
    decomposition.FactorAnalysis.score: "Log-likelihood",
    decomposition.PCA.score: "Log-likelihood",
    mixture.GaussianMixture.score: "Log-likelihood",
    neighbors.KernelDensity.score: "Log-likelihood",
}


def describe_scorer(scoring: object, estimator: object = None) -> Stated:
    """Describe a scoring name, a scorer, a function, or ``None`` for the estimator's ``score``.

    Examples
    --------
    >>> describe_scorer("neg_mean_squared_error").negated
    True
    """
    if private.calls_own_score(scoring):
        name = _own_score(estimator)
        return Stated(name or "score", maximised=True, certain=name is not None)
    if isinstance(scoring, str):
        negated = scoring.startswith("neg_")
        return Stated(_readable(scoring.removeprefix("neg_")), True, negated, certain=True)
    parts = private.scorer_parts(scoring)
    function = scoring if parts is None else parts.function
    function = getattr(function, "func", function)  # a partial
    name = getattr(function, "__name__", "<unnamed>")
    name = "score" if name.startswith("<") else name
    if parts is None:
        return Stated(_readable(name), maximised=True, by_function=True)
    if (average := parts.options.get("average")) not in (None, "binary"):
        name = f"{name}_{average}"
    is_sklearns = getattr(function, "__module__", "").startswith("sklearn.")
    return Stated(
        _readable(name), True, parts.negated, certain=is_sklearns, by_function=not is_sklearns
    )


def _readable(name: str) -> str:
    """Return a known name as it is, and any other as words: ``my_loss`` is "My loss"."""
    words = name.replace("_", " ").strip()
    return name if look_up(name) else words[:1].upper() + words[1:]


def _own_score(estimator: object) -> str | None:
    model = wrappers.layers(estimator)[-1]
    if isinstance(model, RFE):
        return _own_score(model.estimator)
    method = getattr(type(model), "score", None)
    if "catboost" in wrappers.libraries(model) and hasattr(model, "score"):
        return (
            "Accuracy" if base.is_classifier(model) else "R²" if base.is_regressor(model) else None
        )
    if getattr(method, "__module__", "").startswith("sksurv."):
        is_wrapper = hasattr(model, "estimator")  # its scorer wrappers bring other metrics
        return None if is_wrapper else "C-index"
    # The classifiers that override score, as nearest neighbours do, still give the accuracy.
    if getattr(method, "__module__", "").startswith("sklearn.") and base.is_classifier(model):
        return "Accuracy"
    return _SCORE_METHODS.get(method)
