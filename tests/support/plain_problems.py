"""Small seeded problems and comparisons within rounding."""

import numpy as np

from benchmarks.plain import plain_cost  # noqa: F401 (most tests take it from here)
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


def model_of(result):
    return result.dictionary.astype(float) @ result.activations.astype(float)


def assert_near(actual, expected, share):
    """No entry is further off than this share of the largest one."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max())


def assert_same_factors(result, a, x, share):
    assert_near(result.dictionary, a, share)
    assert_near(result.activations, x, share)
