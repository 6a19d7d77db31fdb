"""Read Sam Roweis's edition of the US Postal Service digits."""

import zlib
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from sparsenmf.errors import InputError

_SIDE = 16
_STORED_DIGITS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 0)


def read_usps(path: str | Path) -> tuple[np.ndarray, np.ndarray]:
    """Upright images (count x 16 x 16, float32 in [0, 1]) and their digits."""
    try:
        data = loadmat(path, appendmat=False, variable_names=["data"])["data"]
    except (OSError, LookupError, TypeError, ValueError, MatReadError, zlib.error) as error:
        raise _not_usps(path) from error
    if data.dtype != np.uint8 or data.ndim != 3 or data.shape[::2] != (_SIDE**2, 10):
        raise _not_usps(path)
    # Stored as pixel x image x digit, with the pixels in column-major order.
    images = data.T.reshape(-1, _SIDE, _SIDE).swapaxes(1, 2)
    labels = np.repeat(_STORED_DIGITS, data.shape[1])
    return np.ascontiguousarray(images, dtype=np.float32) / 255, labels


def _not_usps(path: str | Path) -> InputError:
    return InputError(
        f"{path} is not usps_all.mat, whose variable 'data' is 256 x 1100 x 10 bytes. "
        "Delete it and fetch it again."
    )
