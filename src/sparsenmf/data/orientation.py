"""Arrange a file's array as features x samples, and say in words how."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from sparsenmf.data.feature_lists import distinct_names
from sparsenmf.data.matrix import Matrix, Shape, shape_text
from sparsenmf.errors import InputError

_CUBE_FLAGS = (
    "--samples pixels if it is height x width x bands, --image {0}x{1} if it is height x width x "
    "images, --samples rows if its first axis holds the samples, or --samples columns if that "
    "holds the features"
)


@dataclass(frozen=True)
class Samples:
    values: Any  # features x samples; sparse if the file is
    feature_names: list[str] | None
    sample_names: list[str] | None
    image_shape: tuple[int, ...] | None
    pixel_order: Literal["C", "F"]
    description: str
    scene: np.ndarray | None = None  # if the samples are pixels, as in ``Matrix``

    @property
    def name_ranges(self) -> str:
        """The first and last names on each side, by which a misread label shows at a glance."""
        return " ".join(
            f"{side} run from {names[0]!r} to {names[-1]!r}." if names else f"{side} have no names."
            for side, names in [("Samples", self.sample_names), ("Features", self.feature_names)]
        )


def orient(
    matrix: Matrix,
    samples: str | None = None,
    image_shape: Shape | None = None,
    scene_shape: Shape | None = None,
) -> Samples:
    """Take the first axis as the rows and merge the others into the columns.

    ``samples`` is "rows" or "columns", and by default where the format keeps them. With columns,
    if the first two axes have ``image_shape``, as in a MATLAB stack, those two are the rows. With
    "pixels" the first two axes are the samples. ``scene_shape`` says that the samples are pixels.
    """
    if samples == "pixels" and matrix.scene is None:
        found = _from_cube(matrix)
    else:
        if len(matrix.values.shape) == 3 and not (samples or image_shape or scene_shape):
            _question_axes(matrix.values)
        found = _from_rows_or_columns(matrix, (samples or matrix.samples) == "rows", image_shape)
    features, count = found.values.shape
    if image_shape and math.prod(image_shape) != features:
        raise InputError(
            f"An image of {shape_text(image_shape)} has {math.prod(image_shape):,} pixels, but a "
            f"sample has {features:,} features. Check --image and --samples."
        )
    if scene_shape and found.scene is None:
        if math.prod(scene_shape) != count:
            raise InputError(
                f"A scene of {shape_text(scene_shape)} has {math.prod(scene_shape):,} pixels, but "
                f"there are {count:,} samples. Check --scene and --samples."
            )
        found = replace(found, scene=np.arange(count).reshape(scene_shape, order=matrix.order))
    if given := matrix.given_names:
        if len(given) != features:
            fix = (
                "swap the sides with --samples" if len(given) == count else "leave out any heading"
            )
            raise InputError(
                f"--feature-names gives {len(given):,} names, but a sample has {features:,} "
                f"features. Give one for each, or {fix}."
            )
        found = replace(found, feature_names=distinct_names(given, found.feature_names))
    return found


def _question_axes(values: np.ndarray) -> None:
    """Merged unasked, a cube of spectra would lose its bands. Stop if it looks like one."""
    height, width, bands = values.shape
    if min(values.shape) == 1:
        return
    flags = _CUBE_FLAGS.format(height, width)
    pixels = np.array(values[:: 1 + height // 30, :: 1 + width // 30], float)
    near, far = (np.nansum(np.abs(pixels - np.roll(pixels, lag, 2))) for lag in (1, bands // 2))
    if height == width or near < far / 2:
        raise InputError(f"The array of {shape_text(values.shape)} has three axes. Add {flags}.")
    if max(height, width) <= 3 * min(height, width):  # as a picture's sides might be
        warnings.warn(
            f"The last two of three axes were merged. To choose, add {flags}.", stacklevel=1
        )


def _source(matrix: Matrix) -> str:
    shape = matrix.values.shape
    variable = f"variable {matrix.variable!r}, " if matrix.variable else ""
    return variable + f"{shape_text(shape)}, merged into " * (len(shape) > 2)


def _from_cube(matrix: Matrix) -> Samples:
    if len(matrix.values.shape) != 3:
        raise InputError(
            "--samples pixels needs an array of height x width x bands. For a matrix, give rows or "
            "columns, and the picture's size with --scene."
        )
    height, width, bands = matrix.values.shape
    values = matrix.values.reshape(-1, bands, order=matrix.order).T
    scene = np.arange(height * width).reshape(height, width, order=matrix.order)
    layout = f"{bands:,} bands as features and {scene.size:,} pixels as samples."
    return Samples(values, None, None, None, matrix.order, _source(matrix) + layout, scene)


def _from_rows_or_columns(matrix: Matrix, by_rows: bool, image_shape: Shape | None) -> Samples:
    shape, values, scene = matrix.values.shape, matrix.values, matrix.scene
    if len(shape) > 2:
        leading = 2 if not by_rows and shape[:2] == image_shape else 1
        values = values.reshape(math.prod(shape[:leading]), -1, order=matrix.order)
    names = matrix.row_names, matrix.column_names
    sides = "rows", "columns"
    if scene is not None or matrix.image_shape:
        sides = ("pixels", "images") if matrix.image_shape else ("bands", "pixels")
    rows, columns = (
        f"{count:,} {'named ' if named else ''}{side}"
        for count, named, side in zip(values.shape, names, sides, strict=True)
    )
    if by_rows:
        values, names, scene = values.T, names[::-1], None
        layout = f"{rows} as samples and {columns} as features (--samples columns swaps them)."
        image_shape = image_shape or (shape[1:] if len(shape) == 3 else None)
    else:
        layout = f"{rows} as features and {columns} as samples (--samples rows swaps them)."
        image_shape = image_shape or matrix.image_shape
    return Samples(values, *names, image_shape, matrix.order, _source(matrix) + layout, scene)
