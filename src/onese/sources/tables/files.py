"""Tables in files: delimited text, a console's output, and Excel workbooks."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from onese.core.errors import listed
from onese.sources.tables import cells, console, limits
from onese.sources.tables.table import Table

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.worksheet.worksheet import Worksheet

IsKnown = Callable[[str], bool]

_TOP = 50  # rows in which the header may stand
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # in this order, unless there is a byte-order mark
_SEPARATORS = "\t;,"  # in this order, since a comma is the likeliest to be part of a name
_FORMATS = "Save the table as CSV, TSV or xlsx."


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
        limits.check(data.count(b"\n") + data.count(b"\r") - pairs - _TOP, "rows")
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
            return _read_workbook(file, is_known)
        return _parse(Text.read(file, size).text, is_known)


def _parse(text: str, is_known: IsKnown) -> Table:
    if not text or "\0" in text[:32]:
        raise ValueError(f"The file holds no text. {_FORMATS}")
    lines = list(islice(io.StringIO(text[:1_000_000], newline=""), _TOP))
    header, n_known = _find_header([re.split(f"[{_SEPARATORS}]", line) for line in lines], is_known)
    separator = next((mark for mark in _SEPARATORS if mark in lines[header].strip(" ")), None)
    if separator is None or not n_known:
        words = [console.uncommented(line).split() for line in lines]
        spaced, n_spaced = _find_header(words, is_known)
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
        header, _ = _find_header([row for row, _ in top], is_known)
        names, n_lines = top[header]
        return _parse_body(text[sum(map(len, lines[:n_lines])) :], names, separator, header + 2)
    except csv.Error as error:
        raise ValueError(
            f"This isn't text with columns separated by commas, semicolons, tabs or spaces "
            f"({error}). {_FORMATS}"
        ) from None


def _find_header(rows: Sequence[Sequence[object]], is_known: IsKnown) -> tuple[int, int]:
    """Return the row above the numbers that has most known names, and how many it has."""
    merits = [(0, 0)]
    for row in rows[:_TOP]:
        filled = [cell for cell in map(cells.tidy, row[:200]) if cell is not None]
        words = [str(cell) for cell in filled if not cells.is_number(cell)]
        merits.append((sum(map(is_known, words)), len(words)))
        if len(filled) - len(words) > 1 and max(merits)[0] > 0:
            break
    return max(merits.index(max(merits)) - 1, 0), max(merits)[0]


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


def _read_workbook(file: BinaryIO, is_known: IsKnown) -> Table:
    import openpyxl

    # openpyxl warns of styles and extensions that it drops, none of which hold results.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            limits.check(sum(part.file_size for part in zipfile.ZipFile(file).infolist()), "bytes")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet, header, width = _find_sheet(book, is_known)
            limits.check(width, "columns")
            # A formatted empty cell far to the right would otherwise widen every row.
            rows = sheet.iter_rows(min_row=header + 1, max_col=width, values_only=True)
            names, *body = islice(rows, limits.LIMITS["cells"] // width + 2)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise ValueError(f"The file isn't a readable workbook ({error}). {_FORMATS}") from None
    limits.check(len(body) * width, "cells")
    while body and not any(cell is not None for cell in body[-1]):
        body.pop()
    columns = (
        ("" if name is None else name, np.fromiter(column, object, len(column)))
        for name, *column in zip(names, *body, strict=True)
    )
    return Table.of(columns, header + 2)


def _find_sheet(book: "Workbook", is_known: IsKnown) -> tuple["Worksheet", int, int]:
    """Return the sheet with the results, the row of its header, and the width of its cells."""
    found = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record the wrong ones
        top = list(islice(sheet.values, _TOP))
        filled = [at for row in top for at, cell in enumerate(row, 1) if cell is not None]
        if filled and sheet.sheet_state == "visible":
            found.append((sheet, *_find_header(top, is_known), max(filled)))
    if not found:
        raise ValueError("The workbook is empty. Check that it was saved in full.")
    tables = [sheet.title for sheet, _, n_known, _ in found if n_known > 1]
    if len(tables) > 1:
        raise ValueError(
            f"The sheets {listed(tables)} all hold results. Save the one you mean as its own file."
        )
    sheet, header, _, width = max(found, key=lambda entry: entry[2])
    return sheet, header, width
