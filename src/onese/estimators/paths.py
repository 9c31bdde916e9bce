"""Cross-validated lasso, ridge and elastic-net paths, by glmnet's conventions."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from onese.core import Curve
from onese.core.checks import one_of
from onese.core.names import EFFECTIVE_DF, NONZERO
from onese.core.rules import OneSE, Rule
from onese.core.selection import decide
from onese.core.sizes import Sizes, count_nonzero
from onese.estimators import inputs
from onese.estimators.models import ElasticNetModel, LogisticModel, Penalised, with_coefs
from onese.estimators.path_folds import Job, score_fold
from onese.estimators.scoring import DEVIANCE, SQUARED_ERROR, Measure
from onese.sizing.parallel import run_all
from onese.solvers.threads import one_thread
from onese.sources.parameters import Parameter
from onese.sources.splitters import describe_splitter


class _PathCV(Penalised):
    _kind: type[ElasticNetModel | LogisticModel]
    _default_scoring: str
    coef_path_: Any

    def __init__(
        self,
        l1_ratio: float = 1.0,
        *,
        lambdas: int | ArrayLike = 100,
        cv: Any = 10,
        scoring: Any = None,
        rule: Rule | None = None,
        standardize: bool = True,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.lambdas = lambdas
        self.cv = cv
        self.scoring = scoring
        self.rule = rule
        self.standardize = standardize
        self.n_jobs = n_jobs
        self.random_state = random_state

    @one_thread
    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Self:
        """Cross-validate the path, fit it on all rows, and apply the rule.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (rows, features)
        y : array-like of shape (rows,)
        sample_weight : array-like of shape (rows,), optional
            Weights the fits, the scores and the folds.
        groups : array-like of shape (rows,), optional
            Passed to the splitter. With an integer ``cv``, each group stays in one fold.
        """
        X, target, data = self._read(X, y, sample_weight)
        n_classes = len(getattr(self, "classes_", ()))
        scoring = self._default_scoring if self.scoring is None else self.scoring
        measure = Measure(scoring, n_classes > 0, n_classes)
        splitter, splits = inputs.make_splits(
            self.cv, X, target, groups, data.weights, n_classes > 0, self.random_state
        )
        tasks = self._tasks(data, splits)
        problem = data.problem()
        lambdas = inputs.lambda_grid(
            self.lambdas, problem.target, self.l1_ratio, int(np.count_nonzero(data.weights))
        )
        path = data.path(problem, lambdas, self.l1_ratio)
        count = count_nonzero(path.coefs)
        size = count if self.l1_ratio else data.ridge_df(problem, path, lambdas)
        del problem  # its Gram matrix would add to each fold's

        self._make_model = partial(_unfitted, self._kind, self.l1_ratio, self.standardize)
        classes = getattr(self, "classes_", None)
        job = Job(data, X, target, classes, lambdas, self.l1_ratio, measure, self._make_model)
        scores = run_all(score_fold, [(job, *task) for task in tasks], self.n_jobs, "Folds")
        sizes = Sizes.of_path(path.coefs, getattr(self, "feature_names_in_", None))
        self.curve_ = measure.curve(
            {"lambda": Parameter.of("lambda", lambdas)},
            scores,
            describe_splitter(
                splitter, len(splits), X, target, classifier=n_classes > 0, splits=splits
            ),
            np.array([data.weights[test].sum() for _, test in splits]),
            sizes=sizes.without_counts()
            if size is None
            else sizes._replace(size=size, name=NONZERO if self.l1_ratio else EFFECTIVE_DF),
            closed_ends=(count[0] == 0, lambdas[-1] == 0),
            rule=self.rule,
            make_model=self._make_model,
        )
        self.selection_ = decide(self.curve_)
        self.lambdas_, self.coef_path_ = self.curve_.x, self.curve_.coefs
        self.intercept_path_ = path.intercepts[:, 0] if n_classes == 2 else path.intercepts
        self.lambda_, self.lambda_min_ = self.selection_.chosen.x, self.selection_.best.x
        self.lambda_1se_ = None if len(splits) == 1 else decide(self.curve_, OneSE()).chosen.x
        chosen = self.model()
        self.coef_, self.intercept_ = chosen.coef_, chosen.intercept_
        return self

    def model(self, which: str = "chosen") -> Any:
        """Return the fitted model at the rule's choice, or with "best" at ``lambda_min_``."""
        check_is_fitted(self, "selection_")
        one_of(which, "which", ("chosen", "best"))
        point = getattr(self.selection_, which)
        model = self._make_model(point.params)
        for name in ("classes_", "feature_names_in_"):
            if hasattr(self, name):
                setattr(model, name, getattr(self, name))
        return with_coefs(
            model, self.coef_path_[point.position], self.intercept_path_[point.position]
        )

    def predict(self, X: Any, which: str = "chosen") -> np.ndarray:
        """Predict with the "chosen" model, or the "best" one."""
        return self.model(which).predict(X)

    def coefficients(self, which: str = "chosen") -> pd.Series | pd.DataFrame:
        """Return the intercept and coefficients by name; a column per class if more than two."""
        model = self.model(which)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(model.n_features_in_)])
        table = np.column_stack([np.atleast_1d(model.intercept_), np.atleast_2d(model.coef_)])
        if len(table) == 1:
            return pd.Series(table[0], index=["(Intercept)", *names], name=which)
        return pd.DataFrame(table.T, index=["(Intercept)", *names], columns=self.classes_)

    def to_onese_curve(self) -> Curve:
        """Return ``curve_``, which makes this a source for ``select`` and ``plot``."""
        check_is_fitted(self, "selection_")
        return self.curve_

    def _tasks(self, data: Any, splits: list[inputs.Split]) -> list[tuple[Any, ...]]:
        raise NotImplementedError


