"""What the name of a metric says: its label, and which way is better."""

from typing import NamedTuple

from onese.core.names import squash


class Metric(NamedTuple):
    """A metric's label in figures and tables, and its direction."""

    label: str
    greater_is_better: bool


_LOSSES = {
    "Error": "error err",
    "Loss": "loss",
    "Mean squared error": "mse l2 squared_error",
    "Root mean squared error": "rmse l2_root",
    "Mean absolute error": "mae l1 absolute_error",
    "Median absolute error": "medae",
    "Mean absolute percentage error": "mape",
    "Mean squared log error": "msle",
    "Root mean squared log error": "rmsle",
    "Max error": "",
    "Log loss": "mlogloss binary_logloss multi_logloss mn_log_loss cross_entropy",
    "Brier score": "brier brier_class brier_score_loss",
    "Deviance": "",
    "Binomial deviance": "",
    "Multinomial deviance": "",
    "Mean Poisson deviance": "poisson_deviance",
    "Mean gamma deviance": "gamma_deviance",
    "Misclassification rate": "error_rate misclassification misclassification_error merror "
    "binary_error multi_error zero_one_loss",
    "Relative error": "xerror",
}
_SCORES = {
    "Score": "",
    "Accuracy": "acc accuracy_score",
    "Balanced accuracy": "bal_accuracy balanced_accuracy_score",
    "R²": "r2 r2_score rsq rsquared rsq_trad",
    "Explained variance": "explained_variance_score",
    "ROC AUC": "auc roc roc_auc_score",
    "Average precision": "average_precision_score",
    "PR AUC": "aucpr",
    "F1 score": "f1 f_meas",
    "Precision": "precision_score",
    "Recall": "recall_score",
    "Sensitivity": "sens",
    "Specificity": "spec",
    "Cohen’s kappa": "kappa kap cohen_kappa_score",
    "Matthews correlation": "mcc matthews_corrcoef",
    "Log-likelihood": "loglik",
}
_BY_NAME = {
    squash(name): Metric(label, greater_is_better)
    for greater_is_better, table in ((False, _LOSSES), (True, _SCORES))
    for label, aliases in table.items()
    for name in (label, *aliases.split())
}


def known_metric(name: object) -> Metric | None:
    """Look up a metric's name, in any case or spacing."""
    return _BY_NAME.get(squash(name))


def higher_is_better(name: str, known: Metric | None, given: bool | None) -> bool:
    """Return the direction that was given, or else the known metric's."""
    if given is not None:
        return given
    if known is None:
        raise ValueError(
            f"It isn't known whether {name!r} is an error or a score. Pass "
            "greater_is_better=False or True."
        )
    return known.greater_is_better
