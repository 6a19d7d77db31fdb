"""Read Matrix Market files, with 10x's lists of names beside them, and AnnData's ``.h5ad``."""

import io
import re
from collections import Counter
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.io
import scipy.sparse

from sparsenmf.data.delimited import open_text, text_pieces
from sparsenmf.data.matrix import Matrix, Size, check_size, choose_array, shape_text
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


def read_mtx(path: Path, variable: None) -> Matrix:
    with open_text(path) as file:
        header = io.BytesIO(file.read(_HEADER_BYTES).encode())
    rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(header)
    nonzeros = entries if symmetry == "general" else 2 * entries
    check_size(path, Size((rows, columns), nonzeros if layout == "coordinate" else None))
    _check_entries(path, entries, field)
    if layout == "coordinate":
        _check_first_entries(path, header.getvalue().decode(), field)
    features, barcodes = (
        _names_beside(path, kinds, max(rows, columns)) for kinds in ("features|genes", "barcodes")
    )
    for names in ((features, barcodes), (barcodes, features)):
        if all(n is None or len(n) == side for n, side in zip(names, (rows, columns), strict=True)):
            with open_text(path) as file:
                values = scipy.io.mmread(_Terminated(file))
            if layout == "coordinate" and symmetry != "general":
                values = _without_repeats(path, values, symmetry)
            return Matrix(values, *names, samples="columns" if names[0] is features else "rows")
    raise InputError(
        f"{path} has {shape_text((rows, columns))} cells, but the lists beside it name "
        f"{len(features or ()):,} features and {len(barcodes or ()):,} barcodes. Give the lists "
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


def _without_repeats(path: Path, mirrored: Any, symmetry: str) -> Any:
    """SciPy mirrors every entry, so it would double a cell that both triangles list."""
    merged = mirrored.tocsc()  # adds up the entries of one cell
    if merged.nnz < mirrored.nnz:
        raise InputError(
            f"{path} lists a cell twice, or with its mirror image. List each cell of one triangle "
            f"once, or change {symmetry!r} to 'general' in its first line."
        )
    return merged


def _names_beside(matrix: Path, kinds: str, most: int) -> list[str] | None:
    """Names from a file such as ``GSM1_genes.tsv.gz`` beside ``GSM1_matrix.mtx``."""
    prefix = re.sub(r"(matrix|counts)?\.mtx(\.gz)?$", "", matrix.name.lower()).rstrip("._-")
    pattern = rf"{re.escape(prefix)}[._-]?({kinds})\.(tsv|txt)(\.gz)?"
    found = [path for path in matrix.parent.iterdir() if re.fullmatch(pattern, path.name.lower())]
    if not found:
        return None
    text = "".join(text_pieces(min(found), _HEADER_BYTES + _LINE_BYTES * most))
    rows = [line.strip().split("\t")[:2] for line in text.split("\n") if line.strip()]
    # A feature has an identifier and a symbol. People know the symbols, but some repeat.
    counts = Counter(row[-1] for row in rows)
    return [row[-1] if counts[row[-1]] == 1 else " ".join(reversed(row)) for row in rows]


def read_h5ad(path: Path, variable: str | None) -> Matrix:
    """Read ``X``, ``raw`` or a layer, as AnnData has stored them since its version 0.7."""
    import h5py

    with h5py.File(path, "r") as file:
        if not isinstance(file.get("obs"), h5py.Group):
            raise InputError(f"{path} is no AnnData file of version 0.7 or later. Save it again.")
        items = {**file.get("layers", {}), "raw": file.get("raw/X"), "X": file.get("X")}
        sizes = {name: _stored_size(item) for name, item in items.items() if item is not None}
        wanted = variable.removeprefix("layers/").removesuffix("/X") if variable else None
        name = choose_array(path, sizes, wanted or ("X" if "X" in sizes else None))
        item, (shape, nonzeros) = items[name], sizes[name]
        if nonzeros is None:
            values = item[()]
        else:
            by_rows = _text(item.attrs["encoding-type"]) == "csr_matrix"
            build = scipy.sparse.csr_array if by_rows else scipy.sparse.csc_array
            values = build(tuple(item[key][()] for key in ("data", "indices", "indptr")), shape)
        cells, genes = _index(file["obs"]), _index(file["raw/var" if name == "raw" else "var"])
    if (len(cells), len(genes)) != shape:
        raise ValueError("its names do not match its matrix")
    return Matrix(values, cells, genes, name, samples="rows")


def _stored_size(item: Any) -> Size:
    if hasattr(item, "shape"):
        return Size(item.shape)
    return Size(tuple(map(int, item.attrs["shape"])), len(item["data"]))


def _text(attribute: Any) -> str:
    """Writers other than AnnData's own store bytes, or an array of one string."""
    value = np.asarray(attribute).item()
    return value.decode() if isinstance(value, bytes) else value


def _index(frame: Any) -> list[str]:
    item = frame[_text(frame.attrs["_index"])]
    if hasattr(item, "shape"):
        names = item[()]
    else:  # categories, or strings that may be missing
        names = item["categories"][()][item["codes"][()]] if "codes" in item else item["values"][()]
    return [name.decode() if isinstance(name, bytes) else str(name) for name in names]
