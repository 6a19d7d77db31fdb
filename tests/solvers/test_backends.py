"""Every backend's passes against plain float64, and the memory that a sparse fit takes."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csc_array, random_array
from support.plain_problems import assert_near, plain_cost, problem

from sparsenmf import factorize
from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.core.problem import checked_problem
from sparsenmf.objectives.costs import find_cost


@pytest.mark.parametrize("rank", [3, 16, 20, 50])  # one, two and more vectors to a row
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_terms_of_the_whole_and_of_its_parts(device, form, is_weighted, rank):
    s, a, x = problem(40, 1500, rank)
    rng = np.random.default_rng(0)
    s *= rng.random(s.shape) < 0.3
    s[3], s[:, :5] = 0, 0
    w = rng.random(s.shape) * (rng.random(s.shape) < 0.5) if is_weighted else np.ones(s.shape)
    whole = checked_problem(form(s), form(w) if is_weighted else None, device=device).backend
    cost, (order, parts) = find_cost("kl"), whole.parts(4)
    assert sorted(order) == list(range(1500))

    for backend, picks in ((whole, slice(None)), (parts[1], order[375:750])):
        atoms, codes = (backend.rows(cost, length, rank) for length in backend.shape)
        atoms[:, :rank], codes[:, :rank] = (backend.placed(f) for f in (a, x[:, picks].T))
        seen = np.zeros((2, len(codes), rank))

        def step(block, *terms, seen=seen):
            seen[0, block], seen[1, block] = (to_host(each)[:, :rank] for each in terms)

        found = backend.visit_terms(cost, whole.floor, atoms, codes, step, True, True)
        data, counts, used = s[:, picks], w[:, picks], x[:, picks]
        ratios = counts * data / (a @ used)
        assert_near(seen, np.stack([ratios.T @ a, counts.T @ a]), 1e-5)
        for terms, cells in zip(found[:2], (ratios, counts), strict=True):
            assert_near(to_host(terms)[:, :rank] + 0 * a, cells @ used.T, 1e-5)
        assert found.cost == pytest.approx(plain_cost("kl", data, a @ used, counts), rel=1e-5)


@pytest.mark.parametrize("layout", ["csc", "csr"])
@pytest.mark.parametrize("beta", [1, 2])
def test_a_sparse_fit_allocates_little_beside_its_factors(beta, layout):
    data = random_array((1000, 3000), density=0.3, format=layout, dtype=np.float32, rng=0)
    how = {"beta": beta, "threads": 1, "tolerance": 0.01}
    factorize(data[:200, :600], 2, **how)  # compiling allocates too
    tracemalloc.start()
    try:
        factorize(data, 2, **how)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2.5 * (data.data.nbytes + data.indices.nbytes)


def test_a_fit_does_not_depend_on_where_its_arrays_were_allocated():
    rng, (data, *start) = np.random.default_rng(0), problem(64, 200, 16)
    clutter, results = [], set()
    for _ in range(200):
        clutter += [np.empty(size, np.float32) for size in rng.integers(1, 200, 30)]
        clutter = [each for each in clutter if rng.random() < 0.9]
        fit = factorize(data, 16, beta=1, start=start, iterations=3, tolerance=0)
        results.add(fit.dictionary.tobytes())
    assert len(results) == 1
