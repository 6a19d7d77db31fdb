"""What factorize does around any solver: checks, starts, the callback and stopping."""

import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition._nmf import _initialize_nmf
from support.plain_problems import assert_near, model_of, plain_cost, problem, short_options
from threadpoolctl import threadpool_info, threadpool_limits

from sparsenmf import InputError, factorize
from sparsenmf.core.starts import nndsvd_start, random_start
from sparsenmf.solvers import find_solver, solver_names

DATA, ATOMS, USAGE = problem(12, 40, 3)


def with_cell(value):
    data = DATA.copy()
    data[2, 5] = value
    return data


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": with_cell(-1)}, r"negative values \(1 in all.*\[2, 5\]\). Shift or clip"),
        ({"data": with_cell(np.nan)}, r"non-finite values.*\[2, 5\]\). Fill or remove"),
        ({"data": with_cell(np.inf)}, "non-finite values"),
        ({"data": with_cell(1e40)}, "peaks at 1e.40.*Rescale"),
        ({"data": DATA[0]}, r"must be a matrix.*\(40,\)"),
        ({"data": DATA[:0]}, "must be a matrix with cells"),
        ({"data": [[1, 2], [3]]}, "rows of equal length"),
        ({"data": DATA + 1j}, "real numbers"),
        ({"data": [["a", "b", "c"]]}, "real numbers"),
        ({"rank": 0}, "rank must be a whole number of at least 1"),
        ({"rank": 2.5}, "rank must be a whole number"),
        ({"rank": True}, "rank must be a whole number"),
        ({"rank": 41}, "Rank 41 is impossible.*from 1 to 40"),
        ({"solver": "helinger"}, "Unknown solver 'helinger'. Did you mean 'hellinger'"),
        ({"solver": "_hoyer"}, "Unknown solver"),
        ({"solver": "kl", "iteration": 5}, "Did you mean 'iterations'"),
        ({"solver": "opl", "iterations": 5}, "Unknown opl option 'iterations'.*inner"),
        (
            {"solver": "kl", "iterations": 0},
            "iterations of kl must be a whole number of at least 1",
        ),
        ({"solver": "kl", "iterations": 2.5}, "whole number"),
        ({"solver": "hit", "delta": np.nan}, "delta of hit must be a number from 0 to 1"),
        ({"solver": "scwa", "warm": "no"}, "true or false"),
        ({"constraint": 4}, "from 0 to 3"),
        ({"dictionary_sparseness": 1.2}, "from 0 to 1"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"threads": 0}, "threads must be a whole number"),
        ({"tolerance": -1}, "tolerance must be at least 0"),
        ({"start": "nnsvd"}, "Did you mean 'nndsvd'"),
        ({"start": ATOMS}, "or a pair"),
        ({"start": (ATOMS, USAGE.T)}, r"activations has shape \(40, 3\).*need \(3, 40\)"),
        ({"start": (-ATOMS, USAGE)}, "given dictionary has negative values"),
        ({"dictionary": np.ones((12, 4))}, r"dictionary has shape \(12, 4\).*need \(12, 3\)"),
        ({"solver": "supervised"}, "Give them as dictionary="),
    ],
)
def test_bad_input_gets_a_message_with_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        factorize(**{"data": DATA, "rank": 3} | arguments)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csr_array,
        lambda counts: counts.astype(np.uint8),
        lambda counts: counts.astype(np.float16),
        lambda counts: counts.astype(">f4"),
        lambda counts: np.repeat(counts.astype(np.float32), 2, axis=1)[:, ::2],
    ],
)
def test_any_form_of_the_same_numbers_gives_the_same_result(convert):
    counts = np.round(DATA * 200)
    expected = factorize(counts, 3, "kl", iterations=5)
    assert_near(
        model_of(factorize(convert(counts), 3, "kl", iterations=5)), model_of(expected), 1e-5
    )


def test_more_atoms_than_features_are_allowed():
    assert factorize(DATA, 20, "nmf_l0", iterations=2).dictionary.shape == (12, 20)


@pytest.mark.parametrize("scale", [1, 1e12])
def test_the_callback_sees_every_iteration_in_the_data_s_units(scale):
    seen = []

    def keep(iteration, cost, dictionary, activations):
        seen.append((iteration, cost, dictionary @ activations))

    result = factorize(DATA * scale, 3, "kl", iterations=4, callback=keep)
    iterations, costs, models = zip(*seen, strict=True)
    assert iterations == (1, 2, 3, 4)
    assert list(costs) == result.costs.tolist()
    assert_near(models[1], model_of(factorize(DATA * scale, 3, "kl", iterations=2)), 1e-6)


