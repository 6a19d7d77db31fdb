"""Read a text table of non-negative numbers, telling its row and column names from its data."""

from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sparsenmf.data.delimited import DelimitedText, Row
from sparsenmf.errors import InputError

_SAMPLED_ROWS = 50
_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_NAME_HEADINGS = {"id", "index", "name", "unnamed: 0"}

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
    if row_names is None:
        row_names = _has_row_names(text, top, headings)
    if row_names and width == 1:
        raise InputError(
            f"{path} has no column of numbers. Part its cells with commas, semicolons or tabs."
        )

    names, values = [], []
    for line, cells in chain(top, rows):
        if any(cells[width:]):
            raise InputError(
                f"{path}, row {line} has {len(cells)} cells where the rows above have {width}. "
                "Remove the extra cells, or put quotation marks round a name with a separator."
            )
        cells = cells[:width] + [""] * (width - len(cells))
        numbers = _numbers(text, cells[row_names:])
        if not (numbers.min() >= 0 and numbers.max() < np.inf):
            column = row_names + int(np.argmin((numbers >= 0) & np.isfinite(numbers)))
            labels = cells[0] if row_names else "", headings[column] if headings else ""
            raise _bad_cell(text, line, column, cells[column], labels, not (values or header))
        names.append(cells[0])
        values.append(numbers)
    return np.array(values), names if row_names else None, headings and headings[row_names:]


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
    row_label, column_label = (f" ({label!r})" if label else "" for label in labels)
    place = f"{text.path}, row {line}{row_label}, column {column + 1}{column_label}"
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
    if _mostly_words(text, first[1:] or first):
        return True
    if not below:
        return False
    second = below[0]
    if not first[0] or len(first) == len(second) - 1:
        # Numbers as names, over a blank corner: otherwise this is data with a cell missing.
        named = _mostly_words(text, [cells[0] for cells in below])
        return named or _rises(_numbers(text, first[1:]))
    has_word_corner = _mostly_words(text, first[:1])
    if has_word_corner and (
        first[0].lower() in _NAME_HEADINGS or text.number(second[0]) is not None
    ):
        return True
    start = int(has_word_corner)
    if _counts_up_alone(text, [cells[start:] for cells in [first, *below]], shortest=4 - start):
        raise InputError(
            f"{text.path}, row {line} ({', '.join(first[:4])}, ...) may be column names or data. "
            "Add --header or --no-header."
        )
    return False


def _has_row_names(text: DelimitedText, top: list[Row], headings: Names) -> bool:
    first = [cells[0] for _, cells in top]
    if _mostly_words(text, first) or (headings and headings[0].lower() in {"", *_NAME_HEADINGS}):
        return True
    columns = islice(zip(*(cells for _, cells in top), strict=False), _SAMPLED_ROWS)
    if _counts_up_alone(text, [list(column) for column in columns], shortest=4):
        raise InputError(
            f"{text.path}, column 1 ({', '.join(first[:4])}, ...) may be row names or data. "
            "Add --row-names or --no-row-names."
        )
    return False


def _mostly_words(text: DelimitedText, cells: list[str]) -> bool:
    words = [text.number(cell) is None for cell in cells if cell.lower() not in _MISSING]
    return any(words) and 2 * sum(words) >= len(words)


def _rises(numbers: np.ndarray) -> bool:
    return bool(np.all(numbers[1:] > numbers[:-1]))


def _counts_up_alone(text: DelimitedText, lines: list[list[str]], shortest: int) -> bool:
    """Whether the first line counts up, as years or wavelengths do, while most others do not."""
    edge = _numbers(text, lines[0])
    if len(edge) < shortest or not _rises(edge):
        return False
    steps = np.diff(edge)
    too_regular_for_chance = len(edge) >= 8 or bool(np.allclose(steps, steps[0], atol=0))
    rising = sum(_rises(_numbers(text, line)) for line in lines[1:])
    return too_regular_for_chance and 2 * rising < len(lines) - 1
