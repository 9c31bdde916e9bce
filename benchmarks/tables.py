"""From a table's file to a selection, beside ``pandas.read_csv`` alone. Target: at most 2×."""

import timing  # isort: skip

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import onese

EUROPEAN = {"sep": ";", "decimal": ","}


def tables(n_rows):
    """Yield a name, a table of this many rows, and the way it is saved."""
    random = np.random.default_rng(0)
    penalty = np.geomspace(1e-5, 10, n_rows)
    folds = 1 + np.log10(penalty)[:, None] ** 2 + random.normal(0, 0.1, (n_rows, 10))
    summary = pd.DataFrame({"lambda": penalty, "mse": folds.mean(1), "se": folds.std(1) / 3})
    wide = pd.DataFrame(folds).add_prefix("fold").assign(penalty=penalty)
    long = wide.iloc[::10].melt("penalty", var_name="fold", value_name="rmse")
    yield "mean and SE", summary, {}
    yield "shuffled rows", summary.sample(frac=1, random_state=0), {}
    yield "semicolons, decimal commas", summary, EUROPEAN
    yield "a column per fold", wide, {}
    yield "a row per fold", long, {}
    yield "percent signs", summary.assign(mse=percent(summary.mse), se=percent(summary.se)), {}


def percent(column):
    return column.map("{:.4%}".format)


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)


def report(name, n_rows, ours, theirs, megabytes=""):
    times = timing.fastest(ours, theirs, budget=3)
    ratio = f"{times[0] / times[1]:.1f}×"
    timing.row(name, f"{n_rows:,}", *map(timing.duration, times), ratio, megabytes)


def main(path):
    timing.header("Table", "Rows", "onese", "read_csv alone", "Time ratio", "Peak MB")
    for n_rows in (100, 10_000, 100_000):
        for name, table, saved in tables(n_rows):
            table.to_csv(path, index=False, **saved)
            select = partial(onese.select, path)
            select()
            megabytes = f"{timing.peak_megabytes(select):.1f}"
            report(name, n_rows, select, partial(pd.read_csv, path, **saved), megabytes)
            if name == "mean and SE":
                script = "import sys, pandas; pandas.read_csv(sys.argv[1])"
                command = partial(python, "-m", "onese", path)
                report("the command", n_rows, command, partial(python, "-c", script, path))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder, "table.csv"))
