"""No text overlaps, is clipped, or covers data, on seeded random curves."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from text_boxes import faults

import onese
from onese import Curve, OneSE, PairedSE, Tolerance

NAMES = ["lambda", "C", "ccp_alpha", "max_depth", "a_rather_long_name_for_a_tuning_parameter"]


def random_curve(seed, metric=None):
    rng = np.random.default_rng(seed)
    n, param = rng.choice([1, 2, 3, 8, 30, 100, 600]), rng.choice(NAMES)
    x = np.geomspace(1, 10 ** rng.uniform(0.5, 9), n) * 10 ** rng.uniform(-7, 2)
    if param == "max_depth":
        x = np.arange(1, n + 1)
    elif n > 2 and rng.random() < 0.2:
        x[0] = 0
    along = np.linspace(0, 1, n)
    shape = 1 + rng.uniform(0, 4) * (along - rng.uniform(-0.2, 1.2)) ** 2
    shape[0] *= rng.choice([1, 1, 1, 10])
    noise = rng.normal(0, 0.1, 5) + rng.normal(0, 0.02, (n, 5))
    values = (shape[:, None] + rng.choice([0, 0.1, 1, 3]) * noise) * rng.choice([1e-9, 1, 1e4, 1e9])
    is_score = metric is None and rng.random() < 0.3
    simpler = "larger" if param in ("lambda", "ccp_alpha") else "smaller"
    complexity = along[::-1] if simpler == "larger" else along
    coefs = np.maximum(complexity[:, None] - rng.uniform(-0.1, 1, 40), 0) * rng.normal(size=40)
    return Curve.from_folds(
        x,
        -values if is_score else values,
        simpler=simpler,
        greater_is_better=is_score,
        param=param,
        metric=metric or rng.choice(["Error", "Mean absolute percentage error", "Ошибка"]),
        size=(complexity * rng.choice([9, 300, 20_000])).round(),
        size_name="Nonzero coefficients",
        coefs=coefs,
        feature_names=[f"feature {'long ' * (i % 4)}{i}" for i in range(40)],
    )


@pytest.mark.parametrize("seed", range(90))
def test_plot(seed):
    rule = [None, None, None, PairedSE(), [OneSE(), Tolerance(relative=0.05)]][seed % 5]
    width = ["single", None, 12][seed % 3]
    against = "size" if seed % 7 == 0 else None
    assert faults(onese.plot(random_curve(seed), rule=rule, width=width, against=against)) == []


@pytest.mark.parametrize("seed", range(100, 118))
def test_plot_path(seed):
    options = {"width": ["single", None][seed % 2], "against": [None, "size", "l1"][seed % 3]}
    assert faults(onese.plot_path(random_curve(seed), **options)) == []


@pytest.mark.parametrize("seed", range(150, 158))
def test_two_panels(seed):
    width = ["single", "double", None, "slide"][seed % 4]
    assert faults(onese.plot(random_curve(seed), paths=True, width=width)) == []


@pytest.mark.parametrize("seed", range(200, 212))
def test_compare(seed):
    sources = {"Lasso": random_curve(seed, "Error"), "Ridge": random_curve(seed + 50, "Error")}
    options = [{}, {"paths": True}, {"against": "size"}][seed % 3]
    assert faults(onese.compare(sources, width=["single", "double"][seed % 2], **options)) == []


@pytest.mark.parametrize("seed", range(300, 306))
def test_stability(seed):
    found = onese.stability(random_curve(seed), n_resamples=100)
    assert faults(found.plot(width=["single", None][seed % 2])) == []


@pytest.mark.parametrize("seed", range(400, 424, 6))
def test_a_grid_of_subplots_with_titles(seed):
    _, axes = plt.subplots(2, 3, figsize=(11, 6.5), layout="constrained")
    displays = [onese.plot(random_curve(seed + i), ax=ax) for i, ax in enumerate(axes.flat)]
    for ax in axes.flat:
        ax.set_title("A title")
    assert faults(*displays) == []


def test_resizing_zooming_and_a_late_title(hitters_lasso):
    display = onese.plot(hitters_lasso)
    display.ax_.set_title("Hitters", loc="left")
    for size, limits in (((12, 4), (0.1, 300)), ((4, 4), (1, 120)), ((6, 4), (50, 1))):
        display.figure_.set_size_inches(size)
        display.ax_.set_xlim(limits)
        assert faults(display) == []


def test_the_measure_can_fail(hitters_lasso):
    display = onese.plot(hitters_lasso)
    display.ax_.text(0.5, 1.08, "in the way", transform=display.ax_.transAxes)
    display.figure_.text(0.97, 0.5, "off the page")
    display.artists_["notice"] = [display.ax_.text(1, 115_000, "on the curve")]
    found = " ".join(faults(display))
    assert all(fault in found for fault in ("overlaps", "is clipped", "covers data"))
