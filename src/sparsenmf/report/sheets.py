"""A table of figures with their intervals, for a page and for LaTeX."""

import re
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from sparsenmf.report.layouts import latex_text


class Entry(NamedTuple):
    text: str
    spread: str = ""  # half the width of its interval
    note: str = ""
    is_bold: bool = False


@dataclass(frozen=True)
class Sheet:
    name: str  # LaTeX's label is tab:<name>
    caption: str
    columns: list[str]
    rows: list[tuple[str, list[Entry]]]
    corner: str = "Solver"
    widest: int = 3  # LaTeX puts further columns in blocks below, to fit an article's page


def _latex_entry(entry: Entry) -> str:
    text = latex_text(entry.text)
    parts = [rf"\textbf{{{text}}}" if entry.is_bold else text]
    parts += [rf"{{\scriptsize$\pm${latex_text(entry.spread)}}}"] * bool(entry.spread)
    parts += [rf"{{\scriptsize({latex_text(entry.note)})}}"] * bool(entry.note)
    return re.sub(r"(?<=\d)e\$-\$(\d+)", r"$\\cdot10^{-\1}$", r"\,".join(parts))


def as_latex(sheet: Sheet) -> str:
    r"""A float to ``\input``. It needs no package."""
    width = ceil(len(sheet.columns) / ceil(len(sheet.columns) / sheet.widest))
    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\renewcommand{\arraystretch}{1.15}",
        rf"\caption{{{latex_text(sheet.caption)}}}",
        rf"\label{{tab:{sheet.name}}}\smallskip",
        rf"\begin{{tabular}}{{l{'r' * width}}}",
    ]
    for first in range(0, len(sheet.columns), width):
        block = slice(first, first + width)
        heading = map(latex_text, [sheet.corner, *sheet.columns[block]])
        lines += [r"\hline", " & ".join(heading) + r" \\", r"\hline"]
        lines += [
            " & ".join([latex_text(name), *map(_latex_entry, entries[block])]) + r" \\"
            for name, entries in sheet.rows
        ]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table*}", ""])
