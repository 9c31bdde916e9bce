"""What a splitter says about the standard error, and about the folds it made."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn import model_selection as ms

from onese.core import Note
from onese.sizing.measures import count_rows

Splits = Sequence[tuple[Any, Any]]

_SUBSAMPLERS = (ms.ShuffleSplit, ms.StratifiedShuffleSplit, ms.GroupShuffleSplit)
_STRATIFIED_FORM = {
    ms.KFold: "StratifiedKFold",
    ms.RepeatedKFold: "RepeatedStratifiedKFold",
    ms.ShuffleSplit: "StratifiedShuffleSplit",
    ms.GroupKFold: "StratifiedGroupKFold",
}


class Folds(NamedTuple):
    """The arguments of ``Curve.from_folds`` that come from the splitter."""

    n_folds: int | None = None  # None: the splits are one repeat
    test_ratio: float | None = None
    shared_splits: bool = True
    fold_key: str | None = None
    notes: tuple[Note, ...] = ()


class UnknownDesign(ValueError):
    """The splits reuse rows, and the splitter no longer says how."""


def describe_folds(
    cv: Any,
    X: Any = None,
    y: Any = None,
    *,
    classifier: bool = False,
    splits: Splits | None = None,
    n_splits: int | None = None,
    redrawn: bool = False,
) -> Folds:
    """Describe the folds that ``cv``, as scikit-learn takes it, stands for.

    ``splits`` are the (train, test) rows really used, where the caller has them; otherwise
    ``n_splits`` is their number. ``redrawn`` says that ``cv`` was split anew for each candidate.

    A ``fold_key`` starting with "rows:" is a hash of the real test rows, and one starting with
    "splitter:" describes a splitter that always splits alike. It is ``None`` if neither is known.

    Examples
    --------
    >>> from sklearn.model_selection import RepeatedKFold
    >>> describe_folds(RepeatedKFold(n_splits=4, n_repeats=3)).n_folds
    4
    """
    if cv is None or isinstance(cv, Integral):
        cv = ms.check_cv(cv, [0, 1] if y is None else y, classifier=classifier)
    if splits is None:
        splits = _listed_splits(cv)
    if splits is not None:
        splits = [(_rows(train), _rows(test)) for train, test in splits]
    n_folds, test_ratio = _design(cv, X, splits, n_splits)
    shared = not redrawn or splits is not None or _is_repeatable(cv)
    key = _rows_key(splits) if splits is not None else _splitter_key(cv, X, y)
    return Folds(n_folds, test_ratio, shared, key, tuple(_notes(cv, y, classifier)))


def _listed_splits(cv: Any) -> Splits | None:
    if isinstance(cv, ms.PredefinedSplit) or type(cv).__name__ == "_CVIterableWrapper":
        return list(cv.split())
    return None if hasattr(cv, "split") or isinstance(cv, Iterator) else list(cv)


def _rows(selected: Any) -> np.ndarray:
    rows = np.asarray(selected)
    return np.flatnonzero(rows) if rows.dtype == bool else rows


def _design(
    cv: Any, X: Any, splits: Splits | None, n_splits: int | None
) -> tuple[int | None, float | None]:
    if hasattr(cv, "cvargs"):
        return cv.cvargs["n_splits"], None
    if splits is not None:
        n_folds = None if isinstance(cv, _SUBSAMPLERS) else _folds_per_repeat(splits)
        train, test = np.sum([(len(train), len(test)) for train, test in splits], axis=0)
        return n_folds, None if n_folds else float(test / train)
    if isinstance(cv, _SUBSAMPLERS):
        return None, _subsample_ratio(cv, X)
    if n_splits and isinstance(cv, ms.LeavePOut | ms.LeavePGroupsOut):
        out = cv.p if isinstance(cv, ms.LeavePOut) else cv.n_groups
        total = next(n for n in range(out, n_splits + out + 1) if math.comb(n, out) >= n_splits)
        return None, out / (total - out) if out > 1 else None
    if n_splits and getattr(cv, "n_repeats", None):
        return n_splits // cv.n_repeats, None
    origin = getattr(cv, "__qualname__", "")  # all that a spent generator still tells
    if "Repeated" in origin or "ShuffleSplit" in origin:
        raise UnknownDesign(
            "cv was a generator of splits that reuse rows, and it is spent, so the standard error "
            "is unknown. Search with the splitter itself, or for repeated K-fold pass n_folds= "
            "(folds in one repeat)."
        )
    return None, None


def _folds_per_repeat(splits: Splits) -> int | None:
    """Count the splits in each run that tests the same rows once each, if there are such runs."""
    tests = [test for _, test in splits]
    distinct = len(np.unique(np.concatenate(tests)))
    n_folds = int(np.searchsorted(np.cumsum([len(test) for test in tests]), distinct)) + 1
    if len(tests) % n_folds or n_folds == 1 < len(tests):
        return None
    for start in range(0, len(tests), n_folds):
        rows = np.concatenate(tests[start : start + n_folds])
        if not len(rows) == len(np.unique(rows)) == distinct:
            return None
    return n_folds


def _subsample_ratio(cv: Any, X: Any) -> float:
    test, train = cv.test_size, cv.train_size
    if test is None and train is None:
        test = 0.2 if isinstance(cv, ms.GroupShuffleSplit) else 0.1
    if isinstance(test, Integral) and isinstance(train, Integral):
        return int(test) / int(train)
    if isinstance(test, Integral) or isinstance(train, Integral):
        if X is None or isinstance(cv, ms.GroupShuffleSplit):
            raise UnknownDesign(
                f"The standard error for {type(cv).__name__} needs the share of rows tested, and "
                "its size is a count. Pass the data (X and y), give the size as a fraction, or "
                "pass se_method='pooled'."
            )
        test, train = (s / count_rows(X) if isinstance(s, Integral) else s for s in (test, train))
    return float((1 - train if test is None else test) / (1 - test if train is None else train))


def _is_repeatable(cv: Any) -> bool:
    seed = getattr(cv, "random_state", 0)
    return isinstance(seed, Integral) or not getattr(cv, "shuffle", True)


def _splitter_key(cv: Any, X: Any, y: Any) -> str | None:
    name = type(cv).__name__
    # Group splitters depend on groups, which no fitted object keeps.
    if not type(cv).__module__.startswith("sklearn.") or "Group" in name or not _is_repeatable(cv):
        return None
    # Leave-one-out has one partition only, and listing it takes quadratic time.
    if X is not None and "Leave" not in name and (y is not None or "Stratified" not in name):
        return _rows_key(list(cv.split(np.empty((count_rows(X), 0)), y)))
    return "splitter:" + " ".join(repr(cv).split())


def _rows_key(splits: Splits) -> str:
    digest = hashlib.sha256()
    for train, test in splits:
        digest.update(np.r_[len(train), len(test), np.sort(test)].astype("<i8").tobytes())
    return "rows:" + digest.hexdigest()[:16]


def _notes(cv: Any, y: Any, classifier: bool) -> Iterator[Note]:
    target = None if y is None else np.squeeze(np.asarray(y))
    if target is not None and target.ndim != 1:
        return  # several targets can be neither stratified nor sorted
    if classifier and type(cv) in _STRATIFIED_FORM:
        yield Note(
            "unstratified-folds",
            f"A classifier was validated with {type(cv).__name__}, so the class shares vary from "
            "fold to fold and widen the SE.",
            f"Use {_STRATIFIED_FORM[type(cv)]}.",
        )
    if target is not None and type(cv) is ms.KFold and not cv.shuffle and _is_sorted(target):
        yield Note(
            "sorted-rows",
            "The rows are largely in order of y and the folds are not shuffled, so each fold is "
            "unlike the rows it was predicted from.",
            "Use KFold(shuffle=True, random_state=0), or TimeSeriesSplit if the order is time.",
        )


def _is_sorted(y: np.ndarray) -> bool:
    codes = np.unique(y, return_inverse=True)[1]
    n, n_values = len(y), codes.max() + 1
    if n_values == 1:
        return False
    if n_values <= n / 4 and np.count_nonzero(np.diff(codes)) == n_values - 1:
        return True  # each class in one block, whatever the order of the blocks
    trend = abs(np.corrcoef(rankdata(codes), np.arange(n))[0, 1])
    return bool(trend > max(0.5, min(4 / np.sqrt(n), 0.99)))  # chance gives about 1 / sqrt(n)
