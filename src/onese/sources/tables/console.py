"""Tables pasted from a console, whose columns are aligned by spaces."""

import re
from itertools import pairwise

from onese.sources.tables.cells import is_number

_COMMENT = re.compile(r"^(?:#>|##) ?")  # as reprex and knitr print output
_TYPES = re.compile(r"(?:\s*<\w+>)+\s*")  # a tibble's second line
_CUT = re.compile(
    r"^#.*\d more rows?\b|reached .*max(?:\.print)?|^\s*(?:\.{2,3}\s+){2}|^\s*-{3}\s*$"
)
_PADDED_EXPONENT = re.compile(r"(\d\.?) {0,9}e([-+]) ?(\d)")  # a tibble aligns them: "1   e- 9"
_AS_CSV = "Save the table as CSV."
_TWO_WORDS = re.compile(r"rel error|Std\. Err(?:or)?|\w+ SD\b(?!\S)|\S+")


def uncommented(line: str) -> str:
    """Return a line without the marks that a knitted document puts before output."""
    return _COMMENT.sub("", line)


def words(line: str) -> list[str]:
    """Return a line's words, if it could be a header or a row; a remark has a colon."""
    return [] if re.search(r":(\s|$)", line) else uncommented(line).split()


def split(header: str, lines: list[str]) -> tuple[list[str], str]:
    """Return the columns' names, and the text of the rows with whatever isn't a row blanked."""
    rows = _rows(lines)
    # R continues a table that is too wide beneath, under the names of the further columns.
    starts = [at for at, row in enumerate(rows) if at and _is_continued(row, rows[at - 1])]
    first, *further = (rows[a:b] for a, b in pairwise([0, *starts, len(rows)]))
    names, body = _block(uncommented(header), first)
    for more_header, *more_rows in further:
        more_names, more = _block(more_header, more_rows)
        labels = [[row[:1] for row in block if row] for block in (body, more)]
        if more_names[0] or labels[0] != labels[1]:
            raise ValueError(f"The rows under {more_header[:80]!r} aren't those above. {_AS_CSV}")
        names, cells = names + more_names[1:], (row[1:] for row in more if row)
        body = [row and row + next(cells) for row in body]
    return names, "\n".join(map(" ".join, body))


def _rows(lines: list[str]) -> list[str]:
    rows: list[str] = []
    has_ended = False
    for line in map(uncommented, lines):
        if _CUT.search(line):
            raise ValueError(
                "The console printed only some of the rows. Print them all, as with "
                "print(x, n = Inf), or save the table with write.csv."
            )
        has_ended |= line.startswith(("#", "```", ">")) or (not line.strip() and any(rows[-1:]))
        rows.append(
            ""
            if has_ended or _TYPES.fullmatch(line)
            else _PADDED_EXPONENT.sub(r"\1e\2\3", line).rstrip()
        )
    return rows


def _is_continued(row: str, above: str) -> bool:
    """Tell whether a row is a further header: indented, all words, and beneath a row of numbers."""
    numbers = [any(map(is_number, text.split())) for text in (row, above)]
    return row.startswith(" ") and numbers == [False, True]


def _block(header: str, lines: list[str]) -> tuple[list[str], list[list[str]]]:
    """Return the names and cells under one header, which has no name for any row names."""
    rows = [line.split() for line in lines]
    filled = [row for row in rows if row] or [[]]
    index = [""]
    if len(filled[0]) == 1 < len(filled[-1]) and not is_number(filled[0][0]):
        index = [filled.pop(0).pop()]  # pandas prints its index's name on a line of its own
    width, header = len(filled[0]), header.strip()
    for names in (re.split(r"\s{2,}", header), _TWO_WORDS.findall(header), header.split()):
        if len(names) == width and not index[0]:
            return names, rows
        if len(names) == width - 1 and (index[0] or _starts_with_row_names(filled)):
            return [*index, *names], rows
    raise ValueError(
        f"The header {header[:80]!r} doesn't name the {width} columns beneath it. {_AS_CSV}"
    )


def _starts_with_row_names(rows: list[list[str]]) -> bool:
    return not any(re.fullmatch(r"-?\d*\.\d+", row[0]) for row in rows)
