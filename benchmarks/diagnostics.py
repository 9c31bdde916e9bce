"""The diagnostics, against the loops that one would write by hand for the same numbers."""

import timing  # isort: skip

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import onese

OUTER = KFold(5, shuffle=True, random_state=0)


def best_and_chosen(losses):
    """Apply the rule to (candidates, folds) losses, simplest first."""
    mean = losses.mean(axis=1)
    best = mean.argmin()
    se = losses[best].std(ddof=1) / np.sqrt(losses.shape[1])
    return best, np.argmax(mean <= mean[best] + se)


def two_models(search, X, y):
    """Return the best and the chosen model of a fitted search."""
    if isinstance(search, onese.ElasticNetPathCV):
        return search.model("best"), search.model()
    if isinstance(search, LassoCV):
        return search, Lasso(search.alphas_[best_and_chosen(search.mse_path_)[1]]).fit(X, y)
    results = search.cv_results_
    scores = np.column_stack([results[f"split{i}_test_score"] for i in range(search.n_splits_)])
    params = results["params"][best_and_chosen(-scores)[1]]
    return search.best_estimator_, clone(search.estimator).set_params(**params).fit(X, y)


def coefs(model):
    return np.ravel((model[-1] if hasattr(model, "steps") else model).coef_)


def coefficients(search, X, y):
    table = pd.DataFrame(map(coefs, two_models(search, X, y)), ["best", "chosen"]).T
    return table[table.any(axis=1)]


def inclusion(search, X, y, n_resamples):
    rng, kept = np.random.default_rng(0), []
    for _ in range(n_resamples):
        rows = rng.permutation(len(y))[: round(0.632 * len(y))]
        models = two_models(clone(search).fit(X[rows], y[rows]), X[rows], y[rows])
        kept.append([coefs(model) != 0 for model in models])
    return np.mean(kept, axis=0)


def assess(search, X, y):
    errors = []
    for train, test in OUTER.split(X):
        models = two_models(clone(search).fit(X[train], y[train]), X[train], y[train])
        errors.append([np.mean((model.predict(X[test]) - y[test]) ** 2) for model in models])
    return np.mean(errors, axis=0)


def stability(search):
    rng, losses = np.random.default_rng(0), search.mse_path_
    draws = rng.integers(losses.shape[1], size=(2000, losses.shape[1]))
    return [
        np.bincount(each) for each in np.transpose([best_and_chosen(losses[:, d]) for d in draws])
    ]


def cases():
    """Yield each name, our call, and the loop."""
    data, cancer = load_diabetes(return_X_y=True), load_breast_cancer(return_X_y=True)
    lasso, path = LassoCV(cv=10).fit(*data), onese.ElasticNetPathCV().fit(*data)
    steps = make_pipeline(StandardScaler(), LogisticRegression())
    grid = GridSearchCV(steps, {"logisticregression__C": np.logspace(-3, 2, 12)}).fit(*cancer)
    trees = GridSearchCV(
        DecisionTreeRegressor(random_state=0),
        {"max_depth": range(1, 9)},
        scoring="neg_mean_squared_error",
    )
    yield "`stability`, `LassoCV`", lambda: onese.stability(lasso), lambda: stability(lasso)
    linear = {
        "`ElasticNetPathCV`": (path, *data),
        "`LassoCV`": (lasso, *data),
        "a logistic Pipeline’s search": (grid, *cancer),
    }
    for name, given in linear.items():
        yield (
            f"`coefficients`, {name}",
            lambda given=given: onese.coefficients(*given).to_frame(),
            lambda given=given: coefficients(*given),
        )
    for name, given in linear.items():
        count = 2 if given[0] is grid else 10
        yield (
            f"`inclusion`, {name}",
            lambda given=given, count=count: onese.inclusion(*given, n_resamples=count).to_frame(),
            lambda given=given, count=count: inclusion(*given, count),
        )
    for name, search in {
        "`ElasticNetPathCV`": path,
        "`LassoCV`": lasso,
        "a tree’s search": trees,
    }.items():
        yield (
            f"`assess`, {name}",
            lambda search=search: onese.assess(search, *data, OUTER).to_frame(),
            lambda search=search: assess(search, *data),
        )
    yield (
        "`inclusion`, `ElasticNetPathCV` against a loop of `LassoCV`",
        lambda: onese.inclusion(path, *data, n_resamples=10).to_frame(),
        lambda: inclusion(lasso, *data, 10),
    )
    yield (
        "`assess`, `ElasticNetPathCV` against a loop of `LassoCV`",
        lambda: onese.assess(path, *data, OUTER).to_frame(),
        lambda: assess(lasso, *data),
    )


if __name__ == "__main__":
    timing.header("Call", "onese", "By hand", "Speed")
    for name, *works in cases():
        ours, theirs = timing.fastest(*works, rounds=5, budget=2)
        timing.row(name, timing.duration(ours), timing.duration(theirs), f"{theirs / ours:.2g}×")
