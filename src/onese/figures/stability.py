"""The curve, with strips beneath it that show how firm the choice is."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import PercentFormatter

from onese.core.rules import Tolerance
from onese.figures import canvas
from onese.figures.abscissa import Abscissa, abscissa, draw_axis
from onese.figures.decision import SelectionDisplay
from onese.figures.marks import Decision, draw_legend, draw_uprights
from onese.figures.ordinate import label_errors, label_y, ordinate
from onese.figures.panel import Layers, draw_panel
from onese.figures.placement import Placer
from onese.figures.theme import Pen, Style, check_style
from onese.figures.ticks import use_plain_ticks

if TYPE_CHECKING:
    from onese.diagnostics.resample import Stability


def draw_stability(
    stability: Stability,
    *,
    against: str | None = None,
    band: bool | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    width: canvas.Width = None,
    style: Style | None = None,
) -> SelectionDisplay:
    """Draw the decision, the share of resamples that each candidate won, and the choice by k."""
    selection, style, layers = stability.selection, check_style(style), Layers(band=band)
    curve = selection.curve
    decision = Decision(curve, selection.best.position, [selection])
    along, up = abscissa(curve, against, xscale), ordinate([decision], [], yscale)
    with canvas.grid(width, 0.98, 3, sharex=True, height_ratios=[3, 1.25, 0.8]) as axes:
        top, shares, by_k = pens = [Pen(ax, style) for ax in axes[:, 0]]
        label_errors(top, [curve], up.scale)
        placers = [
            draw_panel(top, decision, along, layers, up.cutoff),
            Placer(shares),
            Placer(by_k),
        ]
        for strip, placer in zip(pens[1:], placers[1:], strict=True):
            strip.font, strip.scale = top.font, top.scale
            draw_axis(strip, along)
            draw_uprights(strip, placer, decision, along, labelled=False)
        _draw_shares(shares, stability, along)
        draw_legend(shares, placers[1])
        _draw_choice_by_k(by_k, stability, along)
        draw_legend(by_k, placers[2])
        for pen in (top, shares):
            pen.ax.set_xlabel("")
        for placer in placers:
            placer.make_room()
        top.ax.figure.align_ylabels()
    return SelectionDisplay(pens, decision)


def _draw_shares(pen: Pen, stability: Stability, along: Abscissa) -> None:
    known = ~np.isnan(along.at)
    at, place = np.unique(along.at[known], return_inverse=True)
    thickness = np.clip(0.6 * pen.width / pen.scale / len(at), 2.2, 9)
    # Where both fall on one candidate, the narrow dark bar stands in front of the wide one.
    for part, share, look in (
        (
            "chosen",
            stability.chosen_share,
            {"color": pen.faint(0.6, pen.colors[1]), "lw": thickness},
        ),
        ("best", stability.best_share, {"color": pen.ink, "lw": thickness / 2.2}),
    ):
        total = np.bincount(place, share[known])
        won = total > 0
        pen.strokes(
            f"{part}_share", at[won], 0 * total[won], total[won], key=part, zorder=3, **look
        )
    pen.artists["best_share"][0].sticky_edges.y.append(0)
    use_plain_ticks(pen.ax.yaxis)
    pen.ax.yaxis.get_major_locator().span = (0, 1)  # type: ignore[attr-defined]
    pen.ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    label_y(pen, "Share of", "resamples")


def _draw_choice_by_k(pen: Pen, stability: Stability, along: Abscissa) -> None:
    starts = [k for k, _ in stability.by_k]
    at = along.at[[found.position for _, found in stability.by_k]]
    heights = np.repeat([*starts, 2], 2)[1:-1]
    pen.line(
        "k_path", np.repeat(at, 2), heights, key="choice", color=pen.colors[0], lw=1.6, zorder=3
    )
    pen.ax.set(ylim=(-0.15, 2.15), yticks=[0, 1, 2])
    label_y(
        pen, "Margin", "(× tol.)" if isinstance(stability.selection.rule, Tolerance) else "(SE)"
    )
