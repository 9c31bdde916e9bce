"""Fit and score a path on each split, a group of splits at a time."""

from collections.abc import Callable, Sequence

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from onese.solvers.least_squares import Split
from onese.solvers.problem import Path, Problem
from onese.solvers.threads import one_thread

Score = Callable[[Path, np.ndarray, np.ndarray], np.ndarray]
PATIENCE = 2.0  # seconds before the progress bar appears


def cross_validate(
    problem: Problem,
    lambdas: ArrayLike,
    l1_ratio: float,
    splits: Sequence[Split],
    score: Score | None = None,
    n_jobs: int | None = None,
) -> tuple[Path, list[np.ndarray]]:
    """Return the path on all rows, and each split's scores along it.

    ``score(path, train, test)`` is given runs of a split's models, and higher is better. By default
    it is minus the held-out deviance.
    """
    problem.share(splits)
    groups, lambdas = _groups(problem, len(splits)), np.asarray(lambdas, dtype=float)
    tasks = (
        (problem, lambdas, l1_ratio, [splits[i] if i >= 0 else None for i in group], score)
        for group in groups
    )
    if len(groups) == 1 or effective_n_jobs(n_jobs) == 1:  # joblib would outweigh a small fit
        done = (_fit_group(*task) for task in tasks)
    else:
        done = Parallel(n_jobs, return_as="generator")(delayed(_fit_group)(*t) for t in tasks)
    if len(groups) > 1:
        done = tqdm(done, desc="Folds", total=len(groups), delay=PATIENCE, leave=False)
    paths, scores = zip(*done, strict=True)
    return Path.join(paths[0]), [each for group in scores for each in group]


def _groups(problem: Problem, n_splits: int) -> list[list[int]]:
    """Return the splits to solve together, -1 being all rows. They don't depend on ``n_jobs``."""
    small = problem.X.size * problem.family.n_outputs <= 50_000
    size = 24 if small else 10
    parts = np.array_split(np.arange(n_splits), -(-n_splits // size))
    groups = [part.tolist() for part in parts]
    return [[-1, *groups[0]], *groups[1:]] if small else [[-1], *groups]


@one_thread
def _fit_group(
    problem: Problem,
    lambdas: np.ndarray,
    l1_ratio: float,
    splits: list[Split | None],
    score: Score | None,
) -> tuple[list[Path], list[np.ndarray]]:
    """Return the runs of the path on all rows, if it is in the group, and the others' scores."""
    runs: list[Path] = []
    scores: dict[int, list[np.ndarray]] = {i: [] for i, split in enumerate(splits) if split}

    def behind() -> bool:
        parts = [np.concatenate(each) for each in scores.values()]
        if len(parts) < 3 or len({part.shape for part in parts}) > 1 or parts[0].ndim > 1:
            return False
        values = np.array(parts)
        mean = values.mean(axis=0)
        best = mean.argmax()
        return bool(mean[-1] < mean[best] - 3 * values[:, best].std(ddof=1) / len(parts) ** 0.5)

    for i, run in problem.paths(splits, lambdas, l1_ratio, behind):
        if (split := splits[i]) is None:
            runs.append(run)
        else:
            scores[i].append(
                score(run, *split) if score else -problem.held_out_deviance(run, *split)
            )
    return runs, [np.concatenate(each) for each in scores.values()]
