"""The "grid": a heatmap of two parameters, with the region inside the threshold outlined."""

import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap, Normalize, TwoSlopeNorm
from matplotlib.text import Text
from matplotlib.transforms import Bbox, TransformedBbox, offset_copy

from onese.core import Curve
from onese.core.columns import codes, dense_rank
from onese.figures import text
from onese.figures.error_curve import threshold_look
from onese.figures.markers import draw_markers
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.positions import XPositions
from onese.figures.searches import key, parameters, room
from onese.figures.ticks import RoomyLocator, tick_font, use_plain_ticks
from onese.figures.xaxis import draw_x_axis, label_with_cue
from onese.figures.yaxis import YScale
from onese.reports import words

_MOST_NUMBERS = 400


def filled_share(curve: Curve) -> float:
    """Return the share of a grid's cells that have a candidate; 0 if these make no grid."""
    columns = [curve.params[name] for name in parameters.varied_params(curve)]
    if len(columns) != 2 or dense_rank(columns).max() + 1 < len(curve):
        return 0
    return len(curve) / np.prod([codes(column).max() + 1 for column in columns])


def draw_grid(panel: Panel, marks: Marks, y_scale: YScale, may_grow: bool) -> list[Panel]:
    """Draw a cell for each candidate, with its mean where that fits and else a colour bar."""
    ax, curve, em = panel.ax, marks.curve, panel.font.get_size_in_points()
    params = parameters.varied_params(curve)
    xs, ys = (parameters.place(marks, param, "even") for param in params)
    n_columns, n_rows = len(xs.named), len(ys.named)
    cells = ys.at.astype(int), xs.at.astype(int)
    _draw_axes(panel, marks, xs, ys, 0.7 * panel.width if may_grow else 0.4 * panel.height)

    mesh = _draw_cells(panel, marks, cells, y_scale.cutoff)
    for number, threshold in enumerate(marks.thresholds, start=1):
        inside = np.zeros((n_rows, n_columns), dtype=bool)
        inside[cells] = threshold.inside
        look = threshold_look(panel, marks, number)
        line = panel.line("threshold", *_outline(inside), lw=1.3, zorder=2.4, **look)
        line.set_clip_box(TransformedBbox(Bbox.unit().padded(0.01), ax.transAxes))  # whole at edges
    for places, draw in ((xs, ax.vlines), (ys, ax.hlines)):
        if places.simpler_side and places.unordered:  # the arrow says nothing of these values
            across = (n_rows if places is xs else n_columns) - 0.5
            gap = draw(min(places.unordered) - 0.5, -0.5, across, color=panel.paper, lw=4, zorder=2)
            panel.add("axis_break", gap)
    if curve.failed.any():
        panel.line("failed", xs.at[curve.failed], ys.at[curve.failed], **panel.cross)
    draw_markers(panel, marks, xs.at, ys.at)

    title = key.Entry("legend", f"{words.metric_name(curve)} ({curve.splits.name})")
    names = parameters.settings(curve, marks.positions, params)
    above = key.draw_key(
        panel,
        [title, *key.explain(panel, marks, names)],
        np.inf if may_grow else 0.4 * panel.height,
    )
    label_font = ax.yaxis.label.get_fontproperties()
    if may_grow:
        tall = np.clip(2.7 * em * n_rows, 0.3 * panel.width, 0.8 * panel.width)
        for_name = min(text.width(text.literal(ys.name), label_font), 0.7 * panel.width)
        room.grow(panel, above + max(tall, for_name))
    cell = np.array([panel.width / n_columns, (panel.height - above) / n_rows])
    if not _write_means(panel, marks, xs, ys, cell):
        if may_grow:
            room.grow(panel, panel.height + 2.6 * em)
        above += _draw_colorbar(panel, marks, mesh, above)
        dots = {"marker": "o", "ms": min(cell.min() / 3.5, 3), "mew": 0, "color": panel.ink}
        panel.line("eligible", xs.at[marks.inside], ys.at[marks.inside], **dots)
    room.Headroom(ax, n_rows, above)
    label_with_cue(ax.yaxis, ys.name, ys.simpler_side, panel.height - above + 4 * em)
    ax.yaxis.label.set_y(max(0.5 - above / panel.height / 2, 0.1))
    return []


def _draw_axes(panel: Panel, marks: Marks, xs: XPositions, ys: XPositions, tall: float) -> None:
    """Set the ticks of cells that will be about so ``tall``, and the x label."""
    ax, curve, (x_param, y_param) = panel.ax, marks.curve, parameters.varied_params(marks.curve)
    ax.set_frame_on(False)
    ax.grid(False)
    ax.tick_params(which="both", top=False, right=False, length=0)
    room.match_ticks(panel)
    font = tick_font(ax.yaxis)
    em = font.get_size_in_points()
    if names := parameters.tick_names(curve, y_param, ys, np.inf, panel):
        labels = [text.shorten(name, max(0.35 * panel.width, 10 * em), font) for name in names]
        step = int(np.ceil(1.2 * em * len(names) / tall))
        ax.set_yticks(range(0, len(labels), step), labels[::step], **text.PLAIN)
        room.give_up(panel, left=max(text.width(label, font) for label in labels) - 3 * em)
    else:
        use_plain_ticks(ax.yaxis, RoomyLocator("even", preferred=sorted(ys.named)), ys.named)
    draw_x_axis(panel, xs)
    ax.set_xlim(-0.5, len(xs.named) - 0.5)
    if names := parameters.tick_names(curve, x_param, xs, 0.9 * panel.width, panel):
        room.give_up(panel, below=parameters.name_ticks(panel, names) - 1.3 * em)


