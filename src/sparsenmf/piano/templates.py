"""First guesses at a piano's atoms, from the physics of a stiff string alone."""

import numpy as np

from sparsenmf import erb

_PARTIALS = 60
_BAND_HZ = (100, 2_500)  # a soundboard radiates little below, a felt hammer excites little above
_LOBE_SPACINGS = 0.75  # the standard deviation of a partial's peak in the ERBT
_DOUBT = 0.0035  # in a partial's frequency: 6 cents
_REACH = 2.7  # standard deviations around a partial in which an atom may hold energy
_NOISE_STEP = 10  # bins; too broad to stand in for a partial


def stiffness(key: float) -> float:
    """A typical inharmonicity coefficient: least in the tenor, and growing toward both ends."""
    return float(np.exp(0.0926 * key - 13.64) + np.exp(-0.0643 * key - 7.5))


def partials(key: int, stiff: bool = True) -> np.ndarray:
    """The frequencies of a key's partials in Hz, at A = 440 Hz."""
    ranks = np.arange(1, _PARTIALS + 1)
    coefficient = stiffness(key) if stiff else 0.0
    stretch = np.sqrt((1 + coefficient * ranks**2) / (1 + coefficient))
    return erb.pitch_hertz(key) * ranks * stretch


def key_templates(bins: int, stiff: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Each key's spectrum, and the bins that lie on its partials. Both are bins x keys."""
    centres = erb.centres()[:bins, None]
    spectra, masks = [], []
    for key in erb.KEYS.tolist():
        hertz = partials(key, stiff)
        low, high = (hertz / edge for edge in _BAND_HZ)
        levels = low**2 / (1 + low**2) / (1 + high**2) / np.arange(1, _PARTIALS + 1)
        widths = np.hypot(_LOBE_SPACINGS * erb.spacing(hertz), _DOUBT * hertz)
        distances = np.abs(centres - hertz) / widths
        masks.append((distances < _REACH).any(axis=1))
        spectra.append(masks[-1] * (np.exp(-(distances**2) / 2) @ levels))
    return np.column_stack(spectra), np.column_stack(masks)


def noise_bands(bins: int) -> np.ndarray:
    """Bins x bands: smooth overlapping bumps, for hammer noise, the room and the microphone."""
    distances = np.arange(bins)[:, None] / _NOISE_STEP - np.arange(bins // _NOISE_STEP + 1)
    return np.exp(-(distances**2)) + 1e-6
