"""Find the names of the columns among the first rows of a file."""

from collections.abc import Callable, Sequence

from onese.sources.tables import cells

IsKnown = Callable[[str], bool]  # tells the name of a column from a title or a remark
Rows = Sequence[Sequence[object]]

TOP = 50  # rows in which the header may stand
FORMATS = "Save the table as CSV, TSV or xlsx."


def find_header(rows: Rows, is_known: IsKnown) -> tuple[int, int]:
    """Return the row above the numbers that has most known names, and how many it has."""
    merits = [(0, 0)]
    for row in rows[:TOP]:
        filled = [cell for cell in map(cells.tidy, row[:200]) if cell is not None]
        words = [str(cell) for cell in filled if not cells.is_number(cell)]
        merits.append((sum(map(is_known, words)), len(words)))
        if len(filled) - len(words) > 1 and max(merits)[0] > 0:
            break
    return max(merits.index(max(merits)) - 1, 0), max(merits)[0]


def read_header(rows: Rows, is_known: IsKnown) -> tuple[int, list[str]]:
    """Return the header's last row and the names. pandas saves two levels of them as three rows."""
    header, _ = find_header(rows, is_known)
    words = [["" if cell is None else str(cell) for cell in row] for row in rows[: header + 3]]
    for last in range(max(header, 2), len(words)):
        upper, lower, index = words[last - 2 : last + 1]
        n_index = sum(map(bool, index))
        levels = list(zip(upper, lower, strict=False))[n_index:]
        are_names = all(a and b and not cells.is_number(b) for a, b in levels)
        if levels and are_names and n_index and all(index[:n_index]) and not any(lower[:n_index]):
            return last, [*index[:n_index], *map(" ".join, levels)]
    return header, words[header]
