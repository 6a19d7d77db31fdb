"""A table in a paper's own layout, for Markdown, LaTeX and the page."""

import re
from dataclasses import dataclass

import pandas as pd

from sparsenmf.report import latex
from sparsenmf.report.sheets import Entry, Sheet

Cell = tuple[float, float]  # measured and published; NaN where there is none


@dataclass(frozen=True)
class Layout:
    caption: str
    columns: list[tuple[str, ...]]  # the lines of each heading
    rows: list[tuple[str, list[Cell]]]


def row_cells(rows: pd.DataFrame, keys: list[str], score: str, columns: list[tuple]) -> list[Cell]:
    found = rows.set_index(keys)[[score, "published_pct"]].reindex(columns)
    return list(found.itertuples(index=False, name=None))


def cell_texts(cell: Cell) -> tuple[str, str]:
    measured, published = cell
    return (
        "" if pd.isna(measured) else f"{measured:.1f}",
        "" if pd.isna(published) else f"({published:.1f})",
    )


def markdown_text(text: object) -> str:
    """Escape text so that Markdown shows it as typed, inside a table cell too."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", re.sub(r"\s+", " ", str(text)))


def as_markdown(table: Layout) -> str:
    lines = [
        ["Solver", *(" ".join(heading) for heading in table.columns)],
        [":--", *["--:"] * len(table.columns)],
        *(
            [markdown_text(name), *(" ".join(cell_texts(cell)).strip() for cell in cells)]
            for name, cells in table.rows
        ),
    ]
    body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{markdown_text(table.caption)}\n\n{body}"


def as_latex(table: Layout) -> str:
    """The published figure is each entry's note."""

    def entry(cell: Cell) -> Entry:
        measured, published = cell_texts(cell)
        return Entry(measured, note=published.strip("()"))

    columns = ["\n".join(heading) for heading in table.columns]
    rows = [(solver, list(map(entry, cells))) for solver, cells in table.rows]
    return latex.as_latex(Sheet("", table.caption, columns, rows, "", widest=len(columns)))
