"""Read a non-negative matrix from a table, a NumPy file or a MATLAB file."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import scipy.io
import scipy.sparse

from sparsenmf.data.named_table import read_named_table
from sparsenmf.errors import InputError, unknown_name

MAX_CELLS = 500_000_000
MAX_TEXT_BYTES = 2 * MAX_CELLS  # a cell takes a digit and a separator at least
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_MATLAB_NUMBERS = ("double", "single", "int", "uint", "logical", "sparse")
_DAMAGE = (
    *(ValueError, TypeError, LookupError, EOFError, OSError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, scipy.io.matlab.MatReadError),
)

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Matrix:
    """An array of two or more axes, the way round that its file has it."""

    values: np.ndarray
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    variable: str | None = None
    order: Literal["C", "F"] = "C"  # how the file's own program would merge axes


def read_matrix(
    path: str | Path,
    *,
    variable: str | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
) -> Matrix:
    """Read and check a matrix. ``header`` and ``row_names`` are detected when left as None."""
    path = Path(path)
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if suffix not in (*TEXT_SUFFIXES, *_READERS):
        known = ", ".join((*TEXT_SUFFIXES, *_READERS))
        raise InputError(f"Cannot read {path}. Save the matrix as one of: {known}.")
    if variable is not None and suffix not in (".npz", ".mat"):
        raise InputError(f"{path} holds no named arrays. Leave out --variable.")
    if suffix in TEXT_SUFFIXES:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(
                f"{path} is over the limit of {MAX_TEXT_BYTES / 1e9:g} GB of text. Save it as .npy."
            )
        return Matrix(*read_named_table(path, header=header, row_names=row_names))
    if header or row_names:
        raise InputError(f"{path} is not a text table. Leave out --header and --row-names.")
    try:
        matrix = _READERS[suffix](path, variable)
    except (InputError, PermissionError):
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a whole {suffix} file of plain numbers ({error}). Save it again."
        ) from error
    _check_values(path, matrix.values)
    return matrix


def _read_npy(path: Path, variable: None) -> Matrix:
    values = np.lib.format.open_memmap(path, mode="r")  # refuses pickles; reads no cell yet
    _check_shape(path, values.shape)
    return Matrix(np.asarray(values))


def _read_npz(path: Path, variable: str | None) -> Matrix:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        shapes = {name: shape for name in names if (shape := _numeric_shape(archive, name))}
    with np.load(path, allow_pickle=False) as stored:
        if variable is None and {"format", "shape", "data"} <= set(names):
            _check_shape(path, tuple(stored["shape"].tolist()))
            return Matrix(_dense(scipy.sparse.load_npz(path)))
        name = _choose(path, shapes, variable)
        return Matrix(stored[name], variable=name)


def _numeric_shape(archive: zipfile.ZipFile, name: str) -> Shape | None:
    """The shape of an array of numbers, from its header alone; None for anything else."""
    with archive.open(f"{name}.npy") as member:
        if np.lib.format.read_magic(member) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(member)
    return shape if dtype.kind in "biufc" else None


def _read_mat(path: Path, variable: str | None) -> Matrix:
    if scipy.io.matlab.matfile_version(path)[0] == 2:
        raise InputError(f"{path} is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
    listed = scipy.io.whosmat(path)
    shapes = {name: shape for name, shape, kind in listed if kind.startswith(_MATLAB_NUMBERS)}
    name = _choose(path, shapes, variable)
    values = scipy.io.loadmat(path, variable_names=[name])[name]
    return Matrix(_dense(values), variable=name, order="F")


_READERS: dict[str, Callable[..., Matrix]] = {
    ".npy": _read_npy,
    ".npz": _read_npz,
    ".mat": _read_mat,
}


def _dense(values: np.ndarray) -> np.ndarray:
    if hasattr(values, "check_format"):
        values.check_format()  # SciPy would follow a damaged index out of the array
    return values.toarray() if hasattr(values, "toarray") else values


def _choose(path: Path, shapes: dict[str, Shape], variable: str | None) -> str:
    """Pick the named array, or the only one that is more than a vector."""
    if not shapes:
        raise InputError(
            f"{path} holds no plain array of numbers; structs, cells and pickled objects are "
            "not read. Save the matrix as a variable of its own."
        )
    if variable is None:
        matrices = [name for name, shape in shapes.items() if sum(n > 1 for n in shape) > 1]
        variable, *others = matrices or shapes
        if others:
            listed = ", ".join(
                f"{name} ({shape_text(shapes[name])})" for name in [variable, *others]
            )
            raise InputError(f"{path} holds several arrays: {listed}. Choose one with --variable.")
    if variable not in shapes:
        raise InputError(f"{path}: {unknown_name('array of numbers', variable, shapes)}")
    _check_shape(path, shapes[variable])
    return variable


def shape_text(shape: Shape) -> str:
    return " x ".join(f"{length:,}" for length in shape)


def _check_shape(path: Path, shape: Shape) -> None:
    if len(shape) < 2 or 0 in shape:
        raise InputError(
            f"{path} holds an array of shape {shape}. Give a matrix with rows and columns."
        )
    if math.prod(shape) > MAX_CELLS:
        raise InputError(
            f"{path} has {shape_text(shape)} cells, over the limit of {MAX_CELLS:,}. "
            "Keep fewer rows or columns."
        )


def _check_values(path: Path, values: np.ndarray) -> None:
    if values.dtype.kind not in "biuf":
        fix = "Save their magnitudes" if values.dtype.kind == "c" else "Save plain numbers"
        raise InputError(f"{path} holds values of type {values.dtype}. {fix} instead.")
    if values.min() >= 0 and np.isfinite(values.max()):
        return
    bad = ~((values >= 0) & np.isfinite(values))
    index = np.unravel_index(bad.argmax(), bad.shape)
    row, column, *pages = (int(position) + 1 for position in index)
    place = f"row {row}, column {column}" + "".join(f", page {page}" for page in pages)
    fault = "negative" if values[index] < 0 else "not a finite number"
    raise InputError(
        f"{path}, {place} (counting from 1): {values[index]:g} is {fault}. NMF needs numbers of "
        f"zero or more; replace or remove such cells ({np.count_nonzero(bad):,} in all)."
    )
