"""Features of images under a learnt dictionary."""

import numpy as np

# Directions weaker than this are float32 rounding in the dictionary, such as two equal atoms.
_RANK_TOLERANCE = 1e-6


def pseudo_inverse_features(dictionary: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Equation 17, one row an image. Dead and repeated atoms add no direction."""
    inverse = np.linalg.pinv(dictionary.astype(np.float64), rtol=_RANK_TOLERANCE)
    return images.reshape(len(images), -1) @ inverse.T.astype(np.float32)
