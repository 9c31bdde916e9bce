"""What each tool, and each person, calls the columns of a table. Names here are squashed."""

from collections.abc import Mapping
from typing import NamedTuple

from onese.core.names import LEAVES, NONZERO


class Dialect(NamedTuple):
    """A tool's table. Columns that it doesn't list are read by their plain names."""

    signature: str  # names that must all be present; "a|b" is either
    roles: Mapping[str, str] = {}
    metric: str | None = None  # where the table has only one
    se_method: str | None = None  # where it is known how the tool makes its SE
    size: tuple[str, int] | None = None  # the size's name, and what to add to its column
    lists_parameters: bool = False  # whether every other column is a parameter
    is_glmnet: bool = False


_TUNE = {"metric": "metric", "estimator": "unused", "config": "unused", "iter": "unused"}
DIALECTS = {
    "glmnet": Dialect(
        "cvm cvsd",
        {"cvm": "mean", "cvsd": "se", "cvlo": "lower", "cvup": "upper", "nzero": "size"},
        se_method="folds",
        size=(NONZERO, 0),
        is_glmnet=True,
    ),
    "broom": Dialect(
        "lambda estimate stderror nzero",
        {"estimate": "mean", "stderror": "se", "conflow": "unused", "confhigh": "unused"},
        se_method="folds",
        is_glmnet=True,
    ),
    "rpart": Dialect(
        "xerror xstd",
        {"xerror": "mean", "xstd": "se", "relerror": "train", "nsplit": "size"},
        metric="xerror",
        size=(LEAVES, 1),
    ),
    "tidymodels summary": Dialect(
        "metric estimator mean n stderr",
        _TUNE | {"mean": "mean", "stderr": "se", "n": "count"},
        se_method="pooled",
        lists_parameters=True,
    ),
    "tidymodels by fold": Dialect(
        "id id2 metric estimate",
        _TUNE | {"estimate": "mean", "id": "repeat", "id2": "fold"},
        lists_parameters=True,
    ),
    "tidymodels by split": Dialect(
        "id metric estimate",
        _TUNE | {"estimate": "mean", "id": "fold"},
        se_method="pooled",
        lists_parameters=True,
    ),
    "caret": Dialect(
        "rmsesd|accuracysd|rocsd|loglosssd|aucsd maesd|rsquaredsd|kappasd|senssd|recallsd",
        se_method="pooled",
        lists_parameters=True,
    ),
    "plain": Dialect(""),
}

# Whole names, as regular expressions.
PLAIN_ROLES = {
    "fold": r"(cv|test)?(fold|split|resample)(id|no|num|number|index|idx)?",
    "repeat": r"(rep|repeat|repetition|replicate)(id|no|num|number|index|idx)?",
    "metric": r"metric(name)?|measure|scoring|scorer",
    "folds": r"(n|num|numberof|k|cv)?folds|nfold|foldcount",
    "count": r"n|count|nsplits|nresamples",
    "size": r"size|modelsize|nsplit|df|degreesoffreedom",
    "unused": r".*(time|times|seconds|duration)|rank.*|config|.*time(fold|split)\d+",
}
ROW_NAMES = r"Unnamed: \d+|\.\.\.1"

# Words that join a metric's name, as in "Mean error SE" or "std_rmse". The first match decides.
SPREADS = {
    "se": "standarderror stderror sterror stderr sterr serr plusminus1se plusminusse 1se sem se",
    "sd": "standarddeviation stddeviation stddev stdev stdv plusminussd std sd",
    "lower": "lowerbound lower low lo",
    "upper": "upperbound upper high hi up",
    "unclear": "errorbars errorbar errbar yerr plusminus pm spread uncertainty margin deviation "
    "dev variance var sigma",
    "interval": "confidenceinterval 2se ci95 95ci ci conflow confhigh cilower ciupper "
    "cilow cihigh lowerci upperci lower95 upper95 lower95ci upper95ci 95cilower 95ciupper",
}
UNCLEAR = ("cvsd", "xstd")  # an SE in glmnet's and rpart's tables; elsewhere, who knows

TRAINING = "training|train"

# Parameters that don't order complexity by name, but are certainly not results or remarks.
PARAMETERS = (
    "l1ratio mixture kernel criterion solver mtry maxfeatures shrinkage subsample colsamplebytree "
    "rbfsigma weightfunc splitrule activation batchsize"
)
