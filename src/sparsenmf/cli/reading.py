"""Read the matrix that the command's flags describe, and say how it was read."""

import argparse
import warnings
from typing import Any

from sparsenmf.cli.companions import read_weights
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.orientation import Samples, orient

_CHOICES = ("variable", "header", "row_names", "label_columns", "feature_type", "feature_names")


def read(arguments: argparse.Namespace) -> tuple[Samples, Any]:
    """The data, and its weights if there are any."""
    path = arguments.file
    choices = {name: getattr(arguments, name) for name in _CHOICES}
    matrix = read_matrix(path, **choices, gaps=arguments.missing == "ignore")
    for part in matrix.left_out:
        warnings.warn(f"{path}: left out {part}.", stacklevel=1)
    data = orient(matrix, arguments.samples, arguments.image, arguments.scene)
    print(f"Read {path}: {data.description}\n{data.name_ranges}", flush=True)
    samples = arguments.samples or matrix.samples
    return data, arguments.weights and read_weights(arguments, data, samples)
