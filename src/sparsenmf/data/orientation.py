"""Arrange a file's array as features x samples, and say in words how."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from sparsenmf.data.matrix import Matrix, shape_text
from sparsenmf.errors import InputError


@dataclass(frozen=True)
class Samples:
    values: Any  # features x samples; sparse if the file is
    feature_names: list[str] | None
    sample_names: list[str] | None
    image_shape: tuple[int, ...] | None
    pixel_order: Literal["C", "F"]
    description: str

    @property
    def name_ranges(self) -> str:
        """The first and last names on each side, by which a misread label shows at a glance."""
        return " ".join(
            f"{side} run from {names[0]!r} to {names[-1]!r}." if names else f"{side} have no names."
            for side, names in [("Samples", self.sample_names), ("Features", self.feature_names)]
        )


def orient(
    matrix: Matrix, samples: str | None = None, image_shape: tuple[int, ...] | None = None
) -> Samples:
    """Take the first axis as the rows and merge the others into the columns.

    ``samples`` is "rows" or "columns", and by default where the format keeps them. With columns,
    if the first two axes have ``image_shape``, as in a MATLAB stack, those two are the rows.
    """
    shape = matrix.values.shape
    by_rows = (samples or matrix.samples) == "rows"
    leading = 2 if not by_rows and len(shape) > 2 and shape[:2] == image_shape else 1
    values = matrix.values
    if len(shape) > 2:
        values = values.reshape(math.prod(shape[:leading]), -1, order=matrix.order)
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
    if image_shape and math.prod(image_shape) != values.shape[0]:
        raise InputError(
            f"An image of {shape_text(image_shape)} has {math.prod(image_shape):,} pixels, but a "
            f"sample has {values.shape[0]:,} features. Check --image and --samples."
        )
    return Samples(values, *names, image_shape, matrix.order, source + layout)
