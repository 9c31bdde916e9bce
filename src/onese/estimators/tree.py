"""A decision tree pruned by cross-validation, growing one tree for each fold."""

from __future__ import annotations

import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.tree import BaseDecisionTree
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if

from onese.core import ModelInfo
from onese.core.names import LEAVES
from onese.core.rules import Rule, check_rule
from onese.core.sizes import Sizes
from onese.estimators import formulas, inputs, targets
from onese.estimators.base import RuleCV, Which, fitting
from onese.estimators.folds import CV, Folds, Seed
from onese.estimators.scoring import CELLS, Scorer, Scoring
from onese.sizing.data import Matrix, Target
from onese.sizing.parallel import run_all
from onese.sizing.wrappers import configured
from onese.solvers.pruning import Pruning
from onese.sources.fitted.inputs import constant_notes
from onese.sources.parameters import Parameter
from onese.sources.results import Results


class PrunedTreeCV(MetaEstimatorMixin, RuleCV):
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
        cv: CV = 10,
        scoring: Scorer | None = None,
        rule: Rule | None = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.scoring = scoring
        self.rule = rule
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        groups: Target | None = None,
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
        with fitting(self) as draft:
            draft._fit(X, y, sample_weight, groups)
        return self

    def predict(self, X: Matrix, which: Which = "chosen") -> np.ndarray:
        """Return the predictions of ``model(which)``."""
        return self.model(which).predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Matrix, which: Which = "chosen") -> np.ndarray:
        """Return each class's probability under ``model(which)``."""
        return self.model(which).predict_proba(X)

    def score(self, X: Matrix, y: Target, sample_weight: ArrayLike | None = None) -> float:
        """Return the chosen tree's R² or accuracy."""
        return self.model().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        return copy.deepcopy(get_tags(self.estimator))

    def _fit(
        self, X: Matrix, y: Target, sample_weight: ArrayLike | None, groups: Target | None
    ) -> None:
        check_rule(self.rule)
        template, classifier = self._template(), is_classifier(self.estimator)
        rows = inputs.features(self, X, for_tree=True)
        y = targets.checked(y, rows.shape[0], several=True)
        weights = inputs.row_weights(sample_weight, len(y))
        y = targets.labels(y, weights) if classifier else targets.numbers(y)
        classes, truth = np.unique(y, return_inverse=True) if classifier else (None, y)
        scoring = self._scoring_for(classes, y.ndim == 1, None)
        folds = Folds(self, rows, y, groups)
        folds.check_weights(weights)
        scoring.check_defined(folds, truth, weights, 0 if classes is None else len(classes))

        growing = None if sample_weight is None else weights
        self._grown = grown = clone(template).fit(X, y, growing)
        self._pruning = pruning = Pruning(grown.tree_)
        alphas = np.r_[pruning.between_knots(), np.inf]
        job = _Job(template, rows, y, truth, classes, weights, growing, alphas, scoring)
        tasks = [(job, folds, number) for number in range(len(folds))]
        of_folds, roots = zip(*run_all(_score_fold, tasks, self.n_jobs, "Folds"), strict=True)
        unnamed = copy.copy(grown)
        vars(unnamed).pop("feature_names_in_", None)  # the rows are an array by now
        train = _score_prunings(job, unnamed, pruning, np.arange(len(y)))
        alphas[-1] = 2 * max(pruning.collapse[0], *roots)
        metric = scoring.metric(scores := np.column_stack(of_folds))
        info = ModelInfo(f"pruned {'classification' if classifier else 'regression'} tree", len(y))
        if classes is not None:
            self.classes_ = grown.classes_
            if y.ndim == 1 and len(classes) == 2:
                info = info._replace(n_events=int(truth.sum()), event=str(classes[1]))
        results = Results(
            kind="an estimator",
            parameters={"ccp_alpha": Parameter.of("ccp_alpha", alphas[::-1])},
            closed_ends=(True, True),
            metric=metric._replace(sign=1),
            splits=replace(folds.design, values=metric.sign * scores[::-1]),
            train=metric.sign * train[::-1],
            sizes=Sizes(pruning.leaves(alphas[::-1]).astype(float), LEAVES),
            make_model=partial(configured, template),
            model=info,
            rule=self.rule,
            notes=(
                *folds.notes,
                *constant_notes(rows, y[weights > 0]),
                *inputs.on_the_weights(weights),
            ),
        )
        self._choose(results)
        self.ccp_alphas_, self.ccp_alpha_ = self.curve_.x, self.selection_.chosen.x
        self.best_estimator_ = _pruned(grown, pruning, self.ccp_alpha_)

    def _model_at(self, penalty: float) -> BaseDecisionTree:
        is_chosen = penalty == self.ccp_alpha_
        return self.best_estimator_ if is_chosen else _pruned(self._grown, self._pruning, penalty)

    def _scoring(self, model: BaseEstimator, scorer: Scorer | None = None) -> Scoring:
        return self._scoring_for(getattr(model, "classes_", None), model.n_outputs_ == 1, scorer)

    def _scoring_for(
        self, classes: np.ndarray | None, one_output: bool, scorer: Scorer | None
    ) -> Scoring:
        default = formulas.SQUARED_ERROR if classes is None else "accuracy"
        given = next(each for each in (scorer, self.scoring, default) if each is not None)
        if not one_output:
            return Scoring(given, {})
        return Scoring(
            given, formulas.FOR_NUMBERS if classes is None else formulas.for_classes(classes)
        )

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


