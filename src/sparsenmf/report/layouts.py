"""A table in a paper's own layout, for Markdown, LaTeX and the page."""

import re
import unicodedata
from dataclasses import dataclass

import pandas as pd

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


_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
tau upsilon phi chi psi omega"""
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_SYMBOLS = {
    "SCRIPT SMALL L": r"\ell",
    "MINUS SIGN": "-",
    "LESS-THAN OR EQUAL TO": r"\le",
    "GREATER-THAN OR EQUAL TO": r"\ge",
    "INFINITY": r"\infty",
}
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
    | {  # pdfLaTeX has Greek letters in mathematics only
        unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
        for name in _GREEK.split()
    }
    | {
        unicodedata.lookup(f"GREEK CAPITAL LETTER {n.replace('mbd', 'md')}"): f"$\\{n}$"
        for n in _CAPITALS.split()
    }
    | {unicodedata.lookup(name): f"${command}$" for name, command in _SYMBOLS.items()}
    | {chr(ord("\N{SUBSCRIPT ZERO}") + digit): f"$_{digit}$" for digit in range(10)}
)


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_ESCAPES)


def as_latex(table: Layout) -> str:
    r"""A float to ``\input``. It needs no package."""
    headings = [
        ["", *(rf"\multicolumn{{2}}{{c}}{{{text}}}" for text in line)]
        for line in zip(*table.columns, strict=True)
    ]
    rows = [
        [
            latex_text(name),
            *(r" & \scriptsize ".join(cell_texts(cell)) for cell in cells),
        ]
        for name, cells in table.rows
    ]

    def block(lines: list[list[str]]) -> list[str]:
        return [*(" & ".join(line) + r" \\" for line in lines), r"\hline"]

    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize\setlength{\tabcolsep}{2.5pt}\renewcommand{\arraystretch}{1.25}",
        rf"\caption{{{latex_text(table.caption)}}}\smallskip",
        r"\begin{tabular}{l" + r"r@{\,}l" * len(table.columns) + "}",
        r"\hline",
        *block(headings),
        *block(rows),
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
