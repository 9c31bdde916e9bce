"""What drawing returns: the figure, its parts, and a way to save it for print."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from onese.core import Note
from onese.core.selection import Selection
from onese.figures import notebook, saving
from onese.figures.fitted import FittedFigure
from onese.figures.marks import Marks
from onese.figures.panel import Panel
from onese.reports.files import write_whole
from onese.reports.latex import escape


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
    notes_ : tuple of Note
        Reasons to distrust the result. A notebook shows them under the figure.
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
        if isinstance(figure, FittedFigure):
            figure.notes = self.notes_
        self.artists_: dict[str, list[Any]] = {}
        for panel in panels:
            for part, artists in panel.artists.items():
                self.artists_.setdefault(part, []).extend(artists)

    def caption(self, *, latex: bool = False) -> str:
        """Return a caption that describes this figure and states its result, as text or LaTeX."""
        return escape(self._caption) if latex else self._caption

    def save(self, path: str | PathLike[str], *, dpi: float = 600) -> None:
        """Save for print.

        Parameters
        ----------
        path : path-like
            Ends in ``.pdf`` or ``.eps`` (TrueType fonts embedded), ``.tiff`` (RGB, LZW), ``.svg``
            (editable text), ``.png``, or any other format of matplotlib's. If saving fails, an
            existing file is left as it was.
        dpi : float, default=600
            Resolution of whatever is stored as pixels.
        """
        kind, known = Path(path).suffix.lower()[1:], self.figure_.canvas.get_supported_filetypes()
        if kind not in known:
            endings = ", ".join(f".{ending}" for ending in sorted(known))
            raise ValueError(
                f"The format of {str(path)!r} isn't known. End it in one of {endings}."
            )
        write_whole(path, saving.render(self.figure_, kind, dpi))

    def _ipython_display_(self) -> None:
        if isinstance(self.figure_, FittedFigure):
            self.figure_.show_with_notes()
        else:
            notebook.show(self.figure_, self.notes_)
        if self.figure_.canvas.manager is not None and notebook.is_inline():
            import matplotlib.pyplot as plt

            plt.close(self.figure_)  # or pyplot would show it again as the cell ends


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
