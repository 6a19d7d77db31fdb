"""How strongly each key sounds in each frame (equation 17 of the piano paper)."""

import numpy as np

from sparsenmf.erb import KEYS


def salience(dictionary: np.ndarray, activations: np.ndarray, pitches: np.ndarray) -> np.ndarray:
    """Keys x frames: the length of the spectrum that each key's atoms add up to.

    ``pitches`` gives the MIDI pitch of each atom. Atoms of no key count for nothing.
    """
    strengths = np.zeros((len(KEYS), activations.shape[1]), np.float32)
    for row, key in enumerate(KEYS):
        members = np.flatnonzero(np.asarray(pitches) == key)
        atoms = dictionary[:, members].astype(np.float64)
        weights = activations[members].astype(np.float64)
        # |Ax|^2 = x'(A'A)x, which never forms a spectrogram.
        strengths[row] = np.sqrt(np.einsum("kn,kn->n", atoms.T @ atoms @ weights, weights))
    return strengths
