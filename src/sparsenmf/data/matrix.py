"""What every reader of matrices returns, and the limits that all of them keep."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sparsenmf.core.checks import MAX_CELLS, MAX_NONZEROS
from sparsenmf.errors import InputError, unknown_name

MAX_SPARSE_SIDE = 50_000_000  # the factors are dense along both sides

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Choice:
    """What to read from a file. What is left as None is detected."""

    variable: str | None = None  # an array, a layer or a sheet
    header: bool | None = None
    row_names: bool | None = None
    label_columns: Sequence[str] | None = None  # headings, or numbers from 1
    feature_type: str | None = None  # such as "Antibody Capture", or "all"
    feature_names: str | None = None  # a text file, or a column of the matrix's own file
    gaps: bool = False  # whether missing cells are read as NaN
    signed: bool = False  # whether values may be negative

    @property
    def has_table_flags(self) -> bool:
        return bool(self.header or self.row_names or self.label_columns)


@dataclass(frozen=True)
class Matrix:
    """An array of two or more axes, the way round that its file has it."""

    values: Any  # a NumPy array, or from a sparse file a SciPy CSR or CSC array
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    variable: str | None = None
    order: Literal["C", "F"] = "C"  # how the file's own program would merge axes
    samples: Literal["columns", "rows"] = "columns"  # where the format keeps its samples
    left_out: tuple[str, ...] = ()  # phrases such as "the row of totals, 'Sum'"
    given_names: list[str] | None = None  # the user's for the features, whichever way those lie
    image_shape: Shape | None = None  # of each column, if it is an image
    scene: Any = None  # if the columns are pixels: height x width of their numbers, -1 for none


class Size(NamedTuple):
    """What a file's header says of an array."""

    shape: Shape
    nonzeros: int | None = None  # None for a dense array


def shape_text(shape: Shape) -> str:
    return " x ".join(f"{length:,}" for length in shape)


def check_size(path: Path, size: Size) -> None:
    shape, nonzeros = size
    if len(shape) < 2 or 0 in shape:
        raise InputError(
            f"{path} holds an array of shape {shape}. Give a matrix with rows and columns."
        )
    if nonzeros is None:
        amounts = [(math.prod(shape), f"{shape_text(shape)} cells", MAX_CELLS)]
    else:
        amounts = [
            (nonzeros, f"{nonzeros:,} non-zero cells", MAX_NONZEROS),
            (max(shape), f"a side of {max(shape):,} cells", MAX_SPARSE_SIDE),
        ]
    for amount, wording, limit in amounts:
        if amount > limit:
            raise InputError(
                f"{path} has {wording}, over the limit of {limit:,}. Keep fewer rows or columns, "
                "or save it as a matrix in .npy, .h5ad or Zarr, which sparsenmf factorize streams."
            )


def choose_array(path: Path, sizes: dict[str, Size], variable: str | None) -> str:
    """The ``array_name``, if that array is within the limits."""
    name = array_name(path, sizes, variable)
    check_size(path, sizes[name])
    return name


def array_name(path: Path, sizes: dict[str, Size], variable: str | None) -> str:
    """Pick the named array, or the only one that is more than a vector."""
    if not sizes:
        raise InputError(
            f"{path} holds no plain array of numbers; structs, cells and pickled objects are "
            "not read. Save the matrix as a variable of its own."
        )
    if variable is not None:
        return full_name(path, variable, sizes, "array of numbers")
    matrices = [name for name, size in sizes.items() if sum(n > 1 for n in size.shape) > 1]
    first, *others = matrices or sizes
    if others:
        listed = ", ".join(f"{name} ({shape_text(sizes[name].shape)})" for name in [first, *others])
        raise InputError(f"{path} holds several arrays: {listed}. Choose one with --variable.")
    return first


def full_name(path: Path, name: str, known: Collection[str], kind: str) -> str:
    """``counts`` stands for ``layers/counts``, if nothing else ends so."""
    name = name.strip("/")
    found = [name] if name in known else [each for each in known if each.endswith(f"/{name}")]
    if not found:
        raise InputError(f"{path}: {unknown_name(kind, name, known)}")
    if len(found) > 1:
        raise InputError(f"{path}: {name!r} may be {' or '.join(found)}. Give the whole name.")
    return found[0]
