"""Showing a figure once in a notebook, with its notes beneath it."""

import html
import io
from collections.abc import Sequence

from matplotlib import get_backend
from matplotlib.figure import Figure

from onese.core import Note


def is_inline() -> bool:
    """Tell whether pyplot shows its figures as pictures in a notebook's output."""
    return "inline" in (get_backend(auto_select=False) or "")


def show(figure: Figure, notes: Sequence[Note]) -> None:
    """Publish the picture, unless a window or a widget has it, and then the notes."""
    from IPython.display import display

    if figure.canvas.manager is None:  # IPython may never have been told how to draw a figure
        png = io.BytesIO()
        figure.savefig(png, format="png")
        display({"image/png": png.getvalue()}, raw=True)
    elif is_inline():
        display(figure)
    if notes:
        items = "".join(f"<li>{html.escape(str(note))}</li>" for note in notes)
        items = items.replace("$", "<span>$</span>")  # or the notebook would typeset between two
        plain = "\n".join(f"Note: {note}" for note in notes)
        display({"text/plain": plain, "text/html": f"<b>Notes</b><ul>{items}</ul>"}, raw=True)
