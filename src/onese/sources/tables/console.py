"""Tables pasted from a console, whose columns are aligned by spaces."""

import re

_COMMENT = re.compile(r"^(?:#>|##) ?")  # as reprex and knitr print output
_TYPES = re.compile(r"(?:\s*<\w+>)+\s*")  # a tibble's second line
_CUT = re.compile(
    r"^#.*\d more rows?\b|reached .*max(?:\.print)?|^\s*(?:\.{2,3}\s+){2}|^\s*-{3}\s*$"
)
_TWO_WORDS = re.compile(r"rel error|Std\. Err(?:or)?|\w+ SD\b(?!\S)|\S+")


def uncommented(line: str) -> str:
    """Return a line without the marks that a knitted document puts before output."""
    return _COMMENT.sub("", line)


def split(header: str, lines: list[str]) -> tuple[list[str], str]:
    """Return the columns' names, and the text of the rows with whatever isn't a row blanked."""
    rows: list[str] = []
    has_ended = False
    for line in map(uncommented, lines):
        if _CUT.search(line):
            raise ValueError(
                "The console printed only some of the rows. Print them all, as with "
                "print(x, n = Inf), or save the table with write.csv."
            )
        has_ended |= line.startswith(("#", "```")) or (not line.strip() and any(rows[-1:]))
        rows.append("" if has_ended or _TYPES.fullmatch(line) else " ".join(line.split()))
    width = len(next((row for row in rows if row), "").split())
    header = uncommented(header).strip()
    spellings = (re.split(r"\s{2,}", header), _TWO_WORDS.findall(header), header.split())
    for names in spellings:
        if len(names) == width:
            return names, "\n".join(rows)
        if len(names) == width - 1 and _starts_with_row_names(rows):
            return ["", *names], "\n".join(rows)
    raise ValueError(
        f"The header {header[:80]!r} doesn't name the {width} columns beneath it. Put two spaces "
        "between its names, or save the table as CSV."
    )


def _starts_with_row_names(rows: list[str]) -> bool:
    firsts = [row.partition(" ")[0] for row in rows if row]
    return not any(re.fullmatch(r"-?\d*\.\d+", first) for first in firsts)
