"""Functions for the costs' formulas.

These take arrays on any device. In a kernel, the same names stand for vectorised float32 code, so
each formula is written once.
"""

from typing import Any

import numpy as np

# A bare literal is float64 in numba, and would halve the width of a vectorised loop.
ZERO, HALF, ONE, TWO, TINY = map(np.float32, (0, 0.5, 1, 2, 1e-36))
Cells = Any  # an array of NumPy or CuPy, or one number in a kernel


def log(x: Cells) -> Cells:
    """Finite at zero."""
    return np.log(np.where(x > 0, x, TINY))


def exp(x: Cells) -> Cells:
    return np.exp(x)


def exprel(x: Cells) -> Cells:
    """(e^x - 1) / x."""
    x = np.where(x == 0, TINY, x)
    return np.expm1(x) / x


def larger(x: Cells, y: Cells) -> Cells:
    return np.maximum(x, y)


def where(condition: Cells, x: Cells, y: Cells) -> Cells:
    return np.where(condition, x, y)
