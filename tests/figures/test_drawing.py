"""The artists stand where the Selection says."""

import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx
from text_boxes import drawn_texts

import onese
from onese import Curve, OneSE, PairedSE, Tolerance, plot


def only(display, part):
    (artist,) = display.artists_[part]
    return artist


def top_axis(display):
    """Return the drawn sizes by the x value that their ticks stand at."""
    display.figure_.canvas.draw()
    axis, ax = display.artists_["size_axis"][0], display.ax_
    at = (ax.transAxes - ax.transData).transform(axis.ticks.get_xydata())[:, 0]
    return {x: label.get_text() for x, label in zip(at, axis.labels, strict=True)}


def size_at(display, x):
    return [size for at, size in top_axis(display).items() if at == approx(x, rel=1e-4)]


def ticks(display):
    return [label.get_text() for label in display.ax_.get_xticklabels()]


def test_hitters_gives_glmnets_markers_and_counts(hitters_lasso):
    display = plot(hitters_lasso)
    assert only(display, "best_line").get_xdata()[0] == approx(2.2203, abs=5e-5)
    assert only(display, "chosen_line").get_xdata()[0] == approx(83.5934, abs=5e-5)
    assert (size_at(display, 2.2203), size_at(display, 83.5934)) == (["14"], ["5"])
    assert only(display, "chosen_label").get_text() == r"$\lambda_\mathrm{1se}$ = 83.6"
    assert display.ax_.get_xscale() == "log"


def test_lines_points_and_bars(tree_table):
    display = plot(tree_table)
    assert only(display, "threshold").get_ydata()[0] == approx(0.215)
    assert only(display, "eligible").get_xdata().tolist() == [4, 8, 16]
    assert only(display, "points").get_xdata().tolist() == [2]
    assert only(display, "best_bar").get_xydata() == approx(np.array([[8, 0.185], [8, 0.215]]))
    assert only(display, "chosen").get_xydata().tolist() == [[4, 0.21]]
    assert only(display, "bars").get_ydata()[:2] == approx([0.225, 0.255])
    assert only(display, "chosen_label").get_text() == "1 SE: 4 leaves"


def test_a_score_has_its_threshold_below(tree_table):
    display = plot(tree_table.replace(mean=1 - tree_table.mean, greater_is_better=True))
    assert only(display, "threshold").get_ydata()[0] == approx(0.785)
    assert only(display, "threshold_label").get_text() == "best − 1 SE"


def test_coinciding_markers_share_a_label(hitters_lasso):
    display = plot(hitters_lasso, rule=OneSE(0))
    assert "best_label" not in display.artists_
    assert only(display, "chosen_label").get_text().count("lambda") == 2


def test_several_rules(tree_table):
    display = plot(tree_table, rule=[OneSE(), Tolerance(relative=0.25)])
    assert [line.get_xdata()[0] for line in display.artists_["chosen_line"]] == [4, 2]
    assert [line.get_ydata()[0] for line in display.artists_["threshold"]] == approx([0.215, 0.25])


def test_a_threshold_for_each_candidate_is_a_curve(fold_curve):
    display = plot(fold_curve, rule=PairedSE())
    assert only(display, "threshold").get_ydata() == approx(display.selection_.threshold[::-1])


def test_zero_and_no_limit_stay_visible():
    errors, se = [3, 2, 2.5, 4], [0.1] * 4
    penalties = plot(Curve([0, 0.01, 1, 100], errors, se, simpler="larger", param="lambda"))
    depths = plot(Curve([1, 2, 3, None], errors, se, simpler="smaller", param="max_depth"))
    for display in (penalties, depths):
        line = only(display, "line")
        across = (display.ax_.transData - display.ax_.transAxes).transform(line.get_xydata())[:, 0]
        assert line.get_ydata().tolist() == errors
        assert (np.diff([0, *across, 1]) > 0.02).all()
    assert ticks(penalties)[0] == "0" and ticks(depths) == ["1", "2", "3", "None"]


