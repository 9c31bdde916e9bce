"""Ticks that read as plain numbers and thin out rather than collide."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import Locator, MaxNLocator, NullLocator, ScalarFormatter

from onese.figures import text
from onese.figures.fitted import size_in_points
from onese.reports.numbers import distinct

_LADDERS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))  # ticks in each power of ten
_LEAST_TICKS = 3  # if they fit


def tick_font(axis: Axis) -> FontProperties:
    """Return the font of an axis's tick labels."""
    return axis.get_major_ticks(1)[0].label1.get_fontproperties()


def typeset(number: str) -> str:
    """Give a formatted number a true minus sign and a raised exponent."""
    mantissa, _, exponent = number.partition("e")
    if not exponent:
        return number.replace("-", "−")
    factor = "" if mantissa == "1" else rf"{mantissa}{{\times}}"
    return rf"$\mathdefault{{{factor}10^{{{int(exponent)}}}}}$"


class PlainFormatter(ScalarFormatter):
    """Numbers with thousands separators and no offset; ``named`` positions show their value.

    After ``ax.ticklabel_format(...)`` the numbers are matplotlib's own.
    """

    def __init__(self, named: dict[float, object] | None = None) -> None:
        super().__init__()
        self.set_usetex(False)
        self.named, self._is_plain = named or {}, True

    def set_scientific(self, b: bool) -> None:
        super().set_scientific(b)
        self._is_plain = False

    def set_powerlimits(self, lims: tuple[int, int]) -> None:
        super().set_powerlimits(lims)
        self._is_plain = False

    def set_useOffset(self, val: bool | float) -> None:
        super().set_useOffset(val)
        if val:
            self._is_plain = False

    def set_useLocale(self, val: bool | None) -> None:
        super().set_useLocale(val)
        if val:
            self._is_plain = False

    def __call__(self, x: float, pos: int | None = None) -> str:
        return (
            self.format_ticks([x])[0] if self._is_plain or x in self.named else super().__call__(x)
        )

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        named = [value for value in values if value in self.named]
        numbers = [value for value in values if value not in self.named]
        labels = dict(zip(named, self._names([self.named[at] for at in named]), strict=True))
        labels |= zip(numbers, self._numbers(np.array(numbers, dtype=float)), strict=True)
        return [labels[value] for value in values]

    def _names(self, values: list[object]) -> list[str]:
        return [
            typeset(name) if isinstance(value, float | int) else text.literal(_clipped(name))
            for value, name in zip(values, distinct(values, 2), strict=True)
        ]

    def _numbers(self, values: np.ndarray) -> list[str]:
        if not self._is_plain:
            self.set_locs(values.tolist())
            return [self(value) for value in values]
        sizes = np.abs(values[np.abs(values) > 0])
        if not sizes.size:
            return ["0"] * len(values)
        on_log = isinstance(self.axis, Axis) and self.axis.get_scale() == "log"
        if on_log:
            if sizes.min() < 0.99e-4 or sizes.max() > 9.9e5:
                return [typeset(re.sub(r"\.?0*e", "e", f"{value:.11e}")) for value in values]
            return [f"{value:,.12g}" for value in values]
        power = 0 if 1e-3 <= sizes.max() <= 1e7 else int(f"{sizes.max():e}".partition("e")[2])
        values = values / 10.0**power
        slack = (1e-13 if len(values) > 1 else 1e-4) * np.abs(values).max()
        decimals = next(d for d in count() if np.abs(values.round(d) - values).max() <= slack)
        if not power:
            return [typeset(f"{value:z,.{decimals}f}") for value in values]
        return [typeset(f"{v:.{decimals}f}e{power}") if abs(v) > slack else "0" for v in values]


def _clipped(name: str, letters: int = 24) -> str:
    return name if len(name) <= letters else f"{name[: letters - 9]}…{name[-8:]}"


