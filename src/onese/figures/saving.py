"""A figure as the bytes of a file, in the form that journals ask for."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Lock
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from onese.reports.latex import escape

_FOR_PRINT = {
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "onese",
    "savefig.bbox": "standard",  # the page keeps the width that was asked for
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_SETTINGS_LOCK = Lock()  # rc_context is process-wide: two at once could leave it changed
_MATH_OR_UNSAFE = re.compile(r"(?<!\\)(?:\$.*?(?<!\\)\$|([\u0391-\u03c9∞&#]))")


def render(figure: Figure, kind: str, dpi: float) -> bytes:
    """Return the figure in one of matplotlib's formats, and leave it as it was."""
    content = io.BytesIO()
    with _SETTINGS_LOCK, rc_context(_FOR_PRINT), ExitStack() as undo:  # type: ignore[arg-type]
        for ax in figure.axes if figure.get_layout_engine() else ():
            # A layout engine starts from wherever the last drawing left the Axes.
            undo.callback(ax.set_in_layout, ax.get_in_layout())
            undo.callback(ax.set_position, ax.get_position(original=True))
        if kind in ("pdf", "eps", "ps"):
            undo.enter_context(_lean_fonts())
        if kind in ("eps", "ps"):
            _rasterize_translucent(figure, undo)
        if kind == "pgf":
            undo.enter_context(spelt_for_tex(figure))
        options: dict[str, Any] = {"metadata": _UNDATED[kind]} if kind in _UNDATED else {}
        figure.savefig(content, format=kind, dpi=dpi, **options)
    if kind in ("tif", "tiff"):
        return _flat_tiff(content, dpi)
    if kind in ("eps", "ps"):
        return re.sub(rb"%%CreationDate: .*\n", b"", content.getvalue(), count=1)
    return content.getvalue()


def _flat_tiff(content: io.BytesIO, dpi: float) -> bytes:
    """Return a TIFF as RGB on white, with no alpha channel, compressed by LZW."""
    drawn, tiff = Image.open(content), io.BytesIO()
    page = Image.new("RGB", drawn.size, "white")
    page.paste(drawn, mask=drawn.convert("RGBA"))
    page.save(tiff, "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
    return tiff.getvalue()


def _rasterize_translucent(figure: Figure, undo: ExitStack) -> None:
    """PostScript has no transparency, so translucent artists and all behind them become pixels."""

    def is_translucent(artist: Artist) -> bool:
        alpha = artist.get_alpha()
        return artist.get_visible() and isinstance(alpha, float) and 0 < alpha < 1

    for ax in figure.axes:
        if orders := [child.zorder for child in ax.get_children() if child.findobj(is_translucent)]:
            undo.callback(ax.set_rasterization_zorder, ax.get_rasterization_zorder())
            ax.set_rasterization_zorder(max(orders) + 1e-6)


@contextmanager
def _lean_fonts() -> Iterator[None]:
    """Embed fonts without their layout tables, which no viewer reads and are slow to subset.

    matplotlib has no setting for this, so its subsetter gets other default options meanwhile.
    """
    from fontTools import subset

    usual = subset.Options
    unread = ["GSUB", "GPOS", "GDEF", "MATH", "kern"]
    subset.Options = partial(usual, drop_tables=[*usual().drop_tables, *unread])
    try:
        yield
    finally:
        subset.Options = usual


def is_for_tex(figure: Figure) -> bool:
    """Tell whether the figure is being drawn by the PGF backend, whose text TeX sets."""
    return type(figure.canvas).__module__ == "matplotlib.backends.backend_pgf"


@contextmanager
def spelt_for_tex(figure: Figure) -> Iterator[None]:
    """Meanwhile, write Greek letters and TeX's special characters as pdflatex needs them."""
    with ExitStack() as undo:
        for label in figure.findobj(Text):
            undo.callback(label.set, text=label.get_text(), parse_math=label.get_parse_math())
            spelt = _MATH_OR_UNSAFE.sub(lambda m: escape(m[1]) if m[1] else m[0], label.get_text())
            label.set(text=spelt, parse_math=False)
        yield
