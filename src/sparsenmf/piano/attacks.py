"""What is new in each frame of a spectrogram, and which keys it belongs to.

A key that is struck while it still sounds hardly changes in level, but its partials all jump.
"""

from typing import Any

import numpy as np

from sparsenmf.core.factorization import factorize
from sparsenmf.core.starts import flat_activations
from sparsenmf.piano.salience import salience

_UPDATES = 8


def attack_salience(
    data: np.ndarray, dictionary: np.ndarray, pitches: np.ndarray, device: str = "cpu"
) -> np.ndarray:
    """The salience of each bin's rise from the frame before to the frame after.

    Silence precedes the first frame, and the last one lasts.
    """
    rises = np.empty(data.shape, np.float32, order="F")
    rises[:, :-1], rises[:, -1] = data[:, 1:], data[:, -1]
    rises[:, 1:] -= data[:, :-1]
    np.maximum(rises, 1e-5, out=rises)
    start = dictionary, flat_activations(rises, dictionary)
    steps: dict[str, Any] = {"iterations": _UPDATES, "tolerance": 0}
    fit = factorize(rises, len(pitches), "supervised", start=start, device=device, **steps)
    return salience(dictionary, fit.activations, pitches)
