"""Free space on an Axes, and the search for a label's place in it."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from onese.figures import text
from onese.figures.fitted import size_in_points
from onese.figures.text import Label
from onese.figures.ticks import tick_font

LEADER = 14  # points between a path's end and its name
Box = tuple[float, float, float, float]  # left, bottom, right, top


def extent(label: Label) -> tuple[float, float]:
    """Return a label's width and height."""
    font, content = label.get_fontproperties(), label.get_text()
    lines = content.count("\n") + 1 + 0.2 * ("^{" in content)  # an exponent stands taller
    return text.width(content, font), lines * text.LINE_HEIGHT * font.get_size_in_points()


class FreeSpace:
    """The Axes in points, and what is on it: for each column, the lowest and highest data."""

    def __init__(self, ax: Axes, shrink: float) -> None:
        self.ax = ax
        self.width, self.height = shrink * size_in_points(ax)
        self.clearance = max(2.5, tick_font(ax.xaxis).get_size_in_points() / 4.2)
        self.low = np.full(int(self.width) + 1, np.inf)
        self.high = np.full(int(self.width) + 1, -np.inf)
        self.vlines: list[float] = []
        self.hlines: list[float] = []
        self.taken: list[Box] = []
        self._reserved: list[Box] = []
        self.legend_corner: tuple[float, float] | None = None  # as fractions of the Axes

    def points(self, artist: Line2D | Patch) -> np.ndarray:
        """Return an artist's vertices, in points from the lower left corner."""
        vertices = artist.get_xydata() if isinstance(artist, Line2D) else artist.get_path().vertices
        return self._from_pixels(artist.get_transform().transform(vertices))

    def _from_pixels(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.ax.bbox.min) / self.ax.bbox.size * (self.width, self.height)

    def reserve(self, item: Label | Legend, renderer: RendererBase | None) -> None:
        """Keep other labels off one that the user has placed."""
        left, bottom, right, top = self._from_pixels(
            item.get_window_extent(renderer).get_points()
        ).flat
        self._reserved.append((left, bottom, right, top))

    def add_data(self, artists: Iterable[Line2D | Patch]) -> None:
        """Record where these artists lie, so that labels can avoid them."""
        for artist in artists:
            if not artist.get_visible():
                continue
            points, radius = self.points(artist), 0.0
            if isinstance(artist, Line2D) and artist.get_linestyle() == "None":
                radius = artist.get_markersize() / 2
                points = np.vstack([points - (radius, 0), points, points + np.array([radius, 0])])
            else:
                points = np.vstack([points, self._between(points[:-1], points[1:])])
            x, y = points.T
            shown = (x >= 0) & (x <= self.width) & np.isfinite(y)
            columns = x[shown].astype(int)
            np.minimum.at(self.low, columns, y[shown] - radius)
            np.maximum.at(self.high, columns, y[shown] + radius)

    def _between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return the points where segments cross whole-numbered columns."""
        ends = np.nan_to_num(np.sort([start[:, 0], end[:, 0]], axis=0)).clip(0, self.width)
        first, last = np.ceil(ends).astype(int)
        counts = np.where(np.isfinite(start + end).all(axis=1), last - first, 0)
        segment = np.repeat(np.arange(len(counts)), counts)
        x = first[segment] + np.arange(len(segment)) - (np.cumsum(counts) - counts)[segment]
        start, run = start[segment], (end - start)[segment]
        y = start[:, 1] + (x - start[:, 0]) * run[:, 1] / run[:, 0]
        # A crossing counts for the columns on both sides, or a steep line would leave a gap.
        return np.column_stack([np.r_[x, x - 0.5], np.r_[y, y]])

    def is_free(self, box: Box, *, of_data: bool = True) -> bool:
        """Tell whether a box is inside the Axes and clear of labels, and by default of data."""
        left, bottom, right, top = box
        if left < 1 or bottom < 1 or right > self.width - 1 or top > self.height - 1:
            return False
        gap = 2 * self.clearance
        for x0, y0, x1, y1 in (*self.taken, *self._reserved):
            if left - gap < x1 and x0 < right + gap and bottom < y1 and y0 < top:
                return False
        if not of_data:
            return True
        if any(bottom - 0.5 < y < top + 0.5 for y in self.hlines):
            return False
        columns = slice(max(int(left - self.clearance), 0), int(right + self.clearance) + 1)
        return bool(((self.high[columns] < bottom - 1) | (self.low[columns] > top + 1)).all())

    def crossings(self, left: float, right: float) -> int:
        """Count the vertical lines between two x positions."""
        return sum(left - self.clearance < x < right + self.clearance for x in self.vlines)

    def rows(self, height: float) -> Iterator[tuple[int, float]]:
        """Yield each row's number and its bottom, from the top down."""
        yield from enumerate(
            np.arange(self.height - height - 1.4 * self.clearance, 1, -height - 1.0)
        )

    def claim(
        self, options: Iterable[tuple[float, Box, str]], *, of_data: bool = True
    ) -> tuple[float, Box, str] | None:
        """Take the cheapest box that is free: of other labels, and by default of data too."""
        for option in sorted(options):
            if self.is_free(option[1], of_data=of_data):
                self.taken.append(option[1])
                return option
        return None

    def put(self, label: Label, box: Box, align: str) -> None:
        # Anchored on the side of its line, since the measured width is generous.
        x = {"left": box[0], "center": (box[0] + box[2]) / 2, "right": box[2]}[align]
        label.place(x / self.width, (box[1] + box[3]) / 2 / self.height, ha=align, va="center")

    def sides(self, label: Label, x: float) -> list[tuple[float, float, str]]:
        """Return the cost, left edge and alignment of each way to set a label by its line."""
        width, gap = extent(label)[0], 1.5 * self.clearance
        inward = 0.1 * np.sign(np.mean(self.vlines or [x]) - x)
        ways = [(inward, x + gap, "left"), (-inward, x - gap - width, "right")]
        ways = [way for way in ways if 1 <= way[1] <= self.width - width - 1]
        ways.append((3, np.clip(x - width / 2, 1.5, max(self.width - width - 1.5, 1.5)), "center"))
        return [(cost + 4 * self.crossings(at, at + width), at, align) for cost, at, align in ways]

    def ceiling(self, x: float) -> float:
        """Return how high a vertical line can reach before it meets a label."""
        met = (y0 - 1 for x0, y0, x1, _ in self.taken if x0 - 2 < x < x1 + 2)
        return min(met, default=self.height)

    def beside_vline(self, label: Label, x: float) -> bool:
        """Place a vertical line's label; tell whether it found room at the top."""
        (width, height), ceiling = extent(label), self.ceiling(x)
        options = [
            (
                row + cost + 20 * (y + height > ceiling + 1),
                (left, y, left + width, y + height),
                align,
            )
            for cost, left, align in self.sides(label, x)
            for row, y in self.rows(height)
        ]
        found = self.claim(options)
        if options:
            self.put(label, *(found or self.claim(options, of_data=False) or min(options))[1:])
        return found is not None and self._is_above_data(found[1], x)

    def _is_above_data(self, box: Box, x: float) -> bool:
        above = sum(top - bottom + 3 for _, bottom, _, top in self.taken[:-1] if bottom > box[1])
        on_line = self.high[max(int(x) - 2, 0) : int(x) + 3]
        is_high = self.height - box[3] < above + box[3] - box[1]
        return is_high and box[1] > max([0, *self.hlines, *on_line[on_line < self.height]])

    def beside_hline(self, label: Label, y: float) -> bool:
        """Place a horizontal line's label, and tell whether there was room."""
        label.set_text(re.sub(r"\n(?=[+−] )", " ", label.get_text()))
        width, height = extent(label)
        last = self.width - width - 2 * self.clearance
        options = []
        for left in np.linspace(2 * self.clearance, last, 13) if last > 2 * self.clearance else ():
            if self.crossings(left, left + width):
                continue
            from_edge = min(left, last - left + 6) / self.width
            align = "left" if left <= last / 2 else "right"
            for lift in np.arange(1, 0.9 * height, 2):
                for bottom, cost in ((y + lift, 0), (y - lift - height, 0.2)):
                    middle = bottom + height / 2  # it must be plain which line is meant
                    if all(abs(other - middle) >= abs(y - middle) for other in self.hlines):
                        box = (left, bottom, left + width, bottom + height)
                        options.append((from_edge + cost + lift / height, box, align))
        found = self.claim(options)
        if found:
            self.put(label, *found[1:])
        return found is not None

    def in_right_margin(self, labels: list[tuple[Label, float]]) -> None:
        """Set labels at their lines' ends, where nothing can be in the way."""
        for label, _ in labels:
            label.set_text(re.sub(r" (?=[+−] )", "\n", label.get_text()))
        heights = [extent(label)[1] for label, _ in labels]
        centres = text.spread([y for _, y in labels], heights, -8, self.height)
        for (label, _), y in zip(labels, centres, strict=True):
            self.put(label, (self.width + self.clearance, y, self.width, y), "left")

    def anywhere(self, item: Label | Legend, renderer: RendererBase | None) -> bool:
        """Place a remark or a legend near a corner, and tell whether there was room."""
        if isinstance(item, Label):
            width, height = extent(item)
        else:
            width, height = (
                np.array(item.get_window_extent(renderer).size) * 72 / self.ax.figure.dpi
            )
        last = max(self.width - width - self.clearance, 1)
        top = max(self.height - height - self.clearance, 1)
        options = [
            (
                min(left, last - left) / self.width
                + min(top - y, y + 30) / self.height
                + 2 * self.crossings(left, left + width),
                (left, y, left + width, y + height),
                "left",
            )
            for left in (*np.linspace(min(self.clearance, last), last, 9), *np.add(self.vlines, 4))
            for y in np.linspace(min(self.clearance, top), top, 16)
        ]
        found = self.claim(options)
        if isinstance(item, Label):
            self.put(item, *(found or self.claim(options, of_data=False) or min(options))[1:])
            return found is not None
        if found is None or found[0] >= 2:  # a legend would hide a marker's line
            return False
        self._put_legend(item, found[1][0] / self.width, found[1][1] / self.height)
        return True

    def beneath(self, legend: Legend, renderer: RendererBase | None) -> None:
        """Set a legend under the x axis's label."""
        axes, own = self.ax.bbox, legend.get_window_extent(renderer)
        floor = (self.ax.xaxis.get_tightbbox(renderer) or axes).y0
        bottom = min(floor, axes.y0) - axes.y0 - own.height - 3 * self.ax.figure.dpi / 72
        share = own.width / axes.width
        self._put_legend(legend, min(0.5 - share / 2, 1 - share), bottom / axes.height)

    def _put_legend(self, legend: Legend, left: float, bottom: float) -> None:
        self.legend_corner = (float(left), float(bottom))
        legend.set_loc(self.legend_corner)

    def name_ends(self, names: list[tuple[Label, Line2D]], side: int, *, outside: bool) -> None:
        """Stack names beside the ends of their paths, each on a leader that starts there."""
        ends = np.array([self.points(leader)[0] for _, leader in names])
        extents = np.array([extent(label) for label, _ in names])
        heights = text.spread(ends[:, 1], 0.92 * extents[:, 1], 2, self.height - 2)
        to_data = self.ax.transAxes + self.ax.transData.inverted()
        for (label, leader), (x, _), (width, height), y in zip(
            names, ends, extents, heights, strict=True
        ):
            in_view = 0 <= x <= self.width
            if outside:
                x = self.width - LEADER / 2 if side > 0 else LEADER / 2
            left = x + LEADER if side > 0 else x - LEADER - width
            self.taken.append((left, y - height / 2, left + width, y + height / 2))
            self.put(label, self.taken[-1], "left" if side > 0 else "right")
            tip = to_data.transform(((x + side * (LEADER - 2)) / self.width, y / self.height))
            if not in_view:
                label.place(np.nan, np.nan)
            if label.is_moved or not in_view:
                tip *= np.nan
            leader.set_data(np.transpose([np.asarray(leader.get_xydata())[0], tip]))
