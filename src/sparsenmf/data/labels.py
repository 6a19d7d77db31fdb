"""Tell a table's labels from its data: the header row, and columns of names and identifiers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, takewhile, zip_longest

import numpy as np

from sparsenmf.data.delimited import Row
from sparsenmf.data.tables import TextTable
from sparsenmf.errors import InputError, unknown_name

SAMPLED_ROWS = 50
_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_QUANTITY = re.compile(r"\W*\d[\d.,'\s]*([eE][+-]?\d+)?\s*\D{0,4}|[+-]?inf")
_DWARFING = 30  # how many times larger than any other line's numbers identifiers have to be

# Headings are matched in lower case, with a space between words: GeneID is "gene id".
_THINGS = "gene|probe|probeset|transcript|feature|otu|taxon|sample|patient|subject|cell|user|item"
_IDENTIFIER = re.compile(rf".+ ids?|({_THINGS}|tax|row)id|id ref|entrez.*|unnamed 0")
_NAME = re.compile(rf"id|index|name|label|barcode|accession|({_THINGS}) (name|no|number|symbol)")
_THING = re.compile(_THINGS)
_WAVELENGTHS = re.compile(r"(wave ?(length|number)s?|raman shift)( \w+){0,2}")
_SUSPECT = re.compile(r"year|no|nr|number|code|zip|key|class|cluster|group|batch|target")
# Elsewhere a length, a start or a strand is a measurement. It takes one of these to doubt that.
_CHROMOSOME = re.compile(r"chr|chrom|chromosome( name)?|seqnames?")
_ABOUT_GENES = re.compile(
    r"((gene|transcript|tx|exon|exonic|cds|ensembl|entrez|hgnc|refseq|locus)(s|id)?( .+)?|symbol)"
    r"|target id|tpm|fpkm|.+ bp|(eff|effective) length|(peak|region) (start|end)|ens[a-z]*\d{6}.*"
)
_POSITION = re.compile(r"(\w+ )?(start|end|length)( position| bp)?|stop|pos|position|width|strand")


def numbers(table: TextTable, cells: Sequence[str]) -> np.ndarray:
    """Convert cells, with NaN for any that is not a number. Plain rows take the quick way."""
    decimal = table.decimal
    with suppress(ValueError):
        if decimal == ".":
            return np.array(cells, dtype=float)
        if "." not in "".join(cells):
            return np.array([cell.replace(",", ".") for cell in cells], dtype=float)
    return np.array([table.number(cell) for cell in cells], dtype=float)


def is_value(table: TextTable, cell: str) -> bool:
    """Whether a cell holds a number, or a word for a missing one."""
    return bool(cell) and (is_missing(cell) or table.number(cell) is not None)


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def mostly_words(table: TextTable, cells: Sequence[str]) -> bool:
    words = [table.number(cell) is None for cell in cells if not is_missing(cell)]
    return any(words) and 2 * sum(words) >= len(words)


def place(number: int, name: str) -> str:
    return f"{number} ({name!r})" if name else str(number)


def has_header(table: TextTable, top: list[Row]) -> bool:
    if not top:
        return False
    (line, first), below = top[0], [cells for _, cells in top[1:]]
    columns = _columns(top[1:], max(len(first), len(below[0]))) if below else []
    wordy = {0, *_wordy(columns)}
    if mostly_words(table, [cell for i, cell in enumerate(first) if i not in wordy] or first):
        return True
    if not below:
        return False
    if not first[0] or len(first) == len(below[0]) - 1:
        # Numbers as names, over a blank corner: otherwise this is data with a cell missing.
        named = mostly_words(table, [cells[0] for cells in below])
        values = numbers(table, first[1:])
        return named or bool(np.all(np.diff(values) > 0)) or _is_axis(values, shortest=3)
    corner = _words(first[0])
    if table.stated_labels or _IDENTIFIER.fullmatch(corner) or _NAME.fullmatch(corner):
        return True
    data = [i for i, cell in enumerate(first) if is_missing(cell) or table.number(cell) is not None]
    lines = [numbers(table, cells) for cells in zip(*(columns[i] for i in data), strict=True)]
    lines.insert(0, numbers(table, [first[i] for i in data]))
    if is_wavelengths(first[0], lines[0]):
        return True
    # Beside a word, an axis is suspect whatever follows: series often grow with their years.
    has_word = len(data) < len(first)
    if (has_word and _is_axis(lines[0], 2)) or _THING.fullmatch(corner) or _stands_out(lines):
        raise InputError(
            f"{table.path}, row {line} ({', '.join(first[:4])}, ...) may be column names or data. "
            "Add --header or --no-header."
        )
    return False


def is_wavelengths(heading: str, values: np.ndarray) -> bool:
    return bool(_WAVELENGTHS.fullmatch(_words(heading))) and _runs_one_way(values)


def find_labels(
    table: TextTable,
    top: list[Row],
    headings: list[str],
    row_names: bool | None,
    named: Sequence[str] | None,
) -> list[int]:
    """The columns that are no data, the likeliest names first. Raises where one may be either."""
    columns = _columns(top, len(headings))
    labels = {*_wordy(columns), *range(table.stated_labels)} - {0 if row_names is False else None}
    labels |= {*range(table.text_columns)}
    labels |= {0} if row_names else set()
    if named is not None:
        chosen = [_column_called(table, name, headings) for name in named]
        return list(dict.fromkeys([*chosen, *sorted(labels)]))
    if table.stated_labels:
        return sorted(labels)
    has_blank_corner = any(headings) and not headings[0]
    if row_names is None and (has_blank_corner or mostly_words(table, columns[0])):
        labels.add(0)
    undecided = [i for i in range(row_names is not None, len(headings)) if i not in labels]
    clear, doubtful = _judge_headings(table, columns, headings, undecided)
    labels |= clear
    data = [column for column in range(len(headings)) if column not in labels]
    if data and data[0] in undecided:
        lines = [numbers(table, columns[column]) for column in data]
        may_be_axis = data[0] == 0 or (len(top) >= 6 and np.all(np.diff(lines[0]) == 1))
        is_unheaded = any(headings) and not headings[data[0]] and not np.isnan(lines[0]).any()
        if is_unheaded or (_stands_out(lines) if may_be_axis else _dwarfs(lines)):
            doubtful.add(data[0])
        elif len(lines) > 3 and all(_dwarfs([line, *lines[2:]]) for line in lines[:2]):
            doubtful.update(data[:2])  # as a start and an end do
    if doubtful:
        raise _doubt(table, columns, headings, labels, doubtful)
    return sorted(labels, key=lambda column: (_is_place(_words(headings[column])), column))


def _judge_headings(
    table: TextTable, columns: list[tuple[str, ...]], headings: list[str], undecided: list[int]
) -> tuple[set[int], set[int]]:
    """Columns of numbers whose headings make them labels, and those that they put in doubt."""
    words = [_words(heading) for heading in headings]

    def is_whole(column: int) -> bool:
        values = numbers(table, columns[column])
        return not np.any(values > np.floor(values))

    def is_place(column: int) -> bool:
        return is_of_genes and _is_place(words[column])

    def is_suspect(column: int) -> bool:
        named = any(hint.fullmatch(words[column]) for hint in (_NAME, _THING, _SUSPECT))
        return named or is_place(column)

    first_names = [_words(cells[0]) for cells in columns[:1]]
    has_genome = any(map(_CHROMOSOME.fullmatch, words)) and any(map(_POSITION.fullmatch, words))
    is_of_genes = has_genome or any(map(_ABOUT_GENES.fullmatch, [*words, *first_names]))
    # Beside numbered samples, such as ctrl_1 and ctrl_2, a length is hardly one more of them.
    is_of_genes |= 2 * sum(bool(re.search(r"\d", words[i])) for i in undecided) > len(undecided)
    clear = {i for i in undecided if _IDENTIFIER.fullmatch(words[i]) and (i == 0 or is_whole(i))}
    clear |= {i for i in undecided[:2] if is_wavelengths(words[i], numbers(table, columns[i]))}
    # Amid the data, a column called "name" or "end" is more likely a counted word than a label.
    plain = {i for i in undecided if not is_suspect(i)} - clear
    left, right = (
        set(takewhile(lambda column: column not in plain, order))
        for order in (range(len(words)), reversed(range(len(words))))
    )
    has_genome &= any(_CHROMOSOME.fullmatch(words[column]) for column in left | right)
    doubtful = clear - left - right  # amid the data, "Boise ID" may be a sample
    clear -= doubtful
    for column in (left | right).intersection(undecided) - clear:
        word, cells = words[column], columns[column]
        if column == 0:
            is_name = _NAME.fullmatch(word) or (
                _THING.fullmatch(word) and len({*cells}) == len(cells)
            )
        else:
            is_name = _NAME.fullmatch(word) and column in left and is_whole(column)
        if is_name or (has_genome and is_place(column)):
            clear.add(column)
        elif is_whole(column) or word.startswith("eff"):
            doubtful.add(column)
    return clear, doubtful


def _doubt(
    table: TextTable,
    columns: list[tuple[str, ...]],
    headings: list[str],
    labels: set[int],
    doubtful: set[int],
) -> InputError:
    def flag(chosen: set[int]) -> str:
        names = [
            headings[i] if re.fullmatch(r"[a-zA-Z][\w.]*", headings[i]) else table.margin + i + 1
            for i in sorted(chosen)
        ]
        return f"--label-columns {','.join(map(str, names)) or 'none'}"

    first = min(doubtful)
    fix = f"Add {flag(labels | doubtful)} if it is a label, or {flag(labels)} if it is data."
    return InputError(
        f"{table.path}, column {place(table.margin + first + 1, headings[first])} holds "
        f"{', '.join(columns[first][:4])}, ..., which may be row names or data. "
        + fix
        + " For this column, --row-names or --no-row-names says the same." * (doubtful == {0})
    )


def _column_called(table: TextTable, name: str, headings: list[str]) -> int:
    for spell in (str, str.casefold):
        with suppress(ValueError):
            return [*map(spell, headings)].index(spell(name))
    if name.isdecimal() and 0 < int(name) - table.margin <= len(headings):
        return int(name) - table.margin - 1
    known = [heading or str(table.margin + i) for i, heading in enumerate(headings[:20], 1)]
    raise InputError(f"{table.path}: {unknown_name('column', name, known)}")


def _is_place(words: str) -> bool:
    return bool(_CHROMOSOME.fullmatch(words) or _POSITION.fullmatch(words))


def _words(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading))).lower()


def _columns(rows: list[Row], width: int) -> list[tuple[str, ...]]:
    padded = ([*cells, *[""] * (width - len(cells))] for _, cells in rows)
    return list(islice(zip_longest(*padded, fillvalue=""), width))


def _wordy(columns: list[tuple[str, ...]]) -> list[int]:
    """Columns with words and no number. One with both is data with a fault, to be reported."""

    def is_wordy(cells: tuple[str, ...]) -> bool:
        # "12%" or "3 kg" was meant as a number.
        filled = [cell for cell in cells if not is_missing(cell)]
        return bool(filled) and not any(_QUANTITY.fullmatch(cell) for cell in filled)

    return [index for index, cells in enumerate(columns) if is_wordy(cells)]


def _runs_one_way(values: np.ndarray) -> bool:
    """One step in eight may go back or repeat, as wavelengths do where two detectors overlap."""
    steps = np.diff(values)
    return max(int(np.sum(steps > 0)), int(np.sum(steps < 0))) >= len(steps) - len(steps) // 8


def _has_even_steps(values: np.ndarray) -> bool:
    steps = np.diff(values)
    is_even = np.isclose(steps[1:], steps[:-1], rtol=0.02, atol=0) & (steps[1:] != 0)
    return 4 * int(is_even.sum()) >= 3 * len(is_even)


def _is_axis(values: np.ndarray, shortest: int) -> bool:
    """Whether numbers run one way, as years or wavelengths do, too regularly for chance."""
    if len(values) < shortest or not _runs_one_way(values):
        return False
    steps = np.diff(values)
    return len(values) >= 6 or bool(np.allclose(steps, steps[0] if len(steps) > 1 else 1, atol=0))


def _dwarfs(lines: list[np.ndarray]) -> bool:
    """Whether the first line is of distinct whole numbers, far larger than any other line's."""
    first, others = lines[0], [line[~np.isnan(line)] for line in lines[1:]]
    if (
        not others
        or np.any(first != np.floor(first))
        or not 6 <= len(first) == len(np.unique(first))
    ):
        return False
    return all(
        np.median(first) > _DWARFING * max(np.median(line), 1) for line in others if len(line)
    )


def _stands_out(lines: list[np.ndarray]) -> bool:
    """Whether the first line looks like identifiers, or like an axis among lines in no order."""
    first, *others = lines
    is_only_axis = _is_axis(first, 4) and any(
        is_regular(first) and 2 * sum(map(is_regular, others)) < len(others)
        for is_regular in (_runs_one_way, _has_even_steps)
    )
    return is_only_axis or _dwarfs(lines)
