import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold

import onese

pytestmark = pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
ROUNDS = 6


def by_fold(data, predict, metric=root_mean_squared_error):
    """Return (rounds, folds) values from models trained outside the library's own cv."""
    X, y = data
    return np.transpose(
        [
            [metric(y[test], guess) for guess in predict(X[train], y[train], X[test])]
            for train, test in KFold(4).split(X)
        ]
    )


def test_the_standard_deviation_becomes_a_standard_error(codes):
    table = {"test-rmse-mean": [0.5, 0.31, 0.30], "test-rmse-std": [0.04] * 3}
    choice = onese.select(table, n_folds=5)
    assert (choice.best.se, choice.chosen.x) == (pytest.approx(0.02), 2)
    assert "best-at-edge" in codes(choice)
    with pytest.raises(ValueError, match="n_folds="):
        onese.select(table)


@pytest.mark.parametrize(
    ("name", "greater"),
    [
        ("tweedie-nloglik@1.5", False),
        ("Quantile:alpha=0.3", False),
        ("ndcg@5-", True),
        ("map", True),
    ],
)
def test_the_direction_follows_the_metric(name, greater):
    table = {f"test-{name}-mean": [1, 2], f"test-{name}-std": [0, 0]}
    assert onese.select(table, n_folds=3).best.x == 1 + greater


def test_a_custom_metric_needs_its_direction():
    table = {"valid gain-mean": [1, 2], "valid gain-stdv": [0, 0]}
    with pytest.raises(ValueError, match="greater_is_better"):
        onese.select(table, n_folds=3)
    assert onese.select(table, n_folds=3, greater_is_better=True).best.x == 2


def test_a_frame_that_was_sorted_or_cut_keeps_its_rounds(tmp_path):
    frame = pd.DataFrame({"test-rmse-mean": [0.9, 0.5, 0.31, 0.30], "test-rmse-std": [0.04] * 4})
    with pytest.raises(ValueError, match="renumbered"):
        onese.select(frame[1:], n_folds=5)
    assert onese.select(frame[1:].assign(rounds=[2, 3, 4]), n_folds=5).chosen.x == 3
    frame = frame[2:].sort_values("test-rmse-mean")
    frame.to_csv(tmp_path / "cv.csv")
    for source in (frame, tmp_path / "cv.csv"):
        assert onese.select(source, n_folds=5).chosen.x == 3


@pytest.mark.parametrize("as_pandas", [True, False])
def test_xgboost(binary, matches, as_pandas):
    xgb = pytest.importorskip("xgboost")
    params = {"objective": "binary:logistic", "max_depth": 2, "base_score": 0.5, "nthread": 1}

    def predict(X, y, X_test):
        model = xgb.train(params, xgb.DMatrix(X, y), ROUNDS)
        return [
            model.predict(xgb.DMatrix(X_test), iteration_range=(0, n + 1)) for n in range(ROUNDS)
        ]

    options = {"folds": KFold(4), "metrics": ["logloss", "auc"], "as_pandas": as_pandas}
    results = xgb.cv(params, xgb.DMatrix(*binary), ROUNDS, **options)
    with pytest.raises(ValueError, match="several metrics"):
        onese.select(results, n_folds=4)
    choice = onese.select(results, n_folds=4, metric="auc")
    matches(choice.curve, by_fold(binary, predict, roc_auc_score), rtol=1e-5)
    assert choice.best.x == np.argmax(results["test-auc-mean"]) + 1
    assert choice.curve.train == pytest.approx(list(results["train-auc-mean"]))


def test_early_stopping_leaves_the_best_round_at_the_edge(regression, codes):
    xgb = pytest.importorskip("xgboost")
    data, params = xgb.DMatrix(*regression), {"eta": 0.9, "nthread": 1}
    cut = onese.select(xgb.cv(params, data, 30, early_stopping_rounds=3), n_folds=3)
    assert cut.best.x == len(cut.curve) < 30 and "best-at-edge" in codes(cut)


def test_lightgbm(regression, matches):
    lgb = pytest.importorskip("lightgbm")
    params = {"objective": "l2", "metric": "rmse", "verbose": -1, "num_threads": 1}
    params |= {"min_data_in_leaf": 5, "learning_rate": 0.6}
    results = lgb.cv(
        params,
        lgb.Dataset(*regression),
        ROUNDS,
        folds=KFold(4),
        eval_train_metric=True,
        return_cvbooster=True,
    )
    models = iter(results["cvbooster"].boosters)

    def predict(X, y, X_test):
        model = next(models)
        return [model.predict(X_test, num_iteration=n + 1) for n in range(ROUNDS)]

    choice = onese.select(results)
    matches(choice.curve, by_fold(regression, predict), rtol=1e-5)
    assert choice.best.x == np.argmin(results["valid rmse-mean"]) + 1
    assert choice.curve.train == pytest.approx(results["train rmse-mean"])


def test_catboost_has_another_ddof_and_may_skip_rounds(regression, matches):
    catboost = pytest.importorskip("catboost")
    params = {"loss_function": "RMSE", "depth": 2, "iterations": ROUNDS, "thread_count": 1}
    params |= {"allow_writing_files": False, "logging_level": "Silent", "metric_period": 3}
    pool = catboost.Pool(*(array.copy() for array in regression))
    results = catboost.cv(pool, params, folds=KFold(4), shuffle=False, return_models=True)
    models = iter(results[1])
    errors = by_fold(regression, lambda X, y, X_test: next(models).staged_predict(X_test))
    for curve in (onese.as_curve(results), onese.as_curve(results[0], n_folds=4)):
        assert curve.x.tolist() == [1, 4, 6]
        matches(curve, errors[[0, 3, 5]], rtol=1e-5)


@pytest.mark.parametrize(
    ("library", "name", "simplest_first"),
    [
        ("xgboost", "max_depth", [1, 3, 0]),
        ("xgboost", "gamma", [9, 1, 0]),
        ("lightgbm", "max_depth", [1, 3, -1]),
        ("lightgbm", "min_child_samples", [9, 5, 2]),
    ],
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_searches_over_boosters(regression, library, name, simplest_first):
    module = pytest.importorskip(library)
    model = module.XGBRegressor() if library == "xgboost" else module.LGBMRegressor(verbose=-1)
    model.set_params(n_estimators=2, n_jobs=1)
    search = GridSearchCV(model, {name: simplest_first[::-1]}, cv=2).fit(*regression)
    curve = onese.as_curve(search)
    assert curve.params[name].tolist() == simplest_first
    assert curve.make_model(curve.params_at(2)).get_params()[name] == simplest_first[2]


def test_none_is_a_default_in_xgboost_not_no_limit(regression):
    model = pytest.importorskip("xgboost").XGBRegressor(n_estimators=2, n_jobs=1)
    search = GridSearchCV(model, {"max_depth": [2, None, 9]}, cv=2).fit(*regression)
    assert onese.as_curve(search).x.tolist() == [2, 6, 9]
    assert onese.as_curve(search, simpler=[2, None, 9]).index.tolist() == [0, 1, 2]
