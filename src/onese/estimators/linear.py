"""The lasso, ridge and elastic net for each kind of outcome, as R's ``cv.glmnet`` fits them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from onese.core.rules import Rule
from onese.estimators import models
from onese.estimators.base import Which
from onese.estimators.folds import CV, Seed
from onese.estimators.inputs import PenaltyFactor
from onese.estimators.paths import PathCV
from onese.estimators.scoring import Scorer
from onese.sizing.data import Matrix


class ElasticNetPathCV(RegressorMixin, PathCV):
    """The lasso, ridge or elastic net, cross-validated along its path as R's ``cv.glmnet`` is.

    Parameters
    ----------
    l1_ratio : float or list of float, default=1.0
        1 is the lasso and 0 is ridge. glmnet calls it ``alpha``. A list gives a curve for each on
        the same folds, and the rule runs along the one with the best mean.
    lambdas : int or array-like, optional
        How many penalties to try, log-spaced down from the least that keeps no feature; or the
        penalties themselves, on glmnet's scale. By default 100, and more at the same spacing until
        the best is inside the grid or the fit stops changing.
    penalty_factor : array-like or dict, optional
        Multiplies each feature's penalty: 0 forces it in, and infinity keeps it out. A dict is by
        column name, with 1 for the rest. As in glmnet, the factors are rescaled to average 1.
    cv : int, splitter or list of splits, default=10
        An integer gives that many shuffled folds.
    scoring : str or callable, optional
        A scikit-learn scoring name or scorer. By default, the mean squared error.
    rule : Rule, optional
        ``OneSE()`` by default.
    standardize : bool, default=True
        Whether to scale each feature by its standard deviation in each training fold.
    n_jobs : int, optional
        Folds to fit at once, through joblib.
    random_state : int, RandomState or None, default=0
        Shuffles the folds of an integer ``cv``.

    Attributes
    ----------
    l1_ratio_ : float
        The one chosen. The other attributes, but for the curve, belong to it.
    lambdas_ : ndarray
        The penalties, largest first.
    lambda_, lambda_min_, lambda_1se_ : float
        The rule's choice, the best penalty, and the choice of ``OneSE()`` (``None`` on one split).
    coef_, intercept_ : ndarray of shape (features,), float
        The model at ``lambda_``, on the original scale.
    coef_path_, intercept_path_ : ndarray of shape (lambdas, features) and (lambdas,)
        The models at ``lambdas_``, fitted on all rows.
    curve_ : Curve
    selection_ : Selection

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> lasso = onese.ElasticNetPathCV().fit(X, y)
    >>> lasso.coefficients().loc[lambda coefs: coefs != 0].index.tolist()
    ['(Intercept)', 'sex', 'bmi', 'bp', 's3', 's5']
    """

    _kind, score = models.ElasticNetModel, PathCV.score


class LogisticPathCV(ClassifierMixin, PathCV):
    """Penalised logistic regression, cross-validated along its path as R's ``cv.glmnet`` is.

    It has the parameters and attributes of :class:`ElasticNetPathCV`. An integer ``cv`` gives
    stratified folds, and the default ``scoring`` is the deviance. With two classes, coefficients
    are log odds of the second in ``classes_``. More give a multinomial model, whose size is the
    number of features that any class uses.

    Attributes
    ----------
    classes_ : ndarray
    coef_, intercept_ : ndarray of shape (1 or classes, features) and (1 or classes,)
    coef_path_ : ndarray of shape (lambdas, features) or (lambdas, classes, features)

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = onese.LogisticPathCV(lambdas=20, cv=5).fit(X, y)
    >>> model.curve_.metric, model.predict(X[::50]).tolist()
    ('Multinomial deviance', [0, 1, 2])
    """

    _kind, score = models.LogisticModel, PathCV.score

    def predict_proba(
        self, X: Matrix, which: Which = "chosen", offset: ArrayLike | None = None
    ) -> np.ndarray:
        """Return each class's probability under ``model(which)``."""
        return self.model(which).predict_proba(X, offset)

    def decision_function(
        self, X: Matrix, which: Which = "chosen", offset: ArrayLike | None = None
    ) -> np.ndarray:
        """Return the log-odds under ``model(which)``."""
        return self.model(which).decision_function(X, offset)


class PoissonPathCV(RegressorMixin, PathCV):
    """Penalised Poisson regression, cross-validated along its path as R's ``cv.glmnet`` is.

    It has the parameters and attributes of :class:`ElasticNetPathCV`. The default ``scoring`` is
    the deviance, and ``predict`` gives the expected count. For rates, pass the log of each row's
    exposure as ``offset``.

    Examples
    --------
    >>> import numpy as np, onese
    >>> rng = np.random.default_rng(0)
    >>> X, years = rng.normal(size=(300, 5)), rng.uniform(1, 9, 300)
    >>> claims = rng.poisson(years * np.exp(0.5 * X[:, 0]))
    >>> model = onese.PoissonPathCV().fit(X, claims, offset=np.log(years))
    >>> np.flatnonzero(model.coef_).tolist()
    [0]
    """

    _kind, score = models.PoissonModel, PathCV.score

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class CoxPathCV(PathCV):
    """Penalised Cox regression, cross-validated along its path as R's ``cv.glmnet`` is.

    It has the parameters and attributes of :class:`ElasticNetPathCV`. ``y`` is two columns, the
    time and then the event (1 if it happened, 0 if censored), or scikit-survival's structured
    array. An integer ``cv`` stratifies by event. ``predict`` gives the risk score, the log of the
    relative hazard. There is no intercept.

    Parameters
    ----------
    ties : {"breslow", "efron"}, default="breslow"
        How the fits treat events at the same time.
    scoring : {"deviance", "concordance"} or callable, optional
        By default the partial-likelihood deviance of all rows less that of the training rows.
        "concordance" is Harrell's C.

    Examples
    --------
    >>> import numpy as np, onese
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 5))
    >>> death, dropout = rng.exponential(np.exp(-X[:, 0])), rng.exponential(2, 300)
    >>> y = np.column_stack([np.minimum(death, dropout), death < dropout])
    >>> model = onese.CoxPathCV(penalty_factor=[1, 1, 1, 1, 0]).fit(X, y)
    >>> np.flatnonzero(model.coef_).tolist()
    [0, 4]
    """

    _kind = models.CoxModel

    def __init__(
        self,
        l1_ratio: float | ArrayLike = 1.0,
        *,
        lambdas: int | ArrayLike | None = None,
        penalty_factor: PenaltyFactor = None,
        ties: str = "breslow",
        cv: CV = 10,
        scoring: Scorer | None = None,
        rule: Rule | None = None,
        standardize: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            l1_ratio,
            lambdas=lambdas,
            penalty_factor=penalty_factor,
            cv=cv,
            scoring=scoring,
            rule=rule,
            standardize=standardize,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.ties = ties

    def coefficients(self, which: Which = "chosen") -> pd.Series | pd.DataFrame:
        """Return the coefficients by name, as log hazard ratios."""
        return super().coefficients(which).iloc[1:]
