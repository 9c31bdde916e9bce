"""``plot``: the one-standard-error figure."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from onese.core.selection import Selection
from onese.figures import canvas
from onese.figures.abscissa import abscissa
from onese.figures.display import Display
from onese.figures.marks import Decision, Rules
from onese.figures.ordinate import Ordinate, label_errors, ordinate
from onese.figures.panel import Layers, draw_panel
from onese.figures.theme import Pen, Style, check_style
from onese.sources.how import KEYWORDS, check_spelling
from onese.sources.read import as_curve


class SelectionDisplay(Display):
    """A :class:`Display` of one source.

    Attributes
    ----------
    selection_ : Selection or None
        The first rule's decision; ``None`` where the curve allows no choice.
    selections_ : list of Selection
        One for each rule.
    """

    def __init__(self, pens: Sequence[Pen], decision: Decision) -> None:
        super().__init__(pens)
        self.selections_ = decision.selections
        self.selection_: Selection | None = next(iter(decision.selections), None)


def check_keywords(function: Any, how: dict[str, Any]) -> None:
    """Catch a misspelt keyword, whether a drawing option or a ``**how`` keyword was meant."""
    check_spelling(how, (*function.__kwdefaults__, *KEYWORDS))


def plot(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    rule: Rules = None,
    ax: Axes | None = None,
    against: str | None = None,
    splits: bool = False,
    train: bool = False,
    band: bool | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    width: canvas.Width = None,
    style: Style | None = None,
    **how: Any,
) -> SelectionDisplay:
    """Draw cross-validated error against complexity, with the best and the chosen candidate.

    Parameters
    ----------
    source : object
        A fitted search, a table, a file path or a :class:`Curve`.
    X, y : array-like, optional
        The data, for the top axis of sizes. Without them nothing is fitted.
    rule : Rule or list of Rule, optional
        As for :func:`select`; several are drawn together. With none named, a curve that has no
        SE or no order is drawn with its best candidate alone.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.
    against : {"param", "size"}, optional
        What the x axis shows. By default the parameter, unless ``simpler="size"``.
    splits, train : bool, default=False
        Also draw each split's curve, or the training curve.
    band : bool, optional
        Draw ±1 SE as a band rather than bars. By default, for more than 250 candidates.
    xscale : {"log", "linear", "count", "even"}, optional
        By default, what suits the parameter.
    yscale : {"linear", "log"}, optional
        Draws every candidate on this scale. By default, extreme outliers are marked at the edge,
        and the scale is log if the worst error is over 8 times the best.
    width : {"single", "double"} or float, optional
        One column (3.4 inches), two (7 inches) or so many inches, with text sized to suit.
    style : dict, optional
        For each named part, matplotlib properties, or ``False`` to hide it.
    **how
        How to read the source: see :func:`as_curve`.

    Returns
    -------
    SelectionDisplay
        With ``ax_``, ``figure_``, ``selection_``, ``artists_`` and ``save(path)``.

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LassoCV
    >>> X, y = load_diabetes(return_X_y=True)
    >>> display = onese.plot(LassoCV().fit(X, y), X, y, style={"threshold": {"color": "grey"}})
    >>> display.selection_.chosen.size < display.selection_.best.size
    True
    """
    check_keywords(plot, how)
    style, layers = check_style(style), Layers(splits, train, band)
    decision = Decision.of(as_curve(source, X, y, **how), rule)
    layers.check(decision.curve)
    along = abscissa(decision.curve, against, xscale)
    up = ordinate([decision], layers.behind(decision.curve), yscale)
    with canvas.single(ax, width) as ax:
        is_taken = ax.get_yscale() != "linear" or ax.get_shared_y_axes().joined(ax, ax)
        if yscale is None and is_taken:  # by the user, or by other Axes that depend on it
            up = Ordinate(ax.get_yscale(), up.cutoff)
        pen = Pen(ax, style)
        label_errors(pen, [decision.curve], up.scale)
        draw_panel(pen, decision, along, layers, up.cutoff).make_room()
    return SelectionDisplay([pen], decision)