class _Job(NamedTuple):
    """What all folds have in common."""

    template: BaseDecisionTree
    X: np.ndarray
    y: np.ndarray
    truth: np.ndarray  # y, with any classes numbered
    classes: np.ndarray | None
    weights: np.ndarray
    sample_weight: np.ndarray | None
    alphas: np.ndarray  # ascending
    scoring: Scoring


def _pruned(grown: BaseDecisionTree, pruning: Pruning, alpha: float) -> BaseDecisionTree:
    tree = copy.copy(grown)
    tree.ccp_alpha, tree.tree_ = alpha, pruning.tree_at(alpha)
    return tree


def _score_fold(job: _Job, folds: Folds, number: int) -> tuple[np.ndarray, float]:
    """Return a split's score at each alpha, and the alpha that leaves only its tree's root."""
    train, test = folds[number]
    weights = None if job.sample_weight is None else job.sample_weight[train]
    grown = clone(job.template).fit(job.X[train], job.y[train], weights)
    pruning = Pruning(grown.tree_)
    return _score_prunings(job, grown, pruning, test), pruning.collapse[0]


def _score_prunings(
    job: _Job, grown: BaseDecisionTree, pruning: Pruning, rows: np.ndarray
) -> np.ndarray:
    """Return the score on some rows at each alpha."""
    X, truth, weights, formula = (
        job.X[rows],
        job.truth[rows],
        job.weights[rows],
        job.scoring.formula,
    )
    _, first, same = np.unique(-pruning.leaves(job.alphas), return_index=True, return_inverse=True)
    alphas = job.alphas[first]  # one for each distinct tree
    if formula is None:
        trees = (_pruned(grown, pruning, alpha) for alpha in alphas)
        return np.array([job.scoring.of_model(t, X, job.y[rows], weights) for t in trees])[same]

    leaves, at_node = grown.apply(X), _node_predictions(grown, job.classes, formula.reads)
    if job.classes is not None:  # rows of one class in one leaf count as one
        cells, merged = np.unique(leaves * len(job.classes) + truth, return_inverse=True)
        (leaves, truth), weights = divmod(cells, len(job.classes)), np.bincount(merged, weights)
    if (by_row := formula.by_row) is None or formula is formulas.POISSON_DEVIANCE:
        blocks = pruning.nodes_at(leaves, alphas, max(1, CELLS // len(leaves)))
        values = np.concatenate(
            [formula(truth, np.moveaxis(at_node[..., b], -2, 0), weights) for b in blocks]
        )
        return job.scoring.sign * values[same]

    # A row's loss changes only when a node above its leaf collapses. (Poisson's may be infinite.)
    changes, losses = np.zeros(len(alphas)), np.zeros(len(leaves))
    for who, nodes, step in pruning.climb(leaves, alphas):
        loss = weights[who] * by_row(truth[who], at_node[..., nodes])
        changes += np.bincount(step, loss - losses[who], len(alphas))
        losses[who] = loss
    return job.scoring.sign * formula.of_totals(truth, changes.cumsum(), weights)[same]


def _node_predictions(
    grown: BaseDecisionTree, classes: np.ndarray | None, reads: formulas.Reads
) -> np.ndarray:
    """Return what each node predicts, with the nodes on the last axis."""
    value = grown.tree_.value[:, 0].T
    if classes is None:
        return value[0]
    shares = np.zeros((len(classes), value.shape[1]))
    shares[np.searchsorted(classes, grown.classes_)] = value  # a fold may lack a class
    if reads == "probability":
        return shares
    return shares[1] if reads == "rank" else shares.argmax(axis=0)
