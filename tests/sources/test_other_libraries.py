import pickle

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge, ElasticNet, Lasso, Ridge, SGDRegressor
from sklearn.model_selection import KFold, cross_val_score

import onese

ALPHAS = [6.0, 0.1, 20.0]
MSE = "neg_mean_squared_error"
SEEDED = KFold(4, shuffle=True, random_state=0)


def errors(models, data, cv=SEEDED):
    return -np.array([cross_val_score(model, *data, cv=cv, scoring=MSE) for model in models])


@pytest.fixture
def optuna():
    module = pytest.importorskip("optuna")
    module.logging.set_verbosity(module.logging.ERROR)
    return module


def optuna_search(optuna, model, **options):
    kind = pytest.importorskip("optuna_integration").OptunaSearchCV
    space = {"alpha": optuna.distributions.FloatDistribution(0.01, 50, log=True)}
    return kind(model, space, **{"n_trials": 6, "random_state": 0, "cv": SEEDED} | options)


@pytest.mark.filterwarnings("ignore")
def test_optuna_search_with_a_reused_study(regression, optuna, matches):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(0))
    study.optimize(lambda trial: -1e9 * trial.suggest_float("alpha", 1, 2, log=True), n_trials=2)
    search = optuna_search(optuna, Lasso(), study=study, scoring=MSE).fit(*regression)
    choice = onese.select(search, *regression)
    matches(choice.curve, errors([Lasso(**trial.params) for trial in study.trials], regression))
    assert (len(choice.curve), choice.best.index) == (6, search.best_trial_.number)
    assert choice.best.size == np.count_nonzero(search.best_estimator_.coef_)
    assert choice.curve.shared_splits


@pytest.mark.filterwarnings("ignore")
def test_optuna_pruned_trials_are_left_out(regression, optuna):
    pruner = optuna.pruners.MedianPruner(n_startup_trials=1)
    sampler = optuna.samplers.RandomSampler(0)
    study = optuna.create_study(direction="maximize", pruner=pruner, sampler=sampler)
    model = SGDRegressor(random_state=0, eta0=0.001)
    search = optuna_search(optuna, model, study=study, enable_pruning=True, max_iter=3)
    curve = onese.as_curve(search.fit(*regression))
    complete = {trial.number for trial in study.trials if trial.state.name == "COMPLETE"}
    assert set(curve.index) == complete and len(complete) < 6


@pytest.mark.filterwarnings("ignore")
def test_optuna_partly_failed_trials_are_failed(regression, optuna):
    def scorer(model, X, y):
        return np.nan if model.alpha < 1 and len(y) == 25 else model.score(X, y)

    curve = onese.as_curve(optuna_search(optuna, Lasso(), scoring=scorer).fit(*regression))
    assert curve.failed.any() and np.array_equal(curve.failed, curve.x < 1)


@pytest.mark.filterwarnings("ignore")
def test_folds_drawn_anew_for_each_trial_cannot_be_paired(regression, optuna):
    search = optuna_search(optuna, Lasso(), cv=KFold(3, shuffle=True)).fit(*regression)
    with pytest.raises(ValueError, match="same splits"):
        onese.select(search, rule=onese.PairedSE())


def run_study(optuna, data, save, direction="minimize"):
    def objective(trial):
        scores = -errors([Lasso(trial.suggest_categorical("alpha", [*ALPHAS, 5, 7]))], data)[0]
        save(trial, scores.tolist())
        if trial.params["alpha"] in (5, 7):
            trial.report(0, 0)
            raise optuna.TrialPruned if trial.params["alpha"] == 5 else ZeroDivisionError
        return scores.mean() * (1 if direction == "maximize" else -1)

    study = optuna.create_study(direction=direction)
    for alpha in [*ALPHAS, 5, 7]:
        study.enqueue_trial({"alpha": alpha})
    study.optimize(objective, n_trials=5, catch=ZeroDivisionError)
    return study


def save_scores(trial, scores):
    trial.set_user_attr("cv_scores", scores)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("reported", [False, True])
@pytest.mark.parametrize(("direction", "metric"), [("minimize", "mse"), ("maximize", MSE)])
def test_optuna_study(regression, optuna, matches, direction, metric, reported):
    save = save_scores
    if reported:
        save = pytest.importorskip("optuna.terminator").report_cross_validation_scores
    study = run_study(optuna, regression, save, direction)
    choice = onese.select(study, simpler="larger", metric=metric)
    assert choice.best.params == study.best_params
    assert choice.curve.x.tolist() == [20, 7, 6, 0.1] and choice.curve.failed.tolist() == [
        0,
        1,
        0,
        0,
    ]
    expected = errors(map(Lasso, ALPHAS), regression)[choice.best.index]
    assert (choice.best.mean, choice.best.se) == pytest.approx(
        (expected.mean(), expected.std(ddof=1) / 2)
    )
    assert choice.curve.metric == "Mean squared error"


