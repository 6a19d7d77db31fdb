"""Read the matrix that the command's flags describe, and say how it was read."""

import argparse
import warnings
from dataclasses import replace
from typing import Any

from scipy.sparse import issparse

from sparsenmf.cli.companions import read_weights
from sparsenmf.cli.streaming import file_to_stream
from sparsenmf.core.problem import Problem, checked_problem
from sparsenmf.core.streamed_problem import streamed_problem
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.matrix import Matrix
from sparsenmf.data.orientation import Samples, orient
from sparsenmf.errors import InputError

_CHOICES = ("variable", "header", "row_names", "label_columns", "feature_type", "feature_names")


def read(arguments: argparse.Namespace) -> tuple[Samples, Problem]:
    """The data, and the problem that it poses with any weights."""
    path = arguments.file
    choices = {name: getattr(arguments, name) for name in _CHOICES}
    large = file_to_stream(arguments, choices)
    matrix = large.matrix if large else _read_whole(arguments, choices)
    for part in matrix.left_out:
        warnings.warn(f"{path}: left out {part}.", stacklevel=1)
    data = orient(matrix, arguments.samples, arguments.image, arguments.scene)
    verb = "Streaming" if large else "Read"
    print(f"{verb} {path}: {data.description}\n{data.name_ranges}", flush=True)
    problem: Problem
    if large:
        on_dask = bool(arguments.scheduler)
        problem = streamed_problem(large.source, arguments.sample_mb, on_dask, large.kept)
    else:
        samples = arguments.samples or matrix.samples
        weights = arguments.weights and read_weights(arguments, data, samples)
        problem = checked_problem(data.values, weights, arguments.missing, arguments.device)
    names = data.feature_names or None, data.sample_names or None
    return data, replace(problem, feature_names=names[0], sample_names=names[1])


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
