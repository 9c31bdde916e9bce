"""What drawing returns: the figure, its parts, and a way to save it for print."""

import io
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from onese.core import Note
from onese.core.selection import Selection
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.reports.files import write_whole
from onese.reports.latex import escape

_FOR_PRINT = {
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "onese",
    "savefig.bbox": "standard",  # the page keeps the width that was asked for
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": None}
_SETTINGS_LOCK = Lock()  # rc_context is process-wide: two at once could leave it changed


class Display:
    """A drawn figure.

    Attributes
    ----------
    figure_ : matplotlib.figure.Figure
    ax_ : matplotlib.axes.Axes
        The first Axes.
    axes_ : list of matplotlib.axes.Axes
    artists_ : dict of list
        The artists of each named part, such as ``artists_["threshold"]``.
    """

    def __init__(
        self, panels: Sequence[Panel], caption: str = "", notes: Sequence[Note] = ()
    ) -> None:
        self._caption, self.notes_ = caption, tuple(notes)
        self.axes_ = [panel.ax for panel in panels]
        self.ax_ = self.axes_[0]
        figure = self.ax_.get_figure(root=True)
        assert figure is not None
        self.figure_: Figure = figure
        self.artists_: dict[str, list[Any]] = {}
        for panel in panels:
            for part, artists in panel.artists.items():
                self.artists_.setdefault(part, []).extend(artists)

    def caption(self, *, latex: bool = False) -> str:
        """Return a caption that describes this figure and states its result, as text or LaTeX."""
        return escape(self._caption) if latex else self._caption

    def save(self, path: str | PathLike[str], *, dpi: float = 600) -> None:
        """Save for print, with the same bytes on every run.

        Parameters
        ----------
        path : path-like
            Ends in ``.pdf`` (TrueType fonts embedded), ``.svg`` (editable text) or ``.png``.
            If saving fails, an existing file is left as it was.
        dpi : float, default=600
            Resolution of a PNG.
        """
        kind = Path(path).suffix.lower().lstrip(".")
        if kind not in _UNDATED:
            raise ValueError(
                f"The format of {str(path)!r} isn't known. End the name in .pdf, .svg or .png."
            )
        content = io.BytesIO()
        # A layout engine starts from wherever the last drawing left the Axes.
        moved = self.figure_.axes if self.figure_.get_layout_engine() else []
        before = [(ax, ax.get_position(original=True), ax.get_in_layout()) for ax in moved]
        try:
            with _SETTINGS_LOCK, rc_context(_FOR_PRINT):  # type: ignore[arg-type]
                self.figure_.savefig(content, format=kind, dpi=dpi, metadata=_UNDATED[kind])
        finally:
            for ax, position, in_layout in before:
                ax.set_position(position)
                ax.set_in_layout(in_layout)
        write_whole(path, content.getvalue())

    def _ipython_display_(self) -> None:
        # Having this method stops the repr line. pyplot shows the figures that it manages.
        if self.figure_.canvas.manager is None:
            from IPython.display import display

            png = io.BytesIO()
            self.figure_.savefig(png, format="png")
            display({"image/png": png.getvalue()}, raw=True)


class SelectionDisplay(Display):
    """A :class:`Display` of one source.

    Attributes
    ----------
    selection_ : Selection or None
        The first rule's decision; ``None`` where the curve allows no choice.
    selections_ : list of Selection
        One for each rule.
    """

    def __init__(self, panels: Sequence[Panel], marks: Marks, caption: str = "") -> None:
        super().__init__(panels, caption, marks.notes)
        self.selections_ = marks.selections
        self.selection_: Selection | None = next(iter(marks.selections), None)
