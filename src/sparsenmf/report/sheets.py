"""A table of figures with their intervals, for a page and for LaTeX."""

from dataclasses import dataclass
from typing import NamedTuple


class Entry(NamedTuple):
    text: str
    spread: str = ""  # half the width of its interval
    note: str = ""
    is_bold: bool = False


@dataclass(frozen=True)
class Sheet:
    name: str  # LaTeX's label is tab:<name>
    caption: str
    columns: list[str]  # a heading may have several lines
    rows: list[tuple[str, list[Entry]]]
    corner: str = "Solver"
    widest: int = 3  # LaTeX puts further columns in blocks below, to fit an article's page
