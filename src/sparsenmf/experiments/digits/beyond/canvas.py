"""Redraw images of any size upright and centred on one small canvas."""

import numpy as np
from scipy.ndimage import affine_transform, gaussian_filter

FRAME = 16  # An image's longer side spans this many canvas pixels, as in USPS.
SIDE = FRAME + 4  # The margin keeps the ink that centring and shearing push outwards.
MAX_SLANT = 1.0  # 45 degrees: a nearly flat stroke has no meaningful slant.


def draw_on_canvas(images: np.ndarray, *, straighten: bool = True) -> np.ndarray:
    """Return the ink of n x height x width images as float32, n x SIDE x SIDE.

    Ink is the distance from the background level, so dark and light writing look the same.
    With ``straighten``, the centre of mass moves to the middle and a shear removes the slant.
    """
    shape = np.array(images.shape[1:])
    step = shape.max() / FRAME
    background = _background(images)
    canvases = np.empty((len(images), SIDE, SIDE), dtype=np.float32)
    for image, canvas in zip(images, canvases, strict=True):
        ink = np.abs(image - background, dtype=np.float64)
        centre, slant = _centre_and_slant(ink) if straighten and ink.any() else ((shape - 1) / 2, 0)
        if step > 1:  # Thin strokes would otherwise fall between the samples.
            ink = gaussian_filter(ink, (step - 1) / 2, mode="constant")
        to_image = step * np.array([[1, 0], [slant, 1]])
        offset = centre - to_image @ np.full(2, (SIDE - 1) / 2)
        affine_transform(ink, to_image, offset, output=canvas, order=1, mode="grid-constant")
    return canvases


def _background(images: np.ndarray) -> float:
    edges = (images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1])
    return float(np.median(np.hstack(edges)))


def _centre_and_slant(ink: np.ndarray) -> tuple[np.ndarray, float]:
    """The centre of mass, and the slope of the ink's regression of column on row."""
    rows, columns = np.arange(ink.shape[0]), np.arange(ink.shape[1])
    by_row = ink.sum(axis=1)
    centre = np.array([rows @ by_row, columns @ ink.sum(axis=0)]) / by_row.sum()
    if np.count_nonzero(by_row) == 1:
        return centre, 0.0
    down, across = rows - centre[0], columns - centre[1]
    slant = (down @ ink @ across) / (down**2 @ by_row)
    return centre, min(max(slant, -MAX_SLANT), MAX_SLANT)
