"""Time the estimators beside R and scikit-learn: ten shared folds, the whole path, one thread.

Peers run at their default tolerances, and glmnet ends its grid early. R's columns need Rscript on
PATH, with glmnet and rpart. Words after the command choose rows: ``paths.py ridge tree``.
"""

import timing  # isort: skip

import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import PredefinedSplit
from sklearn.tree import DecisionTreeRegressor

import onese

SHAPES = [(263, 19), (100_000, 100), (5000, 500), (200, 10_000)]
LINEAR = [  # name, shape, glmnet's family, l1_ratio, target
    *(("lasso", shape, "gaussian", 1, 8 if shape[0] > 10_000 else 2) for shape in SHAPES),
    *(("ridge", shape, "gaussian", 0, 10) for shape in SHAPES),
    ("elastic net", (2000, 100), "gaussian", 0.5, 2),
    ("logistic lasso", (10_000, 100), "binomial", 1, 2),
]


def simulate(n, p):
    """Return features that correlate 0.5 with their neighbours, a response on ten, and folds."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    for j in range(1, p):
        X[:, j] = 0.5 * X[:, j - 1] + np.sqrt(0.75) * X[:, j]
    signal = X[:, rng.choice(p, 10, replace=False)] @ rng.normal(size=10)
    y = signal / signal.std() * 2 + rng.logistic(size=n)
    return X, y, rng.permutation(n) % 10 + 1


def time_r(X, y, folds, model, l1_ratio=0):
    if not shutil.which("Rscript"):
        return np.nan
    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"X": X, "y": y, "folds": folds}.items():
            array.astype(float).tofile(Path(folder, name))
        command = ["Rscript", Path(__file__).with_suffix(".R"), folder, len(X), model, l1_ratio]
        return float(subprocess.check_output(list(map(str, command))))


def show(seconds):
    return "–" if np.isnan(seconds) else timing.duration(seconds)


def linear(name, shape, family, l1_ratio, target):
    X, y, folds = simulate(*shape)
    cv = PredefinedSplit(folds)
    if family == "binomial":
        y, model = y > 0, onese.LogisticPathCV(l1_ratio, cv=cv)
    else:
        model = onese.ElasticNetPathCV(l1_ratio, cv=cv)
    memory = timing.peak_megabytes(lambda: model.fit(X, y)) - model.coef_path_.nbytes / 1e6
    works = [lambda: model.fit(X, y)]
    if family == "gaussian" and l1_ratio:  # its other searches are far slower than glmnet
        peer = ElasticNetCV(l1_ratio=l1_ratio, eps=model.lambdas_[-1] / model.lambdas_[0], cv=cv)
        works.append(lambda: peer.fit(X, y))
    ours, sklearn, *_ = *timing.fastest(*works, rounds=15, budget=4), np.nan
    r = time_r(X, y, folds, family, l1_ratio)
    timing.row(
        f"{name} {shape[0]:,} × {shape[1]:,}",
        *map(show, (ours, r, sklearn)),
        f"{np.fmin(r, sklearn) / ours:.1f}×".replace("nan×", "–"),
        f"{target}×",
        f"{memory:.1f} MB ({1e6 * memory / X.nbytes:.1f}× X)",
    )


def tree():
    X, y, folds = simulate(5000, 20)
    cv, grower = PredefinedSplit(folds), DecisionTreeRegressor(min_samples_leaf=5, random_state=0)
    model, subsets = onese.PrunedTreeCV(grower, cv=cv), [slice(None), *(a for a, _ in cv.split())]
    ours, growing = timing.fastest(
        lambda: model.fit(X, y), lambda: [clone(grower).fit(X[rows], y[rows]) for rows in subsets]
    )
    print()
    timing.header("Work", "onese", "Growing the 11 trees", "Share of that", "Target", "rpart")
    work = f"tree 5,000 × 20, {len(model.curve_)} alphas"
    rpart = show(time_r(X, y, folds, "tree"))
    timing.row(work, show(ours), show(growing), f"{ours / growing:.2f}×", "at most 1.3×", rpart)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # scikit-learn's, on the wide lasso
    wanted = sys.argv[1:] or ["lasso", "ridge", "elastic", "logistic", "tree"]
    timing.header(
        "Work", "onese", "cv.glmnet", "scikit-learn", "Speed-up", "Target", "Extra memory"
    )
    for case in LINEAR:
        if case[0].split()[0] in wanted:
            linear(*case)
    if "tree" in wanted:
        tree()
