"""The names that figures, tables and captions share."""

from typing import Any

from onese.core import Curve
from onese.core.names import EFFECTIVE_DF, FEATURES, LEAVES, NONZERO, bare, squash
from onese.reports.numbers import number

_SYMBOLS = {"lambda": "λ", "lambdas": "λ", "alpha": "α", "alphas": "α", "gamma": "γ"}
_UNITS = {
    NONZERO: ("nonzero coefficient", "nonzero coefficients"),
    LEAVES: ("leaf", "leaves"),
    FEATURES: ("feature", "features"),
    EFFECTIVE_DF: ("effective df", "effective df"),
}


def param_name(curve: Curve, param: str | None = None) -> str:
    """Return a parameter's symbol or name, without its Pipeline prefix unless two would clash."""
    param = curve.param if param is None else param
    if [bare(name) for name in (curve.param, *curve.others)].count(bare(param)) > 1:
        return param
    return _SYMBOLS.get(squash(bare(param)), bare(param))


def metric_name(curve: Curve) -> str:
    """Return the metric's label, or a plain one where it is unnamed."""
    return curve.metric or ("Score" if curve.greater_is_better else "Error")


def best_word(curve: Curve) -> str:
    """Return what the best mean is called."""
    return "best" if curve.greater_is_better else "min"


def threshold_name(curve: Curve, margin: str) -> str:
    """Return a threshold's formula, such as "min + 1 SE"."""
    return f"{best_word(curve)} {'−' if curve.greater_is_better else '+'} {margin}"


def size_is_x(curve: Curve) -> bool:
    """Tell whether the sizes only repeat the x axis."""
    # A one-variable polynomial has as many coefficients as its degree, yet is known by its degree.
    if curve.size is None or curve.x.dtype == object or bare(curve.param) == "degree":
        return False
    return bool((curve.size == curve.x).all())


def counted(size: Any, size_name: str) -> str:
    """Return a size with its unit, such as "4 leaves"."""
    if size_name not in _UNITS:
        return f"{in_sentence(size_name)} {number(size)}"
    return f"{number(size)} {_UNITS[size_name][size != 1]}"


def in_sentence(label: str) -> str:
    """Lower the capital of one of this package's labels, but not of a name or an acronym."""
    ordinary = label[1:2].islower() and not label.startswith(("Brier", "Cohen", "Matthews"))
    return label[0].lower() + label[1:] if ordinary else label


def se_method(curve: Curve) -> str:
    """Name the SE method and give its formula."""
    if curve.se is None:
        return "none"
    sd = "SD" if curve.weights is None else "weighted SD"
    formula = f"folds ({sd} of the folds over the square root of their number"
    repeated = curve.values is not None and curve.n_folds not in (None, curve.values.shape[1])
    return {
        "given": "as given by the source",
        "folds": formula + (", as a root mean square over repeats)" if repeated else ")"),
        "pooled": f"pooled ({sd} of all splits over the square root of their number)",
        "nadeau-bengio": f"Nadeau–Bengio ({sd} of the splits, corrected for their overlap)",
    }[curve.se_method]


def setting(curve: Curve, params: dict[str, Any], names: tuple[str, ...]) -> str:
    """Return some of a candidate's parameters, such as "l1_ratio = 0.5"."""
    return ", ".join(
        f"{param_name(curve, name)} = {number(params[name])}" for name in names if name in params
    )
