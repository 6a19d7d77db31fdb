"""The rows of a matrix's table: from text without its metadata, a sheet, or a data frame."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from sparsenmf.data import delimited
from sparsenmf.data.delimited import DelimitedText, Row
from sparsenmf.errors import InputError, unknown_name

_GEO_METADATA = re.compile(r'"?!(series|sample|platform|dataset)_', re.IGNORECASE)
# A GCT file's version, then its rows and columns, then in 1.3 its label columns and label rows.
_GCT_START = re.compile(r"#1\.[23][\s,;]*\n(\d+)[\t ,;]+\d+(?:[\t ,;]+(\d+)[\t ,;]+(\d+))?[\s,;]*")


class TextTable(DelimitedText):
    """Delimited text, less the metadata of a GEO series matrix or a GCT file."""

    stated_labels = 0  # how many columns at the left the file itself calls labels
    text_columns = 0  # how many at the left are stored as text, whatever they look like
    stated_rows: int | None = None
    sheet: str | None = None

    def _find_separator(self) -> str:
        self._skipped = range(0)
        start = _GCT_START.fullmatch("".join(islice(super()._lines(), 2)))
        if start:
            self.stated_rows, self.stated_labels = int(start[1]), 1 + int(start[2] or 1)
            self._skipped = range(4, 4 + int(start[3] or 0))
        return super()._find_separator()

    def _lines(self) -> Iterator[str]:
        is_in_geo_table = False
        for number, line in enumerate(super()._lines(), 1):
            is_gct = self.stated_labels and (number <= 2 or number in self._skipped)
            if is_geo := _GEO_METADATA.match(line):
                is_in_geo_table = "_table_begin" in line.lower()
            yield "\n" if is_gct or is_geo else line
        if is_in_geo_table:
            raise InputError(
                f"{self.path} is cut short: no table_end line closes its table. Copy it again, or "
                "if you kept only a part, remove its table_begin line."
            )


class Sheet(TextTable):
    """One sheet of an ``.xlsx`` workbook, with the values that its formulas last gave."""

    separator, decimal = "\t", "."

    def __init__(self, path: Path, sheet: str | None) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > delimited.MAX_TEXT_BYTES:
                raise InputError(
                    f"{path} unpacks to over the limit of {delimited.MAX_TEXT_BYTES / 1e6:,.0f} "
                    "MB. Save the matrix as .csv or .npy."
                )
        with self._workbook() as book:
            filled = [page.title for page in book.worksheets if any(_sheet_rows(page))]
            likely = [title for title in filled if self._has_numbers(book[title])] or filled
        if sheet is None and len(likely) > 1:
            raise InputError(
                f"{path} holds several sheets: {', '.join(likely)}. Choose one with --variable."
            )
        if not filled:
            raise InputError(f"{path} holds no rows of numbers. Check that it is the right file.")
        self.sheet = sheet or likely[0]
        if self.sheet not in filled:
            raise InputError(f"{path}: {unknown_name('sheet', sheet, filled)}")

    def number(self, cell: str) -> float | None:
        # A comma shows a number stored as text, in a locale that the file does not state.
        return None if "," in cell else super().number(cell)

    def _has_numbers(self, page: Any) -> bool:
        """Whether a sheet is more than a legend or a cover."""
        cells = (
            cell for _, row in _sheet_rows(page) for cell in row if self.number(cell) is not None
        )
        return len(list(islice(cells, 4))) == 4

    def _split(self) -> Iterator[Row]:
        with self._workbook() as book:
            yield from _sheet_rows(book[self.sheet])

    @contextmanager
    def _workbook(self) -> Iterator[Any]:
        import openpyxl

        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            book = openpyxl.load_workbook(self.path, read_only=True, data_only=True)
        with closing(book):
            yield book


class Frame(TextTable):
    """Columns with their headings, as if saved as text, so that labels are found the same way."""

    separator, decimal = "\t", "."

    def __init__(
        self, path: Path, labels: list[tuple[str, list[str]]], numbers: list[tuple[str, Any]]
    ) -> None:
        self.path, self.text_columns = path, len(labels)
        self._columns: list[tuple[str, Sequence[Any]]] = [*labels]
        self._columns += [(name, 1 * values) for name, values in numbers]  # True becomes 1

    def rows(self) -> Iterator[Row]:
        headings, columns = zip(*self._columns, strict=True)
        yield 0, list(headings)
        for line, cells in enumerate(zip(*columns, strict=True), 1):
            yield line, [cell if isinstance(cell, str) else f"{cell:.17g}" for cell in cells]


def _sheet_rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # some programs state them wrongly, which would cut the table
    for line, values in enumerate(page.iter_rows(values_only=True), 1):
        cells = ["" if value is None else str(value).strip() for value in values]
        if any(cells):
            yield line, cells
