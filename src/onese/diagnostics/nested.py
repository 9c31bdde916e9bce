"""``assess``: nested cross-validation of the search and the rule together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, indexable

from onese.core import Curve
from onese.core.metric import Metric
from onese.core.rules import Rule, listed_rules
from onese.core.selection import decide
from onese.estimators import ElasticNetPathCV, LogisticPathCV, PrunedTreeCV
from onese.estimators.scoring import DEVIANCE, deviance
from onese.reports import words
from onese.reports.comparison import common_metric
from onese.reports.numbers import MISSING, to_precision
from onese.reports.table import Table, Tabular
from onese.sizing import wrappers
from onese.sizing.parallel import run_all
from onese.sources.fitted.scorers import describe_scorer
from onese.sources.how import How
from onese.sources.read import as_curve
from onese.sources.splitters import describe_splitter, needs_groups, shuffled_folds

if TYPE_CHECKING:
    from onese.figures.display import Display

BEST = "best"


def assess(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = 5,
    *,
    rule: Rule | Sequence[Rule] | None = None,
    groups: Any = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    **how: Any,
) -> Assessment:
    """Estimate how well searching and then choosing predicts, by nested cross-validation.

    Each outer fold runs the search once on its training rows. The best candidate and each rule's
    choice are refitted there, and scored on the held-out rows with the search's own metric.

    Parameters
    ----------
    estimator : estimator or dict of them
        A search or CV estimator, fitted or not; it is cloned. A dict shares the outer folds.
    X, y : array-like
        The data.
    cv : int or splitter, default=5
        The outer folds. A number shuffles, stratifies for classifiers, and keeps ``groups`` whole.
    rule : Rule or list of Rule, optional
        As for :func:`select`. The best candidate is always assessed too.
    groups : array-like, optional
        For the outer splitter, an inner group splitter, and the folds of this package's estimators.
        Any other search with a number for ``cv`` ignores them: give it a ``GroupKFold``.
    n_jobs : int, optional
        Outer folds run at once.
    random_state : int, default=0
        Seeds the shuffle when ``cv`` is a number.
    **how
        How to read each fitted search: see :func:`as_curve`.

    Returns
    -------
    Assessment

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> onese.assess(onese.ElasticNetPathCV(), X, y).to_frame().index.tolist()
    [('ElasticNetPathCV', 'best'), ('ElasticNetPathCV', '1 SE')]
    """
    How.parse(how).refuse("sample_weight", because="assess fits and scores without weights")
    named = estimator if isinstance(estimator, Mapping) else {type(estimator).__name__: estimator}
    if not named or not all(hasattr(model, "get_params") for model in named.values()):
        raise TypeError(
            "assess reruns the search, so it needs the search or CV estimator itself, or a dict "
            "of them by name. For stored results, use stability()."
        )
    rules = listed_rules(rule)
    X, y, groups = indexable(X, y, groups)
    classifier = all(map(is_classifier, named.values()))
    if isinstance(cv, int | np.integer):
        strata = np.asarray(y) if classifier and np.ndim(y) == 1 else None
        cv = shuffled_folds(int(cv), strata, groups is not None, random_state)
    splits = list(check_cv(cv).split(X, y, groups))
    tasks = [
        (model, X, y, groups, *split, rules, how) for model in named.values() for split in splits
    ]
    results = run_all(_run_fold, tasks, n_jobs, "Outer folds")

    labels = [(name, fold) for name in named for fold in range(len(splits))]
    rows = [
        {"model": name, "fold": fold} | row
        for (name, fold), (_, outcomes) in zip(labels, results, strict=True)
        for row in outcomes
    ]
    inner = {name: curve for (name, _), (curve, _) in zip(labels, results, strict=True)}
    return Assessment(
        pd.DataFrame(rows), inner, describe_splitter(cv, len(splits), splits=splits)[0]
    )


def _run_fold(
    model: Any, X: Any, y: Any, groups: Any, train: Any, test: Any, rules: list, how: dict
) -> tuple[Curve, list[dict[str, Any]]]:
    X_train, y_train = _safe_indexing(X, train), _safe_indexing(y, train)
    fitted = clone(model)
    by_group = groups is not None and _splits_by_group(wrappers.layers(fitted)[-1])
    fit_params = wrappers.fit_keywords(
        fitted, groups=_safe_indexing(groups, train) if by_group else None
    )
    curve = as_curve(fitted.fit(X_train, y_train, **fit_params), X_train, y_train, **how)
    measure = _own_measure(wrappers.layers(fitted)[-1], curve)

    selections = [decide(curve, rule) for rule in rules]
    picks = {BEST: (selections[0], "best")} | {s.rule.label: (s, "chosen") for s in selections}
    scores: dict[int, float] = {}
    rows = []
    for label, (selection, which) in picks.items():
        found = getattr(selection, which)
        if found.position not in scores:
            refitted = selection.refit(X_train, y_train, which=which)
            held_out = _safe_indexing(X, test), _safe_indexing(y, test)
            scores[found.position] = measure(refitted, *held_out)
        rows.append(
            {"rule": label, "outer": scores[found.position], "inner": found.mean}
            | {"size": np.nan if found.size is None else found.size, "params": found.params}
        )
    return curve.replace(coefs=None, make_model=None), rows


def _splits_by_group(search: Any) -> bool:
    """Tell whether a search keeps groups whole, if it is given them."""
    cv = getattr(search, "cv", None)
    is_ours = isinstance(search, ElasticNetPathCV | LogisticPathCV | PrunedTreeCV)
    return needs_groups(cv) or (is_ours and isinstance(cv, Integral | None))


def _own_measure(search: Any, curve: Curve) -> Callable[..., float]:
    """Return a function of model, X and y that gives the curve's metric, with the curve's sign."""
    if isinstance(search, LogisticPathCV) and search.scoring in (None, DEVIANCE):
        return _mean_deviance
    own = getattr(search, "scorer_", getattr(search, "scoring", None))
    options = [*own.values()] if isinstance(own, Mapping) else [own]
    estimator = getattr(search, "estimator", search)
    for scoring in (*options, "neg_mean_squared_error", "accuracy"):
        stated = describe_scorer(scoring, estimator)
        sign = -1 if stated.negated or not (stated.certain or curve.greater_is_better) else 1
        described = Metric.judge(
            stated, sign * curve.mean, None if stated.certain else curve.greater_is_better
        )
        if described.label == curve.metric:
            break
    else:
        raise ValueError(
            f"{words.metric_name(curve)!r} can't be computed on held-out rows. Give the search a "
            "scoring of its own, such as scoring='neg_mean_squared_error'."
        )
    # A plain function may or may not negate its loss; either way the curve shows it positive.
    unsigned = not (
        stated.certain or stated.negated or curve.greater_is_better or np.nanmin(curve.mean) < 0
    )

    def measure(model: Any, X: Any, y: Any) -> float:
        score = check_scoring(model, scoring)(model, X, y)
        return abs(score) if unsigned else described.sign * score

    return measure


def _mean_deviance(model: Any, X: Any, y: Any) -> float:
    of_truth = (model.predict_proba(X) * (np.reshape(y, (-1, 1)) == model.classes_)).sum(axis=1)
    return float(deviance(y, of_truth).mean())


class Assessment(Tabular):
    """The outcome of nested cross-validation, as returned by :func:`assess`.

    Attributes
    ----------
    folds : pandas.DataFrame
        One row per model, outer fold and rule: the ``outer`` value, the ``inner`` CV mean of the
        candidate picked, its ``size`` and its ``params``.
    metric : str
    greater_is_better : bool
    size_names : dict
        What each model's size counts.
    """

    def __init__(self, folds: pd.DataFrame, inner: Mapping[str, Curve], design: Any) -> None:
        self.folds, self.metric = folds, common_metric(inner)
        self.greater_is_better = next(iter(inner.values())).greater_is_better
        self.size_names = {name: curve.size_name for name, curve in inner.items()}
        groups = folds.groupby(["model", "rule"], sort=False)
        values = np.array([group["outer"] for _, group in groups])
        if not np.isfinite(values).all():
            raise ValueError(
                f"{self.metric} is undefined on some outer folds. Use fewer, larger ones."
            )
        self.outer = Curve.from_folds(
            range(len(values)),
            values,
            simpler=None,
            metric=self.metric,
            n_folds=design.n_folds,
            test_ratio=design.test_ratio,
        )

    def to_frame(self) -> pd.DataFrame:
        """Return each rule's outer mean, its SE and mean size, beside the inner CV's best mean.

        ``optimism`` is how much better the inner best looked than the outer result.
        """
        means = self.folds.groupby(["model", "rule"], sort=False)[["inner", "size"]].mean()
        inner_best = means["inner"].groupby("model", sort=False).transform("first")
        gap = self.outer.mean - inner_best
        return pd.DataFrame(
            {"outer": self.outer.mean, "se": np.nan if self.outer.se is None else self.outer.se}
            | {"size": means["size"], "inner_best": inner_best}
            | {"optimism": -gap if self.greater_is_better else gap}
        )

    def plot(self, **options: Any) -> Display:
        """Draw the outer results beside the inner best. Takes ``ax``, ``width`` and ``style``."""
        from onese.figures.assessment import draw_assessment

        return draw_assessment(self, **options)

    def _table(self) -> Table:
        frame = self.to_frame().fillna({"se": 0})
        se = frame["se"].min()  # one precision for the whole table
        rows = [
            [
                str(model) if rule == BEST else "",
                rule,
                to_precision(row["outer"], se),
                to_precision(row["se"], se) if self.outer.se is not None else MISSING,
                MISSING if np.isnan(row["size"]) else f"{row['size']:,.1f}",
                to_precision(row["inner_best"], se),
                to_precision(row["optimism"], se),
            ]
            for (model, rule), row in zip(frame.index, frame.to_dict("records"), strict=True)
        ]
        remarks = [
            f"Outer: {words.in_sentence(self.metric)} on held-out rows.",
            f"SE: {words.se_method(self.outer)}; {self.outer.splits.name}.",
            "Inner best: what each search reported for its best candidate, averaged.",
        ]
        header = ["", "Rule", "Outer", "SE", "Mean size", "Inner best", "Optimism"]
        return Table(header, rows, remarks, n_labels=2)
