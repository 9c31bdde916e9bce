"""From a stored result to PNG bytes, beside the same figure written by hand."""

import timing  # isort: skip

import io

import matplotlib
import numpy as np

import onese

matplotlib.use("agg")
import matplotlib.pyplot as plt

rng = np.random.default_rng(0)


def stored(n):
    """A lasso-like result, new each time so that no cache of labels can help."""
    penalty = np.geomspace(1e-3, 100, n) * rng.uniform(0.5, 2)
    shape = 3 + 0.02 * np.log(penalty / 0.1) ** 2 + 2 / (1 + 5 / penalty)
    folds = shape[:, None] + rng.normal(0, 0.4, 10) + rng.normal(0, 0.005, (n, 10))
    return penalty, folds, np.linspace(60, 0, n).round()


def png(figure):
    figure.savefig(io.BytesIO(), format="png")
    plt.close(figure)


def ours(penalty, folds, size):
    curve = onese.Curve.from_folds(penalty, folds, simpler="larger", size=size, param="lambda")
    png(onese.plot(curve).figure_)


def by_hand(penalty, folds, size):
    mean, se = folds.mean(axis=1), folds.std(axis=1, ddof=1) / np.sqrt(folds.shape[1])
    best = mean.argmin()
    threshold = mean[best] + se[best]
    figure, ax = plt.subplots(figsize=(6.4, 4.224), layout="constrained")
    ax.errorbar(penalty, mean, se, fmt="o", ms=3, ecolor="0.7", label="CV error")
    ax.axhline(threshold, ls="--", label="min + 1 SE")
    ax.axvline(penalty[best], ls=":", label="lambda.min")
    ax.axvline(penalty[mean <= threshold].max(), ls="-.", label="lambda.1se")
    ax.set(xscale="log", xlabel="lambda", ylabel="Error")
    top, step = ax.twiny(), len(penalty) // 10
    top.set(xscale="log", xlim=ax.get_xlim(), xlabel="Nonzero coefficients")
    top.set_xticks(penalty[::step], size[::step].astype(int))
    top.minorticks_off()
    ax.legend(loc="upper left")
    png(figure)


if __name__ == "__main__":
    timing.header("Candidates", "onese", "By hand", "Ratio", "Target")
    for n, target in ((100, 2), (10_000, 5), (100_000, 20)):
        first, second = ([stored(n) for _ in range(3 if n > 10_000 else 15)] for _ in range(2))
        mine, theirs = timing.fastest(
            lambda cases=first: ours(*cases.pop()),
            lambda cases=second: by_hand(*cases.pop()),
            rounds=len(first),
        )
        times = map(timing.duration, (mine, theirs))
        timing.row(f"{n:,}", *times, f"{theirs / mine:.1f}×", f"{target}×")
