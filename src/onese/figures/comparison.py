"""``compare``: several sources in one figure."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from onese.core.names import EFFECTIVE_DF
from onese.core.rules import OneSE
from onese.figures import canvas, means, text
from onese.figures.abscissa import Abscissa, abscissa, by_size, draw_axis
from onese.figures.coefficients import coefficients_of, draw_paths
from onese.figures.decision import check_keywords
from onese.figures.display import Display
from onese.figures.marks import Decision, Rules, draw_legend
from onese.figures.ordinate import Ordinate, label_errors, leave_out_far, ordinate
from onese.figures.panel import Layers, draw_marked_points, draw_panel, draw_threshold
from onese.figures.placement import Placer
from onese.figures.theme import DASHES, Pen, Style, check_style
from onese.reports import words
from onese.reports.comparison import Comparison
from onese.reports.files import Destination
from onese.reports.numbers import number
from onese.sources.read import as_curve

if TYPE_CHECKING:
    import pandas as pd

_MOST_COLUMNS = 3
_MOST_OVERLAID = 6


class ComparisonDisplay(Display):
    """A :class:`Display` of several sources. Printing it gives their table.

    Attributes
    ----------
    selections_ : dict of Selection
    notes_ : tuple of Note
        On the folds, then each source's own.
    """

    def __init__(self, pens: Sequence[Pen], comparison: Comparison) -> None:
        super().__init__(pens)
        self._comparison = comparison
        self.selections_, self.notes_ = comparison.selections, comparison.notes

    def to_frame(self) -> pd.DataFrame:
        """Return each model's best and chosen rows, with paired differences from the first's."""
        return self._comparison.to_frame()

    def to_latex(self, path: Destination = None) -> str:
        """Return the same table as a booktabs ``tabular``; also save it, given a path."""
        return self._comparison.to_latex(path)

    def caption(self, *, latex: bool = False) -> str:
        """Return a figure caption that states the method and each model's result."""
        return self._comparison.caption(latex=latex)

    def __repr__(self) -> str:
        return repr(self._comparison)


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
    decisions, axes = {}, {}
    for name, source in sources.items():
        try:
            curve = as_curve(source, X, y, **how)
            decisions[name] = Decision.of(curve, (curve.rule or OneSE()) if rule is None else rule)
            axes[name] = abscissa(curve, against, xscale)
            if paths:
                coefficients_of(curve, None)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
    comparison = Comparison({name: made.selections[0] for name, made in decisions.items()})
    up = ordinate(list(decisions.values()), [], yscale)
    if against != "size":
        pens = _panels(decisions, axes, layers, up, paths, width, style)
    elif paths or len(decisions) > _MOST_OVERLAID or isinstance(rule, list | tuple):
        raise ValueError(
            f"An overlay on size takes up to {_MOST_OVERLAID} sources, one rule and no paths. "
            "Leave out against='size' to get panels."
        )
    else:
        with canvas.single(None, width) as ax:
            pens = [Pen(ax, style)]
            _overlay(pens[0], decisions, band, xscale, up)
    return ComparisonDisplay(pens, comparison)


