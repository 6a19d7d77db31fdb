"""The mean angle in degrees between true atoms and learnt ones, matched one to one."""

import numpy as np

from sparsenmf.experiments.compare.fit import Fit

LABEL = "Angle (degrees)"
BETTER = "lower"
NEEDS = "true_atoms"


def measure(fit: Fit) -> float | None:
    if fit.data.true_atoms is None:
        return None
    return float(match(fit.data.true_atoms, fit.dictionary)[2].mean())


def match(truth: np.ndarray, unit_atoms: np.ndarray) -> tuple[np.ndarray, ...]:
    """The true atoms that have a partner, their partners, and the angles between them."""
    from scipy.optimize import linear_sum_assignment

    cosines = (truth / np.linalg.norm(truth, axis=0)).T @ unit_atoms
    angles = np.degrees(np.arccos(cosines.clip(-1, 1)))
    pairs = linear_sum_assignment(angles)
    return *pairs, angles[pairs]
