"""From a stored search to PNG bytes, beside the nearest peer of each figure."""

import timing  # isort: skip

import io
import warnings
from itertools import product

import matplotlib
import numpy as np
import optuna
import pandas as pd

import onese

matplotlib.use("agg")
import matplotlib.pyplot as plt
import seaborn as sns
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.visualization.matplotlib import plot_slice

rng = np.random.default_rng(0)
optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
SPACE = {
    "max_depth": IntDistribution(2, 30),
    "min_samples_leaf": IntDistribution(1, 60),
    "n_estimators": IntDistribution(20, 500),
    "learning_rate": FloatDistribution(0.001, 1, log=True),
}


def png(figure):
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def scores(n):
    """Five folds for each candidate, new each time so that no cache of labels can help."""
    return rng.uniform(0.7, 0.9, (n, 1)) + rng.normal(0, 0.03, (n, 5))


def cv_results(params, folds):
    splits = {f"split{k}_test_accuracy": column for k, column in enumerate(folds.T)}
    return {"params": params, "mean_test_accuracy": folds.mean(axis=1), **splits}


def decision(folds):
    """Return the means, the best one's position and the threshold, as a user would find them."""
    mean = folds.mean(axis=1)
    best = mean.argmax()
    return mean, best, mean[best] - folds[best].std(ddof=1) / np.sqrt(folds.shape[1])


def finish(ax):
    """Explain the added marks, and lay the figure out so that no text is clipped."""
    ax.figure.legend(*ax.get_legend_handles_labels(), loc="outside upper left", ncols=2)
    ax.figure.set_layout_engine("constrained")


# Each of these returns our call on a new search, and the peer's, which can add the decision.


def grid(n):
    pairs = product(range(1, n + 1), range(2, 2 * n + 1, 2))
    params = [{"max_depth": depth, "min_samples_leaf": leaf} for depth, leaf in pairs]
    folds = scores(n * n)

    def peer(marked):
        mean, best, threshold = decision(folds)
        table = pd.DataFrame(params).assign(accuracy=mean)
        table = table.pivot_table("accuracy", "max_depth", "min_samples_leaf")
        ax = plt.subplots(layout="constrained" if marked else None)[1]
        sns.heatmap(table, annot=True, fmt=".3f", ax=ax)
        if marked:
            rows, columns = np.array(np.nonzero(table.to_numpy() >= threshold)) + 0.2
            ax.plot(columns, rows, "o", label=f"best − 1 SE = {threshold:.3f} or better")
            ax.plot(best % n + 0.2, best // n + 0.2, "D", label=f"best: {mean[best]:.3f}")
            finish(ax)
        return ax.figure

    return lambda: onese.plot(cv_results(params, folds)).figure_, peer


def profiles(n):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler())
    folds, params = scores(n), []
    for mean in folds.mean(axis=1):
        trial = study.ask(SPACE)
        study.tell(trial, mean)
        params.append(trial.params)

    def peer(marked):
        axes = plot_slice(study)
        if marked:
            mean, best, threshold = decision(folds)
            for ax in axes:
                ax.axhline(threshold, ls="--", label=f"best − 1 SE = {threshold:.3f}")
                ax.plot(params[best][ax.get_xlabel()], mean[best], "D", label="best")
            finish(axes[0])
        return axes[0].figure

    return lambda: onese.plot(cv_results(params, folds)).figure_, peer


def ranking(n):
    folds = scores(n)
    models = {f"Model {number}": row for number, row in enumerate(folds)}

    def peer(marked):
        table = pd.DataFrame(models)
        table = table[table.mean().sort_values(ascending=False).index]
        ax = plt.subplots(layout="constrained" if marked else None)[1]
        sns.pointplot(table, orient="h", errorbar="se", linestyle="none", ax=ax)
        if marked:
            mean, best, threshold = decision(folds)
            ax.axvline(threshold, ls="--", label=f"best − 1 SE = {threshold:.3f}")
            ax.plot(mean[best], 0, "D", label=f"best: {mean[best]:.3f}")
            ax.set_xlabel("Accuracy (5-fold CV, ± 1 SE)")
            finish(ax)
        return ax.figure

    return lambda: onese.plot(models, metric="accuracy").figure_, peer


if __name__ == "__main__":
    plain, marked = ("Peer, plain", "Ratio"), ("Peer, with threshold, best and legend", "Ratio")
    timing.header("Figure and peer", "Candidates", "onese", *plain, *marked, "Target")
    for make, peer_name, sizes in (
        (grid, "seaborn `heatmap`", (5, 10)),
        (profiles, "optuna `plot_slice`", (50, 2000)),
        (ranking, "seaborn `pointplot`", (5, 20)),
    ):
        for n in sizes:
            first, second, third = ([make(n) for _ in range(5)] for _ in range(3))
            mine, *peers = timing.fastest(
                lambda cases=first: png(cases.pop()[0]()),
                lambda cases=second: png(cases.pop()[1](marked=False)),
                lambda cases=third: png(cases.pop()[1](marked=True)),
                rounds=len(first),
            )
            cells = [cell for t in peers for cell in (timing.duration(t), f"{t / mine:.1f}×")]
            count = f"{n} × {n}" if make is grid else f"{n:,}"
            timing.row(f"{make.__name__}, {peer_name}", count, timing.duration(mine), *cells, "2×")
