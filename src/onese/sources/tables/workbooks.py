"""Tables in Excel workbooks."""

import re
import warnings
import zipfile
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from onese.core.errors import listed
from onese.sizing import private
from onese.sources.tables import limits
from onese.sources.tables.header import FORMATS, TOP, IsKnown, find_header, read_header
from onese.sources.tables.table import Table

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.worksheet.worksheet import Worksheet

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read(file: BinaryIO, is_known: IsKnown) -> Table:
    """Read the one visible sheet that holds results."""
    import openpyxl

    # openpyxl warns of styles and extensions that it drops, none of which hold results.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            archive = zipfile.ZipFile(file)
            limits.check(sum(part.file_size for part in archive.infolist()), "bytes")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet, width = _find_sheet(book, is_known)
            limits.check(width, "columns")
            # A formatted empty cell far to the right would otherwise widen every row.
            values = sheet.iter_rows(min_row=1, max_col=width, values_only=True)
            rows = list(islice(values, limits.LIMITS["cells"] // width + 1))
            merged = _MERGED.findall(archive.read(private.sheet_part(sheet)))
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            raise ValueError(f"The file isn't a readable workbook ({error}). {FORMATS}") from None
    limits.check(len(rows) * width, "cells")
    while not any(cell is not None for cell in rows[-1]):
        rows.pop()
    grid = np.array(rows, dtype=object)
    for cells in merged:  # only the first of them holds the value
        left, top, right, bottom = openpyxl.utils.range_boundaries(cells.decode())
        block = grid[top - 1 : bottom, left - 1 : right]
        if right - left + 1 < width:  # one across the whole table is a title
            block[:] = block[:1, :1]
    header, names = read_header(grid[:TOP].tolist(), is_known)
    return Table.of(zip(names, grid[header + 1 :].T, strict=True), header + 2)


def _find_sheet(book: "Workbook", is_known: IsKnown) -> tuple["Worksheet", int]:
    """Return the sheet with the results, and the width of its cells."""
    found = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record the wrong ones
        top = list(islice(sheet.values, TOP))
        filled = [at for row in top for at, cell in enumerate(row, 1) if cell is not None]
        if filled and sheet.sheet_state == "visible":
            found.append((sheet, *find_header(top, is_known), max(filled)))
    if not found:
        raise ValueError("The workbook is empty. Check that it was saved in full.")
    tables = [sheet.title for sheet, _, n_known, _ in found if n_known > 1]
    if len(tables) > 1:
        raise ValueError(
            f"The sheets {listed(tables)} all hold results. Save the one you mean as its own file."
        )
    sheet, _, _, width = max(found, key=lambda entry: entry[2])
    return sheet, width
