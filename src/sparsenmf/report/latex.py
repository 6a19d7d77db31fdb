"""Every table's LaTeX."""

import re
import unicodedata
from itertools import zip_longest
from math import ceil

from sparsenmf.report.sheets import Entry, Sheet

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


def _text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_ESCAPES)


def _entry(entry: Entry) -> str:
    """Two columns, so that the figures line up whatever follows them."""
    text = rf"\textbf{{{_text(entry.text)}}}" if entry.is_bold else _text(entry.text)
    small = [rf"$\pm${_text(entry.spread)}"] if entry.spread else []
    if entry.note:
        small.append(f"({_text(entry.note)})")
    both = rf"{text} & \scriptsize " + r"\,".join(small)
    return re.sub(r"(?<=\d)e\$-\$(\d+)", r"$\\cdot10^{-\1}$", both)


def _row(name: str, cells: list[str]) -> str:
    return " & ".join([_text(name), *cells]) + r" \\"


def as_latex(sheet: Sheet) -> str:
    r"""A float to ``\input``. It needs no package."""
    width = ceil(len(sheet.columns) / ceil(len(sheet.columns) / sheet.widest))
    tag = rf"\label{{tab:{sheet.name}}}" if sheet.name else ""
    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize\setlength{\tabcolsep}{2.5pt}\renewcommand{\arraystretch}{1.25}",
        rf"\caption{{{_text(sheet.caption)}}}{tag}\smallskip",
        r"\begin{tabular}{l" + r"r@{\,}l" * width + "}",
    ]
    for first in range(0, len(sheet.columns), width):
        block = slice(first, first + width)
        headings = zip_longest(*(text.split("\n") for text in sheet.columns[block]), fillvalue="")
        lines.append(r"\hline")
        lines += [
            _row(corner, [rf"\multicolumn{{2}}{{c}}{{{_text(text)}}}" for text in heading])
            for heading, corner in zip_longest(headings, [sheet.corner], fillvalue="")
        ]
        lines.append(r"\hline")
        lines += [_row(name, list(map(_entry, entries[block]))) for name, entries in sheet.rows]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table*}", ""])
