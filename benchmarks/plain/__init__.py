"""The papers' solvers in plain NumPy, which shares no code with the library.

They keep the type of their input. In float64 they are the tests' oracle, and in float32 the
benchmark's baseline where no peer has the method.
"""

import numpy as np
from scipy.special import kl_div


def plain_cost(cost, data, model, weights=1):
    """``cost`` is a name or a beta. The name "beta" stands for that solver's default."""
    return np.sum(weights * cell_costs(cost, np.asarray(data, float), np.asarray(model, float)))


def cell_costs(cost, s, z):
    cost = {2: "euclidean", 1: "kl", "beta": "kl", 0: "itakura_saito"}.get(cost, cost)
    if cost == "euclidean":
        return (s - z) ** 2 / 2
    if cost == "hellinger":
        return (np.sqrt(s) - np.sqrt(z)) ** 2
    if cost == "kl":
        return kl_div(s, z)
    if cost == "itakura_saito":
        return s / z - np.log(s / z) - 1
    beta = 0.5 if cost == "beta_half" else cost
    return (s**beta + (beta - 1) * z**beta - beta * s * z ** (beta - 1)) / (beta * (beta - 1))


def unit_atoms(a, x, order=1):
    """The same product, with atoms of unit sum (or unit length). Dead atoms stay dead."""
    norms = np.linalg.norm(a, order, axis=0)
    norms = np.where(norms > 0, norms, 1)
    return a / norms, x * norms[:, None]
