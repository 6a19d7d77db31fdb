"""hit_monotone against plain NumPy, and its promise that equation 4 never rises."""

import numpy as np
import pytest
from support.plain_problems import assert_same_factors, plain_cost, problem

from benchmarks.plain.monotone import hit_monotone
from sparsenmf import factorize


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((37, 1153, 7), {}),
        ((5, 41, 1), {}),
        ((131, 50, 35), {"delta": 0.002}),
        ((23, 130, 6), {"delta": 0.002, "max_atoms": 3}),
    ],
    ids=str,
)
def test_matches_plain_numpy(shape, options):
    s, a, x = problem(*shape)
    options = options | {"iterations": 2, "warmup": 30}
    result = factorize(s, shape[2], "hit_monotone", start=(a, x), **options)
    assert_same_factors(result, *hit_monotone(s, a, x, **options), 1e-3)


@pytest.mark.parametrize("seed", range(40))
def test_the_recomputed_penalised_cost_never_rises(seed):
    rng = np.random.default_rng(seed)
    features, frames = rng.integers(2, 70), rng.integers(12, 500)
    rank, max_atoms = int(rng.integers(1, 13)), int(rng.choice([1, 3, 16]))
    delta = float(rng.choice([0, 0.002, 0.02, 0.2, 1]))
    s = problem(features, frames, rank, seed)[0] * 10 ** rng.uniform(-3, 3, frames)
    s *= (rng.random(frames) > 0.1) * (rng.random(s.shape) > rng.choice([0, 0.5]))
    costs = []

    def recompute(_iteration, _cost, a, x):
        atoms = np.count_nonzero(x, axis=0)
        assert atoms.max() <= max_atoms
        costs.append(
            plain_cost("hellinger", s, a.astype(float) @ x) + delta * s.sum(axis=0) @ atoms
        )

    options = {"delta": delta, "max_atoms": max_atoms, "warmup": int(rng.choice([0, 20]))}
    result = factorize(s, rank, "hit_monotone", seed, callback=recompute, **options)
    assert np.diff(costs).max() <= 1e-5 * costs[0]
    np.testing.assert_allclose(result.costs, costs, rtol=1e-3)
