"""``plot_path``: coefficient paths, with the decision on them."""

from typing import Any

import numpy as np

from onese.core import Curve
from onese.core.checks import one_of
from onese.core.names import bare
from onese.figures import means, text
from onese.figures.free_space import LEADER
from onese.figures.markers import draw_marker_lines
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.ticks import use_plain_ticks
from onese.figures.xaxis import XPositions, draw_x_axis
from onese.figures.yaxis import label_y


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
    panel: Panel,
    marks: Marks,
    xs: XPositions,
    coefs: np.ndarray,
    name: str,
    colors: dict[str, Any],
    *,
    labelled: bool = True,
) -> None:
    """Draw the paths and the marker lines. Call ``layout.make_room`` afterwards.

    ``colors`` remembers each feature's look, so that it can keep it from panel to panel.
    """
    draw_x_axis(panel, xs, has_gutter=True)
    use_plain_ticks(panel.ax.yaxis)
    label_y(panel, name)
    rows = means.left_to_right(xs, marks.in_chosen_group & ~np.isnan(coefs).any(axis=1))
    at_choice = np.abs(coefs[marks.choice])
    kept = np.argsort(-at_choice, kind="stable")[: np.count_nonzero(at_choice)]
    named = kept[: int(0.72 * panel.height / (text.LINE_HEIGHT * _name_size(panel)))]
    unnamed = coefs[rows].any(axis=0)
    unnamed[named] = False

    panel.line(
        "zero_line", xs.at[rows[[0, -1]]], [0, 0], color=panel.faint(0.5), lw=0.6, zorder=1.6
    )
    if unnamed.any():
        faint = {"color": panel.faint(0.3), "zorder": 1.7, "rasterized": bool(unnamed.sum() > 500)}
        means.join(panel, "other_paths", xs, rows, coefs[:, unnamed], **faint)
    if named.size:
        _draw_named(panel, marks.curve, xs, rows, coefs, named, colors)
    if len(named) < len(kept):
        notice = f"largest {len(named)}\nof {len(kept):,} named"
        look = {"size": _name_size(panel), "bbox": panel.backing}
        panel.layout.floating.append(panel.label("notice", notice, panel.faint(0.7), **look))
    draw_marker_lines(panel, marks, xs, labelled=labelled)


def _name_size(panel: Panel) -> float:
    return max(0.88 * panel.font.get_size_in_points(), 6.5)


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
    panel: Panel,
    curve: Curve,
    xs: XPositions,
    rows: np.ndarray,
    coefs: np.ndarray,
    named: np.ndarray,
    colors: dict[str, Any],
) -> None:
    font = panel.font.copy()
    font.set_size(_name_size(panel))
    side = -xs.simpler_side or 1  # names go at the complex end, where paths fan out
    end = rows[0 if side < 0 else -1]
    panel.layout.names_side = side
    palette = [panel.colors[0], *panel.colors[2:]]  # all but the markers' own
    # Neighbours in the stack of names look different.
    named = named[np.argsort(coefs[end, named], kind="stable")]
    names = [curve.feature_names[i] if curve.feature_names else f"x{i}" for i in named]
    short_names = _short_names(names, 0.3 * panel.width, font)
    for turn, (feature, name) in enumerate(zip(named, short_names, strict=True)):
        dashes = ("-", (0, (4, 1.2)), (0, (1.5, 1)))[turn // len(palette) % 3]
        color, dashes = colors.setdefault(names[turn], (palette[turn % len(palette)], dashes))
        look = {"color": color, "ls": dashes, "marker": "o" if len(rows) == 1 else "none"}
        means.join(panel, "paths", xs, rows, coefs[:, feature], lw=1.4, zorder=2.6, **look)
        label = panel.label("path_labels", name, color, fontproperties=font)
        start = np.repeat([[xs.at[end]], [coefs[end, feature]]], 2, axis=1)
        leader = panel.line("leaders", *start, color=panel.faint(0.6, color), lw=0.6)
        leader.set_visible(leader.get_visible() and label.get_visible())
        panel.layout.path_names.append((label, leader))
    widest = max(text.width(label.get_text(), font) for label, _ in panel.layout.path_names)
    share = min((widest + LEADER) / (0.92 * panel.width) - 0.03, 0.6)
    distance = xs.to_even(xs.at[rows])
    gutter = side * share / (1 - share) * (np.ptp(distance) or 1)
    edge = xs.from_even(xs.to_even(xs.at[end]) + gutter)
    panel.ax.update_datalim([(float(edge), 0)], updatey=False)
