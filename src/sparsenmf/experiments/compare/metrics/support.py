"""The F-measure of which atoms each sample uses, against the true ones, matched by angle.

A sample uses an atom that makes up over 1% of it.
"""

import numpy as np

from sparsenmf.experiments.compare.fit import Fit
from sparsenmf.experiments.compare.metrics.angle import match

LABEL = "Support recovery"
BETTER = "higher"
NEEDS = "true_activations"
_LEAST_SHARE = 0.01  # multiplicative updates never reach zero


def measure(fit: Fit) -> float | None:
    atoms, activations = fit.data.true_atoms, fit.data.true_activations
    if atoms is None or activations is None:
        return None
    true, found = _in_use(atoms, activations), _in_use(fit.dictionary, fit.activations)
    places, partners, _ = match(atoms, fit.dictionary)
    return float(2 * (true[places] & found[partners]).sum() / (true.sum() + found.sum()))


def _in_use(atoms: np.ndarray, activations: np.ndarray) -> np.ndarray:
    amounts = activations * atoms.sum(axis=0)[:, None]
    return amounts > _LEAST_SHARE * amounts.sum(axis=0)
