"""Small seeded problems, their costs by the book, and comparisons within rounding."""

import numpy as np
from scipy.special import kl_div

from sparsenmf.solvers import find_solver

_SHORT = {"iterations": 3, "warmup": 3, "inner": 2, "outer": 3}


def problem(features, samples, rank, seed=0):
    """Positive data that peaks at 1, made of a few peaky atoms in each sample, and a start."""
    rng = np.random.default_rng(seed)
    atoms = rng.random((features, rank + 1)) ** 4
    usage = rng.random((rank + 1, samples)) ** 4
    data = atoms @ usage + 0.02 * rng.uniform(0.2, 1, (features, samples))
    start = rng.uniform(0.1, 1, (features, rank)), rng.uniform(0.1, 1, (rank, samples)) / rank
    # float32 values held as float64, so that both sides of a comparison get the same numbers
    return tuple(array.astype(np.float32).astype(float) for array in (data / data.max(), *start))


def short_options(name):
    """Few iterations, in whichever of the usual options this solver has."""
    return {key: value for key, value in _SHORT.items() if key in find_solver(name).options}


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


def model_of(result):
    return result.dictionary.astype(float) @ result.activations.astype(float)


def unit_atoms(a, x, order=1):
    """The same product, with atoms of unit sum (or unit length). Dead atoms stay dead."""
    norms = np.linalg.norm(a, order, axis=0)
    norms = np.where(norms > 0, norms, 1)
    return a / norms, x * norms[:, None]


def assert_near(actual, expected, share):
    """No entry is further off than this share of the largest one."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max())


def assert_same_factors(result, a, x, share):
    assert_near(result.dictionary, a, share)
    assert_near(result.activations, x, share)
