"""Arrange a file's array as features x samples, and say in words how."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sparsenmf.data.matrices import Matrix, shape_text
from sparsenmf.errors import InputError


@dataclass(frozen=True)
class Samples:
    values: np.ndarray  # features x samples
    feature_names: list[str] | None
    sample_names: list[str] | None
    image_shape: tuple[int, ...] | None
    pixel_order: Literal["C", "F"]
    description: str


def orient(matrix: Matrix, samples: str, image_shape: tuple[int, ...] | None = None) -> Samples:
    """Take the first axis as the rows and merge the others into the columns.

    Where ``samples`` is "columns" and the first two axes have ``image_shape``, as in a MATLAB
    stack of images, those two are the rows.
    """
    shape = matrix.values.shape
    by_rows = samples == "rows"
    leading = 2 if not by_rows and len(shape) > 2 and shape[:2] == image_shape else 1
    values = matrix.values.reshape(math.prod(shape[:leading]), -1, order=matrix.order)
    rows, columns = (
        f"{count:,} {'named ' if names else ''}{side}"
        for count, names, side in [
            (values.shape[0], matrix.row_names, "rows"),
            (values.shape[1], matrix.column_names, "columns"),
        ]
    )
    source = f"variable {matrix.variable!r}, " if matrix.variable else ""
    if len(shape) > 2:
        source += f"{shape_text(shape)}, merged into "
    names = matrix.row_names, matrix.column_names
    if by_rows:
        values, names = values.T, names[::-1]
        layout = f"{rows} as samples and {columns} as features (--samples columns swaps them)."
        image_shape = image_shape or (shape[1:] if len(shape) == 3 else None)
    else:
        layout = f"{rows} as features and {columns} as samples (--samples rows swaps them)."
    if image_shape and math.prod(image_shape) != len(values):
        raise InputError(
            f"An image of {shape_text(image_shape)} has {math.prod(image_shape):,} pixels, but a "
            f"sample has {len(values):,} features. Check --image and --samples."
        )
    return Samples(values, *names, image_shape, matrix.order, source + layout)
