"""From a table's file to a selection, as the table grows. The time should grow linearly."""

import timing  # isort: skip

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import onese

SIZES = (100, 1_000, 10_000)


def tables(n_candidates):
    """Return the text of each shape of table, by name."""
    penalty = np.geomspace(1e-5, 10, n_candidates)
    noise = np.random.default_rng(0).normal(0, 0.1, (n_candidates, 10))
    folds = pd.DataFrame(1 + np.log10(penalty)[:, None] ** 2 + noise).add_prefix("mse_fold")
    summary = pd.DataFrame({"lambda": penalty, "mse": folds.mean(axis=1), "se": folds.sem(axis=1)})
    wide = folds.assign(penalty=penalty)
    return {
        "Mean and SE": summary.to_csv(index=False),
        "Semicolons, decimal commas": summary.to_csv(index=False, sep=";", decimal=","),
        "A column per fold": wide.to_csv(index=False),
        "A row per fold": wide.melt("penalty", var_name="fold", value_name="mse").to_csv(),
    }


def duration(text, path):
    path.write_text(text)
    return timing.duration(*timing.fastest(partial(onese.select, path), budget=1))


if __name__ == "__main__":
    timing.header("File to selection", *(f"{n:,} candidates" for n in SIZES))
    texts = [tables(n) for n in SIZES]
    with TemporaryDirectory() as folder:
        for name in texts[0]:
            timing.row(name, *(duration(each[name], Path(folder, "table.csv")) for each in texts))
