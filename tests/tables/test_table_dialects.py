"""Other tools' tables give those tools' own answers."""

import json
from pathlib import Path

import pandas as pd
import pytest

import onese

DATA = Path(__file__).parents[1] / "data"
EXPORTS = DATA / "r_exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text())


def as_polars(path):
    return pytest.importorskip("polars").read_csv(path, null_values="NA")


@pytest.mark.parametrize("load", [str, Path, pd.read_csv, as_polars])
@pytest.mark.parametrize("name", EXPECTED)
def test_r_exports_give_their_tools_answers(name, load):
    expected = EXPECTED[name]
    choice = onese.select(load(EXPORTS / f"{name}.csv"), **expected.get("keywords", {}))
    assert choice.best.x == pytest.approx(expected["best_x"], rel=1e-12)
    assert choice.chosen.x == pytest.approx(expected["chosen_x"], rel=1e-12)
    if "chosen_size" in expected:
        assert choice.chosen.size == expected["chosen_size"]


def test_hitters_lasso():
    choice = onese.select(DATA / "hitters" / "lasso_default.csv")
    assert (round(choice.best.x, 4), round(choice.chosen.x, 4)) == (2.2203, 83.5934)
    assert (choice.best.size, choice.chosen.size) == (14, 5)
    assert choice.curve.size_name == "Nonzero coefficients"


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("glmnet_columns", "folds"),
        ("rpart_cptable_regression", "given"),
        ("tune_summary_rmse", "pooled"),
        ("tune_per_fold_rmse", "pooled"),
        ("caret_knn", "pooled"),
    ],
)
def test_the_se_method_is_the_tools_own(name, method):
    keywords = EXPECTED[name].get("keywords", {})
    assert onese.as_curve(EXPORTS / f"{name}.csv", **keywords).se_method == method


def test_tidymodels_folds_give_its_summary():
    folds, summary = (
        onese.as_curve(EXPORTS / f"tune_{form}_rmse.csv", metric="rmse")
        for form in ("per_fold", "summary")
    )
    assert folds.mean == pytest.approx(summary.mean, rel=1e-12)
    assert folds.se == pytest.approx(summary.se, rel=1e-12)


def test_tidymodels_repeats_do_not_shrink_the_se():
    rows = [
        {"id": f"Repeat{r}", "id2": f"Fold{v}", "penalty": 1.0, ".metric": "rmse", ".estimate": v}
        for r in range(10)
        for v in (1, 2, 3, 4)
    ]
    assert onese.as_curve(rows).se[0] == pytest.approx(0.645497, abs=1e-6)
    assert onese.as_curve(rows, se_method="pooled").se[0] == pytest.approx(0.1790, abs=1e-4)


def test_a_tidymodels_candidate_that_lost_a_fold_is_not_chosen():
    table = pd.read_csv(EXPORTS / "tune_summary_rmse.csv")
    table.loc[table["penalty"].round(1) == 80.2, "n"] = 9
    choice = onese.select(table, metric="rmse")
    assert choice.curve.failed.sum() == 1
    assert choice.chosen.x < 80


@pytest.mark.parametrize("name", ["tune_summary_rmse", "tune_per_fold_rmse", "caret_knn"])
def test_several_metrics_need_one_named(name):
    with pytest.raises(ValueError, match=r"(?i)metric='rmse'"):
        onese.select(EXPORTS / f"{name}.csv")


@pytest.mark.parametrize("name", EXPECTED)
def test_an_added_column_changes_nothing(name):
    table = pd.read_csv(EXPORTS / f"{name}.csv")
    table["remark"] = [f"run {row % 3}" for row in range(len(table))]
    choice = onese.select(table, **EXPECTED[name].get("keywords", {}))
    assert choice.chosen.x == pytest.approx(EXPECTED[name]["chosen_x"], rel=1e-12)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_saved_search_gives_the_searchs_own_numbers(tmp_path, suffix):
    from sklearn.datasets import load_iris
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeClassifier

    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 2, 3, None]})
    results = search.fit(*load_iris(return_X_y=True)).cv_results_
    frame, path = pd.DataFrame(results), tmp_path / f"search{suffix}"
    frame.to_csv(path) if suffix == ".csv" else frame.to_excel(path)
    for source in (results, frame, path):
        curve = onese.as_curve(source)
        assert curve.x.tolist() == [1, 2, 3, None]
        assert curve.mean == pytest.approx(results["mean_test_score"])
        assert curve.se == pytest.approx(results["std_test_score"] / 2)


def test_a_saved_boosting_table(tmp_path):
    table = pd.DataFrame({"test-logloss-mean": [0.5, 0.31, 0.30], "test-logloss-std": 0.04})
    table.to_csv(tmp_path / "rounds.csv", sep=";", decimal=",")
    choice = onese.select(tmp_path / "rounds.csv", n_folds=5)
    assert (choice.chosen.x, choice.best.se) == (2, pytest.approx(0.02))
    assert "best-at-edge" in [note.code for note in choice.notes]
