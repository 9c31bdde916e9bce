import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.metrics import make_scorer, mean_absolute_error, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import onese
from onese import ElasticNetPathCV, LogisticPathCV

CV = ms.KFold(5, shuffle=True, random_state=1)


def simulate(n=80, p=6, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X[:, :3] @ [2, -1, 1] + 2 * rng.normal(size=n)


X, Y = simulate()
LABELS = np.array(["low", "mid", "high"])[np.digitize(Y, [-1, 1])]


def rmse(y, predicted):
    return np.sqrt(np.mean((y - predicted) ** 2))


def scaled_lasso_search(X, y, lambdas, cv, scoring="neg_mean_squared_error"):
    lasso = make_pipeline(StandardScaler(), Lasso(tol=1e-13, max_iter=10**6))
    search = ms.GridSearchCV(lasso, {"lasso__alpha": lambdas}, cv=cv, scoring=scoring).fit(X, y)
    return np.column_stack(
        [search.cv_results_[f"split{i}_test_score"] for i in range(search.n_splits_)]
    )


@pytest.mark.parametrize("p", [6, 100])
@pytest.mark.parametrize(
    "cv",
    [
        ms.TimeSeriesSplit(3),
        ms.ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0),
        ms.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        [(np.arange(80) // 2, np.arange(50, 80)), (np.arange(40) + 40, np.arange(20))],
    ],
    ids=["time", "subsample", "repeated", "rows drawn twice"],
)
def test_any_splitter_equals_a_search_that_scales_inside_each_fold(cv, p):
    X, y = simulate(p=p)
    model = ElasticNetPathCV(lambdas=[0.1, 1, 0.4], cv=cv).fit(X, y)
    expected = scaled_lasso_search(X, y, [1, 0.4, 0.1], cv)
    np.testing.assert_allclose(model.curve_.values, -expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("scoring", "label", "sign"),
    [
        ("r2", "R²", 1),
        ("neg_root_mean_squared_error", "Root mean squared error", -1),
        (make_scorer(mean_absolute_error, greater_is_better=False), "Mean absolute error", -1),
    ],
)
def test_scorers(scoring, label, sign):
    curve = ElasticNetPathCV(lambdas=[1, 0.1], cv=CV, scoring=scoring).fit(X, Y).curve_
    assert (curve.metric, curve.greater_is_better) == (label, sign > 0)
    np.testing.assert_allclose(
        sign * curve.values, scaled_lasso_search(X, Y, [1, 0.1], CV, scoring)
    )


@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy", "roc_auc_ovr", "f1_macro"])
def test_class_scorers_equal_scikit_learns_logistic_regression(scoring):
    curve = LogisticPathCV(0, lambdas=[0.05], cv=CV, scoring=scoring).fit(X, LABELS).curve_
    peer = make_pipeline(StandardScaler(), LogisticRegression(C=1 / (64 * 0.05), tol=1e-10))
    expected = ms.cross_val_score(peer, X, LABELS, cv=CV, scoring=scoring)
    np.testing.assert_allclose(np.abs(curve.values[0]), np.abs(expected), rtol=1e-5)


def test_the_splitter_sets_the_standard_error():
    def fit(cv):
        return ElasticNetPathCV(lambdas=3, cv=cv).fit(X, Y).curve_

    once = list(CV.split(X))
    np.testing.assert_allclose(fit(once * 3).se, fit(once).se)
    curve = fit(ms.ShuffleSplit(8, test_size=0.2, random_state=0))
    np.testing.assert_allclose(curve.se, curve.values.std(axis=1, ddof=1) * (1 / 8 + 1 / 4) ** 0.5)


def test_lasso_and_ridge_share_shuffled_folds_by_default():
    keys = [ElasticNetPathCV(ratio).fit(X, Y).curve_.fold_key for ratio in (0, 1)]
    shuffled = ElasticNetPathCV(cv=ms.KFold(10, shuffle=True, random_state=0)).fit(X, Y)
    assert keys == [shuffled.curve_.fold_key] * 2
    assert ElasticNetPathCV(random_state=1).fit(X, Y).curve_.fold_key not in keys


def test_groups_stay_together_with_an_integer_cv():
    groups = np.repeat(range(5), [5, 10, 15, 20, 30])
    curve = ElasticNetPathCV(cv=5).fit(X, Y, groups=groups).curve_
    assert sorted(curve.weights) == [5, 10, 15, 20, 30]


def test_the_rule_moves_the_model_but_not_lambda_1se():
    usual, strict = (ElasticNetPathCV(rule=r).fit(X, Y) for r in (None, onese.OneSE(0)))
    assert strict.lambda_ == usual.lambda_min_ < usual.lambda_ == strict.lambda_1se_
    np.testing.assert_array_equal(strict.predict(X), usual.predict(X, "best"))
    assert onese.select(strict).chosen.x == strict.lambda_


def test_one_split_needs_a_rule_without_a_standard_error():
    model = ElasticNetPathCV(cv=ms.ShuffleSplit(1, random_state=0))
    with pytest.raises(ValueError, match="Tolerance"):
        model.fit(X, Y)
    assert model.set_params(rule=onese.Tolerance(relative=0.1)).fit(X, Y).lambda_1se_ is None


@pytest.mark.parametrize("which", ["chosen", "best"])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("y", [Y, Y > 0, LABELS], ids=["gaussian", "binomial", "multinomial"])
def test_refit_gives_the_same_model_after_pickling(y, l1_ratio, which):
    frame, w = pd.DataFrame(X, columns=list("abcdef")), np.arange(80) % 3
    kind = ElasticNetPathCV if y is Y else LogisticPathCV
    model = pickle.loads(pickle.dumps(kind(l1_ratio, lambdas=10, cv=3).fit(frame, y, w)))
    refit = model.selection_.refit(frame, y, which=which, sample_weight=w)
    named = model.coefficients(which)
    assert named.index.tolist() == ["(Intercept)", *"abcdef"]
    np.testing.assert_allclose(named.to_numpy()[1:].T, refit.coef_.squeeze(), atol=1e-5)
    np.testing.assert_allclose(named.iloc[0], refit.intercept_, atol=1e-5)
    assert model.model(which).score(frame, y) == pytest.approx(refit.score(frame, y))


@pytest.mark.parametrize("p", [6, 100])
def test_ridge_size_is_the_trace_of_the_hat_matrix(p):
    X, y = simulate(p=p)
    Z = StandardScaler().fit_transform(X)
    model = ElasticNetPathCV(0, lambdas=[2.0]).fit(X, y)
    hat = Z @ np.linalg.solve(Z.T @ Z + 80 * 2 / y.std() * np.eye(p), Z.T)
    assert model.curve_.size[0] == pytest.approx(np.trace(hat))

    model = LogisticPathCV(0, lambdas=[0.1]).fit(X, y > 0)
    Z = np.c_[np.ones(80), Z]
    information = Z.T * model.predict_proba(X).prod(axis=1) @ Z / 80
    hat = np.linalg.solve(information + np.diag([0] + [0.1] * p), information)
    assert model.curve_.size[0] == pytest.approx(np.trace(hat) - 1)
    assert model.curve_.size_name == "Effective degrees of freedom"


@pytest.mark.parametrize("container", [np.array, sparse.csc_matrix])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("p", [6, 100])
@pytest.mark.parametrize("kind", [ElasticNetPathCV, LogisticPathCV])
def test_units_offsets_and_constant_columns_change_nothing(kind, p, l1_ratio, container):
    X, y = simulate(p=p)
    y = y if kind is ElasticNetPathCV else y > 0
    odd = np.c_[np.full(80, 0.1), X[:, 0] + 1.7e7, X[:, 1] * 1e-9, X[:, 2:] * 1e9, np.zeros(80)]
    plain, model = (kind(l1_ratio, lambdas=8, cv=3).fit(data, y) for data in (X, container(odd)))
    np.testing.assert_allclose(model.curve_.values, plain.curve_.values, rtol=1e-4)  # as promised
    np.testing.assert_allclose(model.curve_.size, plain.curve_.size, rtol=1e-5)
    assert not model.coef_path_[:, [0, -1]].any()


@pytest.mark.parametrize("p", [6, 100])
def test_an_outlier_or_a_rare_dummy_spoils_no_other_fold(p):
    X, y = simulate(p=p)
    X[0, 0], X[:, 4] = 1e9, np.arange(80) == 7
    model = ElasticNetPathCV(lambdas=[1, 0.2], cv=CV).fit(X, y)
    expected = scaled_lasso_search(X, y, [1, 0.2], CV)
    np.testing.assert_allclose(model.curve_.values, -expected, rtol=1e-6)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_no_penalty_is_least_squares_even_when_the_fit_is_nearly_exact(l1_ratio):
    y = X @ np.arange(6) + 1e-6 * Y[::-1]
    model = ElasticNetPathCV(l1_ratio, lambdas=[0, 1], cv=CV).fit(X, y)
    expected = ms.cross_val_score(LinearRegression(), X, y, cv=CV, scoring="neg_mean_squared_error")
    np.testing.assert_allclose(model.curve_.values[-1], -expected, rtol=1e-4)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("p", [6, 100])
def test_nothing_to_learn_gives_the_empty_model(p, l1_ratio):
    for X, y in (simulate(p=p)[0], np.full(80, 0.1)), (np.full((80, p), 0.1), Y):
        model = ElasticNetPathCV(l1_ratio).fit(X, y)
        assert not model.coef_.any() and model.intercept_ == pytest.approx(y.mean())
    model = LogisticPathCV(l1_ratio, lambdas=5).fit(X, Y > 0)
    assert model.predict_proba(X)[0, 1] == pytest.approx(np.mean(Y > 0))


@settings(max_examples=30)
@given(st.integers(0, 9999), st.integers(2, 4), st.integers(2, 60), st.sampled_from([0, 0.5, 1]))
def test_logistic_paths_are_optimal_on_separable_and_duplicated_data(seed, n_classes, p, ratio):
    X, y = simulate(36, p + 1, seed)
    X, y = np.c_[X, X[:, 0]], X[:, 0].argsort().argsort() * n_classes // 36
    model = LogisticPathCV(ratio, lambdas=6, cv=2).fit(X, y)
    Z = StandardScaler().fit_transform(X)
    for penalty, coefs, level in zip(
        model.lambdas_, model.coef_path_, model.intercept_path_, strict=True
    ):
        scores = X @ coefs.T + level
        scores = np.c_[0 * scores, scores] if n_classes == 2 else scores
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        residual = (np.eye(n_classes)[y] - odds / odds.sum(axis=1)[:, None])[:, n_classes == 2 :]
        coefs = np.atleast_2d(coefs) * X.std(axis=0)
        slope = (residual.T @ Z / 36 - penalty * (1 - ratio) * coefs) / penalty
        assert np.abs(residual.mean(axis=0)).max() < 1e-6
        assert np.abs(slope).max() < ratio + 1e-4
        assert np.abs(slope - ratio * np.sign(coefs))[coefs != 0].max(initial=0) < 1e-4


@pytest.mark.parametrize(
    ("kind", "l1_ratio", "shape", "density"),
    [
        (ElasticNetPathCV, 1, (20_000, 40), 1),
        (ElasticNetPathCV, 1, (150, 6000), 1),
        (ElasticNetPathCV, 0, (150, 6000), 1),
        (LogisticPathCV, 1, (10_000, 40), 1),
        (ElasticNetPathCV, 1, (4000, 5000), 0.02),
        (LogisticPathCV, 1, (4000, 5000), 0.02),
    ],
)
def test_extra_memory_is_within_three_times_x_plus_the_path(kind, l1_ratio, shape, density):
    rng = np.random.default_rng(0)
    X = (
        rng.normal(size=shape)
        if density == 1
        else sparse.random(*shape, density, "csr", float, rng)
    )
    y = X[:, :5] @ np.ones(5) + 0.1 * rng.normal(size=shape[0])
    model = kind(l1_ratio, lambdas=np.geomspace(0.3, 0.03, 30), cv=5)
    tracemalloc.start()
    model.fit(X, y if kind is ElasticNetPathCV else y > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = X.nbytes if density == 1 else X.data.nbytes + X.indices.nbytes
    assert peak <= 3 * size + model.coef_path_.nbytes


@pytest.mark.parametrize(
    ("model", "y", "weights", "message"),
    [
        (ElasticNetPathCV(1.5), Y, None, "from 0"),
        (ElasticNetPathCV([0.5, 2]), Y, None, "from 0"),
        (ElasticNetPathCV(standardize="no"), Y, None, "True or False"),
        (ElasticNetPathCV(lambdas=0.1), Y, None, "list of them"),
        (ElasticNetPathCV(lambdas=[1, -1]), Y, None, "zero or more"),
        (ElasticNetPathCV(lambdas=[1, np.nan]), Y, None, "finite"),
        (ElasticNetPathCV(scoring="mse"), Y, None, "neg_mean_squared_error"),
        (ElasticNetPathCV(scoring=["r2"]), Y, None, "one metric"),
        (ElasticNetPathCV(lambdas=2, scoring=make_scorer(rmse)), Y, None, "make_scorer"),
        (ElasticNetPathCV(cv=iter([])), Y, None, "only once"),
        (ElasticNetPathCV(cv=np.arange(80) % 5), Y, None, "PredefinedSplit"),
        (ElasticNetPathCV(), Y, Y, "negative"),
        (ElasticNetPathCV(cv=ms.KFold(2)), Y, np.arange(80) < 40, "Split 1 has no"),
        (LogisticPathCV(), np.ones(80), None, "one class"),
        (
            LogisticPathCV(cv=CV),
            np.arange(80) == 0,
            None,
            r"training rows of split \d have no class True",
        ),
        (LogisticPathCV(lambdas=[0]), X[:, 0] > 0, None, "predict the outcome perfectly"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(model, y, weights, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, weights)


def test_the_auc_equals_scikit_learns_with_ties_and_weights():
    def scorer(model, X, y, sample_weight):
        return roc_auc_score(y, model.decision_function(X), sample_weight=sample_weight)

    data = X.round(), LABELS[0] == LABELS, 1 + np.arange(len(X)) % 3
    ours, theirs = (
        LogisticPathCV(lambdas=12, cv=CV, scoring=scoring).fit(*data).curve_.values
        for scoring in ("roc_auc", scorer)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    assert (ours[0] == 0.5).any()  # the empty model ties every pair
