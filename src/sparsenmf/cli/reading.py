"""Read the matrix that the command's flags describe, and say how it was read."""

import argparse
import warnings
from dataclasses import replace

from sparsenmf.cli.companions import read_weights
from sparsenmf.cli.streaming import file_to_stream
from sparsenmf.core.problem import Problem, checked_problem
from sparsenmf.core.streamed_problem import streamed_problem
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.orientation import Samples, orient

_CHOICES = ("variable", "header", "row_names", "label_columns", "feature_type", "feature_names")


def read(arguments: argparse.Namespace) -> tuple[Samples, Problem]:
    """The data, and the problem that it poses with any weights."""
    path = arguments.file
    choices = {name: getattr(arguments, name) for name in _CHOICES}
    large = file_to_stream(arguments, choices)
    gaps = arguments.missing == "ignore"
    matrix = large.matrix if large else read_matrix(path, **choices, gaps=gaps)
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
