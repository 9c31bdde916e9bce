"""The "profiles": a panel for each parameter, with every candidate, all inside one Axes."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from onese.core.columns import codes
from onese.figures import means, text
from onese.figures.error_curve import threshold_look
from onese.figures.fitted import FittedFigure
from onese.figures.markers import draw_marked_points
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.figures.positions import XPositions, place_sizes
from onese.figures.searches import key, parameters, room
from onese.figures.searches.ranking import draw_dots
from onese.figures.ticks import PlainFormatter, RoomyLocator, use_plain_ticks
from onese.figures.xaxis import draw_x_axis
from onese.figures.yaxis import YScale, label_errors, leave_out_far
from onese.reports.numbers import number

Place = tuple[int, int, int]  # row, column and span
# In font sizes.
_LEAST_WIDTH, _GAP = 10.5, 1
_PANEL_HEIGHT, _KEY_HEIGHT = 13, 6.5
_ROW_HEIGHT, _LEAST_ROW_HEIGHT = 12.5, 10.0  # a panel with its labels


@dataclass
class Slots:
    """Where the panels lie in their host. Lengths are in points, and hold at any size."""

    host: Axes
    columns: int
    gap: float
    left: float
    top: float = 0
    above: float = 0  # each row of panels
    below: list[float] = field(default_factory=list)  # row by row

    def locate(
        self, row: int, column: int, span: int, ax: Axes, renderer: RendererBase | None
    ) -> Bbox:
        """Return a panel's box, as an Axes locator does."""
        pixels = self.host.figure.dpi / 72
        (left, bottom), (right, top) = self.host.bbox.get_points() / pixels
        pitch = (right - left - self.left + self.gap / 2) / self.columns
        height = max((top - bottom - self.margins()) / len(self.below), 1)
        y = top - self.top - (row + 1) * (self.above + height) - sum(self.below[:row])
        box = np.array([left + self.left + column * pitch, y, span * pitch - self.gap, height])
        return Bbox.from_bounds(*box * pixels).transformed(ax.figure.transSubfigure.inverted())

    def margins(self) -> float:
        """Return the height that the panels themselves don't get."""
        return self.top + len(self.below) * self.above + sum(self.below)


@dataclass
class Profile:
    """What one panel shows."""

    xs: XPositions
    tick_names: list[str]
    marked_values: list[str]


def draw_profiles(whole: Panel, marks: Marks, y_scale: YScale, may_grow: bool) -> list[Panel]:
    """Draw the panels, those of the ordering parameters first. They share the host's y axis."""
    host, curve, em = whole.ax, marks.curve, whole.font.get_size_in_points()
    host.set_frame_on(False)
    host.xaxis.set_visible(False)
    host.grid(False)
    host.tick_params("y", which="both", left=False, right=False, labelleft=False)
    if (scale := y_scale.on(host)) != host.get_yscale():
        host.set_yscale(scale)
    if isinstance(host.figure, FittedFigure):
        whole.width += 4 * em  # the margin that was left for the host's own ticks

    profiles = _profiles(whole, marks)
    near = curve.mean[curve.loss <= y_scale.cutoff]
    likely = MaxNLocator(8, steps=[1, 2, 5]).tick_values(near.min(), near.max())
    ticks = [key.mean_text(marks, near.min()), *PlainFormatter().format_ticks(list(likely))]
    while True:  # in a given space the text shrinks until all rows fit; failing that, some go
        slots = Slots(
            host, 1, _GAP * em, max(text.width(tick, whole.font) for tick in ticks) + 1.2 * em
        )
        places = _arrange(whole, profiles, slots)
        n_rows = max(places)[0] + 1 if may_grow else _rows_that_fit(whole, profiles, places, slots)
        if n_rows > max(places)[0] or em <= key.LEAST_FONT:
            break
        whole.font.set_size(em := max(0.93 * em, key.LEAST_FONT))
        whole.scale = min(whole.scale, em / 9.5)
    slots.below = [0] * n_rows
    shown = {place: each for place, each in zip(places, profiles, strict=True) if place[0] < n_rows}
    panels = [_draw_panel(whole, marks, y_scale, shown[place], slots, place) for place in shown]

    entries = key.explain(panels[0], marks)
    if len(panels) < len(profiles):
        lacking = f"no room for {len(profiles) - len(panels)} more parameters"
        entries.append(key.remark(whole, lacking))
    slots.top = key.draw_key(whole, entries, np.inf if may_grow else _KEY_HEIGHT * em)
    if may_grow:
        room.grow(whole, slots.margins() + n_rows * em * (_PANEL_HEIGHT - min(n_rows, 4)))
    label_errors(whole, [curve], scale)
    for panel, place in zip(panels, shown, strict=True):
        use_plain_ticks(panel.ax.yaxis, host.yaxis.get_major_locator())  # at a panel's height
        panel.ax.apply_aspect(slots.locate(*place, panel.ax, None))
    return panels


