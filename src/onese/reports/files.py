"""Saving."""

from os import PathLike
from pathlib import Path

Destination = str | PathLike[str] | None


def saved(text: str, path: Destination) -> str:
    """Return the text, after saving it if there is a path."""
    if path is not None:
        write_whole(path, text.encode())
    return text


def write_whole(path: str | PathLike[str], content: bytes) -> None:
    """Write where ``open`` would. A failure leaves an existing file as it was, and no new one."""
    target = Path(path).expanduser()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder of {target} doesn't exist. Create it first.")
    is_new = not target.exists()
    try:
        if target.is_file():
            _overwrite(target, content)
        else:  # a new file, a pipe or a device
            target.write_bytes(content)
    except OSError as error:
        if is_new and target.exists():
            target.resolve().unlink()
        error.filename = str(target)  # a full disk names no file
        raise


def _overwrite(target: Path, content: bytes) -> None:
    # In place, which keeps the file's links and owner. Nothing is truncated until all is written,
    # so the old bytes still have their room on a full disk.
    before = target.read_bytes()
    file = target.open("r+b")
    try:
        with file:
            file.write(content)
            file.truncate()
    except BaseException:
        with target.open("r+b") as file:
            file.truncate(len(before))
            file.write(before)
        raise