def _draw_cells(
    panel: Panel, marks: Marks, cells: tuple[np.ndarray, np.ndarray], cutoff: float
) -> QuadMesh:
    """Colour the better cells more strongly. Outliers have the palest colour."""
    curve = marks.curve
    means = np.full([index.max() + 1 for index in cells], np.nan)
    means[cells] = curve.mean
    near = curve.mean[curve.loss <= cutoff]
    low, high = near.min(), near.max()
    norm, strengths = Normalize(low, high), [(0.0, 0.05), (1.0, 0.65)]
    if marks.thresholds and not isinstance(level := marks.thresholds[0].value, np.ndarray):
        # Half the colours for each side, with a step just outside the threshold.
        nudge = 1e-9 * max(abs(low), abs(high)) or 1e-9
        level += -nudge if curve.greater_is_better else nudge
        norm = TwoSlopeNorm(level, min(low, level - nudge), max(high, level + nudge))
        strengths = [(0, 0.04), (0.5, 0.34), (0.5, 0.52), (1, 0.68)]
    shades = [(at, panel.faint(strength, panel.colors[0])) for at, strength in strengths]
    colors = LinearSegmentedColormap.from_list("", shades)
    edges = (np.arange(n + 1) - 0.5 for n in means.shape[::-1])
    mesh = panel.ax.pcolormesh(
        *edges,
        means,
        shading="flat",
        norm=norm,
        cmap=colors if curve.greater_is_better else colors.reversed(),
    )
    mesh.set_rasterized(means.size > 2500)
    return panel.add("cells", mesh)


def _outline(inside: np.ndarray) -> np.ndarray:
    """Return the x and y of a region's border, as straight runs parted by NaN."""

    def level_runs(region: np.ndarray) -> np.ndarray:
        is_border = np.diff(np.pad(region, 1), axis=0)
        y, x = np.nonzero(np.diff(is_border, axis=1))  # each run's start, then its end
        return np.insert(np.array([x, y]) - 0.5, np.arange(2, len(x) + 1, 2), np.nan, axis=1)

    return np.hstack([level_runs(inside), level_runs(inside.T)[::-1]])


def _write_means(
    panel: Panel, marks: Marks, xs: XPositions, ys: XPositions, cell: np.ndarray
) -> bool:
    """Write each mean in its cell, bold inside the threshold. Return whether they fit."""
    curve, ax, font = marks.curve, panel.ax, panel.font.copy()
    if len(curve) > _MOST_NUMBERS or panel.style.get("cell_labels") is False:
        return False
    means = {row: key.mean_text(marks, curve.mean[row]) for row in np.flatnonzero(~curve.failed)}
    font.set_weight("bold")
    em = font.get_size_in_points()
    widest = text.width(max(means.values(), key=len), font) / em
    marker = panel.scale * (9 + 3 * max(map(marks.positions.count, marks.positions)) - 3)
    stacked = min(cell[0] / (widest + 0.3), (cell[1] - marker) / 1.25, em)
    abreast = min((cell[0] - marker - 2) / (widest + 0.3), cell[1] / 1.3, em)
    if (size := max(stacked, abreast)) < min(key.LEAST_FONT, em):
        return False
    # In a marked cell, the marker and the number each move aside for the other.
    way = np.array([0, -1] if stacked >= abreast else [1, 0])
    length = size * (1 if stacked >= abreast else widest + 0.2)
    for_number, for_marker = (
        offset_copy(
            ax.transData, ax.get_figure(root=True), way[0] * shift / 2, way[1] * shift / 2, "points"
        )
        for shift in (marker, -length)
    )
    for line in (*panel.artists["best"], *panel.artists.get("chosen", ())):
        line.set_transform(for_marker)
    font.set_size(size)
    plain = font.copy()
    plain.set_weight("normal")
    for row, mean in means.items():
        is_strong = marks.inside[row] or row == marks.best
        label = Text(
            xs.at[row],
            ys.at[row],
            mean,
            color=panel.ink if is_strong else panel.faint(0.8),
            fontproperties=font if is_strong else plain,
            horizontalalignment="center",
            verticalalignment="center_baseline",
            transform=for_number if row in marks.positions else ax.transData,
            in_layout=False,
            **text.PLAIN,
        )
        panel.add("cell_labels", ax.add_artist(label))
    return True


def _draw_colorbar(panel: Panel, marks: Marks, mesh: QuadMesh, above: float) -> float:
    """Draw the colours' scale under the key. Return its height in points."""
    ax, norm, em = panel.ax, mesh.norm, panel.font.get_size_in_points()
    assert isinstance(norm, Normalize) and norm.vmin is not None and norm.vmax is not None
    if panel.style.get("colorbar") is False or norm.vmin == norm.vmax:
        return 0
    bounds = (3 * em, -above - 0.7 * em, min(panel.width - 6 * em, 18 * em), 0.7 * em)
    inset = ax.inset_axes(bounds, transform=key.from_corner(ax))
    levels = [norm.vmin, *([norm.vcenter] if isinstance(norm, TwoSlopeNorm) else []), norm.vmax]
    bar = Colorbar(inset, mesh, orientation="horizontal")
    labels = [key.mean_text(marks, level) for level in levels]
    if not all(norm.vmin <= mean <= norm.vmax for mean in marks.curve.mean[~marks.curve.failed]):
        end = 0 if marks.curve.greater_is_better else -1
        labels[end] = f"{'≥' if end else '≤'} {labels[end]}"
    bar.set_ticks(levels, labels=labels, fontproperties=panel.font, **text.PLAIN)
    bar.minorticks_off()
    inset.tick_params(length=0.25 * em, pad=0.2 * em)
    panel.add("colorbar", inset)
    return 2.6 * em
