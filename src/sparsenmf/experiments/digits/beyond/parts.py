"""Describe a canvas by where its patches match a set of small parts."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sparsenmf.errors import InputError

POOL_WIDTH = 0.4  # A pool's standard deviation, in units of the distance between pools.
_FAINTEST = 0.02  # Patches with less than this share of the heaviest one's ink teach nothing.
_BLOCK = 8  # Canvases coded at once: their matches stay in cache.


def sample_patches(
    canvases: np.ndarray, side: int, count: int, generator: np.random.Generator
) -> np.ndarray:
    """Draw ``count`` patches at random and return those that hold ink, one a column."""
    windows = _windows(canvases, side)
    drawn = windows[tuple(generator.integers(size, size=count) for size in canvases.shape)]
    patches = drawn.reshape(count, -1)
    ink = patches.sum(axis=1)
    if not ink.any():
        raise InputError(
            "Every patch drawn from the training images is blank. Check the images, or raise "
            "beyond.digits.patches."
        )
    return patches[ink > _FAINTEST * ink.max()].T


def pooled_codes(
    canvases: np.ndarray, parts: np.ndarray, threshold: float, grid: int
) -> np.ndarray:
    """Code the patch around every pixel, and sum the codes in grid x grid Gaussian pools.

    With unit-length parts A (columns), a patch y has the code max(0, A'y - threshold max A'y):
    only the parts that nearly match the best one respond. The result has one row a canvas.
    """
    atoms = unit_rows(parts.T)
    side = math.isqrt(len(parts))
    pools = _pools(canvases.shape[1], grid)
    pooled = np.empty((len(canvases), len(atoms), grid**2), dtype=np.float32)
    # Parts run down the rows, so that the best match is a maximum of whole rows: SIMD-friendly.
    windows = _windows(canvases, side).transpose(3, 4, 0, 1, 2)
    for first in range(0, len(canvases), _BLOCK):
        block = slice(first, first + _BLOCK)
        codes = atoms @ windows[:, :, block].reshape(side**2, -1)
        codes -= threshold * codes.max(axis=0)
        np.maximum(codes, 0, out=codes)
        sums = codes.reshape(-1, len(pools)) @ pools
        pooled[block] = sums.reshape(len(atoms), -1, grid**2).swapaxes(0, 1)
    return pooled.reshape(len(canvases), -1)


def unit_rows(samples: np.ndarray) -> np.ndarray:
    """Each sample as a float32 row of unit length. A blank one stays blank."""
    rows = samples.reshape(len(samples), -1).astype(np.float32, copy=False)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.where(lengths > 0, lengths, 1)[:, None]


def _windows(canvases: np.ndarray, side: int) -> np.ndarray:
    margin = ((side - 1) // 2, side // 2)
    return sliding_window_view(np.pad(canvases, ((0, 0), margin, margin)), (side, side), (1, 2))


def _pools(side: int, grid: int) -> np.ndarray:
    """Weights, pixels x pools."""
    distances = (np.arange(side)[:, None] + 0.5) * grid / side - (np.arange(grid) + 0.5)
    along = np.exp(-0.5 * (distances / POOL_WIDTH) ** 2)
    weights = np.kron(along, along)
    # Far tails would make denormal products, which are very slow.
    return np.where(weights > 1e-6, weights, 0).astype(np.float32)
