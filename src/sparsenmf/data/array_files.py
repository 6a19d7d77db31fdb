"""Read the array files of NumPy, SciPy and MATLAB. Sizes are checked before any cell is read."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from sparsenmf.data.matrix import Choice, Matrix, Shape, Size, check_size, choose_array

_MATLAB_NUMBERS = ("double", "single", "int", "uint", "logical", "sparse")


def read_npy(path: Path, choice: Choice) -> Matrix:
    values = np.lib.format.open_memmap(path, mode="r")  # refuses pickles; reads no cell yet
    check_size(path, Size(values.shape))
    return Matrix(np.asarray(values))


def read_npz(path: Path, choice: Choice) -> Matrix:
    variable = choice.variable
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        shapes = {name: shape for name in names if (shape := _numeric_shape(archive, name))}
    with np.load(path, allow_pickle=False) as stored:
        if variable is None and {"format", "shape", "data"} <= set(names):
            nonzeros = int(np.prod(shapes["data"], dtype=float))
            check_size(path, Size(tuple(stored["shape"].tolist()), nonzeros))
            return Matrix(scipy.sparse.load_npz(path))
        name = choose_array(path, {name: Size(shape) for name, shape in shapes.items()}, variable)
        return Matrix(stored[name], variable=name)


def _numeric_shape(archive: zipfile.ZipFile, name: str) -> Shape | None:
    """The shape of an array of numbers, from its header alone; None for anything else."""
    with archive.open(f"{name}.npy") as member:
        if np.lib.format.read_magic(member) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(member)
    return shape if dtype.kind in "biufc" else None


def read_mat(path: Path, choice: Choice) -> Matrix:
    if scipy.io.matlab.matfile_version(path)[0] == 2:
        return _read_mat_73(path, choice.variable)
    sizes = {
        name: Size(shape, 0 if _is_sparse(shape, kind) else None)  # the list counts no non-zeros
        for name, shape, kind in _list_variables(path)
        if kind.startswith(_MATLAB_NUMBERS) and name != "__function_workspace__"
    }
    name = choose_array(path, sizes, choice.variable)
    return Matrix(scipy.io.loadmat(path, variable_names=[name])[name], variable=name, order="F")


def _is_sparse(shape: Shape, kind: str) -> bool:
    """SciPy lists a sparse logical array as logical. No full one can pass the format's 4 GB."""
    return kind == "sparse" or (kind == "logical" and math.prod(shape) > 2**32)


def _list_variables(path: Path) -> list[tuple[str, Shape, str]]:
    try:
        return scipy.io.whosmat(path)
    except TypeError:  # SciPy cannot list an object, such as a string or a table, and calls it None
        with path.open("rb") as file:
            parts = scipy.io.matlab.varmats_from_mat(file)
        return [scipy.io.whosmat(part)[0] for name, part in parts if name != "None"]


def _read_mat_73(path: Path, variable: str | None) -> Matrix:
    """Version 7.3 is HDF5, with the axes in reverse."""
    import h5py

    with h5py.File(path, "r") as file:
        sizes = {name: size for name, item in file.items() if (size := _size_73(item))}
        name = choose_array(path, sizes, variable)
        item, (shape, nonzeros) = file[name], sizes[name]
        if nonzeros is None:
            values = item[()].T
        else:
            parts: list[Any] = [
                item[key][()] if key in item else [] for key in ("data", "ir", "jc")
            ]
            values = scipy.sparse.csc_array(tuple(parts), shape)
    return Matrix(values, variable=name, order="F")


def _size_73(item: Any) -> Size | None:
    kind = np.bytes_(item.attrs.get("MATLAB_class", "double")).decode()
    if not kind.startswith(_MATLAB_NUMBERS) or item.attrs.get("MATLAB_empty"):
        return None
    if "MATLAB_sparse" in item.attrs:
        shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
        return Size(shape, len(item.get("data", ())))
    return Size(item.shape[::-1]) if hasattr(item, "shape") else None
