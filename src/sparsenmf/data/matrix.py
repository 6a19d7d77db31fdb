"""What every reader of matrices returns, and the limits that all of them keep."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sparsenmf.errors import InputError, unknown_name

MAX_CELLS = 500_000_000
MAX_NONZEROS = 250_000_000
MAX_SPARSE_SIDE = 50_000_000  # the factors are dense along both sides

Shape = tuple[int, ...]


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
                f"{path} has {wording}, over the limit of {limit:,}. Keep fewer rows or columns."
            )


def choose_array(path: Path, sizes: dict[str, Size], variable: str | None) -> str:
    """Pick the named array, or the only one that is more than a vector, and check its size."""
    if not sizes:
        raise InputError(
            f"{path} holds no plain array of numbers; structs, cells and pickled objects are "
            "not read. Save the matrix as a variable of its own."
        )
    if variable is None:
        matrices = [name for name, size in sizes.items() if sum(n > 1 for n in size.shape) > 1]
        variable, *others = matrices or sizes
        if others:
            listed = ", ".join(
                f"{name} ({shape_text(sizes[name].shape)})" for name in [variable, *others]
            )
            raise InputError(f"{path} holds several arrays: {listed}. Choose one with --variable.")
    if variable not in sizes:
        raise InputError(f"{path}: {unknown_name('array of numbers', variable, sizes)}")
    check_size(path, sizes[variable])
    return variable