@pytest.mark.parametrize(
    ("curve", "reason"),
    [
        (Curve(["gini", "entropy"], [0.2, 0.1], [0.2] * 2, simpler=None), "no order"),
        (Curve.from_folds(["gini", "entropy"], [[2], [1]], simpler=["gini", "entropy"]), "no SE"),
    ],
)
def test_a_curve_that_allows_no_choice_is_drawn_without_one(curve, reason):
    display = plot(curve)
    assert ticks(display) == ["gini", "entropy"]
    assert display.selection_ is None and "chosen" not in display.artists_
    assert reason in only(display, "notice").get_text()
    assert ("bars" in display.artists_) == (curve.se is not None)
    assert plot(curve, rule=Tolerance(absolute=0.01) if curve.se is None else OneSE()).ax_


def test_counts_stay_at_their_own_penalty():
    x, counts = [16, 8, 4, 2, 1], [17, 18, 17, 18, 19]
    curve = Curve(x, [5, 2, 1, 2, 3], [1] * 5, simpler="larger", size=counts, param="lambda")
    display = plot(curve)
    for change in (
        lambda: None,
        display.ax_.invert_xaxis,
        lambda: display.ax_.set_xscale("linear"),
    ):
        change()
        assert all(
            size == str(counts[x.index(round(at))]) for at, size in top_axis(display).items()
        )
        assert (size_at(display, 4), size_at(display, 8)) == (["17"], ["18"])
    assert "← simpler" in display.ax_.get_xlabel()


def test_zooming_past_a_marker_drops_its_label_and_size(hitters_lasso):
    display = plot(hitters_lasso)
    display.ax_.set_xlim(20, 200)
    drawn = drawn_texts(display.figure_)
    assert only(display, "chosen_label") in drawn and only(display, "best_label") not in drawn
    assert min(top_axis(display)) >= 20


def test_against_size(hitters_lasso):
    display = plot(hitters_lasso, against="size")
    assert only(display, "chosen_line").get_xdata()[0] == 5
    assert display.ax_.get_xlabel().startswith("Nonzero coefficients")


def test_failed_candidates_are_marked():
    display = plot(Curve([1, 2, 3], [2, 1, np.nan], [0.1] * 3, simpler="smaller"))
    assert only(display, "failed").get_xdata().tolist() == [3]
    assert display.ax_.get_xlim()[1] > 3


def test_an_extreme_outlier_is_marked_at_the_edge_unless_a_scale_is_asked_for():
    scores, se = [0.4, 0.7, 0.78, 0.79, 0.6, -2e8], [0.03] * 5 + [1e8]
    curve = Curve(range(6), scores, se, simpler="smaller", greater_is_better=True)
    display = plot(curve)
    display.figure_.canvas.draw()
    assert 0 < display.ax_.get_ylim()[0] < 0.37
    assert only(display, "off_scale").get_xydata().tolist() == [[5, 0.015]]
    assert only(display, "legend").get_texts()[0].get_text() == "off scale, to −2e8"
    assert plot(curve, yscale="linear").ax_.get_ylim()[0] < -3e8


def test_errors_of_very_different_size_get_a_log_axis_that_says_so(hitters_lasso):
    error = np.geomspace(100, 1, 20)
    display = plot(Curve(range(20), error, error / 10, simpler="smaller"))
    assert display.ax_.get_yscale() == "log" and "log scale" in display.ax_.get_ylabel()
    display.ax_.set_yscale("linear")
    display.figure_.canvas.draw()
    assert "log" not in display.ax_.get_ylabel()
    assert plot(hitters_lasso).ax_.get_yscale() == "linear"


def test_marks_on_one_value_name_the_parameter_that_differs():
    params = {"x": [1, 1, 2, 2], "leaf": [1, 9, 1, 9]}
    simpler = {"x": "smaller", "leaf": "larger"}
    display = plot(Curve(params["x"], [1, 1.5, 3, 3], [1] * 4, simpler=simpler, params=params))
    assert only(display, "best_label").get_text().endswith("leaf = 1")
    assert only(display, "chosen_label").get_text().endswith("leaf = 9")


def test_a_shared_x_axis_cannot_mean_two_things():
    _, (top, bottom) = plt.subplots(2, sharex=True)
    plot(Curve([1, 2, None], [3, 2, 1], [1] * 3, simpler="smaller"), ax=top)
    with pytest.raises(ValueError, match="don't share x"):
        plot(Curve([1, 5, 9], [3, 2, 1], [1] * 3, simpler="smaller"), ax=bottom)


