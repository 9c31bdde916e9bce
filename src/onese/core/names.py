"""What the name of a parameter says by itself, and what sizes are called."""

import re
from typing import NamedTuple

NONZERO = "Nonzero coefficients"
LEAVES = "Leaves"
FEATURES = "Features kept"
COMPONENTS = "Components"
WEIGHTS = "Weights"
EDGES = "Edges"
EFFECTIVE_DF = "Effective degrees of freedom"

# What a parameter does to a model.
SETS_SIZE, SHRINKS, SETS_KIND = "sets the size", "only shrinks", "changes the kind"


class Meaning(NamedTuple):
    """How to order and draw a parameter."""

    simpler: str | None = None  # None where the name points both ways, or neither
    scale: str | None = None
    effect: str | None = None
    most_complex: float | None = None  # the value that nothing lies beyond
    size_name: str | None = None  # set where the parameter is itself a size


PENALTY = Meaning("larger", "log", most_complex=0)
L1_PENALTY = PENALTY._replace(effect=SETS_SIZE)
L2_PENALTY = PENALTY._replace(effect=SHRINKS)
COUNT = Meaning("smaller", "count", SETS_SIZE)
LEARNING_RATE = Meaning("smaller", "log", SHRINKS)
LEAST_GAIN = Meaning("larger", None, SETS_SIZE, most_complex=0)

_MEANINGS = [
    ("lambda lambdas penalty", PENALTY),
    (
        "reg_alpha reg_lambda lambda_l1 lambda_l2 l1_regularization l2_regularization l2_leaf_reg "
        "weight_decay decay",
        L2_PENALTY,  # a booster's L1 penalty shrinks leaves, and removes none
    ),
    ("log_lambda log10_lambda", Meaning("larger", "linear")),
    ("alpha alphas gamma", Meaning(None, "log")),
    ("c cost", Meaning("smaller", "log")),
    ("learning_rate learn_rate eta", LEARNING_RATE._replace(simpler=None)),  # known for boosters
    ("dropout dropout_rate", Meaning("larger", "linear", SHRINKS, most_complex=0)),
    ("bandwidth span", Meaning("larger")),
    ("cp ccp_alpha cost_complexity", Meaning("larger", "even", SETS_SIZE, most_complex=0)),
    ("leaves n_leaves number_of_leaves terminal_nodes tree_size", COUNT._replace(size_name=LEAVES)),
    ("nzero nonzero n_nonzero nonzero_coefficients", COUNT._replace(size_name=NONZERO)),
    ("n_features number_of_features n_variables", COUNT._replace(size_name=FEATURES)),
    (
        "size model_size nsplit depth max_depth tree_depth interaction_depth max_leaf_nodes "
        "num_leaves max_leaves degree n_knots n_components ncomp num_comp num_terms nprune nvmax "
        "n_nonzero_coefs n_features_to_select rounds nrounds n_rounds num_round num_boost_round "
        "n_estimators num_iterations n_trees num_trees ntree trees mstop epoch epochs n_epochs "
        "num_epochs hidden_layer_sizes hidden_units hidden_size hidden_dim n_hidden units n_units "
        "n_layers num_layers n_clusters n_bins ngram_range",
        COUNT,
    ),
    ("df degrees_of_freedom deg_free complexity", Meaning("smaller", None, SETS_SIZE)),
    ("n_neighbors neighbors", Meaning("larger", "count", most_complex=1)),
    (
        "min_samples_leaf min_child_samples min_data_in_leaf min_node_size nodesize minbucket "
        "n_minobsinnode",
        Meaning("larger", "count", SETS_SIZE, most_complex=1),
    ),
    ("min_samples_split min_n minsplit", Meaning("larger", "count", SETS_SIZE, most_complex=2)),
    (
        "min_impurity_decrease min_weight_fraction_leaf min_child_weight min_sum_hessian_in_leaf "
        "min_split_loss min_split_gain min_gain_to_split loss_reduction",
        LEAST_GAIN,
    ),
    (
        "kernel booster boosting_type model model_type family classifier regressor estimator "
        "covariance_type",
        Meaning(effect=SETS_KIND),
    ),
]


def bare(param: str) -> str:
    """Drop the prefixes of Pipeline steps: ``model__alpha`` is ``alpha``."""
    return param.rpartition("__")[2] or param


def squash(name: object) -> str:
    """Reduce a name to its letters and digits, so that ``Std. Error`` matches ``std_error``."""
    return re.sub(r"[\W_]+", "", str(name).casefold().replace("λ", "lambda").replace("α", "alpha"))


def has_minus(name: object) -> bool:
    """Tell whether a name starts with a minus sign, as "-log(lambda)" does."""
    return str(name).startswith(("-", "−", "–"))


_BY_NAME = {squash(name): what for names, what in _MEANINGS for name in names.split()}
# People prefix a model's name to these, as in "forest_max_depth".
_QUALIFIED = re.compile(
    r"[a-z0-9]+[_./](max_depth|n_estimators|num_leaves|max_leaf_nodes|min_samples_leaf|"
    r"min_samples_split|min_child_weight|min_child_samples|n_neighbors|n_components|"
    r"learning_rate|reg_lambda|reg_alpha|(?:(?<=sv[cmr]_)|(?<=logreg_))c)"
)


def meaning(param: str) -> Meaning:
    """Look up a parameter or column name, in any case or spacing."""
    if has_minus(param):
        return Meaning()
    qualified = _QUALIFIED.fullmatch(bare(param).lower())
    return _BY_NAME.get(squash(qualified[1] if qualified else bare(param)), Meaning())
