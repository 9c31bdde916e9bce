"""Which parameter goes on the x axis, and which order the rule follows."""

from collections.abc import Mapping

import numpy as np

from onese.core.columns import codes, dense_rank, is_number, is_unset, varies
from onese.core.errors import KeywordError, Question, listed
from onese.core.names import SETS_KIND, SETS_SIZE, SHRINKS
from onese.core.order import Order
from onese.sources.how import How
from onese.sources.parameters import Parameter

Parameters = Mapping[str, Parameter]


def choose_order(
    parameters: Parameters, how: How, *, is_grid: bool | None, has_size: bool
) -> tuple[str, Order]:
    """Return the parameter of the x axis and the order: the caller's, or else the known one."""
    varied = [name for name, each in parameters.items() if each.varied] or list(parameters)
    varied.sort(key=lambda name: _precedence(name, parameters[name]))
    known = [name for name in varied if parameters[name].way]
    param = None if how.param is None else full_name(how.param, parameters, "param")
    if isinstance(how.simpler, Mapping):
        ways = {full_name(name, parameters, "simpler"): way for name, way in how.simpler.items()}
        return param or next(iter(ways)), Order.parse(ways, "")
    if how.simpler == "size" or isinstance(how.simpler, Order):
        return param or varied[0], Order.parse(how.simpler, "")

    kinds = tuple(name for name in varied if parameters[name].meaning.effect == SETS_KIND)
    if param is None and how.simpler is None and len(varied) > 1:
        if len(known) > 1 and has_size:
            return known[0], Order("size")
        if len(known) > 1 or (known and not parameters[known[0]].is_placed()):
            return known[0], _together({name: parameters[name] for name in known}, kinds)
        param = varied[0]
    param = param or _meant(parameters, varied, known, how)
    simpler = how.simpler or (parameters[param].way if parameters[param].is_placed() else None)
    others = sorted(
        name for name in parameters if name != param and varies(parameters[name].values)
    )
    if is_grid is None:
        is_grid = _looks_like_grid(parameters, param, others)
    # In a random search, holding the others would leave the best candidate no rival.
    return param, Order.parse(simpler, param, [n for n in others if is_grid or n in kinds])


def full_name(name: object, parameters: Parameters, keyword: str) -> str:
    """Return the parameter that a keyword names, with or without its Pipeline prefix."""
    matches = [full for full in parameters if full == name]
    matches = matches or [full for full in parameters if full.endswith(f"__{name}")]
    if len(matches) != 1:
        problem = f" names {name!r}, which isn't one of the parameters."
        raise KeywordError({keyword: ...}, f"{problem} Use one of {listed(parameters)}.")
    return matches[0]


def _precedence(name: str, parameter: Parameter) -> tuple[object, ...]:
    """Sort first the parameters that order, that all candidates have, and that set the size."""
    is_numeric = parameter.axis.dtype != object or any(map(is_number, parameter.axis))
    effect = {SETS_SIZE: 0, SHRINKS: 2}.get(parameter.meaning.effect or "", 1)
    fineness, gaps = codes(parameter.values).max(), is_unset(parameter.values).sum()
    return parameter.way is None, gaps, effect, not is_numeric, -fineness, name


def _together(known: Parameters, kinds: tuple[str, ...]) -> Order:
    sizing, shrinking = (
        tuple(name for name, each in known.items() if each.meaning.effect == effect)
        for effect in (SETS_SIZE, SHRINKS)
    )
    ways = {name: each.way for name, each in known.items() if each.way}
    return Order("all", ways, kinds, sizing, shrinking)


def _meant(parameters: Parameters, varied: list[str], known: list[str], how: How) -> str:
    """Return the parameter that a single direction, or a list of values, is about."""
    if isinstance(how.simpler, tuple):
        values = set(map(str, how.simpler))
        known = [name for name in varied if set(map(str, parameters[name].values)) <= values]
    if len(varied) == 1 or len(known) == 1:
        return (known or varied)[0]
    raise Question(
        f"Several parameters vary ({', '.join(varied)}). Name the one that the direction is for: ",
        {"param": (known or varied)[0]},
        ".",
    )


def _looks_like_grid(parameters: Parameters, param: str, others: list[str]) -> bool:
    """Tell whether the values of ``param`` were tried at each setting of the others."""
    x = codes(parameters[param].values)
    each = np.bincount(dense_rank([parameters[name].values for name in others], len(x)))
    mostly_crossed = 2 * len(x) > (x.max() + 1) * len(each)
    is_regular = x.max() + 1 < len(x) or each.min() == each.max()
    return bool(each.max() > 1 and (mostly_crossed or (each.min() > 1 and is_regular)))
