"""Tables in files: delimited text, and Excel workbooks."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Sequence
from itertools import islice, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from onese.sources.tables import cells, limits
from onese.sources.tables.table import Table, listed

IsKnown = Callable[[str], bool]

_TOP = 50  # rows in which the header may stand
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]  # in this order, unless there is a byte-order mark
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_FORMATS = "Save the table as CSV, TSV or xlsx."


def read(path: str | PathLike[str], is_known: IsKnown) -> Table:
    """Read a file. ``is_known`` tells the names of columns from titles and other text."""
    path = Path(path).expanduser()
    with path.open("rb") as file:
        limits.check(size := path.stat().st_size, "bytes")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _read_workbook(file, is_known)
        return parse(read_text(file, size), is_known)


def read_text(file: BinaryIO, size: int = 0) -> str:
    """Read a stream as text, in any of the encodings that Excel saves. A pipe's size is 0."""
    from bs4.dammit import UnicodeDammit

    data = file.read(size or limits.LIMITS["bytes"] + 1)
    limits.check(len(data), "bytes")
    if not data or data.isspace():
        raise ValueError("The table is empty. Check that it was saved in full.")
    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def parse(text: str, is_known: IsKnown) -> Table:
    """Read delimited text."""
    if not text or "\0" in text[:32]:
        raise ValueError(f"The file holds no text. {_FORMATS}")
    lines = [line[0] for line in islice(_LINE.finditer(text, 0, 1_000_000), _TOP)]
    loosely_split = [re.split("[,;\t]", line) for line in lines]
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", ","]  # a comma is the likeliest to be part of a name
    try:
        header_line = lines[_find_header(loosely_split, is_known)[0]]
        separator = sniffer.sniff(header_line.replace('"', ""), "\t;,").delimiter
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        top = [(row, reader.line_num) for row in reader]
        header, _ = _find_header([row for row, _ in top], is_known)
        names, n_lines = top[header]
        if all(cells.is_number(name.strip()) for name in names):
            raise ValueError("The table has no header. Add a first row that names the columns.")
        return _parse_body(text[sum(map(len, lines[:n_lines])) :], names, separator, header + 2)
    except csv.Error as error:
        raise ValueError(
            f"This isn't text with columns separated by commas, semicolons or tabs ({error}). "
            f"{_FORMATS}"
        ) from None


def _find_header(rows: Sequence[Sequence[Any]], is_known: IsKnown) -> tuple[int, int]:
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

    def split() -> Any:
        return csv.reader(io.StringIO(body, newline=""), delimiter=separator, skipinitialspace=True)

    data = body.encode()
    first_line = re.search(r"[^\r\n]*[^\s,;][^\r\n]*", body)
    first = [] if first_line is None else next(csv.reader([first_line[0]], delimiter=separator))
    if len(first) == len(names) + 1 and first[-1] and (separator != "," or body[0] == '"'):
        names = ["", *names]  # R's write.table gives its row names no header cell
    width = max(len(names), len(first))
    limits.check(width, "columns")
    options = _number_options(body, separator)
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        options["float_precision"] = "round_trip"  # the default lost digits until then
    line_end = ord("\n" if "\n" in body else "\r")
    n_lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == line_end))
    limits.check(n_lines, "rows")
    limits.check(n_lines * width, "cells")
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            names=range(width),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=cells.MISSING,
            low_memory=False,
            **options,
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


def _number_options(body: str, separator: str) -> dict[str, Any]:
    """Let pandas convert the numbers, unless one such as 1.234 might be read two ways."""
    if separator == ",":
        has_commas = '"' in body and bool(re.search(r'"[-\d.\s]+,\d', body))
    else:
        has_commas = "," in body
    if not has_commas and (separator != ";" or "." not in body or _shows_decimal(".", body)):
        return {}
    if separator != "," and "." not in body and _shows_decimal(",", body):
        return {"decimal": ","}
    return {"dtype": object}


def _shows_decimal(mark: str, body: str) -> bool:
    sample = map(str.strip, re.split(r"[;\t\r\n]", body[:2000])[:-1])
    return cells.settled_marks(sample, None).get(mark) == mark


def _check_widths(rows: Any, names: list[str], first_row: int) -> None:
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
            sheet, header = _find_sheet(book, is_known)
            names, *rows = islice(sheet.values, header, None)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise ValueError(f"The file isn't a readable workbook ({error}). {_FORMATS}") from None
    limits.check(len(rows) * max(map(len, [names, *rows])), "cells")
    columns = (
        ("" if name is None else name, np.fromiter(column, object, len(column)))
        for name, *column in zip_longest(names, *rows)
    )
    return Table.of(columns, header + 2)


def _find_sheet(book: Any, is_known: IsKnown) -> tuple[Any, int]:
    found = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record the wrong ones
        top = list(islice(sheet.values, _TOP))
        if top and sheet.sheet_state == "visible":
            found.append((sheet, *_find_header(top, is_known)))
    if not found:
        raise ValueError("The workbook is empty. Check that it was saved in full.")
    tables = [sheet.title for sheet, _, n_known in found if n_known > 1]
    if len(tables) > 1:
        raise ValueError(
            f"The sheets {listed(tables)} all hold results. Save the one you mean as its own file."
        )
    return max(found, key=lambda entry: entry[2])[:2]
