"""Saving."""

import shutil
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory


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