def _profiles(whole: Panel, marks: Marks) -> list[Profile]:
    curve, profiles = marks.curve, []
    if curve.order.by == "size" and curve.size is not None:
        sizes = [number(size) for size in curve.size[marks.positions]]
        profiles.append(Profile(place_sizes(curve.size, curve.size_name, None), [], sizes))
    varied = parameters.varied_params(curve)
    for param in dict.fromkeys([*parameters.counted_params(marks), *curve.order.ways, *varied]):
        if param in varied:
            n_values = codes(curve.params[param]).max() + 1
            is_few = n_values <= parameters.FEW_VALUES and n_values < len(curve)
            xs = parameters.place(marks, param, "even" if is_few else None)
            names = parameters.value_names(curve, param, marks.positions)
            across = (_LEAST_WIDTH - _GAP) * whole.font.get_size_in_points()
            profiles.append(
                Profile(xs, parameters.tick_names(curve, param, xs, across, whole), names)
            )
    return profiles


def _arrange(whole: Panel, profiles: list[Profile], slots: Slots) -> list[Place]:
    """Return each panel's row, column and span: in the fewest rows, and then the fewest columns."""
    em, across = whole.font.get_size_in_points(), whole.width - slots.left + slots.gap / 2
    needs = [
        max(
            parameters.level_width(each.tick_names, whole.font),
            min(text.width(text.literal(each.xs.name), whole.font) / 0.9, 20 * em),
        )
        for each in profiles
    ]

    def in_columns(columns: int) -> list[Place]:
        places, used = [], [0] * len(needs)
        for need in needs:
            span = min(int((need + slots.gap) / (across / columns)) + 1, columns)
            row = next(row for row, taken in enumerate(used) if taken + span <= columns)
            places.append((row, used[row], span))
            used[row] += span
        return places

    choices = range(1, max(int(across / (_LEAST_WIDTH * em)), 1) + 1)
    slots.columns = min(choices, key=lambda columns: max(in_columns(columns))[0])
    return in_columns(slots.columns)


def _rows_that_fit(whole: Panel, profiles: list[Profile], places: list[Place], slots: Slots) -> int:
    """Return how many rows of panels the host's height holds, and at least one."""
    em = whole.font.get_size_in_points()
    heights = np.full(max(places)[0] + 1, _ROW_HEIGHT if em > key.LEAST_FONT else _LEAST_ROW_HEIGHT)
    for each, (row, _, _) in zip(profiles, places, strict=True):
        if parameters.level_width(each.tick_names, whole.font) > whole.width - slots.left:
            heights[row] += 9  # its names stand upright
    return max(int(np.searchsorted(em * (_KEY_HEIGHT + heights.cumsum()), whole.height)), 1)


def _pad_ends(panel: Panel, xs: XPositions) -> None:
    """Keep ticks off a panel's ends, where their labels would meet the next panel's."""
    locator = panel.ax.xaxis.get_major_locator()
    margin = min(1.5 * panel.font.get_size_in_points() / panel.width, 0.2)
    panel.ax.set_xmargin(0.04 if xs.scale == "even" else margin)
    if isinstance(locator, RoomyLocator):
        ends = xs.to_even(np.array([np.nanmin(xs.at), np.nanmax(xs.at)]))
        low, high = xs.from_even(ends + np.ptp(ends) * margin * np.array([-0.4, 0.4]))
        locator.span = max(low, locator.span[0]), min(high, locator.span[1])


def _draw_panel(
    whole: Panel,
    marks: Marks,
    y_scale: YScale,
    profile: Profile,
    slots: Slots,
    place: Place,
) -> Panel:
    (row, column, span), xs, curve = place, profile.xs, marks.curve
    font, em = whole.font, whole.font.get_size_in_points()
    ax = whole.ax.inset_axes((0, 0, 1, 1), sharey=whole.ax, facecolor=whole.ax.get_facecolor())
    ax.set(axes_locator=partial(slots.locate, *place), in_layout=False)
    ax.tick_params(labelsize=em, length=em / 3, pad=em / 3, labelleft=column == 0)
    ax.xaxis.label.set_fontsize(em)
    ax.xaxis.labelpad = em / 3
    panel = Panel(ax, whole.style)
    panel.font, panel.scale = font, whole.scale
    panel.width = span * (whole.width - slots.left + slots.gap / 2) / slots.columns - slots.gap
    draw_x_axis(panel, xs)
    _pad_ends(panel, xs)
    ticks = parameters.name_ticks(panel, profile.tick_names) if profile.tick_names else 1.3 * em
    label = text.LINE_HEIGHT * em * (ax.get_xlabel().count("\n") + 1)
    slots.below[row] = max(slots.below[row], ticks + label + em)

    means.draw_failed(panel, curve, xs)
    size = np.clip(40 / np.sqrt(len(curve)), 2.2, 4.5)
    draw_dots(panel, marks, xs.at, curve.mean, size)
    for turn, threshold in enumerate(marks.thresholds, start=1):
        look = threshold_look(panel, marks, turn)
        if isinstance(threshold.value, np.ndarray):
            dashes = {"marker": "_", "ms": 7, "color": look["color"], "zorder": 2.4}
            panel.line("threshold", xs.at, threshold.value, **dashes)
        else:
            across = {"transform": ax.get_yaxis_transform(), "lw": 1, "zorder": 2.4}
            panel.line("threshold", [0, 1], [threshold.value] * 2, **across, **look)
    draw_marked_points(panel, marks, xs)
    leave_out_far(panel, [(curve, xs)], y_scale.cutoff)
    ax.autoscale_view()
    values = [
        entry._replace(phrase=profile.marked_values[marks.positions.index(position)])
        for position, entry in key.marked(panel, marks).items()
    ]
    slots.above = max(slots.above, key.draw_key(panel, values, lift=True) + 0.3 * em)
    return panel
