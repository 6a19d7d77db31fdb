"""Read AnnData's ``.h5ad``, 10x's ``.h5``, and plain HDF5, or the same layouts in Zarr.

``find_matrix`` reads the names and no cell, and sets no limit. ``read_hdf5`` then loads the cells.
"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import scipy.sparse

from sparsenmf.data.feature_lists import Features, features_of_one_type
from sparsenmf.data.matrix import Choice, Matrix, Size, array_name, check_size
from sparsenmf.errors import InputError, unknown_name

_TYPE_COLUMNS = ("feature_types", "feature_type")


@dataclass(frozen=True)
class Stored:
    """Where a matrix lies in its file, and what the file says of it."""

    key: str  # of a dataset, or of a group with data, indices and indptr
    layout: Literal["dense", "csr", "csc"]
    size: Size  # as stored, with the features that are left out
    features: Features
    sample_names: list[str] | None
    samples: Literal["columns", "rows"]

    def matrix(self, values: Any) -> Matrix:
        """Name these cells, which hold only the kept features."""
        names = self.features.names, self.sample_names
        rows, columns = names[::-1] if self.samples == "rows" else names
        found = Matrix(values, rows, columns, self.key, samples=self.samples)
        return replace(found, left_out=self.features.left_out)


def root_of(path: Path) -> Any:
    if path.is_dir():
        import zarr

        return zarr.open(path, mode="r")
    import h5py

    return h5py.File(path, "r")


def opened(path: Path) -> AbstractContextManager[Any]:
    return nullcontext(root_of(path)) if path.is_dir() else root_of(path)


def item_of(root: Any, key: str) -> Any:
    """A Zarr store may be one array."""
    return root if _is_array(root) else root[key]


def read_hdf5(path: Path, choice: Choice) -> Matrix:
    with opened(path) as root:
        stored = find_matrix(path, root, choice)
        check_size(path, stored.size)
        item = item_of(root, stored.key)
        if stored.layout == "dense":
            values = item[()]
        else:
            build = scipy.sparse.csr_array if stored.layout == "csr" else scipy.sparse.csc_array
            parts = tuple(item[key][()] for key in ("data", "indices", "indptr"))
            values = build(parts, stored.size.shape)
            values.check_format()  # SciPy would follow a damaged index out of the array
    return stored.matrix(stored.features.of(values, axis=int(stored.samples == "rows")))


def find_matrix(path: Path, root: Any, choice: Choice) -> Stored:
    """``root`` is the open file."""
    root = {"": root} if _is_array(root) else root
    if "obs" in root and "var" in root:
        return _find_anndata(path, root, choice)
    if path.suffix.lower() == ".h5ad":
        raise ValueError("it lacks obs or var")
    if choice.feature_names:
        raise InputError(f"{choice.feature_names} is not a file. Check --feature-names.")
    groups = (key for key in root if not _is_array(root[key]))
    if genomes := [key for key in groups if "barcodes" in root[key] and "indptr" in root[key]]:
        return _find_10x(path, root, genomes, choice)
    sizes = _plain_arrays(root)
    key = array_name(path, sizes, choice.variable)
    features = features_of_one_type(path, None, None, None, choice.feature_type)
    return Stored(key, "dense", sizes[key], features, None, "columns")


def _plain_arrays(root: Any) -> dict[str, Size]:
    keys: list[str] = []
    if hasattr(root, "visit"):
        root.visit(keys.append)
    else:
        keys += dict(root.members(max_depth=None) if hasattr(root, "members") else root)
    arrays = {key: root[key] for key in keys if _is_array(root[key])}
    return {key: Size(item.shape) for key, item in arrays.items() if item.dtype.kind in "biufc"}


def _find_10x(path: Path, root: Any, groups: list[str], choice: Choice) -> Stored:
    """Cell Ranger 3 and later write one group; earlier ones write one for each genome."""
    sizes = {
        key: Size(tuple(root[key]["shape"][:].tolist()), root[key]["data"].shape[0])
        for key in groups
    }
    key = array_name(path, sizes, choice.variable)
    group, lists = root[key], ("features/name", "features/id", "features/feature_type")
    if "features" not in group:
        lists = ("gene_names", "genes", "feature_type")
    symbols, identifiers, types = (_texts(group[n][:]) if n in group else None for n in lists)
    barcodes = _texts(group["barcodes"][:])
    if (len(symbols or ()), len(barcodes)) != sizes[key].shape:
        raise ValueError("its names do not match its matrix")
    features = features_of_one_type(path, symbols, identifiers, types, choice.feature_type)
    return Stored(key, "csc", sizes[key], features, barcodes, "columns")


def _find_anndata(path: Path, root: Any, choice: Choice) -> Stored:
    """Before AnnData 0.7, ``raw/X`` was ``raw.X``, and sparse arrays had other attributes."""
    raw = "raw." if "raw.X" in root else "raw/"
    layers = [f"layers/{name}" for name in root.get("layers", ())]
    sizes = {key: _size(root[key]) for key in ("X", f"{raw}X", *layers) if _is_matrix(root, key)}
    wanted = choice.variable or ("X" if "X" in sizes else None)
    if wanted in ("raw", "raw/X", "raw.X") and f"{raw}X" in sizes:
        if wanted == "raw" and "layers/raw" in sizes:
            raise InputError(
                f"{path} has both raw/X and layers/raw. Give one of those names to --variable."
            )
        wanted = f"{raw}X"
    key = array_name(path, sizes, wanted)
    var = f"{raw}var" if key == f"{raw}X" else "var"
    cells, genes = _column(root, "obs"), _column(root, var)
    if (len(cells), len(genes)) != sizes[key].shape:
        raise ValueError("its names do not match its matrix")
    columns, symbols = _column_names(root[var]), genes
    if choice.feature_names:
        if choice.feature_names not in columns:
            error = unknown_name("file, or column of var,", choice.feature_names, columns)
            raise InputError(f"{path}: {error}")
        symbols = _column(root, var, choice.feature_names)
    types = next((_column(root, var, name) for name in _TYPE_COLUMNS if name in columns), None)
    features = features_of_one_type(path, symbols, genes, types, choice.feature_type)
    return Stored(key, _layout(root[key]), sizes[key], features, cells, "rows")


def _is_array(item: Any) -> bool:
    return hasattr(item, "shape")


def _is_matrix(root: Any, key: str) -> bool:
    """AnnData stores an absent matrix as an empty dataset."""
    return key in root and (not _is_array(root[key]) or bool(root[key].shape))


def _size(item: Any) -> Size:
    if _is_array(item):
        return Size(item.shape)
    shape = item.attrs.get("h5sparse_shape", item.attrs.get("shape"))
    return Size(tuple(map(int, shape)), item["data"].shape[0])


def _layout(item: Any) -> Literal["dense", "csr", "csc"]:
    if _is_array(item):
        return "dense"
    name = _attribute(
        item, "h5sparse_format" if "h5sparse_format" in item.attrs else "encoding-type"
    )
    return "csr" if name.startswith("csr") else "csc"


def _column_names(frame: Any) -> list[str]:
    return list(frame.dtype.names if _is_array(frame) else frame)


def _column(root: Any, key: str, name: str | None = None) -> list[str]:
    """A column of a data frame as text; by default its index. Each version codes it its own way."""
    frame = root[key]
    if _is_array(frame):
        name = name or frame.dtype.names[0]
        values, categories = frame[:][name], root.get(f"uns/{name}_categories")
    else:
        name = name or _attribute(frame, "_index")
        item = frame[name]
        if _is_array(item):
            values, categories = item[:], frame.get(f"__categories/{name}")
        else:
            values, categories = _values(item), item.get("categories")
    if categories is None or values.dtype.kind not in "iu":
        return _texts(values)
    words = [*_texts(_values(categories)), ""]  # the code -1 marks a missing one
    return [words[code] for code in values]


def _values(item: Any) -> np.ndarray:
    return (item if _is_array(item) else item["codes" if "codes" in item else "values"])[:]


def _attribute(item: Any, name: str) -> str:
    """Writers other than AnnData's own store bytes, or an array of one string."""
    return _texts(np.ravel(item.attrs[name]))[0]


def _texts(values: np.ndarray) -> list[str]:
    return [value.decode() if isinstance(value, bytes) else str(value) for value in values]
