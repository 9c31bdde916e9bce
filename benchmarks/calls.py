"""Time and peak memory of each public call on stored results, as the candidates grow tenfold."""

import timing  # isort: skip

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from figure import png, stored

import onese

SIZES = (100, 1_000, 10_000, 100_000)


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


if __name__ == "__main__":
    cells = {}
    with tempfile.TemporaryDirectory() as folder:
        for n in SIZES:
            for name, work in calls(n, Path(folder)).items():
                (seconds,) = timing.fastest(work, rounds=5, budget=2)
                cost = f"{timing.duration(seconds)}, {timing.peak_megabytes(work):.1f} MB"
                cells.setdefault(name, []).append(cost)
    timing.header("Call", *(f"{n:,} candidates" for n in SIZES))
    for name, costs in cells.items():
        timing.row(name, *costs)
