"""Read a text table of non-negative numbers, telling its row and column names from its data."""

import re
import warnings
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from sparsenmf.data.delimited import DelimitedText, Row
from sparsenmf.errors import InputError

_SAMPLED_ROWS = 50
_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_NAME_HEADING = re.compile(r"(.*[\s_.-])?id|index|name|unnamed: 0", re.IGNORECASE)
_TOTALS = {"total", "totals", "grand total", "sum"}
_QUANTITY = re.compile(r"\W*\d[\d.,'\s]*([eE][+-]?\d+)?\s*\D{0,4}|[+-]?inf")

Names = list[str] | None


def read_named_table(
    path: Path, *, header: bool | None, row_names: bool | None
) -> tuple[np.ndarray, Names, Names]:
    """Return the values, the row names and the column names."""
    text = DelimitedText(path)
    rows = text.rows()
    top = list(islice(rows, _SAMPLED_ROWS))
    if top and top[0][1][0] == "#":  # as numpy.savetxt marks a header
        top[0] = top[0][0], top[0][1][1:]
    if header is None:
        header = _has_header(text, top)
    headings = top.pop(0)[1] if header and top else None
    if not top:
        raise InputError(f"{path} holds no rows of numbers. Check that it is the right file.")
    width = len(top[0][1])
    if headings is not None:
        # R leaves out the corner above the row names.
        headings = ["", *headings] if len(headings) == width - 1 else headings
        width = len(headings)
    name_column, kept = _sort_columns(text, top, headings or [""] * width, row_names)

    names: list[str] = []
    values: list[np.ndarray] = []
    for line, cells in chain(top, rows):
        if any(cells[width:]):
            raise InputError(
                f"{path}, row {line} has {len(cells)} cells where the rows above have {width}. "
                "Remove the extra cells, or put quotation marks round a name with a separator."
            )
        cells = cells + [""] * (width - len(cells))
        names.append("" if name_column is None else cells[name_column])
        numbers = _numbers(text, [cells[column] for column in kept])
        if not (numbers.min() >= 0 and numbers.max() < np.inf):
            column = kept[np.argmin((numbers >= 0) & np.isfinite(numbers))]
            labels = names[-1], headings[column] if headings else ""
            raise _bad_cell(text, line, column, cells[column], labels, not (values or header))
        values.append(numbers)

    column_names = [headings[column] if headings else "" for column in kept]
    table, names = _without_totals(path, np.array(values), names, "row")
    table, column_names = _without_totals(path, table.T, column_names, "column")
    return table.T, names if any(names) else None, column_names if any(column_names) else None


def _sort_columns(
    text: DelimitedText, top: list[Row], headings: list[str], row_names: bool | None
) -> tuple[int | None, list[int]]:
    """Find the column of row names, if there is one, and the columns of numbers."""
    wordy = _wordy_columns(top)
    if row_names or (row_names is None and _first_column_is_names(text, top, headings)):
        wordy = [0, *(column for column in wordy if column)]
    elif row_names is False:
        wordy = [column for column in wordy if column]
    name_column = wordy[0] if wordy and row_names is not False else None
    kept = sorted(set(range(len(headings))) - set(wordy))
    if not kept:
        raise InputError(
            f"{text.path} has no column of numbers. Give a table of plain numbers, with commas, "
            "semicolons or tabs between its cells."
        )
    if left_out := [column for column in wordy if column != name_column]:
        listed = ", ".join(_place(column + 1, headings[column]) for column in left_out)
        warnings.warn(f"{text.path}: left out the text in column {listed}.", stacklevel=2)
    return name_column, kept


def _wordy_columns(rows: list[Row]) -> list[int]:
    """Columns with words and no number. One with both is data with a fault, to be reported."""

    def is_wordy(cells: tuple[str, ...]) -> bool:
        # "12%" or "3 kg" was meant as a number.
        filled = [cell for cell in cells if cell.lower() not in _MISSING]
        return bool(filled) and not any(_QUANTITY.fullmatch(cell) for cell in filled)

    columns = zip_longest(*(cells for _, cells in rows), fillvalue="")
    return [i for i, cells in enumerate(islice(columns, len(rows[0][1]))) if is_wordy(cells)]


def _without_totals(
    path: Path, table: np.ndarray, names: list[str], side: str
) -> tuple[np.ndarray, list[str]]:
    """Drop a last row that is called a total and is one."""
    if names[-1].lower() in _TOTALS and np.allclose(table[:-1].sum(axis=0), table[-1], rtol=0.01):
        warnings.warn(f"{path}: left out the {side} of totals, {names[-1]!r}.", stacklevel=2)
        return table[:-1], names[:-1]
    return table, names


