"""Saving."""

import shutil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

Destination = str | PathLike[str] | None


def saved(text: str, path: Destination) -> str:
    """Return the text, after saving it if there is a path."""
    if path is not None:
        write_whole(path, text.encode())
    return text


def write_whole(path: str | PathLike[str], content: bytes) -> None:
    """Write a file in one step, so that a failure leaves an existing one as it was."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} doesn't exist. Create it first.")
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
