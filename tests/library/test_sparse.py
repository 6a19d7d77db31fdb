"""Sparse input stays sparse. tests/solvers/test_every_solver.py compares it with dense input."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from support.plain_problems import plain_cost

from sparsenmf import NMF, InputError, factorize, select_rank
from sparsenmf.backends import exact, matrices
from sparsenmf.backends.sparse import layout
from sparsenmf.solvers import Weights

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def scattered(rows, columns, count):
    rng = np.random.default_rng(0)
    places = rng.integers(rows, size=count), rng.integers(columns, size=count)
    return scipy.sparse.csr_array((rng.integers(1, 9, count), places), shape=(rows, columns))


HUGE = scattered(30_000, 40_000, 40_000)  # 4.8 GB if it were dense
SMALL = scattered(30, 40, 400)


def estimate(data, **settings):
    model = NMF(2, max_iter=2, **settings).fit(data)
    return model.transform(data), model.score(data)


WORK = {
    "default": lambda data: factorize(data, 2, outer=1),
    "nndsvd": lambda data: factorize(data, 2, "hals", start="nndsvd", iterations=2),
    "weights": lambda data: factorize(data, 2, weights=data > 0, iterations=2),
    "hellinger": lambda data: factorize(data, 2, "hellinger", iterations=2),
    "hit_monotone": lambda data: factorize(data, 2, "hit_monotone", warmup=1, iterations=1),
    "NMF": estimate,
    "NMF, KL": lambda data: estimate(data, beta_loss=1),
    "NMF, hit": lambda data: estimate(data, solver="hit", warmup=1),
    "select_rank": lambda data: select_rank(data, [1]),
}


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_memory_follows_the_non_zeros(work):
    work(SMALL)  # compiling takes memory too
    tracemalloc.start()
    try:
        work(HUGE)
        assert tracemalloc.get_traced_memory()[1] < 80e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("options", [{"solver": "itakura_saito"}, {"solver": "hsc"}, {"beta": 0.5}])
def test_a_solver_that_needs_every_cell_refuses_and_names_one_that_does_not(options):
    with pytest.raises(InputError, match=r"30,000 x 40,000 cells.*hals for least squares"):
        factorize(HUGE, 2, **options)


@pytest.mark.parametrize("form", ["csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_format_gives_the_same_fit(form):
    expected = factorize(SMALL, 2, "hals", iterations=3)
    found = factorize(SMALL.asformat(form), 2, "hals", iterations=3)
    np.testing.assert_allclose(found.dictionary, expected.dictionary, atol=1e-5)


def test_repeated_cells_add_up_without_overflow_and_the_input_stays_as_it_is():
    values, rows = np.array([200, 7, 200], np.uint8), np.array([1, 0, 1])
    data = scipy.sparse.csc_array((values.copy(), rows.copy(), [0, 3]), shape=(2, 1))
    result = factorize(data, 1, "hals")
    np.testing.assert_allclose(result.dictionary @ result.activations, [[7], [400]], rtol=1e-5)
    assert (data.data == values).all() and (data.indices == rows).all()
    assert data.data.flags.writeable


@pytest.mark.parametrize("cost", ["euclidean", "kl", "hellinger", 1.5])
@pytest.mark.parametrize("elsewhere", [None, 0, 1])
def test_costs_from_stored_cells_are_those_of_all_cells(monkeypatch, cost, elsewhere):
    monkeypatch.setattr(matrices, "_BLOCK_CELLS", 16)
    rng, data = np.random.default_rng(0), SMALL.tocsc().astype(float)
    a, x, cells = rng.random((30, 3)), rng.random((3, 40)), data.sqrt()
    weights = None if elsewhere is None else Weights(cells, elsewhere)
    dense = 1 if elsewhere is None else np.where(data.toarray(), cells.toarray(), elsewhere)
    expected = plain_cost(cost, data.toarray(), a @ x, dense)
    assert exact.total_cost(cost, data, a, x, weights) == pytest.approx(expected, rel=1e-6)


def test_bad_sparse_input_is_named(monkeypatch):
    damaged = SMALL.copy()
    damaged.indices[5] = 99
    with pytest.raises(InputError, match="damaged sparse matrix"):
        factorize(damaged, 2)
    with pytest.raises(InputError, match=r"negative values \(1 in all.*\[1, 0\]"):
        factorize(scipy.sparse.csr_array([[0, 1], [-1, 0]]), 1)
    with pytest.raises(InputError, match="Choose a rank of at most 7142"):
        factorize(HUGE, 10_000)
    monkeypatch.setattr(layout, "MAX_STORED", 100)
    with pytest.raises(InputError, match="The limit for each of the three is 100"):
        factorize(SMALL, 2)
