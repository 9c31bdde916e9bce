"""optuna: an ``OptunaSearchCV``, and a ``Study``."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import BaseEstimator, clone

from onese.core import Note
from onese.core.metric import Stated
from onese.core.splits import Splits
from onese.sources.fitted import search
from onese.sources.fitted.reading import Reading, Request
from onese.sources.parameters import by_name, columns_of
from onese.sources.results import Results
from onese.sources.tables.trackers import sign_of_objective

if TYPE_CHECKING:
    from optuna import Study
    from optuna.trial import FrozenTrial


def read_search(source: BaseEstimator, request: Request) -> Reading:
    """Read the trials that this search finished; a reused study holds others too."""
    trials = [
        trial
        for trial in _finished(source.study_)
        if set(trial.params) == set(source.param_distributions)
        and (trial.state.name == "FAIL" or len(_fold_scores(trial)) == source.n_splits_)
    ]
    scores = _stack(trials, [_fold_scores(trial) for trial in trials])
    columns = {f"split{i}_test_score": column for i, column in enumerate(scores.T)}
    names = ["mean_score_time", "std_score_time"]
    for name in [*names, "mean_train_score"] if source.return_train_score else names:
        columns[name] = np.array([trial.user_attrs.get(name, np.nan) for trial in trials])
    results = search.read_columns(source, columns, [trial.params for trial in trials], request)
    if source.subsample != 1:
        results = replace(results, splits=replace(results.splits, key=None))
    return Reading(_of_trials(results, trials), clone(source.estimator))


def read_study(study: Study, request: Request) -> Reading:
    """Read a study. Without fold scores it has no standard errors."""
    if len(study.directions) > 1:
        raise ValueError(
            "This study has several objectives. Pass study.trials_dataframe() with metric= "
            "naming one of its columns."
        )
    trials = _finished(study)
    # A trial that failed early may not have drawn all its parameters.
    drawn = {frozenset(trial.params) for trial in trials if trial.state.name == "COMPLETE"}
    trials = [trial for trial in trials if frozenset(trial.params) in drawn]
    scores = [_fold_scores(trial) for trial in trials]
    if not any(scores) and request.how.n_folds is not None:
        scores = [[v for _, v in sorted(t.intermediate_values.items())] for t in trials]
    values = _stack(trials, scores)
    means = np.array([np.nan if trial.value is None else trial.value for trial in trials])
    name = request.how.metric or (study.metric_names or ["Objective"])[0]
    results = Results(
        kind="a study",
        accepts=("metric",),
        parameters=by_name(columns_of([trial.params for trial in trials]), from_search=True),
        metric=Stated(name, greater_is_better=study.direction.name == "MAXIMIZE"),
    )
    if values.size:  # the objective may have drawn new folds each time
        results = replace(results, splits=Splits(_as_objective(values, means), shared=False))
    else:
        results = replace(results, mean=means, notes=(_no_fold_scores(trials),))
    return Reading(_of_trials(results, trials))


def _no_fold_scores(trials: list[FrozenTrial]) -> Note:
    remedy = "Call trial.set_user_attr('cv_scores', list(scores)) in the objective."
    complete = [trial for trial in trials if trial.state.name == "COMPLETE"]
    steps = [list(trial.intermediate_values.values()) for trial in complete]
    if len(set(map(len, steps))) == 1 and len(steps[0]) > 1:
        means = np.array([trial.value for trial in complete])
        if sign_of_objective(np.array(steps), means):
            remedy = f"If the reported steps are folds, pass n_folds={len(steps[0])}. {remedy}"
    return Note("no-fold-scores", "The objective saved no fold scores, so there is no SE.", remedy)


def _finished(study: Study) -> list[FrozenTrial]:
    # A pruned trial has ordinary-looking scores, from partial training.
    return [t for t in study.get_trials(deepcopy=False) if t.state.name in ("COMPLETE", "FAIL")]


def _fold_scores(trial: FrozenTrial) -> list[float]:
    saved = trial.user_attrs
    scores: list[float] = []
    while (key := f"split{len(scores)}_test_score") in saved:
        scores.append(saved[key])
    return scores or list(
        saved.get("cv_scores", trial.system_attrs.get("terminator:cv_scores", ()))
    )


def _stack(trials: list[FrozenTrial], scores: list[list[float]]) -> np.ndarray:
    complete = [row for row, trial in enumerate(trials) if trial.state.name == "COMPLETE"]
    if not complete:
        raise ValueError("The study has no complete trial. Run it first.")
    values = np.full((len(trials), max(len(scores[row]) for row in complete)), np.nan)
    for row in complete:
        if len(scores[row]) != values.shape[1]:
            raise ValueError(
                f"Trial {trials[row].number} saved {len(scores[row])} fold scores and others "
                f"{values.shape[1]}. Use a study whose trials were all validated alike."
            )
        values[row] = scores[row]
    return values


def _as_objective(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return fold scores whose mean is each trial's value, which may be theirs negated."""
    if sign := sign_of_objective(values, means):
        return sign * values
    raise ValueError(
        "The trials' values are not the means of their saved fold scores, so the standard error "
        "would be of something else. Save the scores whose mean the objective returns."
    )


def _of_trials(results: Results, trials: list[FrozenTrial]) -> Results:
    """Add the trials' numbers, and the scales on which their parameters were drawn."""
    parameters = dict(results.parameters)
    for name, distribution in {k: d for t in trials for k, d in t.distributions.items()}.items():
        if getattr(distribution, "log", False):
            meaning = parameters[name].meaning._replace(scale="log")
            parameters[name] = parameters[name]._replace(meaning=meaning)
    index = np.array([trial.number for trial in trials])
    return replace(results, parameters=parameters, index=index, is_grid=None)