def test_path_names_lose_their_prefix_and_stay_distinct(fold_curve):
    names = [f"onehot__a_long_name_{i}_and_a_long_ending" for i in range(9)]
    display = onese.plot_path(fold_curve.replace(feature_names=names), width="double")
    shown = [label.get_text() for label in display.artists_["path_labels"]]
    assert len(set(shown)) == len(shown) > 1 and all(name.startswith("a_long") for name in shown)


def test_splits_and_training(fold_curve):
    display = plot(fold_curve, splits=True, train=True)
    assert only(display, "train").get_ydata() == approx(fold_curve.train[::-1])
    splits = only(display, "splits").get_ydata()
    assert splits[~np.isnan(splits)] == approx(fold_curve.values[::-1].T.ravel())


def test_a_dense_curve_keeps_its_extremes():
    mean = np.random.default_rng(0).normal(10, 1, 50_000)
    display = plot(Curve(np.arange(50_000), mean, np.full(50_000, 0.5), simpler="smaller"))
    drawn = only(display, "line").get_ydata()
    assert len(drawn) < 5000 and (drawn.min(), drawn.max()) == (mean.min(), mean.max())
    assert only(display, "band").get_xy()[:, 1].max() == mean.max() + 0.5


def test_a_second_parameter_has_the_deciding_curve_in_front():
    params = {"x": [1, 2, 3] * 2, "mix": [0.5] * 3 + [1] * 3}
    display = plot(
        Curve(params["x"], [5, 4, 3, 6, 2, 3], [1] * 6, simpler="smaller", params=params)
    )
    assert only(display, "line").get_ydata().tolist() == [6, 2, 3]
    assert only(display, "others").get_ydata().tolist() == [5, 4, 3]
    legend = only(display, "legend")
    assert [text.get_text() for text in (legend.get_title(), *legend.texts)] == ["mix", "0.5", "1"]


def test_a_random_search_has_a_frontier():
    params = {"x": [1, 2, 3, 4], "rate": [0.4, 0.1, 0.3, 0.2]}
    curve = Curve(params["x"], [5, 6, 2, 3], [1] * 4, simpler={"x": "smaller"}, params=params)
    frontier = only(plot(curve), "frontier")
    assert frontier.get_xydata().tolist() == [[1, 5], [3, 5], [3, 2], [4, 2]]


def test_every_part_can_be_restyled_or_hidden(fold_curve):
    parts = plot(fold_curve, splits=True, train=True).artists_
    hidden = plot(fold_curve, splits=True, train=True, style=dict.fromkeys(parts, False))
    hidden.figure_.canvas.draw()
    assert not any(artist.get_visible() for part in hidden.artists_.values() for artist in part)
    red = {part: {"color": "red"} for part in parts if part != "legend"}
    display = plot(fold_curve, splits=True, train=True, style=red | {"bars": {"lw": 3}})
    assert only(display, "bars").get_linewidth() == 3
    assert (
        only(display, "threshold").get_color() == only(display, "best_label").get_color() == "red"
    )


def test_names_stay_text(fold_curve):
    name = "a$b_1$ 5% <&"
    curve = Curve([1, 2], [2, 1], [1, 1], simpler="smaller", param=name, metric=name, size=[1, 2])
    displays = [
        plot(curve.replace(size_name=name)),
        plot(Curve([name, "b"], [2, 1], [1, 1], simpler=[name, "b"])),
        onese.compare({name: fold_curve}),
        onese.compare({name: fold_curve}, against="size"),
        onese.plot_path(fold_curve.replace(feature_names=[name] * 9)),
    ]
    for display in displays:
        named = [text for text in drawn_texts(display.figure_) if "b_1" in text.get_text()]
        assert named and all(r"a\$b_1\$" in text.get_text() for text in named)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trian": True}, "Did you mean 'train'"),
        ({"simpler": "up"}, "not a direction"),
        ({"against": "leaves"}, "'param', 'size'"),
        ({"splits": True}, "no per-split values"),
        ({"train": True}, "return_train_score"),
        ({"style": {"bar": False}}, "Did you mean 'bars'"),
        ({"style": {"bars": {"colour": "red"}}}, "colour"),
        ({"width": "wide"}, "'single', 'double'"),
        ({"rule": []}, "empty list"),
        ({"ax": [1]}, "one matplotlib Axes"),
    ],
)
def test_bad_input_leaves_no_figure(tree_table, options, message):
    with pytest.raises((ValueError, TypeError, AttributeError), match=message):
        plot(tree_table, **options)
    assert plt.get_fignums() == []


