"""Read delimited text as people and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path

from sparsenmf.errors import InputError

Row = tuple[int, list[str]]  # line number, cells

_SAMPLED_ROWS = 50
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*(?<!,)|[.,]\d+)([eE][+-]?\d+)?")
# Whole numbers with their thousands marked, such as 1,234.5 or 1.234,5, by decimal mark.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_OTHER_MARK = {".": ",", ",": "."}
_SPACED_THOUSANDS = re.compile(r"[+-]?\d{1,3}([ '\u00a0\u202f]\d{3})+([.,]\d*)?")


class DelimitedText:
    """A UTF-8 table whose cells are parted by tabs, semicolons, bars, commas or spaces."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        try:
            self._text = self.path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
        if "\0" in self._text:
            raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.")
        self.separator = self._find_separator()

    def rows(self) -> Iterator[Row]:
        """Each row's line number and trimmed cells, without blank rows or a title on top."""
        sample = self._sample(self.separator)
        if not sample:
            return
        width = Counter(map(len, reversed(sample))).most_common(1)[0][0]
        # Spreadsheets pad rows with separators, so empty columns at the right do not count.
        filled = max(index + 1 for cells in sample for index, cell in enumerate(cells) if cell)
        width = min(width, filled)

        def is_title(row: Row) -> bool:
            cells = row[1]
            # A title may hold a comma, and a header may lack the cell above the row names.
            is_phrase = len(cells) < width - 1 and (len(cells) == 2 or self.separator == " ")
            is_short = is_phrase or (width > 1 and not any(cells[1:]))
            return is_short and not _NUMBER.fullmatch(cells[0])

        for line, cells in dropwhile(is_title, self._split(self.separator)):
            yield line, cells if any(cells[filled:]) else cells[:filled]

    def number(self, cell: str) -> float | None:
        """The value of a cell under the file's decimal mark, or None if it is not a number."""
        plain = cell.replace("\u2212", "-")
        if _SPACED_THOUSANDS.fullmatch(plain):
            plain = re.sub(r"[\s']", "", plain)
        if not _NUMBER.fullmatch(plain):
            return float(plain) if plain.lower().lstrip("+-") in ("nan", "inf") else None
        if _GROUPED[self.decimal].fullmatch(plain):
            plain = plain.replace(_OTHER_MARK[self.decimal], "")
        try:
            return float(plain.replace(",", "."))
        except ValueError:
            return None

    @cached_property
    def decimal(self) -> str:
        """The decimal mark, "." or ",". Raises if no cell tells 1,234 from a fraction."""
        if self.separator != ";" and "," not in self._text:
            return "."
        doubtful, edge_mark = None, None
        for row, (line, cells) in enumerate(self.rows()):
            for column, cell in enumerate(cells):
                if ("," in cell or "." in cell) and _NUMBER.fullmatch(cell):
                    marks = [mark for mark in ".," if _reads_with(mark, cell)]
                    if len(marks) == 1 and row and column:
                        return marks[0]
                    if len(marks) == 1:
                        edge_mark = edge_mark or marks[0]
                    elif marks and not doubtful and ("," in cell or self.separator == ";"):
                        doubtful = line, cell
        # The first row and column may be names such as 1.1, which must not turn 1,250 into 1250.
        if doubtful and not (edge_mark and edge_mark in doubtful[1]):
            raise InputError(
                f"{self.path}, line {doubtful[0]}: {doubtful[1]} may be a fraction or may mark "
                "thousands. Save the file with decimal points, commas between cells, and no "
                "thousands marks."
            )
        return edge_mark or "."

    def _lines(self) -> Iterator[str]:
        return (match[0] for match in re.finditer(r".*\n|.+", self._text))

    def _split(self, separator: str) -> Iterator[Row]:
        reader = csv.reader(self._lines(), delimiter=separator, skipinitialspace=True)
        try:
            for raw in reader:
                cells = [cell.strip() for cell in raw]
                if any(cells):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {reader.line_num}: {error}. Check its quotation marks."
            ) from error

    def _sample(self, separator: str) -> list[list[str]]:
        return [cells for _, cells in islice(self._split(separator), _SAMPLED_ROWS)]

    def _find_separator(self) -> str:
        head = list(islice(filter(str.strip, self._lines()), _SAMPLED_ROWS))
        unquoted = [re.sub(r'"[^"]*"', "", line) for line in head]
        for separator in "\t;|":
            count = sum(separator in line for line in unquoted)
            if count and (separator in unquoted[-1]) + 2 * count > len(head):
                return separator

        # Commas and spaces also occur inside cells: take whichever leaves more numbers.
        def numbers(separator: str) -> int:
            cells = (cell for line in head for cell in line.split(separator))
            return sum(bool(_NUMBER.fullmatch(cell.strip().strip('"'))) for cell in cells)

        return max(", ", key=numbers)


def _reads_with(mark: str, cell: str) -> bool:
    ungrouped = _OTHER_MARK[mark] not in cell and cell.count(mark) <= 1
    return ungrouped or bool(_GROUPED[mark].fullmatch(cell))