def _unfitted(kind: type, l1_ratio: float, standardize: bool, params: dict[str, Any]) -> Any:
    return kind(params["lambda"], l1_ratio, standardize)


class ElasticNetPathCV(RegressorMixin, _PathCV):
    """The lasso, ridge or elastic net, cross-validated along its path as R's ``cv.glmnet`` is.

    Parameters
    ----------
    l1_ratio : float, default=1.0
        1 is the lasso and 0 is ridge. glmnet calls it ``alpha``.
    lambdas : int or array-like, default=100
        How many penalties to try, log-spaced down from the least that keeps no feature; or the
        penalties themselves, on glmnet's scale.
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

    _kind, _default_scoring = ElasticNetModel, SQUARED_ERROR

    def _tasks(self, data: Any, splits: list[inputs.Split]) -> list[tuple[Any, ...]]:
        sums = data.test_sums([test for _, test in splits])
        return [(*split, part) for split, part in zip(splits, sums, strict=True)]


class LogisticPathCV(ClassifierMixin, _PathCV):
    """Penalised logistic regression, cross-validated along its path as R's ``cv.glmnet`` is.

    It has the parameters and attributes of :class:`ElasticNetPathCV`. An integer ``cv`` gives
    stratified folds, and the default ``scoring`` is the deviance. More than two classes give a
    multinomial model, whose size is the number of features that any class uses.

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

    _kind, _default_scoring = LogisticModel, DEVIANCE

    def predict_proba(self, X: Any, which: str = "chosen") -> np.ndarray:
        """Return each class's probability under the "chosen" model, or the "best" one."""
        return self.model(which).predict_proba(X)

    def decision_function(self, X: Any, which: str = "chosen") -> np.ndarray:
        """Return the log-odds under the "chosen" model, or the "best" one."""
        return self.model(which).decision_function(X)

    def _tasks(self, data: Any, splits: list[inputs.Split]) -> list[tuple[Any, ...]]:
        for number, (train, _) in enumerate(splits, 1):
            self._check_classes(
                data.codes[train],
                data.weights[train],
                f"the training rows of split {number}",
                "Merge or drop a class that has only one row, and keep the folds stratified.",
            )
        return list(splits)
