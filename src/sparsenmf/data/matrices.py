"""Read a non-negative matrix from a file of any known format, and check its values."""

import csv
import lzma
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from sparsenmf.data import envi
from sparsenmf.data.array_files import read_mat, read_npy, read_npz
from sparsenmf.data.delimited import MAX_TEXT_BYTES, is_gzip, text_pieces
from sparsenmf.data.folders import list_folder, name_some
from sparsenmf.data.hdf5 import read_hdf5
from sparsenmf.data.images import image_matrix, images_below
from sparsenmf.data.matrix import Choice, Matrix, Size, check_size
from sparsenmf.data.matrix_market import read_mtx
from sparsenmf.data.named_table import read_named_table
from sparsenmf.data.r_files import read_r
from sparsenmf.data.tables import Sheet, TextTable
from sparsenmf.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".gct")
HDF5_SUFFIXES = (".h5ad", ".h5", ".hdf5", ".zarr")
_R_SUFFIXES = (".rds", ".rdata", ".rda")
_READERS: dict[str, Callable[[Path, Choice], Matrix]] = {
    **dict.fromkeys(TEXT_SUFFIXES, lambda path, choice: read_named_table(TextTable(path), choice)),
    ".xlsx": lambda path, choice: read_named_table(Sheet(path, choice.variable), choice),
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_mat,
    ".mtx": read_mtx,
    **dict.fromkeys(HDF5_SUFFIXES, read_hdf5),
    **dict.fromkeys(_R_SUFFIXES, read_r),
    ".hdr": envi.read_envi,
}
_GZIPPED = (*TEXT_SUFFIXES, ".mtx")
_IMAGES = "images"  # stands for the suffix of a folder of them
_DAMAGE = (
    *(ValueError, TypeError, LookupError, EOFError, OSError, RuntimeError, OverflowError),
    *(AttributeError, SyntaxError, zipfile.BadZipFile, zlib.error, tokenize.TokenError),
    *(scipy.io.matlab.MatReadError, lzma.LZMAError, csv.Error, AssertionError),
)


def read_matrix(path: str | Path, **choices: Any) -> Matrix:
    """Read and check a matrix. It prints nothing: ``Matrix.left_out`` says what was no data.

    ``choices`` are the fields of ``Choice``.
    """
    path, suffix, choice, given_names = located(Path(path), choices)
    with reading(path, suffix):
        if suffix == _IMAGES:
            matrix = image_matrix(path, images_below(path))
        else:
            matrix = _READERS[suffix](path, choice)
        if scipy.sparse.issparse(matrix.values):
            matrix = replace(matrix, values=_compressed(path, matrix.values))
    _check_values(path, matrix.values, choice)
    return replace(matrix, given_names=given_names or matrix.given_names)


def located(path: Path, choices: dict[str, Any]) -> tuple[Path, str, Choice, list[str] | None]:
    """The file, its format, what to read from it, and any names that another file gives."""
    choice = Choice(**choices)
    path, suffix = _file_and_format(path)
    _check_choice(path, suffix, choice)
    if choice.feature_names and Path(choice.feature_names).is_file():
        return path, suffix, replace(choice, feature_names=None), _lines(Path(choice.feature_names))
    return path, suffix, choice, None


@contextmanager
def reading(path: Path, suffix: str) -> Iterator[None]:
    """Turn the errors of a format's library into ones that name the file and the fix."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except ModuleNotFoundError as error:
        extra = "large" if suffix == ".zarr" else "formats"
        raise InputError(
            f"Reading {path} needs the package {str(error.name).partition('.')[0]}, from the extra "
            f"{extra}. Run pip install '.[{extra}]' in the sparsenmf checkout."
        ) from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a whole {suffix} file of plain numbers ({error}). Save it again."
        ) from error


def _suffix(path: Path) -> str | None:
    """That of the file's format, if it is a known one."""
    suffix = (Path(path.stem) if is_gzip(path) else path).suffix.lower()
    if suffix in (_GZIPPED if is_gzip(path) else _READERS):
        return suffix
    is_envi = path.suffix.lower() in envi.DATA_SUFFIXES and envi.header_beside(path)
    return ".hdr" if is_envi else None


