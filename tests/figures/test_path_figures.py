"""Coefficient paths, alone and beside the curve."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_hex
from pytest import approx
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LassoCV

import onese
from onese.core import ModelInfo

SDS = tuple(np.geomspace(0.01, 100, 9))


def only(display, part):
    (artist,) = display.artists_[part]
    return artist


def named_paths(display, ax=None):
    pairs = zip(display.artists_["path_labels"], display.artists_["paths"], strict=True)
    return {label.get_text(): path for label, path in pairs if ax in (None, path.axes)}


@pytest.fixture
def scaled(fold_curve):
    return fold_curve.replace(model=ModelInfo(feature_sds=SDS))


@pytest.fixture
def dense(fold_curve):
    """Forty features that are all kept: the later, the stronger per SD and the smaller as it is."""
    coefs = np.outer(np.linspace(0.1, 1, len(fold_curve)), 1 / np.arange(1, 41))
    names = [*fold_curve.feature_names, *(f"x{i}" for i in range(9, 40))]
    model = ModelInfo(feature_sds=tuple(np.arange(1, 41) ** 2))
    return fold_curve.replace(coefs=coefs, feature_names=names, model=model)


def test_paths_are_the_coefficients_and_the_chosen_features_are_named(fold_curve):
    display = onese.plot_path(fold_curve)
    kept = np.flatnonzero(fold_curve.coefs[display.selection_.chosen.position])
    named = zip(display.artists_["path_labels"], display.artists_["paths"], strict=True)
    paths = {label.get_text(): path.get_ydata().tolist() for label, path in named}
    assert paths == {fold_curve.feature_names[i]: fold_curve.coefs[::-1, i].tolist() for i in kept}


@pytest.mark.parametrize("power", [1, 2])
def test_paths_against_a_norm_of_what_is_drawn(scaled, power):
    display = onese.plot_path(scaled, against=f"l{power}")
    drawn = scaled.coefs[display.selection_.chosen.position] * SDS
    norm = (np.abs(drawn) ** power).sum() ** (1 / power)
    assert only(display, "chosen_line").get_xdata()[0] == approx(norm)


def test_paths_need_coefficients(tree_table):
    with pytest.raises(ValueError, match="X and y"):
        onese.plot_path(tree_table)


def test_path_names_lose_their_prefix_and_stay_distinct(fold_curve):
    names = [f"onehot__a_long_name_{i}_and_a_long_ending" for i in range(9)]
    display = onese.plot_path(fold_curve.replace(feature_names=names), width="double")
    shown = [label.get_text() for label in display.artists_["path_labels"]]
    assert len(set(shown)) == len(shown) > 1 and all(name.startswith("a_long") for name in shown)


@pytest.mark.parametrize("fit", [onese.ElasticNetPathCV(), LassoCV()], ids=["ours", "LassoCV"])
def test_paths_are_per_sd_unless_original_units_are_asked_for(fit):
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    fit.fit(X, y)
    per_sd, raw = (onese.plot_path(fit, X, y, standardize=each) for each in (None, False))
    assert "per SD" in per_sd.ax_.get_ylabel() and "per standard deviation" in per_sd.caption()
    assert "SD" not in raw.ax_.get_ylabel() and "per standard" not in raw.caption()
    one, other = (named_paths(display)["bp"].get_ydata() for display in (per_sd, raw))
    assert one == approx(other * X["bp"].std(ddof=0), rel=2e-3)


def test_unknown_sds_are_not_pretended(fold_curve):
    assert onese.plot_path(fold_curve).ax_.get_ylabel() == "Coefficient"
    with pytest.raises(ValueError, match="standard deviations aren't known"):
        onese.plot_path(fold_curve, standardize=True)


def test_the_strongest_features_are_named_in_any_units_and_forced_ones_always(dense):
    display = onese.plot_path(dense, standardize=False)
    assert "x39" in named_paths(display) and "age" not in named_paths(display)
    assert only(display, "notice").get_text().startswith("strongest")
    forced = dense.replace(model=dense.model._replace(forced=("age",)))
    assert {"x39", "age"} <= named_paths(onese.plot_path(forced)).keys()


def test_the_axis_names_the_event():
    X, y = load_breast_cancer(return_X_y=True)
    fit = onese.LogisticPathCV(lambdas=10, cv=3).fit(X[:, :4], np.where(y, "Survived", "Dead"))
    displays = [
        onese.plot_path(fit),
        onese.plot(fit, paths=True),
        onese.compare({"A": fit}, paths=True),
    ]
    for display in displays:
        assert "Survived" in display.artists_["paths"][0].axes.get_ylabel()


def test_one_class_is_drawn_by_its_name(fold_curve):
    coefs = np.stack([fold_curve.coefs, -fold_curve.coefs], axis=1)
    curve = fold_curve.replace(coefs=coefs, model=ModelInfo(outputs=("cat", "dog")))
    display = onese.plot_path(curve, output="dog")
    assert "dog" in display.ax_.get_ylabel()
    assert named_paths(display)["age"].get_ydata() == approx(-fold_curve.coefs[::-1, 0])


@pytest.mark.parametrize("width", ["single", "double"])
def test_two_lettered_panels(scaled, width):
    display = onese.plot(scaled, paths=True, width=width)
    first, second = display.axes_
    letters = [(letter.get_text(), letter.axes) for letter in display.artists_["letter"]]
    assert letters == [("A", first), ("B", second)]
    assert display.artists_["paths"][0].axes is first and only(display, "bars").axes is second
    lines = [line.get_xdata()[0] for line in display.artists_["chosen_line"]]
    assert lines == [display.selection_.chosen.x] * 2
    assert (first.bbox.y0 > second.bbox.y1) == (width == "single")
    assert "(A) Coefficients" in display.caption() and "(B) Cross-validated" in display.caption()


def test_two_panels_in_the_users_axes(scaled):
    _, axes = plt.subplots(1, 2)
    assert onese.plot(scaled, paths=True, ax=axes).axes_ == list(axes)
    with pytest.raises(ValueError, match="two Axes"):
        onese.plot(scaled, paths=True, ax=axes[0])


def test_a_feature_has_one_look_across_panels_and_no_colour_repeats(scaled, dense):
    dense = dense.replace(model=ModelInfo(feature_sds=(1,) * 40))
    display = onese.compare({"Lasso": scaled, "Ridge": dense}, paths=True)
    lasso, ridge = (
        {n: (to_hex(p.get_color()), p.get_linestyle()) for n, p in named_paths(display, ax).items()}
        for ax in display.axes_[2:]
    )
    assert len(lasso.keys() & ridge.keys()) > 2 and len(ridge) > 10
    assert all(ridge[name] == lasso[name] for name in lasso.keys() & ridge.keys())
    assert len({color for color, _ in (lasso | ridge).values()}) == len(lasso | ridge)


def test_compared_curves_fill_their_panels(scaled):
    display = onese.compare({"A": scaled, "B": scaled}, paths=True)
    for line in display.artists_["line"]:
        across = (line.axes.transData - line.axes.transAxes).transform(line.get_xydata())[:, 0]
        assert np.ptp(across) > 0.9


def test_compared_paths_have_the_same_units(scaled, fold_curve):
    display = onese.compare({"A": scaled, "B": fold_curve}, paths=True)
    one, other = (named_paths(display, ax)["age"].get_ydata() for ax in display.axes_[2:])
    assert one == approx(other) and "per standard" not in display.caption()


def test_a_forced_feature_and_a_list_of_ratios():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    fit = onese.ElasticNetPathCV([0.2, 1], penalty_factor={"age": 0}, cv=5).fit(X, y)
    display = onese.plot(fit, paths=True)
    simplest = {name: path.get_ydata()[-1] for name, path in named_paths(display).items()}
    # At the largest penalty the model is least squares on age alone.
    slope = np.polyfit(X["age"], y, 1)[0]
    assert simplest.pop("age") == approx(slope * X["age"].std(ddof=0), rel=1e-4)
    assert simplest and not any(simplest.values())
    titles = [title.get_text() for title in display.artists_["size_title"]]
    assert titles == [f"Nonzero coefficients at l1_ratio = {fit.l1_ratio_:g}"] * 2
    assert only(display, "others").axes is display.axes_[1]
