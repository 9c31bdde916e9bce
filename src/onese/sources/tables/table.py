"""Named columns of equal length, whose errors name the row at fault."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from onese.core.errors import KeywordError, listed
from onese.core.names import squash
from onese.sources.tables import cells, headings, limits


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are numeric arrays, or object arrays of tidied cells."""

    columns: dict[str, np.ndarray]
    rows: np.ndarray  # as the user counts them: a spreadsheet's rows, or positions from 0
    index: np.ndarray  # as `Candidate.index` counts them
    from_file: bool
    usual_mark: str | None  # the decimal mark to expect, where no cell shows it
    of_runs: bool = False  # whether rows are a tracker's runs, which may repeat a candidate
    failed: np.ndarray | None = None  # the rows that the table itself says have failed
    _values: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        named: Iterable[tuple[object, np.ndarray]],
        first_row: int | None = None,
        usual_mark: str | None = ".",
    ) -> "Table":
        """Tidy names and cells, and drop blank rows. Files give the number of their first row."""
        columns: dict[str, np.ndarray] = {}
        for place, (label, column) in enumerate(named):
            limits.check(place + 1, "columns")
            limits.check(len(column), "rows")
            name = " ".join(str(label).split()) or f"Unnamed: {place}"
            if name in columns:
                raise ValueError(f"Two columns are named {name!r}. Give each its own name.")
            columns[name] = column if column.dtype.kind in "iuf" else _tidied(column)
        if len({len(column) for column in columns.values()}) > 1:
            lengths = ", ".join(f"{name!r} has {len(column)}" for name, column in columns.items())
            raise ValueError(f"The columns differ in length: {lengths}. Give each one cell a row.")
        blank = np.all([missing(column) for column in columns.values()], axis=0)
        if blank.all():
            raise ValueError("The table has no rows of results. Give it one row per candidate.")
        kept = np.flatnonzero(~blank)
        if blank.any():
            columns = {name: column[kept] for name, column in columns.items()}
        if first_row is None:
            return cls(columns, kept, kept, False, usual_mark)
        return cls(columns, kept + first_row, np.arange(len(kept)), True, usual_mark)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def listing(self) -> str:
        """A sentence that lists the columns."""
        return f"The columns are {listed(self.columns)}."

    def row(self, position: int | np.integer) -> str:
        """Name a row as the user would find it."""
        number = self.rows[position]
        return f"row {number}" if self.from_file else f"row {number} (counting from 0)"

    def find(self, name: object) -> str | None:
        """Return the column with this name, in any case or spacing."""
        if str(name) in self.columns:
            return str(name)
        matches = [column for column in self.columns if squash(column) == squash(name)]
        matches = matches or [column for column in self.columns if column.endswith(f"__{name}")]
        matches = matches or [n for n in self.columns if n == headings.unprefixed(str(name))]
        return matches[0] if len(matches) == 1 else None

    def require(self, name: object, keyword: str) -> str:
        """Return the column that a keyword names."""
        found = self.find(name)
        if found is None:
            problem = f" names {name!r}, which isn't a column. {self.listing}"
            raise KeywordError({keyword: ...}, problem)
        return found

    def take(self, positions: np.ndarray) -> "Table":
        """Keep some rows."""
        columns = {name: column[positions] for name, column in self.columns.items()}
        rows, index = self.rows[positions], self.index[positions]
        failed = None if self.failed is None else self.failed[positions]
        return replace(self, columns=columns, rows=rows, index=index, failed=failed)

    def values(self, name: str) -> np.ndarray:
        """Return a column as floats if it holds only numbers, and otherwise with its text too."""
        column = self.columns[name]
        if column.dtype != object:
            return column
        if name not in self._values:
            items = column.tolist()
            texts = dict.fromkeys(cell for cell in items if isinstance(cell, str))
            read = {text: self._read(text, name) for text in texts}
            items = [read[cell] if isinstance(cell, str) else cell for cell in items]
            is_numeric = set(map(type, items)) <= {float, type(None)}
            self._values[name] = (
                np.array(items, float) if is_numeric else np.fromiter(items, object, len(items))
            )
        return self._values[name]

    def numbers(self, name: str) -> np.ndarray:
        """Return a column that must hold numbers. Empty cells are NaN."""
        column = self.values(name)
        if column.dtype == object:
            self.refuse(
                name,
                [not (cell is None or isinstance(cell, float)) for cell in column],
                "isn't a number. Put one number in the cell, leave it empty, or remove the row",
            )
        return column.astype(float, copy=False)

    def results(self, name: str) -> np.ndarray:
        """Return a column of results, which are NaN in the rows that failed."""
        return np.where(False if self.failed is None else self.failed, np.nan, self.numbers(name))

    def refuse(self, name: str, wrong: np.ndarray | list[bool], problem: str) -> None:
        """Raise for the first of a column's cells that is marked wrong, if there is one."""
        if np.any(wrong):
            position = np.argmax(wrong)
            cell = self.columns[name][position : position + 1]
            shown = "the empty cell" if missing(cell)[0] else repr(cell.tolist()[0])
            raise ValueError(f"In {self.row(position)} of {name!r}, {shown} {problem}.")

    def is_in_percent(self, name: str) -> bool:
        """Tell whether a column's name or cells have a percent sign."""
        return "%" in name or bool(self._has_percent(name).any())

    def check_percentages(self, *names: str) -> None:
        """Refuse columns in one unit where only some of the numbers have a percent sign."""
        if any(self._has_percent(name).any() for name in names):
            for name in names:
                self.refuse(
                    name,
                    ~self._has_percent(name) & (np.abs(self.numbers(name)) > 0),
                    "has no percent sign, though other results do, so its unit is unclear. Put "
                    "the sign on all of them or on none",
                )

    def _has_percent(self, name: str) -> np.ndarray:
        column = self.columns[name].tolist()
        return np.array([isinstance(cell, str) and cell.endswith("%") for cell in column])

    def _read(self, text: str, name: str) -> float | str:
        found = cells.readings(text)
        if len(set(found.values())) < 2:
            return next(iter(found.values()), text)
        mark = self._marks.get("," if "," in text else ".")
        if mark is None:
            low, high = sorted(found.values(), key=abs)
            self.refuse(
                name,
                self.columns[name] == text,
                f"could mean {low:g} or {high:g}. Save the table without thousands separators, "
                "and with one more decimal place",
            )
        return found[str(mark)]

    @cached_property
    def _marks(self) -> dict[str, str]:
        written = (column for column in self.columns.values() if column.dtype == object)
        texts = {cell for column in written for cell in column if isinstance(cell, str)}
        return cells.settled_marks(texts, self.usual_mark)


def missing(column: np.ndarray) -> np.ndarray:
    """Mark a column's empty cells."""
    if column.dtype == object:
        return np.array([cell is None for cell in column], dtype=bool)
    return column != column


def _tidied(column: np.ndarray) -> np.ndarray:
    return np.fromiter(map(cells.tidy, column.tolist()), object, len(column))
