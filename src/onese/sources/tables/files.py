"""Tables in files: delimited text, or a console's output."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from onese.sources.tables import cells, console, limits, workbooks
from onese.sources.tables.header import FORMATS, TOP, IsKnown, find_header, read_header
from onese.sources.tables.table import Table

_ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # in this order, unless there is a byte-order mark
_SEPARATORS = "\t;,"  # in this order, since a comma is the likeliest to be part of a name


@dataclass(frozen=True)
class Text:
    """The content of a file or a stream."""

    text: str

    @classmethod
    def read(cls, file: BinaryIO, size: int = 0) -> "Text":
        """Read a stream in any of the encodings that Excel saves. A pipe's size is 0."""
        from bs4.dammit import UnicodeDammit

        data = file.read(size or limits.LIMITS["bytes"] + 1)
        limits.check(len(data), "bytes")
        if not data or data.isspace():
            raise ValueError("The table is empty. Check that it was saved in full.")
        pairs = data.count(b"\r\n") + data.count(b"\r\0\n")
        limits.check(data.count(b"\n") + data.count(b"\r") - pairs - TOP, "rows")
        limits.check(max(data.count(mark) for mark in _SEPARATORS.encode()), "cells")
        return cls(UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or "")


def read(source: str | PathLike[str] | Text, is_known: IsKnown) -> Table:
    """Read a file or its text. ``is_known`` tells the names of columns from titles and remarks."""
    if isinstance(source, Text):
        return _parse(source.text, is_known)
    path = Path(source).expanduser()
    with path.open("rb") as file:
        limits.check(size := path.stat().st_size, "bytes")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return workbooks.read(file, is_known)
        return _parse(Text.read(file, size).text, is_known)


def _parse(text: str, is_known: IsKnown) -> Table:
    if not text or "\0" in text[:32]:
        raise ValueError(f"The file holds no text. {FORMATS}")
    lines = list(islice(io.StringIO(text[:1_000_000], newline=""), TOP))
    header, n_known = find_header([re.split(f"[{_SEPARATORS}]", line) for line in lines], is_known)
    separator = next((mark for mark in _SEPARATORS if mark in lines[header].strip(" ")), None)
    if separator is None or not n_known:
        words = [console.words(line) for line in lines]
        spaced, n_spaced = find_header(words, is_known)
        if len(words[spaced]) > 1 and (separator is None or n_spaced > 1):
            limits.check(len(text), "characters of console output")
            rows = text[sum(map(len, lines[: spaced + 1])) :].splitlines()
            names, body = console.split(lines[spaced], rows)
            return _parse_body(body, names, " ", spaced + 2)
    try:
        if separator is None:
            raise csv.Error("its header has none")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        top = [(row, reader.line_num) for row in reader]
        header, names = read_header([row for row, _ in top], is_known)
        n_lines = top[header][1]
        return _parse_body(text[sum(map(len, lines[:n_lines])) :], names, separator, header + 2)
    except csv.Error as error:
        raise ValueError(
            f"This isn't text with columns separated by commas, semicolons, tabs or spaces "
            f"({error}). {FORMATS}"
        ) from None


def _parse_body(body: str, names: list[str], separator: str, first_row: int) -> Table:
    import pandas as pd

    def split() -> Iterable[list[str]]:
        return csv.reader(io.StringIO(body, newline=""), delimiter=separator, skipinitialspace=True)

    if all(cells.is_number(name.strip()) for name in names):
        raise ValueError("The table has no header. Add a first row that names the columns.")
    start = re.search(r"[^\s,;]", body)
    begins = 0 if start is None else max(body.rfind(end, 0, start.start()) for end in "\r\n") + 1
    first = next(
        csv.reader(body[begins : begins + 1_000_000].splitlines(), delimiter=separator), []
    )
    if len(first) == len(names) + 1 and first[-1] and (separator != "," or body[0] == '"'):
        names = ["", *names]  # R's write.table gives its row names no header cell
    width = max(len(names), len(first))
    n_lines = body.count("\n") + body.count("\r") - body.count("\r\n")
    limits.check(width, "columns")
    limits.check(n_lines, "rows")
    limits.check(n_lines * width, "cells")
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=separator,
            names=range(width),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=cells.MISSING,
            low_memory=False,
            # Where a number such as 1.234 might be read two ways, the cells stay text for now.
            dtype=object if _has_doubtful_marks(body, separator) else None,
            float_precision="round_trip" if _is_before(pd.__version__, (3, 1)) else None,
        )
    except pd.errors.ParserError as error:
        _check_widths(split(), names, first_row)
        raise ValueError(f"The rows can't be split into cells ({error}). Check them.") from None
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.start or frame.index.step != 1:
        raise ValueError(f"Row {first_row} has more cells than the header. Remove the spare ones.")
    if width > len(names) or frame[width - 1].isna().any():  # pandas pads a short row silently
        _check_widths(split(), names, first_row)
    columns = ((name, frame[place].to_numpy()) for place, name in enumerate(names))
    return Table.of(columns, first_row, None if separator == ";" else ".")


def _is_before(version: str, release: tuple[int, int]) -> bool:
    return tuple(map(int, version.split(".")[:2])) < release


def _has_doubtful_marks(body: str, separator: str) -> bool:
    if separator == ",":
        return bool(re.search(r'"[-\d.\s]{1,40},\d', body))
    return separator == ";" or "," in body


def _check_widths(rows: Iterable[list[str]], names: list[str], first_row: int) -> None:
    n_named = max((place + 1 for place, name in enumerate(names) if name.strip()), default=0)
    for number, row in enumerate(rows, first_row):
        if len(row) != n_named and "".join(row[n_named:] or row).strip():
            raise ValueError(
                f"Row {number}, which starts {row[0][:40]!r}, has {len(row)} cells but the header "
                f"names {n_named}. Give it one cell a column, with quotes around any cell that "
                "holds the separator, or remove it."
            )