def _panels(
    decisions: dict[str, Decision],
    axes: dict[str, Abscissa],
    layers: Layers,
    up: Ordinate,
    paths: bool,
    width: canvas.Width,
    style: Style,
) -> list[Pen]:
    # Panels too narrow for their labels are stacked instead.
    most = _MOST_COLUMNS if width is None else max(1, int(canvas.inches(width) / 2.3))
    bands = math.ceil(len(decisions) / min(most, _MOST_COLUMNS))
    columns, tall = math.ceil(len(decisions) / bands), 2 if paths else 1
    shape = (1.45 if paths else 0.8) * bands / columns
    curves = [decision.curve for decision in decisions.values()]
    with canvas.grid(width, shape, bands * tall, columns, default=0.3 + 0.55 * columns) as cells:
        tops, bottoms = cells[::tall].flat, cells[tall - 1 :: tall].flat
        # Before any scale is set, since sharing doesn't pass on one that is there already.
        for ax in tops[1 : len(decisions)]:
            ax.sharey(tops[0])
        for place in range(len(decisions) if paths else 0):
            bottoms[place].sharex(tops[place])
        panels, beneath, placers = [], [], []
        colors: dict[str, Any] = {}
        for place, (name, decision) in enumerate(decisions.items()):
            pen = Pen(tops[place], style)
            label_errors(pen, curves, up.scale)
            if place % columns:
                pen.ax.set_ylabel("")
                pen.ax.tick_params("y", labelleft=False)
            font = pen.ax.xaxis.label.get_fontproperties()
            title = text.wrap(str(name), 0.8 * pen.width, font)
            pen.ax.set_title(title, size=1.1 * font.get_size(), weight="bold", **text.PLAIN)
            placers.append(draw_panel(pen, decision, axes[name], layers, up.cutoff))
            panels.append(pen)
            if paths:
                below = Pen(bottoms[place], style)
                coefs = coefficients_of(decision.curve, None)
                placers.append(
                    draw_paths(below, decision, axes[name], *coefs, colors, labelled=False)
                )
                pen.ax.set_xlabel("")
                pen.ax.tick_params("x", labelbottom=False)
                beneath.append(below)
        pens = panels + beneath
        for ax in cells.flat:
            if all(pen.ax is not ax for pen in pens):
                ax.remove()
        for placer in placers:
            placer.make_room()
    return pens


def _overlay(
    pen: Pen, decisions: dict[str, Decision], band: bool | None, xscale: str | None, up: Ordinate
) -> None:
    curves = [decision.curve for decision in decisions.values()]
    names = list(dict.fromkeys(curve.size_name for curve in curves))
    short = ("effective df" if name == EFFECTIVE_DF else words.in_sentence(name) for name in names)
    title = names[0] if len(names) == 1 else f"Size: {' or '.join(short)}"
    shared = by_size(np.concatenate([curve.size for curve in curves]), title, xscale)
    placer = Placer(pen)
    label_errors(pen, curves, up.scale)
    draw_axis(pen, shared)
    places = np.split(shared.at, np.cumsum([len(curve) for curve in curves])[:-1])
    axes = [Abscissa(at, title, shared.scale, shared.simpler_side) for at in places]
    for turn, ((name, decision), along) in enumerate(zip(decisions.items(), axes, strict=True)):
        curve, selection, color = decision.curve, decision.selections[0], pen.colors[turn]
        rows = means.left_to_right(along, decision.front)
        if band is not None:  # by default only the best's bar, since two sets muddy each other
            means.draw_spread(pen, curve, along, rows, band, color)
        look = {"color": color, "lw": 1.6, "ls": ("-", *DASHES[1:])[turn], "zorder": 2.6}
        means.join(pen, "line", along, rows, curve.mean, key=str(name), **look)
        short_name = text.shorten(str(name), pen.width / 4, pen.font)
        owner = short_name.replace(r"\$", "$") + " "
        draw_threshold(
            pen, placer, selection, along, rows, owner=owner, color=color, ls=(0, (1, 2))
        )
        draw_marked_points(pen, decision, along, color)
        x = along.at[selection.chosen.position]
        line = pen.ax.axvline(x, color=color, ls=DASHES[0], lw=pen.scale, marker="", zorder=2)
        size = number(selection.chosen.size)
        label = pen.label("chosen_label", f"{short_name}: {size}", color, bbox=pen.backing)
        placer.uprights.append((pen.add("chosen_line", line), label))
    rules = {decision.selections[0].rule.label for decision in decisions.values()}
    margin = rules.pop() if len(rules) == 1 else "margin"
    pen.explain(words.best_word(curves[0]), "best")
    pen.explain(f"{margin} choice", "chosen")
    leave_out_far(pen, list(zip(curves, axes, strict=True)), up.cutoff)
    draw_legend(pen, placer)
    placer.make_room()
