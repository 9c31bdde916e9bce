"""The features that the best and the chosen model use, by name."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import RFE

from onese.core.selection import Selection
from onese.sizing import measures, wrappers
from onese.sizing.data import Data, column_sds
from onese.sizing.settings import converged, seeded, spare_the_data
from onese.sizing.sizes import quietly

UNNAMED_STEP = (
    "A step of the Pipeline doesn't name its output, so the models' features can't be matched. "
    "Give it get_feature_names_out: for a FunctionTransformer, pass feature_names_out='one-to-one'."
)


class Features(NamedTuple):
    """One model's features. ``used`` is None for a model that doesn't say which it uses."""

    names: Sequence[str] | None
    used: np.ndarray | None
    coefs: np.ndarray | None = None  # (outputs, features)
    sds: np.ndarray | None = None

    @property
    def labels(self) -> list[str]:
        """The names, or scikit-learn's stand-ins for them."""
        count = 0 if self.used is None else len(self.used)
        return [f"x{i}" for i in range(count)] if self.names is None else list(map(str, self.names))


def best_and_chosen(selection: Selection, data: Data | None) -> list[Features]:
    """Return both models' features: from the curve's coefficients, or else by fitting them."""
    curve, pair = selection.curve, (selection.best, selection.chosen)
    paths = None if curve.coefs is None else curve.coefs[[found.position for found in pair]]
    if paths is not None and not np.isnan(paths).any():
        sds = None if curve.model.feature_sds is None else np.array(curve.model.feature_sds)
        each = map(np.atleast_2d, paths)
        return [
            Features(curve.feature_names, np.asarray(coefs.any(axis=0)), coefs, sds)
            for coefs in each
        ]
    if data is None or curve.make_model is None:
        return [Features(None, None)] * 2
    distinct = {found.position: found.params for found in pair}
    fitted = {at: _fit(curve.make_model(params), data) for at, params in distinct.items()}
    return [fitted[found.position] for found in pair]


def _coefficients(model: BaseEstimator) -> np.ndarray | None:
    """Return (outputs, features) coefficients, if the model has them."""
    if measures.is_linear(model):
        return measures.coefficients(model)
    coefs = getattr(model, "coef_", None)
    if coefs is None:
        return None
    coefs = np.atleast_2d(coefs.toarray() if sparse.issparse(coefs) else coefs)
    is_by_pair = hasattr(model, "dual_coef_") and len(coefs) > 1  # of classes, as in SVC
    return None if is_by_pair else coefs


def _fit(model: BaseEstimator, data: Data) -> Features:
    with quietly():
        *outer, last = wrappers.layers(wrappers.fit(converged(seeded(spare_the_data(model))), data))
    for wrapper in outer:
        data = wrappers.pass_through(wrapper, data, fitted=True)
    support = last.support_ if isinstance(last, RFE) else None
    last = last if support is None else last.estimator_
    if (coefs := _coefficients(last)) is not None:
        if support is not None:
            kept, coefs = coefs, np.zeros((len(coefs), len(support)))
            coefs[:, support] = kept
        names = getattr(last, "feature_names_", data.names)  # glum expands categories itself
        return Features(
            names, np.asarray(coefs.any(axis=0)), coefs, column_sds(data.X, data.weights)
        )
    if support is None and hasattr(last, "feature_importances_"):
        support = last.feature_importances_ != 0
    elif support is None and any(hasattr(s, "get_support") for s in wrappers.front_steps(*outer)):
        support = np.ones(data.X.shape[1], dtype=bool)
    return Features(data.names, support)
