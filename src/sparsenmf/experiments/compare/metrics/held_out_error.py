"""The relative error on cells that were hidden from a second fit from the same seed."""

import numpy as np

from sparsenmf.experiments.compare.fit import Fit

LABEL = "Held-out error"
BETTER = "lower"
MARGIN = 1e-3
DIGITS = 4


def measure(fit: Fit) -> float | None:
    if fit.held_out is None or not fit.held_out[0].any():
        return None
    seen, predicted = fit.held_out
    return float(np.linalg.norm(seen - predicted) / np.linalg.norm(seen))
