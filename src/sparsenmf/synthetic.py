"""The recovery problem of the piano paper's Figure 1: points scattered around known atoms."""

import numpy as np
from scipy.optimize import linear_sum_assignment

_LEAN = 0.35  # how far each true atom leans from its own axis towards the others


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=0)
    return vectors / np.where(lengths > 0, lengths, 1)


def _degrees(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The angle between each column of ``first`` and each column of ``second``."""
    return np.degrees(np.arccos(np.clip(_unit(first).T @ _unit(second), -1, 1)))


def draw_cone(
    dimensions: int, points: int, scatter_deg: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the unit atoms (one a dimension) that they scatter around, as columns.

    ``scatter_deg`` is the root mean square angle between a point and its atom.
    """
    generator = np.random.default_rng(seed)
    lean = generator.uniform(0.7 * _LEAN, 1.3 * _LEAN, (dimensions, dimensions))
    atoms = _unit(np.where(np.eye(dimensions, dtype=bool), 1, lean))
    centres = atoms[:, np.arange(points) % dimensions]
    noise = generator.standard_normal(centres.shape)
    noise -= centres * np.sum(noise * centres, axis=0)
    noise *= np.tan(np.radians(scatter_deg)) / np.sqrt(dimensions - 1)
    return _unit(np.maximum(centres + noise, 0)) * generator.uniform(0.3, 1, points), atoms


def match_atoms(learnt: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The learnt atoms at unit length, in the order that puts them nearest to the true ones."""
    _, order = linear_sum_assignment(_degrees(true, learnt))
    return _unit(learnt[:, order].astype(np.float64))


def recovery_angles(matched: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """Mean angle to the true atoms, and mean angle by which they lie further from the axis."""
    axis = true.mean(axis=1, keepdims=True)
    outward = _degrees(matched, axis) - _degrees(true, axis)
    return float(np.diag(_degrees(matched, true)).mean()), float(outward.mean())
