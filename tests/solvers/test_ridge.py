"""Ridge fits and their degrees of freedom, against a singular value decomposition."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from onese.solvers.families import Binomial, Gaussian
from onese.solvers.problem import Problem
from onese.solvers.shrinkage import Spectrum

SHAPES = [(60, 200), (60, 70), (300, 20)]


def with_a_timestamp(n, p):
    rng = np.random.default_rng(0)
    X = np.c_[1.7e9 + 3e7 * rng.normal(size=n), rng.normal(size=(n, p))]
    return X, X[:, 1:4].sum(axis=1) + (X[:, 0] - 1.7e9) / 3e7 + rng.normal(size=n)


def svd_ridge(X, y, weights, penalty):
    """Return the coefficients and the trace of the hat matrix, with a free intercept."""
    root = np.sqrt(weights)
    centred = (X - np.average(X, 0, weights)) * root[:, None]
    left, singular, right = np.linalg.svd(centred, full_matrices=False)
    along = left.T @ ((y - np.average(y, 0, weights)) * root)
    shrunk = singular / (singular**2 + penalty)
    return along * shrunk @ right, shrunk @ singular


def assert_same_fit(X, found, expected):
    np.testing.assert_allclose(found * X.std(axis=0), expected * X.std(axis=0), atol=1e-6)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", SHAPES)
def test_linear_ridge_beside_a_timestamp(shape, container):
    X, y = with_a_timestamp(*shape)
    problem, ones = Problem(container(X), Gaussian(y), standardize=False), np.ones(len(y))
    path = problem.path(np.array([10, 0.05]) * y.std(), 0)
    spectrum = Spectrum(container(X), ones, centre=True)
    for i, penalty in enumerate(np.array([10, 0.05]) * len(y)):
        coefs, degrees = svd_ridge(X, y, ones, penalty)
        assert_same_fit(X, path.coefs[i, 0], coefs)
        assert_same_fit(X, spectrum.coefs(y[:, None], np.array([penalty]))[0, 0], coefs)
        assert problem.effective_df(path)[i] == pytest.approx(degrees, rel=1e-7)
        assert spectrum.degrees(penalty) == pytest.approx(degrees, rel=1e-7)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shape", SHAPES)
def test_logistic_ridge_beside_a_timestamp(shape, container):
    X, y = with_a_timestamp(*shape)
    problem = Problem(container(X), Binomial(y > 0), standardize=False)
    path = problem.path(np.geomspace(10, 0.01, 60), 0)
    found = problem.effective_df(path)
    for i in 7, 31, 59:  # the minimum is the ridge fit to its own working response
        scores = X @ path.coefs[i, 0] + path.intercepts[i]
        curvature = expit(scores) * expit(-scores)
        working = scores + ((y > 0) - expit(scores)) / curvature
        coefs, degrees = svd_ridge(X, working, curvature, path.lambdas[i] * len(y))
        assert_same_fit(X, path.coefs[i, 0], coefs)
        assert found[i] == pytest.approx(degrees, rel=1e-4)


@pytest.mark.parametrize("shape", [(50, 6), (20, 60)])
@pytest.mark.parametrize("kind", [Gaussian, Binomial])
def test_degrees_of_freedom_count_forced_features_whole(shape, kind):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=shape), np.arange(shape[0]) % 2
    factors = np.r_[0, 0, rng.uniform(0.5, 2, shape[1] - 2)]
    problem = Problem(X, kind(y), penalty_factors=factors)
    path = problem.path([1e9, 0.3], 0)
    scores = X @ path.coefs[1, 0] + path.intercepts[1]
    curvature = expit(scores) * expit(-scores) if kind is Binomial else np.ones(len(y))
    design = np.c_[np.ones(len(y)), X / X.std(axis=0)]
    hessian = design.T * curvature @ design / len(y)
    ridge = np.r_[0, factors / factors.mean()] * 0.3 / (y.std() if kind is Gaussian else 1)
    trace = np.trace(np.linalg.solve(hessian + np.diag(ridge), hessian)) - 1
    np.testing.assert_allclose(problem.effective_df(path), [2, trace], rtol=1e-6)
