import numpy as np
import pytest

from onese import Curve, select


def codes(x, mean, se=0.015, **details):
    details = {"simpler": "smaller"} | details
    return [note.code for note in select(Curve(x, mean, [se] * len(x), **details)).notes]


def test_healthy_analyses_have_no_notes(tree_table, hitters_lasso, fold_curve):
    for curve in (tree_table, hitters_lasso, fold_curve):
        assert select(curve).notes == ()


def test_the_hitters_ridge_run_is_at_the_edge_and_never_drops_a_feature(request):
    path = request.config.rootpath / "tests/data/hitters/ridge_default.csv"
    assert [note.code for note in select(path).notes] == ["best-at-edge", "size-order"]


@pytest.mark.parametrize(
    ("last", "details", "expected"),
    [
        (8, {}, ["best-at-edge"]),
        (None, {}, []),
        (8, {"closed_ends": (False, True)}, []),
    ],
)
def test_best_at_the_complex_edge(last, details, expected):
    assert codes([2, 3, last], [0.3, 0.21, 0.2], **details) == expected


def test_nothing_lies_beyond_no_penalty():
    falling = [0.24, 0.21, 0.2]
    assert codes([1, 0.1, 0], falling, simpler="larger", param="lambda") == []
    assert codes([1, 0.1, 0.01], falling, simpler="larger", param="lambda") == ["best-at-edge"]


def test_choice_at_the_simple_edge():
    assert codes([3, 4, 5], [0.21, 0.2, 0.3], param="max_depth") == ["choice-at-edge"]
    assert codes([1, 2, 3], [0.21, 0.2, 0.3], param="max_depth") == []


def test_the_empty_model():
    assert "empty-model" in codes([1, 0.1], [1, 0.99], 0.05, simpler="larger", size=[0, 3])


def test_one_leaf_is_empty_but_one_feature_is_not():
    assert codes([1, 2, 3], [0.21, 0.2, 0.3], param="leaves") == ["empty-model"]
    assert codes([1, 2, 3], [0.21, 0.2, 0.3], param="n_features") == []


def test_a_coarse_grid():
    errors, penalty = [0.9, 0.2, 0.3], {"simpler": "larger", "param": "lambda"}
    assert codes([100, 1, 0.01], errors, **penalty) == ["coarse-grid"]
    assert codes([1.1, 1, 0.9], errors, **penalty) == []
    assert codes([1, 10, 20], errors) == ["coarse-grid"]
    assert codes([1, 2, 3], errors) == []


def test_failures_and_few_splits():
    assert codes([1, 2, 3, 4], [np.nan, 0.3, 0.2, 0.3]) == ["failed-candidates"]
    assert codes([1, 2, 3], [0.3, 0.2, 0.3], n_folds=3) == ["few-splits"]
    assert codes([1, 2, 3], [0.3, 0.2, 0.3], n_folds=5) == []


def test_size_against_the_order():
    errors = [0.3, 0.21, 0.2, 0.25, 0.3]
    assert codes(range(5), errors, size=[9, 7, 5, 3, 1]) == ["size-order"]
    assert codes(range(5), errors, size=[17, 18, 18, 17, 19]) == []


def test_a_random_search_with_everything_held_says_so():
    params = {"x": [1, 2, 3], "rate": [0.3, 0.1, 0.2]}
    assert codes([1, 2, 3], [0.3, 0.2, 0.3], params=params) == ["no-rivals"]
    assert codes([1, 2, 3], [0.3, 0.2, 0.3], params=params, simpler={"x": "smaller"}) == []


def test_a_flat_curve_says_only_that():
    assert codes([3, 4, 5], [0.2] * 3, size=[0, 0, 0]) == ["flat-curve"]


def test_a_ranking_metric_cannot_see_shrinkage():
    auc = {"param": "C", "metric": "ROC AUC"}
    assert codes([0.001, 0.1, 10], [0.8, 0.81, 0.805], **auc) == ["ranking-metric"]
    held = {"C": [0.001, 0.1, 0.1], "impute": ["mean", "mean", "median"]}
    assert codes(held["C"], [0.8, 0.81, 0.7], params=held, **auc)[-1] == "ranking-metric"


def test_the_last_round_may_be_early_stopping():
    (note,) = select(
        Curve([1, 2, 3], [0.24, 0.21, 0.2], [0.015] * 3, simpler="smaller", param="rounds")
    ).notes
    assert (note.code, "early stopping" in note.message, "Extend" in note.remedy) == (
        "best-at-edge",
        True,
        False,
    )