def test_a_study_without_usable_fold_scores(regression, optuna):
    study = run_study(optuna, regression, lambda trial, scores: None)
    with pytest.raises(ValueError, match="Tolerance"):
        onese.select(study, simpler="larger")
    choice = onese.select(study, simpler="larger", rule=onese.Tolerance(absolute=0))
    assert choice.chosen.params == study.best_params
    other = run_study(optuna, regression, lambda trial, scores: save_scores(trial, [1, 2]))
    with pytest.raises(ValueError, match="not the means"):
        onese.select(other, simpler="larger")
    with pytest.raises(ValueError, match="several objectives"):
        onese.select(optuna.create_study(directions=["minimize"] * 2))
    with pytest.raises(ValueError, match="no complete trial"):
        onese.select(optuna.create_study())


def test_bayes_search(regression, matches):
    kind = pytest.importorskip("skopt").BayesSearchCV
    space = {"alpha": (0.01, 50, "log-uniform")}
    surrogate = {"base_estimator": BayesianRidge()}  # its default fails on scikit-learn 1.10
    search = kind(Lasso(), space, surrogate, n_iter=4, cv=SEEDED, scoring=MSE, random_state=0)
    choice = onese.select(search.fit(*regression))
    matches(
        choice.curve, errors([Lasso(**row) for row in search.cv_results_["params"]], regression)
    )
    assert choice.best.index == search.best_index_ and choice.curve.shared_splits
    search.set_params(cv=KFold(3, shuffle=True)).fit(*regression)
    assert not onese.as_curve(search).shared_splits


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("iid", [True, False])
def test_dask_weights_folds_by_their_size(regression, iid):
    kind = pytest.importorskip("dask_ml.model_selection").GridSearchCV
    search = kind(Lasso(), {"alpha": ALPHAS}, scoring=MSE, iid=iid, n_jobs=1).fit(*regression)
    choice = onese.select(search, *regression)
    values = errors(map(Lasso, ALPHAS), regression, 3)[choice.curve.index]
    sizes = [35, 34, 34] if iid else None
    mean = np.average(values, axis=1, weights=sizes)
    variance = np.average((values - mean[:, None]) ** 2, axis=1, weights=sizes)
    assert choice.curve.mean == pytest.approx(mean, rel=1e-9)
    assert choice.curve.se == pytest.approx(np.sqrt(variance / 2), rel=1e-9)
    assert choice.best.index == search.best_index_
    assert choice.curve.fold_key == onese.as_curve(search.set_params(cv=3), *regression).fold_key


@pytest.mark.parametrize("l1_ratio", [1, [1, 0.5, 0.9]])
def test_glum(regression, matches, l1_ratio):
    glum = pytest.importorskip("glum")
    X, y = (array.copy() for array in regression)
    options = {"alphas": ALPHAS, "l1_ratio": l1_ratio, "cv": 3, "gradient_tol": 1e-9}
    source = glum.GeneralizedLinearRegressorCV(**options).fit(X, y)
    choice = onese.select(source, X, y)
    curve = choice.curve
    models = [ElasticNet(**curve.params_at(i), tol=1e-12) for i in np.argsort(curve.index)]
    matches(curve, errors(models, regression, 3), rtol=1e-5)
    assert choice.best.params == {"alpha": source.alpha_, "l1_ratio": source.l1_ratio_}
    assert curve.size.tolist() == [np.count_nonzero(models[i].fit(X, y).coef_) for i in curve.index]
    assert onese.select(source).chosen.size == choice.chosen.size
    best = pickle.loads(pickle.dumps(choice)).refit(X, y, which="best")
    assert best.coef_ == pytest.approx(source.coef_, abs=1e-5)


def test_glum_is_a_ridge_by_default_and_does_not_stratify(regression, binary, codes):
    kind = pytest.importorskip("glum").GeneralizedLinearRegressorCV
    X, y = (array.copy() for array in regression)
    curve = onese.as_curve(kind(alphas=ALPHAS).fit(X, y), X, y)
    squares = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    assert curve.size == pytest.approx([np.sum(squares / (squares + 103 * a)) for a in curve.x])
    assert curve.coefs[0] == pytest.approx(Ridge(103 * 20).fit(X, y).coef_, rel=1e-3)
    source = kind(family="binomial", l1_ratio=1, n_alphas=4).fit(*(a.copy() for a in binary))
    assert "unstratified-folds" in codes(onese.select(source))


def test_skglm(regression, matches):
    pytest.importorskip("skglm")
    from skglm import cv, datafits, penalties, solvers

    X, y = regression = regression[0] - np.arange(12), regression[1].copy()
    parts = datafits.Quadratic(), penalties.L1_plus_L2(1, 0.3), solvers.AndersonCD(tol=1e-10)
    source = cv.GeneralizedLinearEstimatorCV(*parts, alphas=ALPHAS, random_state=0).fit(X, y)
    choice = onese.select(source, X, y)
    lassos = [Lasso(alpha, tol=1e-12) for alpha in sorted(ALPHAS, reverse=True)]
    matches(choice.curve, errors(lassos, regression), rtol=1e-6)
    assert choice.best.params == {"alpha": source.alpha_, "l1_ratio": 1}
    assert choice.curve.size.tolist() == [np.count_nonzero(m.fit(X, y).coef_) for m in lassos]
    best = pickle.loads(pickle.dumps(choice)).refit(X, y, which="best")
    assert best.coef_ == pytest.approx(source.coef_)
    source.random_state, source.l1_ratio = None, [0.5, 1]
    curve = onese.as_curve(source.fit(X, y))
    assert not curve.shared_splits
    matches(curve, -source.scores_path_.reshape(6, 4))