class RoomyLocator(Locator):
    """The densest round ticks whose labels keep apart, at the size the Axes has when drawn.

    Round ticks stay inside ``span``. ``extra`` ticks, for 0 on a log axis or for "no limit",
    always show. ``preferred`` ones replace the round ticks if there is room.
    """

    axis: Axis
    nbins: int | None = None

    def __init__(
        self,
        scale: str = "linear",
        span: tuple[float, float] = (-np.inf, np.inf),
        extra: Sequence[float] = (),
        preferred: Sequence[float] = (),
    ) -> None:
        self.scale, self.span, self.extra, self.preferred = scale, span, extra, preferred

    def set_params(self, nbins: int | None = None, **others: object) -> None:
        """Take ``nbins`` from ``ax.locator_params``."""
        self.nbins = nbins

    def __call__(self) -> np.ndarray:  # type: ignore[override]
        return self.tick_values(*self.axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> np.ndarray:  # type: ignore[override]
        low, high = sorted((vmin, vmax))
        font = tick_font(self.axis)
        em, is_x = font.get_size_in_points(), self.axis is self.axis.axes.xaxis
        length = size_in_points(self.axis.axes)[0 if is_x else 1]
        forward = self.axis.get_transform().transform
        per_unit = length / np.ptp(forward([low, high]))
        extra = np.array([at for at in self.extra if low <= at <= high])
        most = self.nbins or int(np.clip(length / (em * (4.5 if is_x else 2.4)), 3, 8))
        low, high = max(low, self.span[0]), min(high, self.span[1])
        if low > high:
            return extra
        for ticks in self._proposals(low, high, most, length / em):
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            for at in extra:
                ticks = ticks[np.abs(forward(ticks) - forward([at])) * per_unit > 2.4 * em]
            ticks = np.sort(np.append(ticks, extra))
            room = np.full(len(ticks), 1.1 * em)
            if is_x and not self.axis.get_major_ticks(1)[0].label1.get_rotation():
                labels = self.axis.get_major_formatter().format_ticks(ticks.tolist())
                room = np.array([text.width(label, font) + 0.7 * em for label in labels])
            if (np.diff(forward(ticks)) * per_unit >= (room[1:] + room[:-1]) / 2).all():
                break
        return ticks

    def _proposals(self, low: float, high: float, most: int, ems: float) -> Iterator[np.ndarray]:
        """Yield sets of ticks, densest first."""
        if self.scale == "even":
            steps = np.array([at for at in self.preferred if low <= at <= high])
            if len(steps) > 2 and np.ptp(np.diff(steps)) > 1e-9:  # spaced logarithmically
                targets = np.linspace(steps[0], steps[-1], 2 * most + 1)
                steps = steps[np.unique(np.abs(steps - targets[:, None]).argmin(axis=1))]
            least = max(1, int(len(steps) * 1.1 / ems), len(steps) // 10 * (len(steps) > 40))
            yield from (steps[::stride] for stride in range(least, len(steps) + least + 1))
        elif self.axis.get_scale() == "log" and high > 4 * low:
            powers = np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
            ladders = [np.outer(10**powers, m).ravel() for m in _LADDERS if high < 1e3 * low]
            counts = [((ticks >= low) & (ticks <= high)).sum() for ticks in ladders]
            for ticks, n, n_next in zip(ladders, counts, counts[1:], strict=False):
                if n <= most + 1 or n_next < _LEAST_TICKS:
                    yield ticks
            shown = powers[(10**powers >= low) & (10**powers <= high)]
            for stride in range(1 + len(powers) // 11, len(powers) + 2):
                usual, shifted = shown[shown % stride == 0], shown[::stride]
                if len(usual) < _LEAST_TICKS <= len(shifted):
                    yield 10**shifted
                yield 10**usual
        else:
            if self.preferred and not self.nbins:
                yield np.array(self.preferred)
            ticks = self._round_ticks(most, low, high)
            if len(ticks) < _LEAST_TICKS and not self.nbins:
                yield self._round_ticks(most + 3, low, high)
            yield ticks
            yield from (self._round_ticks(bins, low, high) for bins in range(most - 1, 0, -1))
            yield ticks[:1]

    def _round_ticks(self, bins: int, low: float, high: float) -> np.ndarray:
        whole = self.scale == "count"
        rounded = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=2)
        ticks = np.asarray(rounded.tick_values(low, high))
        return ticks[(ticks >= low) & (ticks <= high) & (not whole or ticks % 1 == 0)]


class NoMinorTicks(NullLocator):
    """Marks an axis whose minor ticks the user hasn't set."""


def use_plain_ticks(
    axis: Axis, locator: Locator | None = None, named: dict[float, object] | None = None
) -> None:
    """Give an axis these ticks in place of matplotlib's."""
    axis.set_major_locator(locator or RoomyLocator())
    axis.set_major_formatter(PlainFormatter(named))
    axis.set_minor_locator(NoMinorTicks())
    for tick in axis.majorTicks:  # later ticks copy the first
        tick.label1.set(**text.PLAIN)
