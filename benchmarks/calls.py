"""Time and peak memory of each public call as its input grows tenfold."""

import timing  # isort: skip

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from figure import png, stored
from sklearn.linear_model import LassoCV
from sklearn.tree import DecisionTreeRegressor

import onese


def calls(n, folder):
    penalty, folds, size = stored(n)
    rows = np.random.default_rng(1).permutation(n)
    coefs = np.maximum(size[:, None] - np.arange(30), 0) * np.cos(np.arange(30))
    details = {"simpler": "larger", "param": "lambda"}
    curve = onese.Curve.from_folds(penalty, folds, size=size, coefs=coefs, **details)
    choice, record = onese.select(curve), folder / "choice.json"
    choice.to_json(record)

    def save():
        display = onese.plot(curve)
        display.save(folder / "figure.pdf")
        plt.close(display.figure_)

    return {
        "`select`, from shuffled arrays": lambda: onese.select(
            onese.Curve.from_folds(penalty[rows], folds[rows], **details)
        ),
        "`select` with `CorrelatedSE`": lambda: onese.select(curve, rule=onese.CorrelatedSE()),
        "printing, `to_latex`, `caption`": lambda: (
            [str(fresh := onese.select(curve)), fresh.to_latex(), fresh.caption()]
        ),
        "`to_frame`": choice.to_frame,
        "`to_json`": choice.to_json,
        "`select`, from the record": lambda: onese.select(record),
        "`plot`, to PNG": lambda: png(onese.plot(curve).figure_),
        "`plot`, to PDF": save,
        "`plot_path`, 30 features": lambda: png(onese.plot_path(curve).figure_),
        "`compare`, two panels": lambda: png(onese.compare({"A": curve, "B": curve}).figure_),
        "`stability`": lambda: onese.stability(curve),
    }


def fits(n, folder):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(n, 30)) + rng.normal(size=(n, 1))
    y = X[:, :5].sum(axis=1) + rng.normal(0, 3, n)
    lasso, search = onese.ElasticNetPathCV(), LassoCV().fit(X, y)
    tree = onese.PrunedTreeCV(DecisionTreeRegressor(max_depth=8, max_features=5))
    return {
        "`select`, from `LassoCV` with sizes": lambda: onese.select(search, X, y),
        "`refit`": lambda: onese.select(search).refit(X, y),
        "`ElasticNetPathCV`": lambda: lasso.fit(X, y),
        "`LogisticPathCV`": lambda: onese.LogisticPathCV().fit(X, y > 0),
        "`PrunedTreeCV`, depth 8": lambda: tree.fit(X, y),
        "`assess`, of the lasso": lambda: onese.assess(lasso, X, y),
    }


def report(works, sizes, unit):
    cells = {}
    with tempfile.TemporaryDirectory() as folder:
        for n in sizes:
            for name, work in works(n, Path(folder)).items():
                (seconds,) = timing.fastest(work, rounds=5, budget=2)
                cost = f"{timing.duration(seconds)}, {timing.peak_megabytes(work):.1f} MB"
                cells.setdefault(name, []).append(cost)
    timing.header("Call", *(f"{n:,} {unit}" for n in sizes))
    for name, costs in cells.items():
        timing.row(name, *costs)
    print()


if __name__ == "__main__":
    report(calls, (100, 1_000, 10_000), "candidates")
    report(fits, (1_000, 10_000, 100_000), "rows × 30")