def test_it_draws_into_the_users_axes_and_changes_nothing_else(tree_table):
    figure, (left, right) = plt.subplots(1, 2, sharey=True)
    settings = dict(plt.rcParams)
    plot(tree_table.replace(mean=tree_table.mean + 1), ax=right)
    assert plot(tree_table, ax=left).figure_ is figure
    assert plt.gca() is right and figure.axes == [left, right] and dict(plt.rcParams) == settings
    assert left.get_ylim()[0] < 0.185 and left.get_ylim()[1] > 1.255


def test_the_users_own_margins_are_kept(tree_table):
    display = plot(tree_table)
    display.figure_.subplots_adjust(left=0.4)
    display.figure_.canvas.draw()
    assert display.ax_.get_position().x0 == approx(0.4)


def test_a_bare_figure_needs_no_pyplot():
    program = (
        "import sys, onese; from matplotlib.figure import Figure\n"
        "ax = Figure().subplots()\n"
        "onese.plot(([1, 2], [2, 1], [1, 1]), simpler='smaller', metric='mse', ax=ax)\n"
        "assert not {'matplotlib.pyplot', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_pickled_figure_still_follows_zoom(hitters_lasso):
    display = pickle.loads(pickle.dumps(plot(hitters_lasso, ax=Figure().subplots())))
    display.ax_.set_xlim(50, 100)
    display.figure_.draw_without_rendering()
    assert {label.get_text() for label in only(display, "size_axis").labels} <= {"5", "6"}


def test_paths_are_the_coefficients_and_the_chosen_features_are_named(fold_curve):
    display = onese.plot_path(fold_curve)
    kept = np.flatnonzero(fold_curve.coefs[display.selection_.chosen.position])
    named = zip(display.artists_["path_labels"], display.artists_["paths"], strict=True)
    paths = {label.get_text(): path.get_ydata().tolist() for label, path in named}
    assert paths == {fold_curve.feature_names[i]: fold_curve.coefs[::-1, i].tolist() for i in kept}


def test_paths_against_the_l1_norm(fold_curve):
    display = onese.plot_path(fold_curve, against="l1")
    norm = np.abs(fold_curve.coefs[display.selection_.chosen.position]).sum()
    assert only(display, "chosen_line").get_xdata()[0] == approx(norm)


def test_paths_need_coefficients(tree_table):
    with pytest.raises(ValueError, match="X and y"):
        onese.plot_path(tree_table)


def test_compared_panels_share_the_error_axis(fold_curve):
    sources = {"A": fold_curve, "B": fold_curve.replace(mean=fold_curve.mean + 5)}
    display = onese.compare(sources, paths=True)
    first, second, below, _ = display.axes_
    assert first.get_ylim() == second.get_ylim() and first.get_ylim()[1] > 8
    assert first.transData.transform((1, 0))[0] == approx(below.transData.transform((1, 0))[0])
    lines = [line.get_ydata()[0] for line in display.artists_["threshold"]]
    assert lines == [choice.threshold for choice in display.selections_.values()]


def test_an_overlay_stands_each_choice_at_its_size(fold_curve):
    sources = {"A": fold_curve, "B": fold_curve.replace(size=fold_curve.size + 10)}
    display = onese.compare(sources, against="size")
    size = display.selections_["A"].chosen.size
    assert [line.get_xdata()[0] for line in display.artists_["chosen_line"]] == [size, size + 10]


def test_the_stability_strip_shows_the_shares(fold_curve):
    found = onese.stability(fold_curve)
    x, height = only(found.plot(), "chosen_share").get_xydata()[1::3].T
    won = found.chosen_share > 0
    assert dict(zip(x, height, strict=True)) == dict(
        zip(fold_curve.x[won], found.chosen_share[won], strict=True)
    )
