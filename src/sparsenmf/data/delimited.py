"""Read delimited text as people and spreadsheets save it."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sized
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path
from typing import IO, TypeVar

from sparsenmf.errors import InputError

Row = tuple[int, list[str]]  # line number, cells
_Line = TypeVar("_Line", bound=Sized)

MAX_TEXT_BYTES = 1_000_000_000
_COMMENT = re.compile(r'\s*"?#(?![A-Z/0]+[!?]|N/A)')  # but not a spreadsheet's #REF! or #N/A
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*(?<!,)|[.,]\d+)([eE][+-]?\d+)?")
# Whole numbers with their thousands marked, such as 1,234.5 or 1.234,5, by decimal mark.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_OTHER_MARK = {".": ",", ",": "."}
_SPACED_THOUSANDS = re.compile(r"[+-]?\d{1,3}([ '\u00a0\u202f]\d{3})+([.,]\d*)?")


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_text(path: Path) -> IO[str]:
    return (gzip.open if is_gzip(path) else open)(path, "rt", encoding="utf-8-sig")


def text_pieces(path: Path, limit: int) -> Iterator[str]:
    """A file's UTF-8 text, plain or gzipped, a piece at a time and no further than the limit."""
    too_long = InputError(
        f"{path} is over the limit of {limit / 1e6:,.0f} MB of text. Keep a part of it, or save a "
        "matrix as .npy or .npz."
    )
    not_text = InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.")
    try:
        if path.stat().st_size > limit:
            raise too_long
        with open_text(path) as file:
            while piece := file.read(1 << 20):
                if (limit := limit - len(piece)) < 0:
                    raise too_long
                if "\0" in piece:
                    raise not_text
                yield piece
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise not_text from error


def is_comment(text: str) -> bool:
    return bool(_COMMENT.match(text))


class DelimitedText:
    """A UTF-8 table whose cells are parted by tabs, semicolons, bars, commas or spaces."""

    margin = 0  # how many empty columns ``rows`` leaves out at the left

    def __init__(self, path: str | Path, limit: int | None = None) -> None:
        self.path = Path(path)
        pieces = text_pieces(self.path, limit or MAX_TEXT_BYTES)
        self._marks = {mark for piece in pieces for mark in ',"' if mark in piece}
        self.separator = self._find_separator()

    def rows(self) -> Iterator[Row]:
        """Each row's line number and trimmed cells, without blank rows or a title on top."""
        plain = (cells for _, cells in self._split() if not is_comment(cells[0]))
        sample = _first_rows(plain) or _first_rows(cells for _, cells in self._split())
        if not sample:
            return
        # Spreadsheets pad rows with separators, so empty columns at either side do not count.
        used = [[index for index, cell in enumerate(cells) if cell] for cells in sample]
        filled = max(indices[-1] for indices in used) + 1
        self.margin = min((indices[0] for indices in used if len(indices) > 1), default=0)
        padded = Counter(map(len, reversed(sample))).most_common(1)[0][0]
        width = min(padded, filled) - self.margin

        def trimmed(row: Row) -> Row:
            line, cells = row
            first = 0 if any(cells[: self.margin]) else self.margin
            return line, cells[first : None if any(cells[filled:]) else filled]

        def is_title(row: Row) -> bool:
            cells = row[1]
            if is_comment(cells[0]) and not width <= len(cells) <= padded + (cells[0] == "#"):
                return True
            # A title may hold a comma, and a header may lack the cell above the row names.
            is_phrase = len(cells) < width - 1 and (len(cells) == 2 or self.separator == " ")
            is_setting = width > 3 and cells[0] and not any(cells[2:]) and cells[0][-1] in ":="
            is_short = is_phrase or is_setting or (width > 1 and not any(cells[1:]))
            return bool(is_short) and not _NUMBER.fullmatch(cells[0])

        yield from dropwhile(is_title, map(trimmed, self._split()))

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
        commas_in_cells = self._marks >= ({",", '"'} if self.separator == "," else {","})
        if self.separator != ";" and not commas_in_cells:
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
        with open_text(self.path) as file:
            yield from file

    def _split(self) -> Iterator[Row]:
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=True)
        last = 0
        try:
            for raw in reader:
                first, last = last + 1, reader.line_num
                if first < last and self.separator == "\t" and any("\t" in cell for cell in raw):
                    raise InputError(
                        f"{self.path}, line {first}: a quotation mark opens a cell that swallows "
                        f"the rows down to line {last}. Close or remove it."
                    )
                cells = [cell.strip() for cell in raw]
                if any(cells):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {reader.line_num}: {error}. Check its quotation marks."
            ) from error

    def _find_separator(self) -> str:
        plain = (line for line in self._lines() if line.strip() and not is_comment(line))
        head = _first_rows(plain) or _first_rows(line for line in self._lines() if line.strip())
        unquoted = [re.sub(r'"[^"]*"', "", line) for line in head]
        for separator in "\t;|":
            count = sum(separator in line for line in unquoted)
            if count and (separator in unquoted[-1]) + 2 * count > len(head):
                return separator

        # Commas and spaces also occur inside cells: take whichever leaves more numbers.
        def numbers(separator: str, lines: list[str]) -> int:
            cells = (cell for line in lines for cell in line.split(separator))
            return sum(bool(_NUMBER.fullmatch(cell.strip().strip('"'))) for cell in cells)

        if not any(numbers(separator, head) for separator in ", "):
            head = _first_rows(self._lines())  # the rows may have names such as #1
        return max(", ", key=lambda separator: numbers(separator, head))


def _first_rows(rows: Iterator[_Line]) -> list[_Line]:
    """Enough rows to outnumber a long preamble, unless they are very wide."""
    first = list(islice(rows, 50))
    return first if sum(map(len, first)) > 20_000 else [*first, *islice(rows, 450)]


def _reads_with(mark: str, cell: str) -> bool:
    ungrouped = _OTHER_MARK[mark] not in cell and cell.count(mark) <= 1
    return ungrouped or bool(_GROUPED[mark].fullmatch(cell))
