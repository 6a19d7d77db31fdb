"""Both papers' Table 1 in their own layout, for Markdown, LaTeX and the page."""

import re
from dataclasses import dataclass

import pandas as pd

from sparsenmf.report.papers import AUTHORS, DIGIT_COLUMNS, data_notice, in_paper_order, label

Cell = tuple[float, float]  # measured and published; NaN where there is none


@dataclass(frozen=True)
class Layout:
    caption: str
    columns: list[tuple[str, ...]]  # the lines of each heading
    rows: list[tuple[str, list[Cell]]]


def _cells(rows: pd.DataFrame, keys: list[str], score: str, columns: list[tuple]) -> list[Cell]:
    found = rows.set_index(keys)[[score, "published_pct"]].reindex(columns)
    return list(found.itertuples(index=False, name=None))


def _caption(paper: str, table: pd.DataFrame, meaning: str) -> str:
    brackets = "Published figures are in brackets." if table["published_pct"].notna().any() else ""
    source = f"The layout is that of Table 1 in {AUTHORS[paper]}."
    parts = [meaning, source, brackets, data_notice(table["data"].iloc[0])]
    return " ".join(filter(None, parts))


def digits_layout(table: pd.DataFrame) -> Layout:
    """Constraints 0 and 2 at the paper's eight settings, or at this run's where it has others."""
    keys = ["inner", "outer", "per_digit"]
    shown = table[table["constraint"].isin([0, 2])]
    shown = table if shown.empty else shown
    present = set(shown[keys].itertuples(index=False, name=None))
    columns = DIGIT_COLUMNS
    if not present.issuperset(columns):
        columns = sorted(present, key=lambda setting: (setting[2], setting))
    rows = [
        (f"{label(solver)} {constraint}", _cells(part, keys, "error_pct", columns))
        for solver in in_paper_order(shown["solver"])
        for constraint, part in shown[shown["solver"] == solver].groupby("constraint")
    ]
    meaning = (
        f"Digit error in %, mean of {table['runs'].iloc[0]} runs. The digit after a name is the "
        "constraint (0: none, 2: sparse basis vectors); i and o are the inner and outer "
        "iterations, and J the basis vectors a digit."
    )
    headings = [(f"i:{inner}", f"o:{outer}", f"J:{j}") for inner, outer, j in columns]
    return Layout(_caption("digits", table, meaning), list(headings), rows)


def piano_layout(table: pd.DataFrame) -> Layout:
    keys = ["scope", "atoms"]
    columns = sorted(set(table[keys].itertuples(index=False, name=None)))
    rows = [
        (label(solver), _cells(table[table["solver"] == solver], keys, "f_pct", columns))
        for solver in in_paper_order(table["solver"])
    ]
    meaning = (
        f"Piano frame F in %, pooled over {table['pieces'].iloc[0]} pieces at the best threshold. "
        "A dictionary is learnt on all pieces jointly or on each piece alone."
    )
    if table["data"].iloc[0] in ("compact", "official"):
        meaning += " A note lasts until the sustain pedal lets it go."
    headings = [
        ("Joint" if scope == "joint" else "Each piece", f"{atoms} atoms")
        for scope, atoms in columns
    ]
    return Layout(_caption("piano", table, meaning), list(headings), rows)


def layout(paper: str, table: pd.DataFrame) -> Layout:
    return digits_layout(table) if paper == "digits" else piano_layout(table)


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


_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after \\ a bracket or a star would be read as an option
        "*": "{*}",
    }
)


def as_latex(table: Layout) -> str:
    r"""A float to ``\input``. It needs no package."""
    headings = [
        ["", *(rf"\multicolumn{{2}}{{c}}{{{text}}}" for text in line)]
        for line in zip(*table.columns, strict=True)
    ]
    rows = [
        [
            name.translate(_LATEX_ESCAPES),
            *(r" & \scriptsize ".join(cell_texts(cell)) for cell in cells),
        ]
        for name, cells in table.rows
    ]

    def block(lines: list[list[str]]) -> list[str]:
        return [*(" & ".join(line) + r" \\" for line in lines), r"\hline"]

    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize\setlength{\tabcolsep}{2.5pt}\renewcommand{\arraystretch}{1.25}",
        rf"\caption{{{table.caption.translate(_LATEX_ESCAPES)}}}\smallskip",
        r"\begin{tabular}{l" + r"r@{\,}l" * len(table.columns) + "}",
        r"\hline",
        *block(headings),
        *block(rows),
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
