"""Read a table of non-negative numbers with its row and column names."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from sparsenmf.data.delimited import Row, is_comment
from sparsenmf.data.labels import (
    SAMPLED_ROWS,
    find_labels,
    has_header,
    is_missing,
    is_value,
    is_wavelengths,
    mostly_words,
    numbers,
    place,
)
from sparsenmf.data.matrix import Choice, Matrix
from sparsenmf.data.tables import TextTable
from sparsenmf.errors import InputError

_TOTALS = {"total", "totals", "grand total", "sum"}
# HTSeq and STAR list the reads that they could not assign among the genes.
_UNASSIGNED = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)


def read_named_table(table: TextTable, choice: Choice) -> Matrix:
    header, row_names, label_columns = choice.header, choice.row_names, choice.label_columns
    left_out: list[str] = []
    rows = _without_remarks(table, left_out)
    top = list(islice(rows, SAMPLED_ROWS))
    while len(top) > 1 and is_comment(top[0][1][0]) and mostly_words(table, top[1][1][1:]):
        top.pop(0)  # a comment as wide as the header below it
    if len(top) > 1 and top[0][1][0] == "#" and len(top[0][1]) > len(top[1][1]):
        top[0] = top[0][0], top[0][1][1:]  # as numpy.savetxt marks a header
    if header is None:
        named = [name for name in label_columns or () if top and not name.isdecimal()]
        header = any(name in top[0][1] for name in named) or has_header(table, top)
    headings = top.pop(0)[1] if header and top else None
    if not top:
        raise InputError(f"{table.path} holds no rows of numbers. Check that it is the right file.")
    width = len(top[0][1])
    if headings is None:
        headings = [""] * width
    elif len(headings) == width - 1:  # R leaves out the corner above the row names
        headings = ["", *headings]
    if not headings[-1].startswith("#") or len(headings) == 1:  # unlike samples #1, #2, #3
        headings[0] = headings[0].lstrip("# ")
    width = len(headings)
    labels = find_labels(table, top, headings, row_names, label_columns)
    kept = sorted(set(range(width)) - set(labels))
    if not kept:
        raise InputError(
            f"{table.path} has no column of numbers. Give a table of plain numbers, with commas, "
            "semicolons or tabs between its cells."
        )

    tags: list[list[str]] = []
    values: list[np.ndarray] = []
    for line, cells in chain(top, rows):
        if any(cells[width:]):
            raise InputError(
                f"{table.path}, row {line} has {len(cells)} cells where the rows above have "
                f"{width}. Remove the extra cells, or put quotation marks round a name with a "
                "separator."
            )
        # Where spaces separate cells, a short row does not say which ones it lacks.
        may_lack = choice.gaps and (table.separator != " " or len(cells) >= width)
        cells = cells + [""] * (width - len(cells))
        tags.append([cells[column] for column in labels])
        row = numbers(table, [cells[column] for column in kept])
        is_fine = (choice.signed | (row >= 0)) & np.isfinite(row)
        faulty = [kept[i] for i in np.flatnonzero(~is_fine)]
        if faulty := [column for column in faulty if not (may_lack and is_missing(cells[column]))]:
            column = faulty[0]
            where = (
                f"row {place(line, ''.join(tags[-1][:1]))}, "
                f"column {place(table.margin + column + 1, headings[column])}"
            )
            raise _bad_cell(table, where, cells[column], is_top=not (values or header))
        values.append(row)

    if len(values) < (table.stated_rows or 0):
        raise InputError(
            f"{table.path} is cut short: it has {len(values):,} of the {table.stated_rows:,} rows "
            "that its second line states. Copy it again, or correct that line."
        )
    joined = 0 if row_names is False else _columns_to_join(tags)
    if unused := [place(table.margin + i + 1, headings[i]) for i in sorted(labels[joined:])]:
        left_out.append(f"the labels in column {', '.join(unused)}")
    names = [" ".join(filter(None, cells[:joined])) for cells in tags]
    column_names = [headings[column] for column in kept]
    array, names = _without_wavelengths(np.array(values), names, left_out)
    array, names = _without_totals(array, names, "row", left_out)
    array, column_names = _without_totals(array.T, column_names, "column", left_out)
    return Matrix(
        array.T,
        names if any(names) else None,
        column_names if any(column_names) else None,
        table.sheet,
        left_out=tuple(left_out),
    )


def _without_remarks(table: TextTable, left_out: list[str]) -> Iterator[Row]:
    """The rows, less comments among them, unassigned reads, and lines of text below them."""
    below: list[Row] = []
    previous = width = 0  # the width is known from the first row with a number
    for line, cells in table.rows():
        first, has_number = cells[0], any(table.number(cell) is not None for cell in cells[::-1])
        is_short = table.separator == " " or not any(cells[2:])
        is_prose = width > 1 and is_short and (not has_number or (width > 2 and ": " in first))
        # A bare name straight below the table is a row that lost its numbers.
        phrase = " ".join(cells) if table.separator == " " else first
        is_apart = below or line > previous + 1 or " " in phrase
        is_whole = len(cells) == width > 1 and all(is_value(table, c) for c in cells[1:][-2:])
        previous = line
        if _UNASSIGNED.fullmatch(first):
            left_out.append(f"the unassigned reads in row {place(line, first)}")
        elif is_whole and not below:
            yield line, cells  # whatever its name looks like
        elif width and is_comment(first) and (not any(cells[1:]) or not has_number or first == "#"):
            continue
        elif is_prose and is_apart:
            below.append((line, cells))
        else:
            yield from below  # more data follows, so these are faults to report
            below.clear()
            width = width or has_number * len(cells)
            yield line, cells
    if below:
        left_out.append(f"the text from row {place(below[0][0], below[0][1][0][:40])} down")


def _columns_to_join(tags: list[list[str]]) -> int:
    """The fewest label columns that tell the rows apart as well as all of them do."""
    most, width = len(set(map(tuple, tags))), len(tags[0])
    enough = (n for n in range(1, width) if len({tuple(cells[:n]) for cells in tags}) == most)
    return next(enough, width)


def _without_wavelengths(
    array: np.ndarray, names: list[str], left_out: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Drop a second header row, which gives each named band's wavelength."""
    if len(array) > 1 and is_wavelengths(names[0], array[0]):
        left_out.append(f"the row of wavelengths, {names[0]!r}")
        return array[1:], names[1:]
    return array, names


def _without_totals(
    array: np.ndarray, names: list[str], side: str, left_out: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Drop a last row that is called a total and is one."""
    if names[-1].lower() not in _TOTALS:
        return array, names
    stated = ~np.isnan(array[-1])
    if np.allclose(np.nansum(array[:-1], axis=0)[stated], array[-1, stated], rtol=0.01):
        left_out.append(f"the {side} of totals, {names[-1]!r}")
        return array[:-1], names[:-1]
    return array, names


def _bad_cell(table: TextTable, where: str, cell: str, is_top: bool) -> InputError:
    if not cell:
        fault = "the cell is empty. Fill it in (0 for none), or remove its row or column."
    elif (table.number(cell) or 0) < 0:
        fault = f"{cell} is negative. NMF needs numbers of zero or more: shift or clip the data."
    else:
        fault = (
            f"{cell[:40]!r} is not a finite number. Replace it, remove its row, or name its "
            "column in --label-columns."
        )
    if is_missing(cell):
        mark = "write NA there and " * (table.separator == " " and not cell)
        fault += f" Or {mark}leave such cells out of the fit with --missing ignore."
    hint = " If that row holds names, add --header." if is_top and "negative" not in fault else ""
    return InputError(f"{table.path}, {where}: {fault}{hint}")
