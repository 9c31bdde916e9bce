"""What the name of a parameter says by itself."""

import re
from typing import NamedTuple

NONZERO = "Nonzero coefficients"
LEAVES = "Leaves"
FEATURES = "Features kept"
EFFECTIVE_DF = "Effective degrees of freedom"


class Meaning(NamedTuple):
    """How to order and draw a parameter."""

    simpler: str | None = None  # None where the name points both ways
    scale: str | None = None
    size_name: str | None = None  # set where the parameter is itself a size
    most_complex: float | None = None  # the value that nothing lies beyond


_MEANINGS = {
    "lambda lambdas penalty reg_alpha reg_lambda l2_regularization weight_decay": Meaning(
        "larger", "log", most_complex=0
    ),
    "log_lambda log10_lambda": Meaning("larger", "linear"),
    "alpha alphas gamma": Meaning(None, "log"),
    "c cost": Meaning("smaller", "log"),
    "cp ccp_alpha cost_complexity": Meaning("larger", "even", most_complex=0),
    "leaves n_leaves number_of_leaves terminal_nodes tree_size": Meaning(
        "smaller", "count", LEAVES
    ),
    "nzero nonzero n_nonzero nonzero_coefficients": Meaning("smaller", "count", NONZERO),
    "n_features number_of_features n_variables": Meaning("smaller", "count", FEATURES),
    "size model_size nsplit depth max_depth tree_depth max_leaf_nodes num_leaves degree "
    "n_components ncomp num_comp n_nonzero_coefs rounds nrounds": Meaning("smaller", "count"),
    "df degrees_of_freedom complexity": Meaning("smaller"),
    "min_samples_leaf n_neighbors neighbors": Meaning("larger", "count", most_complex=1),
    "min_samples_split min_n": Meaning("larger", "count", most_complex=2),
    "min_impurity_decrease min_weight_fraction_leaf": Meaning("larger", most_complex=0),
}


def bare(param: str) -> str:
    """Drop the prefixes of Pipeline steps: ``model__alpha`` is ``alpha``."""
    return param.rpartition("__")[2] or param


def squash(name: object) -> str:
    """Reduce a name to its letters and digits, so that ``Std. Error`` matches ``std_error``."""
    return re.sub(r"[\W_]+", "", str(name).casefold().replace("λ", "lambda").replace("α", "alpha"))


_BY_NAME = {squash(name): what for names, what in _MEANINGS.items() for name in names.split()}


def meaning(param: str) -> Meaning:
    """Look up a parameter or column name, in any case or spacing."""
    return _BY_NAME.get(squash(bare(param)), Meaning())
