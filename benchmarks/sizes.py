"""Sizes of all candidates on all rows: onese.select(source, X, y) beside a loop of refits.

The loop stops at scikit-learn's default tolerance, so a few of its counts are not yet converged.
"""

import timing  # isort: skip

import warnings

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, make_friedman1, make_regression
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LassoCV, Ridge
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import onese

# The search isn't timed, so it gets the cheapest folds that give an SE.
QUICK = ShuffleSplit(2, train_size=0.1, test_size=0.1, random_state=0)


def nonzero(model):
    return np.count_nonzero((model[-1] if hasattr(model, "steps") else model).coef_)


def leaves(model):
    return model.get_n_leaves()


def lasso(X, y):
    source = LassoCV(cv=QUICK, eps=1e-2 if X.shape[1] > X.shape[0] else 1e-3).fit(X, y)
    return source, Lasso(), "alpha", nonzero, 5


def searched(model, name, values, X, y):
    return GridSearchCV(model, {name: values}, cv=QUICK, refit=False).fit(X, y), model, name


def scaled_lasso(X, y):
    model = make_pipeline(StandardScaler(), Lasso())
    return *searched(model, "lasso__alpha", np.geomspace(0.1, 100, 100), X, y), nonzero, 5


def ridge(X, y):
    return *searched(Ridge(), "alpha", np.geomspace(0.1, 1e4, 100), X, y), None, None


def tree(X, y):
    kind = DecisionTreeRegressor if y.dtype.kind == "f" else DecisionTreeClassifier
    alphas = np.geomspace(1e-4, 0.5, 100) * y.var()
    return *searched(kind(random_state=0), "ccp_alpha", alphas, X, y), leaves, 20


def forest(X, y):
    model = RandomForestRegressor(max_depth=5, random_state=0)
    return *searched(model, "n_estimators", range(5, 55, 5), X, y), forest_leaves, 2


def forest_leaves(model):
    return sum(map(leaves, model))


def regression(n, p):
    return make_regression(n, p, n_informative=20, noise=30, random_state=0)


def sparse_regression(n, p):
    rng = np.random.default_rng(0)
    X = sparse.random(n, p, density=0.01, format="csc", random_state=rng)
    return X, X[:, :30] @ rng.normal(0, 10, 30) + rng.normal(size=n)


def report(name, case, X, y):
    source, model, param, count, goal = case(X, y)
    curve = onese.as_curve(source, X, y)

    def loop():
        fits = (clone(model).set_params(**{param: x}).fit(X, y) for x in curve.x)
        return [count and count(fit) for fit in fits]

    ours, theirs = timing.fastest(lambda: onese.select(source, X, y), loop)
    timing.row(
        f"{name}, {X.shape[0]:,} × {X.shape[1]:,}",
        timing.duration(ours),
        timing.duration(theirs),
        f"{theirs / ours:.1f}×",
        f"{goal}×" if goal else "",
        f"{np.count_nonzero(curve.size == loop())} of {len(curve)}" if count else "",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    timing.header("Candidates", "onese", "Refit loop", "Ratio", "Goal", "Equal sizes")
    report("Lasso", lasso, *load_diabetes(return_X_y=True))
    report("Lasso", lasso, *regression(20_000, 200))
    report("Lasso", lasso, *regression(200, 5_000))
    report("Sparse lasso", lasso, *sparse_regression(20_000, 500))
    report("Sparse lasso", lasso, *sparse_regression(5_000, 2_000))
    report("Scaler and lasso", scaled_lasso, *regression(1_000, 50))
    report("Ridge", ridge, *regression(5_000, 200))
    report("ccp_alpha", tree, *load_breast_cancer(return_X_y=True))
    report("ccp_alpha", tree, *load_diabetes(return_X_y=True))
    report("ccp_alpha", tree, *make_friedman1(3_000, noise=1, random_state=0))
    report("Forest, 10 sizes", forest, *load_diabetes(return_X_y=True))