def test_an_error_in_the_callback_stops_the_run_and_restores_blas():
    def interrupt(*_):
        raise KeyboardInterrupt

    before = threadpool_info()
    with pytest.raises(KeyboardInterrupt):
        factorize(DATA, 3, callback=interrupt, threads=2)
    assert all(library in threadpool_info() for library in before)


@pytest.mark.parametrize("name", ["kl", "supervised"])
def test_tolerance_stops_at_the_first_small_change(name):
    options = {"start": (ATOMS, USAGE), "iterations": 300}
    full = factorize(DATA, 3, name, **options).costs
    result = factorize(DATA, 3, name, tolerance=0.01, **options)
    count = 2 + np.flatnonzero(-np.diff(full) < 0.01 * full[:-1])[0]
    assert len(full) == 300
    np.testing.assert_array_equal(result.costs, full[:count])
    cost = plain_cost(find_solver(name).cost, DATA, model_of(result))
    assert result.costs[-1] == pytest.approx(cost, rel=1e-4)


def test_a_result_can_be_resumed():
    half = factorize(DATA, 3, "kl", iterations=5)
    resumed = factorize(DATA, 3, "kl", iterations=5, start=(half.dictionary, half.activations))
    assert_near(model_of(resumed), model_of(factorize(DATA, 3, "kl", iterations=10)), 1e-5)


def test_the_default_start_is_random_start():
    data = DATA.astype(np.float32)
    given = factorize(data, 3, start=random_start(data, 3, 7))
    np.testing.assert_array_equal(factorize(data, 3, seed=7, search=False).costs, given.costs)


def test_no_seed_draws_a_fresh_start():
    first, second = (factorize(DATA, 3, seed=None, outer=1).dictionary for _ in range(2))
    assert not np.array_equal(first, second)


def test_a_random_start_is_positive_with_the_data_s_mean():
    data = 50 * problem(200, 300, 10)[0].astype(np.float32)
    a, x = random_start(data, 10, 0)
    assert min(a.min(), x.min()) > 0
    assert (a @ x).mean() == pytest.approx(data.mean(), rel=0.05)


def test_nndsvd_is_scikit_learn_s_with_no_zeros():
    a, x = nndsvd_start(DATA.astype(np.float32), 3, 0)
    w, h = _initialize_nmf(DATA, 3, "nndsvd", random_state=0)
    assert min(a.min(), x.min()) > 0
    assert_near(a @ x, w @ h, 0.03)


@pytest.mark.parametrize(("data", "rank"), [(DATA, 20), (0 * DATA, 3), (DATA[:1], 1)])
def test_nndsvd_starts_degenerate_problems(data, rank):
    assert np.isfinite(factorize(data, rank, "kl", start="nndsvd", iterations=2).costs).all()


def test_both_papers_solvers_are_found():
    digits = "opl lin_pg gpsr_bb psop scwa multiplicative"
    piano = "hellinger kl itakura_saito kl_cd hellinger_cd nmf_l0 hsc hit harmonic supervised"
    assert set(f"{digits} {piano}".split()) <= set(solver_names())


@pytest.mark.parametrize("name", ["multiplicative", "lin_pg", "itakura_saito", "hit", "nmf_l0"])
def test_no_temporary_has_the_size_of_the_data(name):
    data = np.random.default_rng(0).random((12_000, 256), np.float32).T
    factorize(DATA, 3, name, **short_options(name))  # loading kernels allocates too
    tracemalloc.start()
    try:
        factorize(data, 4, name, threads=1, **dict.fromkeys(short_options(name), 1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < data.nbytes / 2


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, sparsenmf; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sparsenmf" in loaded
    assert not {"numba", "sklearn", "scipy", "pandas"} & set(loaded)


def test_overlapping_fits_give_blas_its_threads_back():
    data, both_inside = np.random.default_rng(0).random((8, 20)), threading.Barrier(2, timeout=60)

    def fit(outer):
        def meet(iteration, *_):
            if iteration == 1:
                both_inside.wait()

        factorize(data, 2, "opl", outer=outer, callback=meet)

    factorize(data, 2, "opl")  # loads every BLAS that the kernels bring
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(2) as pool:
        before = threadpool_info()
        list(pool.map(fit, [2, 200]))
        assert threadpool_info() == before


def test_options_that_a_fixed_dictionary_would_ignore_are_refused():
    with pytest.raises(InputError, match="constraint would have no effect"):
        factorize(np.ones((4, 6)), 2, "opl", dictionary=np.ones((4, 2)), constraint=2)