def _file_and_format(path: Path) -> tuple[Path, str]:
    if any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray")):
        return path, ".zarr"
    if path.is_dir():
        files = [each for each in list_folder(path) if each.is_file() and _suffix(each)]
        market = [each for each in files if _suffix(each) == ".mtx"]  # as Cell Ranger writes it
        if market := [each for each in market if each.name.startswith("matrix.")][:1] or market:
            if len(market) == 1:
                return market[0], ".mtx"
        elif images_below(path):
            return path, _IMAGES
        fix = f"Name one of its files: {name_some(market or files)}." if files else "Name a file."
        raise InputError(f"{path} is a folder with neither images nor a single .mtx file. {fix}")
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if suffix := _suffix(path):
        return path, suffix
    raise InputError(
        f"Cannot read {path}. Save the matrix as one of: {', '.join(_READERS)}. Only text and .mtx "
        "may be gzipped. ENVI data needs its .hdr beside it; for images, give their folder."
    )


def _check_choice(path: Path, suffix: str, choice: Choice) -> None:
    if choice.variable is not None and suffix in (*_GZIPPED, ".npy", ".hdr", _IMAGES):
        raise InputError(f"{path} holds no named arrays. Leave out --variable.")
    if choice.has_table_flags and suffix not in (*TEXT_SUFFIXES, ".xlsx", *_R_SUFFIXES):
        raise InputError(
            f"{path} is not a text table. Leave out --header, --row-names and --label-columns."
        )
    if choice.feature_type and suffix not in (".mtx", *HDF5_SUFFIXES):
        raise InputError(f"{path} gives its features no types. Leave out --feature-type.")
    names = choice.feature_names
    if names and suffix not in (*HDF5_SUFFIXES, *_R_SUFFIXES) and not Path(names).is_file():
        raise InputError(f"{names} is not a file. Check --feature-names.")


def _lines(path: Path) -> list[str]:
    lines = "".join(text_pieces(path, MAX_TEXT_BYTES)).split("\n")
    if names := [name for line in lines if (name := line.strip().strip('"'))]:
        return names
    raise InputError(f"{path} holds no names. Give one a line.")


def _compressed(path: Path, values: Any) -> Any:
    """A CSR or CSC array with sorted indices and no cell stored twice."""
    check_size(path, Size(values.shape, values.nnz))
    if hasattr(values, "check_format"):
        values.check_format()  # SciPy would follow a damaged index out of the array
    values = (scipy.sparse.csr_array if values.format == "csr" else scipy.sparse.csc_array)(values)
    values.sum_duplicates()
    return values


def _check_values(path: Path, values: Any, choice: Choice) -> None:
    if values.dtype.kind not in "biuf":
        is_complex = values.dtype.kind == "c" or values.dtype.names == ("real", "imag")
        fix = "Save their magnitudes" if is_complex else "Save plain numbers"
        raise InputError(f"{path} holds values of type {values.dtype}. {fix} instead.")
    is_sparse = scipy.sparse.issparse(values)
    stored = values.data if is_sparse else values
    if stored.min(initial=0) >= 0 and np.isfinite(stored.max(initial=0)):
        return
    bad = ~((choice.signed | (stored >= 0)) & np.isfinite(stored))
    if choice.gaps:
        bad &= ~np.isnan(stored)
    if not bad.any():
        return
    first = np.unravel_index(bad.argmax(), bad.shape)
    index = [axis[first] for axis in values.tocoo().coords] if is_sparse else first
    raise bad_cell(path, index, stored[first], int(np.count_nonzero(bad)))


def bad_cell(
    path: Path, index: Sequence[Any], value: float, count: int | None = None
) -> InputError:
    """A file that is streamed has no count, and cannot leave cells out."""
    row, column, *pages = (int(position) + 1 for position in index)
    place = f"row {row}, column {column}" + "".join(f", page {page}" for page in pages)
    fault = "negative" if value < 0 else "not a finite number"
    other = " Or choose counts with --variable, such as raw or a layer." * (path.suffix == ".h5ad")
    if np.isnan(value) and count:
        other = " Or leave them out of the fit with --missing ignore."
    in_all = f" ({count:,} in all)" if count else ""
    return InputError(
        f"{path}, {place} (counting from 1): {value:g} is {fault}. NMF needs numbers of "
        f"zero or more; replace or remove such cells{in_all}.{other}"
    )
