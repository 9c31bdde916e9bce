"""The metrics that are known by name: each one's label, and whether it is a loss or a score."""

import re
from typing import NamedTuple

from onese.core.names import has_minus, squash

AVERAGE = "mean|average|avg|estimate|value|percent|pct|of|the"
HELD_OUT = r"crossvalidation|crossvalidated|cv|validation|valid|val|test|oof|heldout|\d+fold"
FILLER = f"{AVERAGE}|{HELD_OUT}"
RANKING = ("ROC AUC", "Average precision", "PR AUC", "C-index")  # they see only the rows' order


class Known(NamedTuple):
    """What a metric's name says."""

    label: str
    is_score: bool
    signed: bool = False  # whether its values can be negative
    called_negative: bool = False  # as in "neg_log_loss"


_LOSSES = {
    "Mean squared error": "mse l2 squared_error",
    "Root mean squared error": "rmse l2_root",
    "Mean squared error of prediction": "msep mspe",
    "Root mean squared error of prediction": "rmsep rmsecv",
    "Mean absolute error": "mae l1 absolute_error",
    "Median absolute error": "medae",
    "Mean absolute percentage error": "mape",
    "Mean squared log error": "msle",
    "Root mean squared log error": "rmsle",
    "SMAPE": "",
    "Max error": "",
    "Log loss": "mlogloss binary_logloss multi_logloss mn_log_loss cross_entropy "
    "binary_crossentropy categorical_crossentropy",
    "Brier score": "brier brier_class brier_score_loss bbrier mbrier",
    "Integrated Brier score": "ibs brier_survival_integrated",
    "Deviance": "",
    "Binomial deviance": "",
    "Multinomial deviance": "",
    "Partial likelihood deviance": "",
    "Mean Poisson deviance": "poisson_deviance",
    "Mean gamma deviance": "gamma_deviance",
    "Mean Tweedie deviance": "tweedie_deviance",
    "Mean pinball loss": "pinball_loss quantile_loss",
    "Hamming loss": "",
    "Hinge loss": "",
    "Huber loss": "",
    "Coverage error": "",
    "Label ranking loss": "ranking_loss",
    "Misclassification rate": "error_rate misclassification misclassification_error merror "
    "binary_error multi_error zero_one_loss mmce classif_ce classification_error",
    "Balanced error rate": "ber",
    "Relative error": "xerror",
    "Davies–Bouldin index": "davies_bouldin_score",
    "Perplexity": "",
}
_SIGNED_LOSSES = {"Error": "err", "Loss": "", "Negative log-likelihood": "nll neg_log_likelihood"}
_SCORES = {
    "Accuracy": "acc accuracy_score binary_accuracy categorical_accuracy "
    "sparse_categorical_accuracy",
    "Balanced accuracy": "bal_accuracy bacc",
    "ROC AUC": "auc roc auroc",
    "Average precision": "",
    "PR AUC": "aucpr auprc",
    "C-index": "concordance concordance_index concordance_survival harrell_c c_statistic",
    "F1 score": "f1 f_meas",
    "Precision": "",
    "Recall": "",
    "Sensitivity": "sens",
    "Specificity": "spec",
    "Jaccard index": "jaccard",
    "NDCG": "",
    "Expected reciprocal rank": "",
}
_SIGNED_SCORES = {
    "Score": "",
    "R²": "r2 rsq rsquared rsq_trad",
    "D²": "d2",
    "Explained variance": "",
    "Cohen’s kappa": "kappa kap cohen_kappa",
    "Matthews correlation": "mcc matthews_corrcoef",
    "Log-likelihood": "loglik",
    "Silhouette": "",
    "Adjusted Rand index": "adjusted_rand",
}
_BY_NAME = {
    squash(name): Known(label, is_score, signed)
    for table, is_score, signed in [
        (_LOSSES, False, False),
        (_SIGNED_LOSSES, False, True),
        (_SCORES, True, False),
        (_SIGNED_SCORES, True, True),
    ]
    for label, aliases in table.items()
    for name in (label, *aliases.split())
}
_VARIANT = re.compile(r"(.+?)(?:_| \()(macro|micro|weighted|samples|ovr|ovo|ov[ro]_weighted)\)?")

# In a booster's results only: elsewhere "gamma" or "map" would be a parameter.
_BOOSTER_LOSSES = (
    "mphe poissonnloglik gammanloglik coxnloglik tweedienloglik aftnloglik quantile huber fair "
    "poisson gamma tweedie kullbackleibler crossentropylambda multiclass multiclassonevsall "
    "multirmse multilogloss expectile logcosh"
)
_BOOSTER_SCORES = "map pre aucmu totalf1 wkappa mrr pfound dcg intervalregressionaccuracy"


def look_up(name: object) -> Known | None:
    """Return the metric in a name such as "Mean CV error" or "neg_log_loss", if it is known."""
    if variant := _VARIANT.fullmatch(str(name)):
        known = look_up(variant[1])
        return known and known._replace(label=f"{known.label} ({variant[2].replace('_', ', ')})")
    text, negative = squash(name), has_minus(name)
    while True:
        stem = re.sub(f"({FILLER})+$", "", text)
        for spelling in (text, stem, *(stem.removesuffix(end) for end in ("s", "es"))):
            if known := _BY_NAME.get(spelling):
                return known._replace(called_negative=negative)
        if (known := _BY_NAME.get(stem.removesuffix("score"))) and known.is_score:
            return known._replace(called_negative=negative)
        prefix = re.match(f"(negative|negated|neg)|{FILLER}|classif|regr|surv", text)
        if prefix is None:
            return None
        text, negative = text[prefix.end() :], negative or bool(prefix[1])


def same_metric(one: object, other: object) -> bool:
    """Tell whether two names are known, and stand for one metric."""
    first, second = look_up(one), look_up(other)
    return bool(first and second and first.label == second.label)


def booster_metric(name: str) -> tuple[str, bool | None]:
    """Return a boosting library's metric under a plain name, and whether it is a score."""
    stem = re.split(r"[@:]", name)[0]
    if stem == "ERR":  # catboost's, which is no error
        return "Expected reciprocal rank", True
    if known := look_up(stem):
        return name, None if stem == name else known.is_score
    if squash(stem) in _BOOSTER_SCORES.split():
        return name, True
    return name, False if squash(stem) in _BOOSTER_LOSSES.split() else None
