import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import onese

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parent / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if hasattr(config.option, "mpl_generate_path") and not config.option.mpl_generate_path:
        config.option.mpl_baseline_path = str(config.rootpath / "baseline_images")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture
def tree_table():
    """Four trees: the best has 8 leaves, and 4 leaves are within its SE of 0.015."""
    errors = [0.24, 0.21, 0.20, 0.205]
    return onese.Curve([2, 4, 8, 16], errors, [0.015] * 4, simpler="smaller", param="leaves")


@pytest.fixture
def hitters_lasso():
    """R's cv.glmnet on the Hitters data."""
    table = pd.read_csv(DATA / "hitters" / "lasso_default.csv")
    return onese.as_curve(table, n_folds=10).replace(metric="Mean squared error")


@pytest.fixture
def fold_curve():
    """A penalty path with ten folds, training errors, sizes and coefficients."""
    rng = np.random.default_rng(7)
    penalty = np.geomspace(0.001, 10, 33)
    shape = 2 + 0.02 * np.log(penalty / 0.05) ** 2 + 2 / (1 + 2 / penalty)
    values = shape[:, None] * rng.normal(1, 0.15, 10) + rng.normal(0, 0.12, (33, 10)).cumsum(0) / 3
    entry = np.geomspace(8, 0.01, 9)
    coefs = np.maximum(np.log(entry / penalty[:, None]), 0) ** 0.7 * rng.normal(0, 1, 9)
    return onese.Curve.from_folds(
        penalty,
        values,
        simpler="larger",
        param="lambda",
        metric="Mean squared error",
        size=np.count_nonzero(coefs, axis=1),
        size_name="Nonzero coefficients",
        train=1.4 + 2.9 / (1 + 1.2 / penalty),
        coefs=coefs,
        feature_names="age dose weight height pulse income sleep steps salt".split(),  # noqa: SIM905
        fold_key="rows:a",
    )
