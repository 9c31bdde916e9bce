"""Pixel comparisons with baseline_images/, drawn from fixed tables rather than fits."""

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.testing.compare import compare_images

import onese
from onese import Curve, OneSE, PairedSE, Tolerance, plot

pytestmark = pytest.mark.image
image = pytest.mark.mpl_image_compare


def test_matplotlib_is_the_version_that_drew_the_baselines():
    assert matplotlib.__version__.startswith("3.11."), "Install the test extra, which pins it."


def test_a_marker_moved_one_step_fails(hitters_lasso, tmp_path, pytestconfig):
    assert pytestconfig.getoption("mpl"), "Without --mpl, a wrong picture would pass."
    tolerance = float(pytestconfig.getini("mpl-default-tolerance"))
    baseline = pytestconfig.rootpath / "baseline_images" / "test_penalty.png"
    for step, passes in ((0, True), (1, False)):
        with plt.style.context("default"):
            display = plot(hitters_lasso)
            moved = hitters_lasso.x[display.selection_.best.position + step]
            display.artists_["best"][0].set_xdata([moved])
            display.figure_.savefig(tmp_path / "drawn.png")
        assert (compare_images(baseline, tmp_path / "drawn.png", tolerance) is None) == passes


@pytest.fixture
def pruning(request):
    return request.config.rootpath / "tests/data/r_exports/rpart_cptable_regression.csv"


@image
def test_penalty(hitters_lasso):
    return plot(hitters_lasso).figure_


@image
def test_one_column(hitters_lasso):
    return plot(hitters_lasso, width="single").figure_


@image
def test_tree(pruning):
    return plot(pruning).figure_


@image
def test_tree_against_size(pruning):
    return plot(pruning, against="size").figure_


@image
def test_rules_and_band(hitters_lasso):
    return plot(hitters_lasso, rule=[OneSE(), Tolerance(relative=0.05)], band=True).figure_


@image
def test_splits_and_train(fold_curve):
    return plot(fold_curve, splits=True, train=True).figure_


@image
def test_paired(fold_curve):
    return plot(fold_curve, rule=PairedSE()).figure_


@image
def test_score_with_zero_and_a_failure():
    scores = [0.78, 0.80, 0.84, 0.80, 0.7, np.nan]
    names = {"param": "alpha", "metric": "Accuracy", "greater_is_better": True}
    curve = Curve([0, 0.01, 0.1, 1, 10, 100], scores, [0.02] * 6, simpler="larger", **names)
    return plot(curve).figure_


@image
def test_categories():
    curve = Curve(["gini", "entropy"], [0.2, 0.19], [0.02] * 2, simpler=None, param="criterion")
    return plot(curve, kind="curve").figure_


@image
def test_dense():
    rounds = np.arange(1, 5001)
    error = 1 + 2 * np.exp(-rounds / 500) + rounds / 25_000
    return plot(Curve(rounds, error, error / 15, simpler="smaller", param="rounds")).figure_


@image
def test_two_parameters():
    depth, leaf = (grid.ravel() for grid in np.meshgrid(range(1, 9), [1, 5, 20]))
    error = 1 + 1.5 / depth + 0.05 * depth / leaf + leaf / 80
    params = {"max_depth": depth, "min_samples_leaf": leaf}
    curve = Curve(depth, error, error / 12, simpler="smaller", param="max_depth", params=params)
    return plot(curve).figure_


@image
def test_scatter():
    rng = np.random.default_rng(1)
    size, rate = rng.integers(2, 60, 40), rng.random(40)
    error = 1 + 3 / size + size / 150 + rate / 2
    params = {"rate": rate, "seed": np.arange(40)}
    curve = Curve(rate, error, error / 15, simpler="size", size=size, param="rate", params=params)
    return plot(curve.replace(size_name="Leaves")).figure_


@image(style="dark_background")
def test_dark(hitters_lasso):
    return plot(hitters_lasso).figure_


@image(style="seaborn-v0_8")
def test_seaborn(hitters_lasso):
    return plot(hitters_lasso).figure_


@image
def test_path(fold_curve):
    return onese.plot_path(fold_curve).figure_


@image
def test_two_panels(fold_curve):
    return plot(fold_curve, paths=True, width="double", against="log").figure_


@image(style="dark_background")
def test_two_panels_in_one_column(fold_curve):
    return plot(fold_curve, paths=True, width="single").figure_


@pytest.fixture
def pair(fold_curve):
    shift = 0.15 + np.linspace(0.1, 0, len(fold_curve))
    dense = {"size": np.linspace(0.2, 9, 33), "size_name": "Effective degrees of freedom"}
    return {
        "Sparse": fold_curve,
        "Dense": fold_curve.replace(mean=fold_curve.mean + shift, **dense),
    }


@image
def test_compare_with_paths(pair):
    return onese.compare(pair, paths=True).figure_


@image
def test_compare_overlaid(pair):
    return onese.compare(pair, against="size").figure_


@image
def test_stability(fold_curve):
    return onese.stability(fold_curve).plot().figure_
