"""``plot_path``: coefficient paths, with the decision on them."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from onese.core import Curve
from onese.core.checks import one_of
from onese.core.names import bare
from onese.figures import canvas, means, text
from onese.figures.abscissa import Abscissa, abscissa, by_size, draw_axis
from onese.figures.decision import SelectionDisplay, check_keywords
from onese.figures.marks import Decision, Rules, draw_sizes, draw_uprights
from onese.figures.ordinate import label_y
from onese.figures.page import LEADER
from onese.figures.placement import Placer
from onese.figures.theme import Pen, Style, check_style
from onese.figures.ticks import use_plain_ticks
from onese.sources.read import as_curve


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
    decision = Decision.of(as_curve(source, X, y, **how), rule)
    coefs, name = coefficients_of(decision.curve, output)
    if against == "l1":
        norm = by_size(np.abs(coefs).sum(axis=1), "L1 norm of the coefficients", xscale or "linear")
        along = replace(norm, shows_size=False)
    else:
        along = abscissa(decision.curve, against, xscale)
    with canvas.single(ax, width) as ax:
        pen = Pen(ax, style)
        placer = draw_paths(pen, decision, along, coefs, name, {})
        draw_sizes(pen, decision, along, np.flatnonzero(decision.front))
        placer.make_room()
    return SelectionDisplay([pen], decision)


def coefficients_of(curve: Curve, output: int | None) -> tuple[np.ndarray, str]:
    """Return one value per candidate and feature, and its name."""
    if curve.coefs is None or np.isnan(curve.coefs[~curve.failed]).any():
        raise ValueError(
            "This source holds no full coefficient paths. Pass a linear model's search together "
            "with X and y, or use ElasticNetPathCV or LogisticPathCV."
        )
    coefs = curve.coefs if curve.coefs.ndim == 3 else curve.coefs[:, None]
    one_of(output, "output", (None, *range(coefs.shape[1])))
    if coefs.shape[1] == 1:
        return coefs[:, 0], "Coefficient"
    if output is None:
        return np.linalg.norm(coefs, axis=1), f"Norm of the {coefs.shape[1]} coefficients"
    return coefs[:, output], f"Coefficient for output {output}"


def draw_paths(
    pen: Pen,
    decision: Decision,
    along: Abscissa,
    coefs: np.ndarray,
    name: str,
    colors: dict[str, Any],
    *,
    labelled: bool = True,
) -> Placer:
    """Draw the paths and the marker lines. Call the placer's ``make_room`` afterwards.

    ``colors`` remembers each feature's look, so that it can keep it from panel to panel.
    """
    placer = Placer(pen)
    draw_axis(pen, along, has_gutter=True)
    use_plain_ticks(pen.ax.yaxis)
    label_y(pen, name)
    rows = means.left_to_right(along, decision.front & ~np.isnan(coefs).any(axis=1))
    at_choice = np.abs(coefs[decision.choice])
    kept = np.argsort(-at_choice, kind="stable")[: np.count_nonzero(at_choice)]
    named = kept[: int(0.72 * pen.height / (text.LINE_HEIGHT * _name_size(pen)))]
    unnamed = coefs[rows].any(axis=0)
    unnamed[named] = False

    pen.line("zero_line", along.at[rows[[0, -1]]], [0, 0], color=pen.faint(0.5), lw=0.6, zorder=1.6)
    if unnamed.any():
        faint = {"color": pen.faint(0.3), "zorder": 1.7, "rasterized": bool(unnamed.sum() > 500)}
        means.join(pen, "other_paths", along, rows, coefs[:, unnamed], **faint)
    if named.size:
        _draw_named(pen, placer, decision.curve, along, rows, coefs, named, colors)
    if len(named) < len(kept):
        notice = f"largest {len(named)}\nof {len(kept):,} named"
        look = {"size": _name_size(pen), "bbox": pen.backing}
        placer.loose.append(pen.label("notice", notice, pen.faint(0.7), **look))
    draw_uprights(pen, placer, decision, along, labelled=labelled)
    return placer


def _name_size(pen: Pen) -> float:
    return max(0.88 * pen.font.get_size_in_points(), 6.5)


def _short_names(names: list[str], room: float, font: Any) -> list[str]:
    """Drop a ColumnTransformer's prefixes, and shorten names, as far as they stay distinct."""
    without_prefix = [bare(name) for name in names]
    names = without_prefix if len(set(without_prefix)) == len(set(names)) else names
    for stretch in (1, 1.2, 1.5, np.inf):
        short = [text.shorten(name, stretch * room, font) for name in names]
        if len(set(short)) == len(set(names)):
            break
    return short


def _draw_named(
    pen: Pen,
    placer: Placer,
    curve: Curve,
    along: Abscissa,
    rows: np.ndarray,
    coefs: np.ndarray,
    named: np.ndarray,
    colors: dict[str, Any],
) -> None:
    font = pen.font.copy()
    font.set_size(_name_size(pen))
    side = -along.simpler_side or 1  # names go at the complex end, where paths fan out
    end = rows[0 if side < 0 else -1]
    placer.tag_side = side
    palette = [pen.colors[0], *pen.colors[2:]]  # all but the markers' own
    # Neighbours in the stack of names look different.
    named = named[np.argsort(coefs[end, named], kind="stable")]
    names = [curve.feature_names[i] if curve.feature_names else f"x{i}" for i in named]
    short_names = _short_names(names, 0.3 * pen.width, font)
    for turn, (feature, name) in enumerate(zip(named, short_names, strict=True)):
        dashes = ("-", (0, (4, 1.2)), (0, (1.5, 1)))[turn // len(palette) % 3]
        color, dashes = colors.setdefault(names[turn], (palette[turn % len(palette)], dashes))
        look = {"color": color, "ls": dashes, "marker": "o" if len(rows) == 1 else "none"}
        means.join(pen, "paths", along, rows, coefs[:, feature], lw=1.4, zorder=2.6, **look)
        label = pen.label("path_labels", name, color, fontproperties=font)
        start = np.repeat([[along.at[end]], [coefs[end, feature]]], 2, axis=1)
        leader = pen.line("leaders", *start, color=pen.faint(0.6, color), lw=0.6)
        leader.set_visible(leader.get_visible() and label.get_visible())
        placer.tags.append((label, leader))
    widest = max(text.width(label.get_text(), font) for label, _ in placer.tags)
    share = min((widest + LEADER) / (0.92 * pen.width) - 0.03, 0.6)
    distance = along.evenly(along.at[rows])
    gutter = side * share / (1 - share) * (np.ptp(distance) or 1)
    edge = along.unevenly(along.evenly(along.at[end]) + gutter)
    pen.ax.update_datalim([(float(edge), 0)], updatey=False)
