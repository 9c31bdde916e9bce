import numpy as np
import pytest
from sklearn.datasets import make_classification, make_regression


def _frozen(*arrays):
    for array in arrays:
        array.flags.writeable = False
    return arrays


@pytest.fixture(scope="session")
def regression():
    """103 rows, so that folds differ in size, with columns and y far from centred."""
    X, y = make_regression(103, 12, n_informative=4, noise=25, random_state=0)
    return _frozen(X + np.arange(12), y + 50)


@pytest.fixture(scope="session")
def binary():
    return _frozen(*make_classification(120, 8, n_informative=3, flip_y=0.1, random_state=1))


@pytest.fixture(scope="session")
def multiclass():
    return _frozen(*make_classification(150, 8, n_informative=4, n_classes=3, random_state=2))


@pytest.fixture(scope="session")
def weights():
    return _frozen(np.random.default_rng(0).uniform(0.2, 5, 103))[0]


@pytest.fixture(scope="session")
def matches():
    """Check a curve against (candidates, splits) values in the source's order."""

    def check(curve, values, rtol=1e-9):
        values = np.asarray(values)[curve.index]
        se = values.std(axis=1, ddof=1) / np.sqrt(values.shape[1])
        np.testing.assert_allclose(curve.mean, values.mean(axis=1), rtol=rtol, atol=1e-12)
        np.testing.assert_allclose(curve.se, se, rtol=rtol, atol=1e-12)

    return check


@pytest.fixture(scope="session")
def codes():
    return lambda result: {note.code for note in result.notes}
