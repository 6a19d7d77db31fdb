"""Read the matrix that the command's flags describe, and say how it was read."""

import argparse
import warnings
from dataclasses import replace
from typing import Any

from scipy.sparse import issparse

from sparsenmf.cli.companions import read_weights
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.matrix import Matrix
from sparsenmf.data.orientation import Samples, orient
from sparsenmf.errors import InputError

_CHOICES = ("variable", "header", "row_names", "label_columns", "feature_type", "feature_names")


def read(arguments: argparse.Namespace) -> tuple[Samples, Any]:
    """The data, and its weights if there are any."""
    path = arguments.file
    choices = {name: getattr(arguments, name) for name in _CHOICES}
    matrix = _read_whole(arguments, choices)
    for part in matrix.left_out:
        warnings.warn(f"{path}: left out {part}.", stacklevel=1)
    data = orient(matrix, arguments.samples, arguments.image, arguments.scene)
    print(f"Read {path}: {data.description}\n{data.name_ranges}", flush=True)
    samples = arguments.samples or matrix.samples
    return data, arguments.weights and read_weights(arguments, data, samples)


def _read_whole(arguments: argparse.Namespace, choices: dict[str, Any]) -> Matrix:
    gaps = arguments.missing == "ignore"
    try:
        matrix = read_matrix(arguments.file, **choices, gaps=gaps, signed=arguments.clip)
    except InputError as error:
        # An .h5ad file's negative values are scaled ones, and its message names the counts.
        if " is negative. " in str(error) and "--variable" not in str(error):
            hint = "If such values are only noise around zero, add --clip."
            raise InputError(f"{error} {hint}") from error
        raise
    return _clipped(matrix) if arguments.clip else matrix


def _clipped(matrix: Matrix) -> Matrix:
    values = matrix.values.copy()  # a mapped file is read-only
    cells = values.data if issparse(values) else values
    if not (below := cells < 0).any():
        return matrix
    note = f"the negative values, which are now 0: {below.sum():,}, down to {cells[below].min():g}"
    cells[below] = 0
    return replace(matrix, values=values, left_out=(*matrix.left_out, note))
