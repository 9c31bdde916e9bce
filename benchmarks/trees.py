"""Time PrunedTreeCV beside growing its eleven trees, and beside R's rpart: one thread.

The rpart column needs Rscript on PATH.
"""

import timing  # isort: skip

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import onese

SCORINGS = {
    DecisionTreeRegressor: "neg_mean_squared_error r2 explained_variance neg_median_absolute_error",
    DecisionTreeClassifier: "accuracy balanced_accuracy f1 neg_log_loss neg_brier_score roc_auc",
}
RPART = """
data <- read.csv(commandArgs(TRUE)[1])
control <- rpart::rpart.control(
  cp = 0, minbucket = 5, minsplit = 10, xval = data[, 1], maxcompete = 0, maxsurrogate = 0
)
work <- function() rpart::rpart(y ~ ., data[, -1], method = commandArgs(TRUE)[2], control = control)
cat(min(replicate(3, system.time(work())[1])))
"""


def time_rpart(X, y, folds):
    if not shutil.which("Rscript"):
        return "–"
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "data.csv"), Path(folder, "time.R")
        names = ",".join(["fold", "y", *(f"x{j}" for j in range(X.shape[1]))])
        np.savetxt(data, np.c_[folds, y, X], delimiter=",", header=names, comments="")
        script.write_text(RPART)
        command = ["Rscript", script, data, "class" if y.dtype == bool else "anova"]
        return timing.duration(float(subprocess.check_output(command)))


def compare(kind, X, y, folds):
    cv, tree = PredefinedSplit(folds), kind(min_samples_leaf=5, random_state=0)
    subsets = [slice(None), *(train for train, _ in cv.split())]
    models = [onese.PrunedTreeCV(tree, cv=cv, scoring=name) for name in SCORINGS[kind].split()]
    growing, *ours = timing.fastest(
        lambda: [clone(tree).fit(X[rows], y[rows]) for rows in subsets],
        *(lambda model=model: model.fit(X, y) for model in models),
    )
    rpart = time_rpart(X, y, folds)
    for model, seconds in zip(models, ours, strict=True):
        work = f"`{model.scoring}`, {len(model.curve_)} alphas"
        timing.row(work, timing.duration(seconds), f"{seconds / growing:.2f}×", rpart)
        rpart = "–"  # it has one metric


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    X, folds = rng.normal(size=(5000, 20)), rng.permutation(5000) % 10 + 1
    y = X[:, :10] @ rng.normal(size=10) + rng.logistic(size=5000)
    timing.header("Tree on 5,000 × 20", "onese", "Over growing the 11 trees", "rpart")
    compare(DecisionTreeRegressor, X, y, folds)
    compare(DecisionTreeClassifier, X, y > 0, folds)
