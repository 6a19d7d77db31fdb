"""Read Matrix Market files, with 10x's lists of names beside them."""

import csv
import io
import re
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

import scipy.io
import scipy.sparse

from sparsenmf.data.delimited import open_text, text_pieces
from sparsenmf.data.feature_lists import Features, are_types, features_of_one_type
from sparsenmf.data.matrix import Choice, Matrix, Size, check_size, shape_text
from sparsenmf.errors import InputError

_HEADER_BYTES = 1 << 20
_LINE_BYTES = 500  # far more than an entry or a name takes
_SAMPLED_ENTRIES = 1000


class _Terminated:
    """A file's bytes and a line end. SciPy crashes if a last line with a stray space has none."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self._ending = file, iter("\n")

    def read(self, size: int) -> bytes:
        return (self._file.read(size) or next(self._ending, "")).encode()


def read_mtx(path: Path, choice: Choice) -> Matrix:
    with open_text(path) as file:
        header = io.BytesIO(file.read(_HEADER_BYTES).encode())
    rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(header)
    nonzeros = entries if symmetry == "general" else 2 * entries
    check_size(path, Size((rows, columns), nonzeros if layout == "coordinate" else None))
    _check_entries(path, entries, field)
    if layout == "coordinate":
        _check_first_entries(path, header.getvalue().decode(), field)
    genes, barcodes = (
        _list_beside(path, kinds, max(rows, columns)) for kinds in ("features|genes", "barcodes")
    )
    for axis, sides in enumerate([(rows, columns), (columns, rows)]):
        if all(
            n is None or len(n) == side for n, side in zip((genes, barcodes), sides, strict=True)
        ):
            features, cells = (
                _features(path, genes, choice.feature_type),
                _features(path, barcodes).names,
            )
            with open_text(path) as file:
                values = scipy.io.mmread(_Terminated(file))
            if layout == "coordinate":
                values = values.tocsc() if symmetry == "general" else _once(path, values, symmetry)
            names = (cells, features.names) if axis else (features.names, cells)
            return Matrix(
                features.of(values, axis),
                *names,
                samples="rows" if axis else "columns",
                left_out=features.left_out,
            )
    raise InputError(
        f"{path} has {shape_text((rows, columns))} cells, but the lists beside it name "
        f"{len(genes or ()):,} features and {len(barcodes or ()):,} barcodes. Give the lists "
        "that belong to it, with no header line, or move them away."
    )


def _check_entries(path: Path, entries: int, field: str) -> None:
    """Refuse an overlong file, and numbers of which SciPy would silently read only the start."""
    for index, piece in enumerate(text_pieces(path, _HEADER_BYTES + _LINE_BYTES * entries)):
        body = piece if index else re.sub(r"%.*", "", piece)
        if "," in body:
            raise InputError(f"{path} holds commas. Write its numbers with decimal points only.")
        if "d" in body or "D" in body:
            raise InputError(f"{path} holds words, or exponents with a D. Write 1.5D+3 as 1.5E+3.")
        if field == "integer" and any(mark in body for mark in ".eE"):
            raise InputError(
                f"{path} holds numbers with a point or an exponent. Change 'integer' to 'real' in "
                "its first line."
            )


def _check_first_entries(path: Path, start: str, field: str) -> None:
    """SciPy ignores the rest of a line, and would take the .0 of an index for its value."""
    values = {"pattern": 0, "complex": 2}.get(field, 1)
    entries = [line for line in start.split("\n")[:-1] if line.strip()[:1] not in ("", "%")][1:]
    for entry in entries[:_SAMPLED_ENTRIES]:
        cells = entry.split()
        if len(cells) != 2 + values or not "".join(cells[:2]).isdecimal():
            raise InputError(
                f"{path} has the entry {entry[:40]!r}. Its first line says {field!r}, so each "
                f"needs a whole row and column number and {('no', 'one', 'a complex')[values]} "
                "value. Correct the entries or that line."
            )


def _once(path: Path, mirrored: Any, symmetry: str) -> Any:
    """SciPy mirrors every entry, so it would double a cell that both triangles list."""
    merged = mirrored.tocsc()  # adds up the entries of one cell
    if merged.nnz < mirrored.nnz:
        raise InputError(
            f"{path} lists a cell twice, or with its mirror image. List each cell of one triangle "
            f"once, or change {symmetry!r} to 'general' in its first line."
        )
    return merged


def _list_beside(matrix: Path, kinds: str, most: int) -> list[list[str]] | None:
    """The rows of a file such as ``GSM1_genes.tsv.gz`` beside ``GSM1_matrix.mtx``."""
    prefix = re.sub(r"(matrix|counts)?\.mtx(\.gz)?$", "", matrix.name.lower()).rstrip("._-")
    pattern = rf"{re.escape(prefix)}[._-]?({kinds})\.(tsv|txt)(\.gz)?"
    found = [path for path in matrix.parent.iterdir() if re.fullmatch(pattern, path.name.lower())]
    if not found:
        return None
    text = "".join(text_pieces(min(found), _HEADER_BYTES + _LINE_BYTES * most))
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    marks = (mark for mark in ";," if all(mark in line for line in lines))
    separator = "\t" if "\t" in text else next(marks, " " if '" "' in text else "\t")
    # A line at a time, so that a stray quotation mark swallows no others.
    rows = (next(csv.reader([line], delimiter=separator)) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _features(path: Path, rows: list[list[str]] | None, wanted: str | None = None) -> Features:
    """A row has an identifier, and then may have a symbol and a type."""
    if rows is None:
        return features_of_one_type(path, None, None, None, wanted)
    columns = list(map(list, zip_longest(*rows, fillvalue="")))
    types = next(filter(are_types, columns[1:]), columns[2] if len(columns) > 2 else None)
    identifiers, symbols, *_ = [*(each for each in columns if each is not types), columns[0]]
    return features_of_one_type(path, symbols, identifiers, types, wanted)
