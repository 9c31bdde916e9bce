"""A figure caption that states the method and the result."""

from onese.core import Curve
from onese.core.selection import Candidate, Selection
from onese.reports import words
from onese.reports.numbers import distinct, number, to_precision
from onese.reports.summary import order_text, threshold_text
from onese.reports.table import latex_text


def caption(selection: Selection, *, latex: bool = False) -> str:
    """Return two sentences: how the curve was made, and what the rule chose at what cost."""
    whole = f"{method(selection.curve)} {result(selection)}"
    return latex_text(whole) if latex else whole


def method(curve: Curve) -> str:
    """Say what the curve shows and how it was made."""
    spread = "" if curve.se is None else f", ± 1 SE; SE method: {words.se_method(curve)}"
    by_size = curve.simpler == "size"
    axis = words.in_sentence(curve.size_name) if by_size else words.param_name(curve)
    return f"{words.metric_name(curve)} against {axis} ({curve.splits.name}){spread}."


def result(selection: Selection) -> str:
    """Give both candidates, and the cost of the simpler one."""
    curve, best, chosen = selection.curve, selection.best, selection.chosen
    best_x, chosen_x = distinct([best.x, chosen.x])
    optimum = (
        f"The {'highest' if curve.greater_is_better else 'lowest'} mean, "
        f"{to_precision(best.mean, best.se)}, is at {_candidate(selection, best, best_x)}"
    )
    simplest = (
        f"the simplest candidate (by {order_text(selection)}) within the threshold "
        f"({threshold_text(selection)})"
    )
    if chosen.position == best.position:
        return f"{optimum}, which is also {simplest}."
    cost = abs(chosen.mean - best.mean)
    share = f" ({number(100 * cost / abs(best.mean))}%)" if best.mean else ""
    return (
        f"{optimum}; {simplest} is at {_candidate(selection, chosen, chosen_x)}, where the mean "
        f"is {to_precision(chosen.mean, best.se)}, "
        f"{'lower' if curve.greater_is_better else 'higher'} by {number(cost)}{share}."
    )


def _candidate(selection: Selection, candidate: Candidate, x: str) -> str:
    curve = selection.curve
    if words.size_is_x(curve):
        text = words.counted(candidate.size, curve.size_name)
    else:
        text = f"{words.param_name(curve)} = {x}"
    if curve.others and not curve.order.held:
        text += f", {words.setting(curve, candidate.params, curve.others)}"
    if candidate.size is not None and not words.size_is_x(curve):
        text += f" ({words.counted(candidate.size, curve.size_name)})"
    return text
