"""optuna: an ``OptunaSearchCV``, and a ``Study`` whose objective saved its fold scores."""

from typing import Any

import numpy as np

from onese.core import Note
from onese.sources import scorers
from onese.sources.fitted import reading, search
from onese.sources.fitted.reading import Reading, Request
from onese.sources.parameters import describe_parameters


def read_search(source: Any, request: Request) -> Reading:
    """Read the trials that this search finished; a reused study holds others too."""
    trials = [
        trial
        for trial in _finished(source.study_)
        if set(trial.params) == set(source.param_distributions)
        and (trial.state.name == "FAIL" or len(_fold_scores(trial)) == source.n_splits_)
    ]
    scores = _stack(trials, source.n_splits_)
    results = {f"split{i}_test_score": column for i, column in enumerate(scores.T)}
    if source.return_train_score:
        results["mean_train_score"] = np.array(
            [trial.user_attrs.get("mean_train_score", np.nan) for trial in trials]
        )
    found = search.read_results(source, results, [trial.params for trial in trials], request)
    _add_positions(found.stored, trials)
    if source.subsample != 1:
        found.stored["fold_key"] = None
    return found


def read_study(study: Any, request: Request) -> Reading:
    """Read a study. Without fold scores it has no standard errors."""
    how = request.how
    if len(study.directions) > 1:
        raise ValueError(
            "This study has several objectives. Pass study.trials_dataframe() with metric= "
            "naming one of its columns."
        )
    trials = _finished(study)
    names = {name for trial in trials if trial.state.name == "COMPLETE" for name in trial.params}
    trials = [t for t in trials if t.state.name == "COMPLETE" or set(t.params) == names]
    n_splits = max((len(_fold_scores(trial)) for trial in trials), default=0)
    values = _stack(trials, n_splits)
    means = np.array([np.nan if trial.value is None else trial.value for trial in trials])
    maximised = study.direction.name == "MAXIMIZE"
    if how.greater_is_better not in (None, maximised):
        how.refuse("greater_is_better", because=f"the study's direction is {study.direction.name}")
    name = how.metric or (study.metric_names or [None])[0]
    scoring = scorers.describe_name(name or "Objective")
    sign = -1 if maximised and not scoring.greater_is_better and np.nanmax(means) <= 0 else 1
    stored = describe_parameters([trial.params for trial in trials]) | {
        "metric": scoring.label if sign < 0 or scoring.sign > 0 else name,
        "greater_is_better": maximised and sign > 0,
        "shared_splits": False,  # the objective may have drawn new folds each time
    }
    if n_splits:
        stored["values"] = sign * _as_objective(values, means)
        stored["notes"] = scorers.unknown_splitter_notes(n_splits, how)
    else:
        stored |= {"mean": sign * means, "notes": [_NO_FOLD_SCORES]}
    _add_positions(stored, trials)
    return Reading(reading.merged(stored))


_NO_FOLD_SCORES = Note(
    "no-fold-scores",
    "The objective saved no fold scores, so there are no standard errors.",
    "Call trial.set_user_attr('cv_scores', list(scores)) in the objective.",
)


def _finished(study: Any) -> list[Any]:
    # A pruned trial has ordinary-looking scores, from partial training.
    return [t for t in study.get_trials(deepcopy=False) if t.state.name in ("COMPLETE", "FAIL")]


def _fold_scores(trial: Any) -> list[float]:
    saved = trial.user_attrs
    scores: list[float] = []
    while (key := f"split{len(scores)}_test_score") in saved:
        scores.append(saved[key])
    return scores or list(
        saved.get("cv_scores", trial.system_attrs.get("terminator:cv_scores", ()))
    )


def _stack(trials: list[Any], n_splits: int) -> np.ndarray:
    if not any(trial.state.name == "COMPLETE" for trial in trials):
        raise ValueError("The study has no complete trial. Run it first.")
    values = np.full((len(trials), n_splits), np.nan)
    for row, trial in enumerate(trials):
        if trial.state.name == "FAIL":
            continue
        if len(scores := _fold_scores(trial)) != n_splits:
            raise ValueError(
                f"Trial {trial.number} saved {len(scores)} fold scores and others {n_splits}. "
                "Use a study whose trials were all validated alike."
            )
        values[row] = scores
    return values


def _as_objective(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return fold scores whose mean is each trial's value, which may be theirs negated."""
    usable = np.isfinite(values).all(axis=1)
    for sign in (1, -1):
        if np.allclose(sign * values[usable].mean(axis=1), means[usable], rtol=1e-6, atol=0):
            return sign * values
    raise ValueError(
        "The trials' values are not the means of their saved fold scores, so the standard error "
        "would be of something else. Save the scores whose mean the objective returns."
    )


def _add_positions(stored: dict[str, Any], trials: list[Any]) -> None:
    stored["index"] = [trial.number for trial in trials]
    for name, distribution in {k: d for t in trials for k, d in t.distributions.items()}.items():
        if getattr(distribution, "log", False):
            stored["known"][name] = stored["known"][name]._replace(scale="log")
