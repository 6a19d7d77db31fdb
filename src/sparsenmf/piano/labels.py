"""Give each atom a pitch, from its spectrum alone or from labelled notes."""

import numpy as np

from sparsenmf import erb
from sparsenmf.errors import InputError


def pitch_comb(bins: int, partials: int, half_width: int, divide: bool) -> np.ndarray:
    """Keys x bins: the weight of each bin in each key's strength.

    Partials are counted on the paper's whole grid, whatever the data's band. A count within fewer
    bins would favour high keys, and push treble atoms up an octave.
    """
    grid = erb.centres()
    top = grid[-1] + erb.spacing(grid[-1]) / 2
    comb = np.zeros((len(erb.KEYS), erb.BINS))
    for weights, key in zip(comb, erb.KEYS, strict=True):
        hertz = 440 * 2 ** ((key - 69) / 12) * np.arange(1, partials + 1)
        hertz = hertz[hertz <= top]
        for rank, partial in enumerate(hertz, start=1):
            nearest = np.abs(grid - partial).argmin()
            weights[max(nearest - half_width, 0) : nearest + half_width + 1] += rank**-0.5
        if divide:
            weights /= len(hertz)
    return comb[:, :bins]


def label_atoms(
    dictionary: np.ndarray, partials: int = 10, half_width: int = 1, divide: bool = True
) -> np.ndarray:
    """The MIDI pitch of each atom by the paper's comb. Rows are the lowest ERBT bins.

    A key's strength sums ``half_width`` bins on either side of each of its ``partials`` inside
    the grid, the r-th weighted by 1 / sqrt(r). With ``divide``, the sum becomes a mean.
    """
    if len(dictionary) > erb.BINS:
        raise InputError(
            f"The atoms have {len(dictionary)} rows, and an ERBT has at most {erb.BINS}. "
            "Give a dictionary of bins x atoms."
        )
    strengths = pitch_comb(len(dictionary), partials, half_width, divide) @ dictionary
    return erb.KEYS[strengths.argmax(axis=0)]


def label_from_truth(
    dictionary: np.ndarray, activations: np.ndarray, roll: np.ndarray
) -> np.ndarray:
    """Label each atom with the key that is down for the largest share of its energy.

    This reads the answers, so it shows what labelling loses and is no way to transcribe.
    Atoms that never sound with a note keep the comb's label.
    """
    overlap = roll.astype(np.float64) @ np.square(activations.T, dtype=np.float64)
    return np.where(overlap.any(axis=0), erb.KEYS[overlap.argmax(axis=0)], label_atoms(dictionary))


def isolated_note_dictionary(spectrogram: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """Bins x 88: for each key, the mean of the frames in which it is down."""
    frames = roll.sum(axis=1)
    if not frames.all():
        missing = ", ".join(map(str, erb.KEYS[frames == 0]))
        raise InputError(
            f"The isolated notes never play MIDI pitch {missing}. Give recordings of all 88 "
            "keys, or leave out the solver 'supervised'."
        )
    means = [spectrogram[:, down].mean(axis=1, dtype=np.float64) for down in roll]
    return np.column_stack(means).astype(np.float32)
