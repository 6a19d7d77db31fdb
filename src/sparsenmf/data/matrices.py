"""Read a non-negative matrix from a file of any known format, and check its values."""

import tokenize
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from sparsenmf.data.array_files import read_mat, read_npy, read_npz
from sparsenmf.data.delimited import is_gzip
from sparsenmf.data.matrix import Matrix, Size, check_size
from sparsenmf.data.named_table import read_named_table
from sparsenmf.data.single_cell import read_h5ad, read_mtx
from sparsenmf.data.tables import Sheet, TextTable
from sparsenmf.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".gct")
_READERS: dict[str, Callable[..., Matrix]] = {
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_mat,
    ".mtx": read_mtx,
    ".h5ad": read_h5ad,
}
_TABLE_SUFFIXES = (*TEXT_SUFFIXES, ".xlsx")
_GZIPPED = (*TEXT_SUFFIXES, ".mtx")
_DAMAGE = (
    *(ValueError, TypeError, LookupError, EOFError, OSError, RuntimeError, OverflowError),
    *(AttributeError, SyntaxError, zipfile.BadZipFile, zlib.error, tokenize.TokenError),
    scipy.io.matlab.MatReadError,
)


def read_matrix(
    path: str | Path,
    *,
    variable: str | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
    label_columns: Sequence[str] | None = None,
    gaps: bool = False,
) -> Matrix:
    """Read and check a matrix. It prints nothing: ``Matrix.left_out`` says what was no data.

    ``variable`` names an array, a layer or a sheet. A table's ``header``, ``row_names`` and
    ``label_columns`` (headings, or numbers from 1) are detected when left as None. With ``gaps``,
    missing cells are read as NaN.
    """
    path = Path(path)
    if path.is_dir():  # as Cell Ranger writes it
        path = min(path.glob("matrix.mtx*"), default=path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    suffix = (Path(path.stem) if is_gzip(path) else path).suffix.lower()
    if suffix not in (_GZIPPED if is_gzip(path) else (*_TABLE_SUFFIXES, *_READERS)):
        raise InputError(
            f"Cannot read {path}. Save the matrix as one of: "
            f"{', '.join((*_TABLE_SUFFIXES, *_READERS))}. Only text and .mtx may be gzipped."
        )
    if variable is not None and suffix in (*_GZIPPED, ".npy"):
        raise InputError(f"{path} holds no named arrays. Leave out --variable.")
    if suffix in _READERS and (header or row_names or label_columns):
        raise InputError(
            f"{path} is not a text table. Leave out --header, --row-names and --label-columns."
        )
    try:
        if suffix in _TABLE_SUFFIXES:
            table = Sheet(path, variable) if suffix == ".xlsx" else TextTable(path)
            return read_named_table(table, header, row_names, label_columns, gaps)
        matrix = _READERS[suffix](path, variable)
        if scipy.sparse.issparse(matrix.values):
            matrix = replace(matrix, values=_compressed(path, matrix.values))
    except (InputError, PermissionError):
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a whole {suffix} file of plain numbers ({error}). Save it again."
        ) from error
    _check_values(path, matrix.values, gaps)
    return matrix


def _compressed(path: Path, values: Any) -> Any:
    """A CSR or CSC array with sorted indices and no cell stored twice."""
    check_size(path, Size(values.shape, values.nnz))
    if hasattr(values, "check_format"):
        values.check_format()  # SciPy would follow a damaged index out of the array
    values = (scipy.sparse.csr_array if values.format == "csr" else scipy.sparse.csc_array)(values)
    values.sum_duplicates()
    return values


def _check_values(path: Path, values: Any, gaps: bool) -> None:
    if values.dtype.kind not in "biuf":
        is_complex = values.dtype.kind == "c" or values.dtype.names == ("real", "imag")
        fix = "Save their magnitudes" if is_complex else "Save plain numbers"
        raise InputError(f"{path} holds values of type {values.dtype}. {fix} instead.")
    is_sparse = scipy.sparse.issparse(values)
    stored = values.data if is_sparse else values
    if stored.min(initial=0) >= 0 and np.isfinite(stored.max(initial=0)):
        return
    bad = ~((stored >= 0) & np.isfinite(stored))
    if gaps:
        bad &= ~np.isnan(stored)
        if not bad.any():
            return
    first = np.unravel_index(bad.argmax(), bad.shape)
    index = [axis[first] for axis in values.tocoo().coords] if is_sparse else first
    row, column, *pages = (int(position) + 1 for position in index)
    place = f"row {row}, column {column}" + "".join(f", page {page}" for page in pages)
    fault = "negative" if stored[first] < 0 else "not a finite number"
    other = " Or choose counts with --variable, such as raw or a layer." * (path.suffix == ".h5ad")
    if np.isnan(stored[first]):
        other = " Or leave them out of the fit with --missing ignore."
    raise InputError(
        f"{path}, {place} (counting from 1): {stored[first]:g} is {fault}. NMF needs numbers of "
        f"zero or more; replace or remove such cells ({np.count_nonzero(bad):,} in all).{other}"
    )
