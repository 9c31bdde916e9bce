"""From any source to a figure."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from onese.core.checks import one_of
from onese.core.errors import check_spelling
from onese.core.rules import OneSE
from onese.figures import canvas
from onese.figures.comparison import _MOST_OVERLAID, ComparisonDisplay, _overlay, _panels
from onese.figures.display import SelectionDisplay
from onese.figures.error_curve import Layers, draw_error_curve
from onese.figures.markers import draw_sizes
from onese.figures.marks import Marks, Rules
from onese.figures.panel import Panel
from onese.figures.paths import coefficients_of, draw_paths
from onese.figures.theme import Style, check_style
from onese.figures.xaxis import place_candidates, place_sizes
from onese.figures.yaxis import YScale, choose_y_scale, label_errors
from onese.reports.comparison import Comparison
from onese.sources.how import KEYWORDS
from onese.sources.read import as_curve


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
    marks = Marks.of(as_curve(source, X, y, **how), rule)
    xs = place_candidates(marks.curve, against, xscale)
    y_scale = choose_y_scale([marks], layers.values(marks.curve), yscale)
    with canvas.single(ax, width) as ax:
        is_taken = ax.get_yscale() != "linear" or ax.get_shared_y_axes().joined(ax, ax)
        if yscale is None and is_taken:  # by the user, or by other Axes that depend on it
            y_scale = YScale(ax.get_yscale(), y_scale.cutoff)
        panel = Panel(ax, style)
        label_errors(panel, [marks.curve], y_scale.scale)
        draw_error_curve(panel, marks, xs, layers, y_scale.cutoff)
        panel.layout.make_room()
    return SelectionDisplay([panel], marks)


def plot_path(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    rule: Rules = None,
    ax: Axes | None = None,
    against: str | None = None,
    output: int | None = None,
    xscale: str | None = None,
    width: canvas.Width = None,
    style: Style | None = None,
    **how: Any,
) -> SelectionDisplay:
    """Draw each coefficient against the penalty, naming the features of the chosen model.

    Where they don't all fit, those with the largest coefficients are named.

    Parameters
    ----------
    source : object
        A path estimator, or a linear CV estimator or search together with ``X`` and ``y``.
    against : {"param", "size", "l1"}, optional
        What the x axis shows: the penalty, the model's size, or the coefficients' L1 norm.
    output : int, optional
        The position of the class or target to draw. By default, each feature's norm over all.
    X, y, rule, ax, xscale, width, style, **how
        As for :func:`plot`.

    Returns
    -------
    SelectionDisplay

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> display = onese.plot_path(onese.ElasticNetPathCV().fit(X, y))
    >>> "bmi" in [label.get_text() for label in display.artists_["path_labels"]]
    True
    """
    check_keywords(plot_path, how)
    style = check_style(style)
    one_of(against, "against", (None, "param", "size", "l1"))
    marks = Marks.of(as_curve(source, X, y, **how), rule)
    coefs, name = coefficients_of(marks.curve, output)
    if against == "l1":
        norm = place_sizes(
            np.abs(coefs).sum(axis=1), "L1 norm of the coefficients", xscale or "linear"
        )
        xs = replace(norm, shows_size=False)
    else:
        xs = place_candidates(marks.curve, against, xscale)
    with canvas.single(ax, width) as ax:
        panel = Panel(ax, style)
        draw_paths(panel, marks, xs, coefs, name, {})
        draw_sizes(panel, marks, xs, np.flatnonzero(marks.in_chosen_group))
        panel.layout.make_room()
    return SelectionDisplay([panel], marks)


def compare(
    sources: Mapping[str, Any],
    X: Any = None,
    y: Any = None,
    *,
    rule: Rules = None,
    against: str | None = None,
    paths: bool = False,
    band: bool | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    width: canvas.Width = None,
    style: Style | None = None,
    **how: Any,
) -> ComparisonDisplay:
    """Draw several models' curves on one error axis, and tabulate their choices.

    Parameters
    ----------
    sources : dict
        A source for each name, all with the same metric. Where they need different keywords,
        pass each through :func:`as_curve` first.
    against : {"param", "size"}, optional
        "size" overlays the curves on model size. By default each has a panel.
    paths : bool, default=False
        Draw each model's coefficient paths beneath its panel.
    X, y, rule, band, xscale, yscale, width, style, **how
        As for :func:`plot`, applied to every source.

    Returns
    -------
    ComparisonDisplay
        With ``axes_``, ``selections_``, ``to_frame()``, ``to_latex()``, ``caption()`` and
        ``save(path)``.

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> lasso, ridge = (onese.ElasticNetPathCV(ratio).fit(X, y) for ratio in (1, 0))
    >>> onese.compare({"Lasso": lasso, "Ridge": ridge}).to_frame().index.tolist()
    [('Lasso', 'best'), ('Lasso', 'chosen'), ('Ridge', 'best'), ('Ridge', 'chosen')]
    """
    check_keywords(compare, how)
    style, layers = check_style(style), Layers(band=band)
    if not isinstance(sources, Mapping):
        raise TypeError("compare takes a dict of names and sources: {'Lasso': lasso, ...}.")
    all_marks, axes = {}, {}
    for name, source in sources.items():
        try:
            curve = as_curve(source, X, y, **how)
            all_marks[name] = Marks.of(curve, (curve.rule or OneSE()) if rule is None else rule)
            axes[name] = place_candidates(curve, against, xscale)
            if paths:
                coefficients_of(curve, None)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    comparison = Comparison({name: made.selections[0] for name, made in all_marks.items()})
    y_scale = choose_y_scale(list(all_marks.values()), [], yscale)
    if against != "size":
        panels = _panels(all_marks, axes, layers, y_scale, paths, width, style)
    elif paths or len(all_marks) > _MOST_OVERLAID or isinstance(rule, list | tuple):
        raise ValueError(
            f"An overlay on size takes up to {_MOST_OVERLAID} sources, one rule and no paths. "
            "Leave out against='size' to get panels."
        )
    else:
        with canvas.single(None, width) as ax:
            panels = [Panel(ax, style)]
            _overlay(panels[0], all_marks, band, xscale, y_scale)
    return ComparisonDisplay(panels, comparison)