def _place(number: int, name: str) -> str:
    return f"{number} ({name!r})" if name else str(number)


def _numbers(text: DelimitedText, cells: list[str]) -> np.ndarray:
    """Convert cells, with NaN for any that is not a number. Plain rows take the quick way."""
    decimal = text.decimal
    with suppress(ValueError):
        if decimal == ".":
            return np.array(cells, dtype=float)
        if "." not in "".join(cells):
            return np.array([cell.replace(",", ".") for cell in cells], dtype=float)
    return np.array([text.number(cell) for cell in cells], dtype=float)


def _bad_cell(
    text: DelimitedText, line: int, column: int, cell: str, labels: tuple[str, str], is_top: bool
) -> InputError:
    place = f"{text.path}, row {_place(line, labels[0])}, column {_place(column + 1, labels[1])}"
    if not cell:
        fault = "the cell is empty. Fill it in (0 for none), or remove its row or column."
    elif (text.number(cell) or 0) < 0:
        fault = f"{cell} is negative. NMF needs numbers of zero or more: shift or clip the data."
    else:
        fault = f"{cell[:40]!r} is not a finite number. Replace it, or remove its row or column."
    hint = " If that row holds names, add --header." if is_top and "negative" not in fault else ""
    return InputError(f"{place}: {fault}{hint}")


def _has_header(text: DelimitedText, top: list[Row]) -> bool:
    if not top:
        return False
    (line, first), below = top[0], [cells for _, cells in top[1:]]
    wordy = {0, *(_wordy_columns(top[1:]) if below else [])}
    if _mostly_words(text, [cell for i, cell in enumerate(first) if i not in wordy] or first):
        return True
    if not below:
        return False
    second = below[0]
    if not first[0] or len(first) == len(second) - 1:
        # Numbers as names, over a blank corner: otherwise this is data with a cell missing.
        named = _mostly_words(text, [cells[0] for cells in below])
        numbers = _numbers(text, first[1:])
        return named or bool(np.all(np.diff(numbers) > 0)) or _is_axis(numbers, shortest=3)
    if _NAME_HEADING.fullmatch(first[0]):
        return True
    start = int(_mostly_words(text, first[:1]))
    lines = [cells[start:] for cells in [first, *below]]
    # After a word, an axis is suspect whatever follows: series often grow with their years.
    if (start and _is_axis(_numbers(text, lines[0]), shortest=2)) or _is_only_axis(text, lines):
        raise InputError(
            f"{text.path}, row {line} ({', '.join(first[:4])}, ...) may be column names or data. "
            "Add --header or --no-header."
        )
    return False


def _first_column_is_names(text: DelimitedText, top: list[Row], headings: list[str]) -> bool:
    first = [cells[0] for _, cells in top]
    has_blank_corner = any(headings) and not headings[0]
    if _mostly_words(text, first) or has_blank_corner or _NAME_HEADING.fullmatch(headings[0]):
        return True
    columns = islice(zip(*(cells for _, cells in top), strict=False), _SAMPLED_ROWS)
    if _is_only_axis(text, [list(column) for column in columns]):
        raise InputError(
            f"{text.path}, column 1 ({', '.join(first[:4])}, ...) may be row names or data. "
            "Add --row-names or --no-row-names."
        )
    return False


def _mostly_words(text: DelimitedText, cells: list[str]) -> bool:
    words = [text.number(cell) is None for cell in cells if cell.lower() not in _MISSING]
    return any(words) and 2 * sum(words) >= len(words)


def _is_sorted(numbers: np.ndarray) -> bool:
    return bool(np.all(numbers[1:] > numbers[:-1]) or np.all(numbers[1:] < numbers[:-1]))


def _is_axis(numbers: np.ndarray, shortest: int) -> bool:
    """Whether numbers run one way, as years or wavelengths do, too regularly for chance."""
    if len(numbers) < shortest or not _is_sorted(numbers):
        return False
    steps = np.diff(numbers)
    return len(numbers) >= 6 or bool(np.allclose(steps, steps[0] if len(steps) > 1 else 1, atol=0))


def _is_only_axis(text: DelimitedText, lines: list[list[str]]) -> bool:
    """Whether the first line looks like an axis while most of the others are in no order."""
    if not _is_axis(_numbers(text, lines[0]), shortest=4):
        return False
    return 2 * sum(_is_sorted(_numbers(text, line)) for line in lines[1:]) < len(lines) - 1
