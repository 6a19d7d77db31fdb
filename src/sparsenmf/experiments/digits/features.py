"""Features of images: under a learnt dictionary, and without NMF to show what that adds."""

import numpy as np

# Directions weaker than this are float32 rounding in the dictionary, such as two equal atoms.
_RANK_TOLERANCE = 1e-6


def pseudo_inverse_features(dictionary: np.ndarray, images: np.ndarray) -> np.ndarray:
    """Equation 17, one row an image. Dead and repeated atoms add no direction."""
    inverse = np.linalg.pinv(dictionary.astype(np.float64), rtol=_RANK_TOLERANCE)
    return images.reshape(len(images), -1) @ inverse.T.astype(np.float32)


def blurred_pixels(images: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian-blurred, square-rooted pixels of unit length, one row an image."""
    from scipy.ndimage import gaussian_filter

    rows = np.sqrt(gaussian_filter(images, sigma, axes=(1, 2))).reshape(len(images), -1)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def pca_features(pixels: np.ndarray, train: np.ndarray, components: int) -> np.ndarray:
    """All rows of ``pixels`` on the leading principal axes of its rows ``train``."""
    centred = pixels - pixels[train].mean(axis=0)
    known = centred[train].astype(np.float64)
    if known.shape[0] >= known.shape[1]:
        axes = np.linalg.eigh(known.T @ known).eigenvectors[:, ::-1]
    else:
        axes = np.linalg.svd(known, full_matrices=False).Vh.T
    return centred @ axes[:, :components].astype(np.float32)
