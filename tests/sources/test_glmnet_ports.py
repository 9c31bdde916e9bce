"""Both ports import as ``glmnet``, so an environment can test only one of them."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold, cross_val_score

import onese

glmnet = pytest.importorskip("glmnet")
python_glmnet = pytest.mark.skipif(not hasattr(glmnet, "LogitNet"), reason="needs python-glmnet")
glmstar = pytest.mark.skipif(hasattr(glmnet, "LogitNet"), reason="needs glmstar")
SEEDED = KFold(4, shuffle=True, random_state=0)


def lasso_errors(lambdas, data):
    models = (Lasso(alpha, tol=1e-12, max_iter=99999) for alpha in lambdas)
    scoring = "neg_mean_squared_error"
    return -np.array(
        [cross_val_score(model, *data, cv=SEEDED, scoring=scoring) for model in models]
    )


@python_glmnet
def test_python_glmnet_regression(regression, matches):
    X, y = (array.copy() for array in regression)
    options = {"standardize": False, "n_splits": 4, "random_state": 0, "tol": 1e-14}
    lambdas = np.geomspace(30, 0.1, 12)
    source = glmnet.ElasticNet(lambda_path=lambdas, scoring="mean_squared_error", **options)
    choice = onese.select(source.fit(X, y))
    matches(choice.curve, lasso_errors(lambdas, regression), rtol=1e-5)
    assert (choice.best.x, choice.chosen.x) == (source.lambda_max_, source.lambda_best_[0])
    assert choice.chosen.size == np.count_nonzero(source.coef_)
    model = pickle.loads(pickle.dumps(choice)).refit(X, y)
    assert model.predict(X) == pytest.approx(source.predict(X), abs=1e-4)


@python_glmnet
@pytest.mark.parametrize("data", ["binary", "multiclass"])
@pytest.mark.parametrize("scoring", [None, "log_loss"])
def test_python_glmnet_classification(request, data, scoring):
    X, y = (array.copy() for array in request.getfixturevalue(data))
    source = glmnet.LogitNet(n_lambda=20, scoring=scoring, random_state=0).fit(X, y)
    choice = onese.select(source)
    assert (choice.best.x, choice.chosen.x) == (source.lambda_max_, source.lambda_best_[0])
    assert choice.chosen.size == source.coef_.any(axis=0).sum()
    assert choice.best.mean > 0 and choice.curve.metric == ("Log loss" if scoring else "Accuracy")


@python_glmnet
def test_python_glmnet_without_folds(regression):
    with pytest.raises(TypeError, match="n_splits"):
        onese.select(glmnet.ElasticNet(n_splits=0).fit(*(array.copy() for array in regression)))


@glmstar
def test_glmstar_regression(regression):
    X, y = (array.copy() for array in regression)
    lambdas = np.geomspace(30, 0.1, 12)
    source = glmnet.GaussNet(lambda_values=lambdas, standardize=False).fit(X, y)
    with pytest.raises(TypeError, match="cross_validation_path"):
        onese.select(source)
    path = source.cross_validation_path(X, y, cv=SEEDED)[1]
    choice, name = onese.select(source), "Mean Squared Error"
    assert (choice.best.x, choice.chosen.x) == (path.index_best[name], path.index_1se[name])
    values, sizes = lasso_errors(lambdas, regression), [26, 26, 26, 25]
    mean = np.average(values, axis=1, weights=sizes)
    variance = np.average((values - mean[:, None]) ** 2, axis=1, weights=sizes)
    assert choice.curve.mean == pytest.approx(mean, rel=1e-3)
    assert choice.curve.se == pytest.approx(np.sqrt(variance / 3), rel=1e-2)
    fits = [Lasso(alpha).fit(X, y) for alpha in lambdas]
    assert choice.curve.size.tolist() == [np.count_nonzero(fit.coef_) for fit in fits]
    model = pickle.loads(pickle.dumps(choice)).refit(X, y)
    assert model.coefs_[0] == pytest.approx(source.coefs_[choice.chosen.index], abs=1e-2)


@glmstar
@pytest.mark.parametrize(("kind", "data"), [("LogNet", "binary"), ("MultiClassNet", "multiclass")])
def test_glmstar_losses_and_scores(request, kind, data):
    X, y = (array.copy() for array in request.getfixturevalue(data))
    source = getattr(glmnet, kind)(nlambda=15).fit(X, y)
    path = source.cross_validation_path(X, y, cv=SEEDED)[1]
    for name in path.index_best.index:
        choice = onese.select(source, metric=name)
        assert (choice.best.x, choice.chosen.x) == (path.index_best[name], path.index_1se[name])
    assert choice.curve.coefs.shape[-1] == X.shape[1]
    assert choice.curve.size.tolist() == source.summary_["Degrees of Freedom"].tolist()
