"""Findings that a curve and its choice reveal by themselves. Readers add what only they see."""

from collections.abc import Iterator

import numpy as np

from onese.core import Curve, Note
from onese.core.names import LEAVES, bare, meaning
from onese.core.order import is_number

ENOUGH_SPLITS = 5
COARSE_JUMP = 3  # standard errors, between the choice and its simpler neighbour
_IF_A_SCORE = (
    "The metric is unnamed, so a score may have been read as an error: if so, pass "
    "greater_is_better=True."
)


def findings(curve: Curve, best: int, chosen: int) -> Iterator[Note]:
    """Yield the notes on a choice, given the positions of the best and chosen candidates."""
    rivals = ~curve.failed
    if curve.held:
        rivals &= curve.group == curve.group[best]
    line = np.flatnonzero(rivals)
    yield from _on_the_data(curve)
    # A score that is read as an error makes the simplest candidate look best.
    is_assumed = curve.metric is None and not curve.greater_is_better
    if _is_empty(curve, chosen, line):
        yield _empty_model(curve, is_assumed)
    elif is_assumed and len(line) > 2 and best == line[0] and np.ptp(curve.loss[line]) > 0:
        yield Note("direction-assumed", "The simplest candidate has the lowest mean.", _IF_A_SCORE)
    if curve.held and curve.rank[line[0]] == curve.rank[line[-1]]:
        way = curve.simpler if isinstance(curve.simpler, str) else [...]
        yield Note(
            "no-rivals",
            f"No other candidate shares the best one's {' and '.join(map(bare, curve.held))}, so "
            "the rule had nothing to choose from.",
            f"Pass simpler={ {curve.param: way} } to run it over all candidates.",
        )
    elif len(line) > 1:
        yield from _on_the_grid(curve, best, chosen, line)
        yield from _on_the_sizes(curve, best, chosen, line)


def _on_the_data(curve: Curve) -> Iterator[Note]:
    if curve.failed.any():
        yield Note(
            "failed-candidates",
            f"{curve.failed.sum():,} of {len(curve):,} candidates failed and could not be chosen.",
            "Find out why (error_score='raise' in a search), since one of them might have won.",
        )
    n_splits = curve.n_folds if curve.values is None else curve.values.shape[1]
    if n_splits is not None and n_splits < ENOUGH_SPLITS:
        yield Note(
            "few-splits",
            "One split gives no SE."
            if n_splits == 1
            else f"The SE rests on only {n_splits} splits, so it is itself very uncertain.",
            f"Use {ENOUGH_SPLITS} or more folds.",
        )


def _is_empty(curve: Curve, position: int, line: np.ndarray) -> bool:
    if curve.size is None:
        return curve.closed_ends[0] and position == line[0]
    return bool(curve.size[position] <= (1 if curve.size_name == LEAVES else 0))


def _empty_model(curve: Curve, is_assumed: bool) -> Note:
    model = "The root, a tree with no split," if curve.size_name == LEAVES else "The empty model"
    return Note(
        "empty-model",
        f"{model} was chosen: nothing clearly beats a constant.",
        "Check that the predictors carry signal." + (f" {_IF_A_SCORE}" if is_assumed else ""),
    )


def _on_the_grid(curve: Curve, best: int, chosen: int, line: np.ndarray) -> Iterator[Note]:
    name, rank = bare(curve.param), curve.rank
    ordered_by_value = curve.simpler in ("smaller", "larger")
    # A list of categories has no beyond.
    extendable = not isinstance(curve.simpler, tuple)
    if extendable and rank[best] == rank[line[-1]] and not _is_most_complex(curve, best):
        yield Note(
            "best-at-edge",
            "The best candidate is the most complex one tried, so the true optimum may lie beyond.",
            f"Extend the grid to {_beyond(curve, towards_simpler=False)}.",
        )
    simpler = line[rank[line] < rank[chosen]]
    if not simpler.size:
        if extendable and not (_is_simplest(curve, chosen) or _is_empty(curve, chosen, line)):
            yield Note(
                "choice-at-edge",
                "The choice is the simplest candidate tried, so a simpler one may qualify too.",
                f"Extend the grid to {_beyond(curve, towards_simpler=True)}.",
            )
    elif ordered_by_value and curve.se is not None and curve.se[best] > 0:
        neighbour = simpler[-1]
        jump = (curve.loss[neighbour] - curve.loss[chosen]) / curve.se[best]
        if jump > COARSE_JUMP and _has_room_between(curve, neighbour, chosen, len(line)):
            low, high = sorted((curve.x[neighbour], curve.x[chosen]))
            yield Note(
                "coarse-grid",
                f"The curve jumps {jump:.1f} SE across the threshold in one step of the grid.",
                f"Add values of {name} between {low:.3g} and {high:.3g}.",
            )


def _beyond(curve: Curve, *, towards_simpler: bool) -> str:
    if curve.simpler not in ("smaller", "larger"):
        return "simpler models" if towards_simpler else "more complex models"
    smaller = (curve.simpler == "smaller") == towards_simpler
    return f"{'smaller' if smaller else 'larger'} values of {bare(curve.param)}"


def _is_most_complex(curve: Curve, position: int) -> bool:
    x = curve.x[position]
    unpenalised = curve.simpler == "larger" and x == 0 and meaning(curve.param).scale != "linear"
    limits = (None, np.inf, meaning(curve.param).most_complex)
    return curve.closed_ends[1] or unpenalised or x in limits


def _is_simplest(curve: Curve, position: int) -> bool:
    counts_up = curve.simpler == "smaller" and curve.x.dtype.kind != "f"
    least = 2 if bare(curve.param) in ("max_leaf_nodes", "num_leaves") else 1
    return curve.closed_ends[0] or (counts_up and curve.x[position] in range(least + 1))


def _has_room_between(curve: Curve, one: int, other: int, n_candidates: int) -> bool:
    if not (is_number(curve.x[one]) and is_number(curve.x[other])):
        return False
    low, high = sorted((curve.x[one], curve.x[other]))
    scale = curve.scale or meaning(curve.param).scale
    if scale == "even":  # a pruning sequence: nothing lies between its trees
        return False
    if scale == "count" or isinstance(low, int | np.integer):
        return bool(high - low > 1)
    return bool(high > 1.5 * low) if scale == "log" else n_candidates < 10


def _on_the_sizes(curve: Curve, best: int, chosen: int, line: np.ndarray) -> Iterator[Note]:
    if curve.size is None or curve.simpler == "size":
        return
    size = curve.size[line]
    # A lasso's count wobbles along its path, so only the ends and the two candidates are judged.
    if (size == size[0]).all():
        problem = f"Every candidate has size {size[0]:g}"
    elif size[0] > size[-1] or curve.size[chosen] > curve.size[best]:
        problem = "Some candidates that count as simpler are larger"
    else:
        return
    yield Note(
        "size-order",
        f"{problem}, so size doesn't follow the declared order ({curve.order}).",
        "Check the order, and don't call the choice smaller: ridge shrinks but drops nothing.",
    )
