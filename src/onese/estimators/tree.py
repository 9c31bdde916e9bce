"""A decision tree pruned by cross-validation, growing one tree for each fold."""

import copy
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.tree import BaseDecisionTree
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from onese.core import Curve
from onese.core.checks import one_of
from onese.core.names import LEAVES
from onese.core.rules import Rule
from onese.core.selection import decide
from onese.core.sizes import Sizes
from onese.estimators import inputs
from onese.estimators.scoring import SQUARED_ERROR, Measure
from onese.sizing.parallel import run_all
from onese.solvers.pruning import Pruning
from onese.sources.parameters import Parameter
from onese.sources.splitters import describe_splitter


class PrunedTreeCV(MetaEstimatorMixin, BaseEstimator):
    """A regression or classification tree, pruned to the size that a rule chooses.

    Each tree in the pruning sequence of all rows is a candidate. It is cross-validated at the
    geometric mean of its range of ``ccp_alpha``, and the root where every fold's tree is a root.

    Parameters
    ----------
    estimator : DecisionTreeRegressor or DecisionTreeClassifier
        How to grow the trees. Its ``ccp_alpha`` is ignored.
    cv : int, splitter or list of splits, default=10
        An integer gives that many shuffled folds, stratified for a classifier.
    scoring : str or callable, optional
        A scikit-learn scoring name or scorer. By default, mean squared error or accuracy.
    rule : Rule, optional
        ``OneSE()`` by default.
    n_jobs : int, optional
        Folds to fit at once, through joblib.
    random_state : int, RandomState or None, default=0
        Shuffles the folds of an integer ``cv``, and seeds an ``estimator`` that has no seed.

    Attributes
    ----------
    best_estimator_ : tree
        The fitted tree at the rule's choice.
    ccp_alphas_ : ndarray
        The candidates, largest first.
    ccp_alpha_ : float
        The rule's choice.
    curve_ : Curve
    selection_ : Selection

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = onese.PrunedTreeCV(DecisionTreeClassifier()).fit(*load_iris(return_X_y=True))
    >>> int(tree.best_estimator_.get_n_leaves())
    4
    """

    def __init__(
        self,
        estimator: BaseDecisionTree,
        *,
        cv: Any = 10,
        scoring: Any = None,
        rule: Rule | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.scoring = scoring
        self.rule = rule
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Self:
        """Grow the trees, score every pruning, and apply the rule.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (rows, features)
        y : array-like of shape (rows,) or (rows, outputs)
        sample_weight : array-like of shape (rows,), optional
            Weights the fits and the scores.
        groups : array-like of shape (rows,), optional
            Passed to the splitter. With an integer ``cv``, each group stays in one fold.
        """
        template, classifier = self._template(), is_classifier(self.estimator)
        inputs.check_numeric(X)
        rows, target = validate_data(
            self,
            X,
            y,
            accept_sparse="csr",
            dtype=np.float32,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
            multi_output=True,
        )
        target = target[:, 0] if target.shape[1:] == (1,) else target
        weights = inputs.row_weights(sample_weight, len(target))
        grown = clone(template).fit(X, target, None if sample_weight is None else weights)
        if classifier:
            inputs.check_two_classes(target, weights)
            self.classes_ = grown.classes_
        else:
            target = target.astype(float)
        default = "accuracy" if classifier else SQUARED_ERROR
        measure = Measure(default if self.scoring is None else self.scoring, classifier)
        splitter, splits = inputs.make_splits(
            self.cv, rows, target, groups, weights, classifier, self.random_state
        )

        pruning = Pruning(grown.tree_)
        alphas = np.r_[pruning.between_knots(), np.inf]
        shared = (template, rows, target, weights, sample_weight is not None, alphas, measure)
        results = run_all(_score_fold, [shared + split for split in splits], self.n_jobs, "Folds")
        scores, roots = zip(*results, strict=True)
        alphas[-1] = 2 * max(pruning.collapse[0], *roots)
        self.curve_ = measure.curve(
            {"ccp_alpha": Parameter.of("ccp_alpha", alphas[::-1])},
            [fold[::-1] for fold in scores],
            describe_splitter(
                splitter, len(splits), rows, target, classifier=classifier, splits=splits
            ),
            sizes=Sizes(pruning.leaves(alphas[::-1]).astype(float), LEAVES),
            closed_ends=(True, True),
            rule=self.rule,
            make_model=partial(_unfitted, template),
        )
        self.selection_ = decide(self.curve_)
        self.ccp_alphas_, self.ccp_alpha_ = self.curve_.x, self.selection_.chosen.x
        self.best_estimator_ = _pruned(grown, pruning, self.ccp_alpha_)
        self._least_error = _pruned(grown, pruning, self.selection_.best.x)
        return self

    def model(self, which: str = "chosen") -> BaseDecisionTree:
        """Return ``best_estimator_``, or with "best" the fitted tree with the best mean."""
        check_is_fitted(self, "selection_")
        one_of(which, "which", ("chosen", "best"))
        return self.best_estimator_ if which == "chosen" else self._least_error

    def predict(self, X: Any, which: str = "chosen") -> np.ndarray:
        """Predict with the "chosen" tree, or the "best" one."""
        return self.model(which).predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any, which: str = "chosen") -> np.ndarray:
        """Return each class's probability under the "chosen" tree, or the "best" one."""
        return self.model(which).predict_proba(X)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the chosen tree's R² or accuracy."""
        return self.model().score(X, y, sample_weight)

    def to_onese_curve(self) -> Curve:
        """Return ``curve_``, which makes this a source for ``select`` and ``plot``."""
        check_is_fitted(self, "selection_")
        return self.curve_

    def __sklearn_tags__(self) -> Tags:
        return copy.deepcopy(get_tags(self.estimator))

    def _template(self) -> BaseDecisionTree:
        if not isinstance(self.estimator, BaseDecisionTree):
            raise TypeError(
                f"estimator={self.estimator!r} is not a tree. Pass a DecisionTreeRegressor or "
                "DecisionTreeClassifier; in a Pipeline, make PrunedTreeCV the last step."
            )
        template = clone(self.estimator).set_params(ccp_alpha=0.0)
        if template.random_state is None:  # ties between splits would differ in a refit
            seed = self.random_state
            if not isinstance(seed, int):
                seed = check_random_state(seed).randint(2**31 - 1)
            template.set_params(random_state=seed)
        return template


