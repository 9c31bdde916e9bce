"""A small table with remarks, as plain text, HTML or LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import wrap

from onese.core import Note
from onese.reports.files import Destination, saved

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "$%&#_{}"}
    | {character: f"${character}$" for character in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, \\ would take these as its options
    | {"λ": r"$\lambda$", "α": r"$\alpha$", "γ": r"$\gamma$", "²": "$^2$", "∞": r"$\infty$"}
    | {"±": r"$\pm$", "×": r"$\times$", "−": "$-$", "–": "--", "’": "'"}
)
_SIGNED_OR_SCIENTIFIC = re.compile(r"(?<![^\s(])(-?)(\d[\d,]*(?:\.\d+)?)(?:e(-?\d+))?(?![\w-])")


def latex_text(text: str) -> str:
    """Escape text for LaTeX, and typeset the minus signs and exponents of its numbers."""

    def typeset(match: re.Match[str]) -> str:
        sign, digits, exponent = match.groups()
        power = rf"$\times10^{{{exponent}}}$" if exponent else ""
        return f"{'$-$' if sign else ''}{digits}{power}"

    return _SIGNED_OR_SCIENTIFIC.sub(typeset, text.translate(_LATEX))


@dataclass(frozen=True)
class Table:
    """Cells of text; the first ``n_labels`` columns are set left and the rest right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    remarks: Sequence[str] = ()
    notes: Sequence[Note] = ()
    n_labels: int = 1

    def text(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if place < self.n_labels else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        ]
        return "\n".join([*lines, *self._footer()])

    def html(self) -> str:
        def line(row: Sequence[str], tag: str) -> str:
            sides = ["left"] * self.n_labels + ["right"] * (len(row) - self.n_labels)
            cells = (
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for cell, side in zip(row, sides, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line(row, "td") for row in self.rows)
        footer = "<br>".join(map(escape, self._footer()))
        content = f"<table><thead>{line(self.header, 'th')}</thead><tbody>{body}</tbody></table>"
        # Notebooks typeset whatever lies between two dollar signs of one text node.
        content = f"{content}<p>{footer}</p>".replace("$", "<span>$</span>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'

    def latex(self) -> str:
        def line(row: Sequence[str]) -> str:
            return " & ".join(map(latex_text, row)) + r" \\"

        n_columns = len(self.header)
        # A box of no width, so that long remarks wrap without stretching the columns.
        remarks = (
            rf"\multicolumn{{{n_columns}}}{{l}}{{\makebox[0pt][l]{{\footnotesize "
            rf"{latex_text(part)}}}}} \\[-2pt]"
            for remark in self.remarks
            for part in self._wrapped(remark)
        )
        return "\n".join(
            [
                rf"\begin{{tabular}}{{{'l' * self.n_labels:r<{n_columns}}}}",
                r"\toprule",
                line(self.header),
                r"\midrule",
                *map(line, self.rows),
                r"\bottomrule",
                *remarks,
                r"\end{tabular}",
            ]
        )

    def _wrapped(self, remark: str) -> list[str]:
        columns = zip(self.header, *self.rows, strict=True)
        width = sum(max(map(len, column)) + 2 for column in columns)
        return wrap(remark, max(int(1.1 * width), 30), break_on_hyphens=False)

    def _footer(self) -> list[str]:
        return [*self.remarks, *(f"Note: {note}" for note in self.notes)]


class Tabular:
    """Printing, a notebook view and LaTeX for anything that can lay itself out as a Table."""

    def _table(self) -> Table:
        raise NotImplementedError

    def to_latex(self, path: Destination = None) -> str:
        """Return the table as a booktabs ``tabular``; also save it, given a path."""
        return saved(self._table().latex(), path)

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
