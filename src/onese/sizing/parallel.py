"""Run fits through joblib, with a progress bar once they turn out slow."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from onese.solvers.folds import PATIENCE

T = TypeVar("T")


def run_all(
    function: Callable[..., T], tasks: Sequence[tuple[object, ...]], n_jobs: int | None, doing: str
) -> list[T]:
    """Return ``function(*task)`` for each task, in order."""
    if effective_n_jobs(n_jobs) == 1:  # joblib's set-up would outweigh a small fit
        results: Iterable[T] = (function(*task) for task in tasks)
    else:
        results = Parallel(n_jobs, return_as="generator")(delayed(function)(*t) for t in tasks)
    return list(tqdm(results, desc=doing, total=len(tasks), delay=PATIENCE, leave=False))