def _unfitted(template: BaseDecisionTree, params: dict[str, Any]) -> BaseDecisionTree:
    return clone(template).set_params(**params)


def _pruned(grown: BaseDecisionTree, pruning: Pruning, alpha: float) -> BaseDecisionTree:
    tree = copy.copy(grown)
    tree.ccp_alpha, tree.tree_ = alpha, pruning.tree_at(alpha)
    return tree


def _score_fold(
    template: BaseDecisionTree,
    X: Any,
    y: np.ndarray,
    weights: np.ndarray,
    weighted: bool,
    alphas: np.ndarray,
    measure: Measure,
    train: np.ndarray,
    test: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Return the score at each ascending alpha, and the alpha that leaves only the root."""
    grown = clone(template).fit(X[train], y[train], weights[train] if weighted else None)
    pruning, by_row = Pruning(grown.tree_), measure.by_row
    X, y, weights = X[test], y[test], weights[test]
    if by_row is None or y.ndim > 1:
        _, first, same = np.unique(pruning.leaves(alphas), return_index=True, return_inverse=True)
        trees = (_pruned(grown, pruning, alpha) for alpha in alphas[first])
        scores = np.array([measure.of_model(tree, X, y, weights) for tree in trees], dtype=float)
        return scores[same], pruning.collapse[0]

    # A row's loss changes only when a node above its leaf collapses.
    value = grown.tree_.value[:, 0]
    prediction = grown.classes_[value.argmax(axis=1)] if measure.classifier else value[:, 0]
    step, nodes = np.searchsorted(alphas, pruning.collapse), grown.apply(X)
    loss = weights * by_row(y, prediction[nodes])
    changes, total_weight = np.bincount(step[nodes], loss, len(alphas)), weights.sum()
    while (rising := nodes > 0).any():
        nodes, y, weights = pruning.parent[nodes[rising]], y[rising], weights[rising]
        below, loss = loss[rising], weights * by_row(y, prediction[nodes])
        changes += np.bincount(step[nodes], loss - below, len(alphas))
    return measure.from_means(np.cumsum(changes) / total_weight), pruning.collapse[0]
