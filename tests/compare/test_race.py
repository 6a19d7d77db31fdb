import time
from dataclasses import replace
from functools import partial

import numba
import numpy as np
import pytest
from scipy.sparse import csc_array
from sklearn.decomposition import non_negative_factorization

from sparsenmf import InputError, factorize
from sparsenmf.backends.exact import total_cost
from sparsenmf.core.problem import checked_problem
from sparsenmf.core.starts import random_start
from sparsenmf.experiments.compare.pace import Trace
from sparsenmf.experiments.compare.race import Budget, Entrant
from sparsenmf.pipeline import timer
from sparsenmf.pipeline.peers import find_solver_or_peer

DATA = np.random.default_rng(0).random((20, 30), np.float32)


def entrant(solve, data=DATA):
    method = replace(find_solver_or_peer("sklearn_cd"), solve=solve, takes_seed=False)
    return Entrant(checked_problem(data), 3, method, {})


@pytest.fixture
def spend(monkeypatch):
    """Moves a made-up CPU clock."""
    spent = []
    monkeypatch.setattr(timer, "cpu_seconds", lambda: sum(spent))
    return spent.append


def test_the_result_is_the_last_iteration_within_budget_and_scoring_is_free(spend):
    def solve(data, dictionary, activations):
        spend(2)
        for iteration in range(1, 100):
            spend(1)
            dictionary[:] = iteration
            yield

    def cost(dictionary, activations):
        spend(50)
        return 1 / dictionary[0, 0]

    finish = entrant(solve).race(0, Budget(seconds=6.5), cost)
    assert finish.trace == [(n, n + 2, pytest.approx(1 / n)) for n in (1, 2, 3, 4)]
    assert (finish.dictionary == 4).all()
    assert (entrant(solve).race(0, Budget(iterations=7), cost).dictionary == 7).all()
    assert entrant(solve).race(0, Budget(seconds=1), cost).trace == [(1, 3, 1)]


def test_compiling_is_off_the_clock(spend):
    kernel = numba.njit(lambda x: x + 1)

    def solve(data, dictionary, activations):
        for iteration in range(9):
            spend(1 + 100 * (iteration == 4 and not kernel.signatures))
            dictionary += kernel(1) if iteration == 4 else 1
            yield

    assert entrant(solve).race(0, Budget(seconds=20), lambda *_: 1).trace[-1] == (9, 9, 1)


def test_waiting_for_a_core_is_off_the_clock():
    def solve(data, dictionary, activations):
        for _ in range(3):
            time.sleep(0.1)
            yield

    assert entrant(solve).race(0, Budget(seconds=0.15), lambda *_: 1).trace[-1][0] == 3


def test_peak_memory_is_what_the_solver_allocates():
    def solve(data, dictionary, activations):
        for iteration in range(9):
            np.ones(1_000_000 if iteration == 5 else 1)
            yield

    assert entrant(solve).peak_mb(9) == pytest.approx(8, abs=0.1)


def test_a_solver_must_yield():
    with pytest.raises(InputError, match="must yield after each iteration"):
        entrant(lambda *_: iter(())).warm_up()


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize(
    ("solver", "options"), [("cd", {}), ("mu", {}), ("mu", {"beta": 1}), ("mu", {"beta": 0.5})]
)
def test_the_peers_are_scikit_learns_public_solvers(solver, options, form):
    data, method = form(DATA * (DATA > 0.3)), find_solver_or_peer(f"sklearn_{solver}")
    racer = Entrant(checked_problem(data), 3, method, method.check_options(options))
    finish = racer.race(5, Budget(iterations=8), partial(total_cost, "euclidean", data))
    atoms, usage = random_start(data, 3, 5)
    public = {"solver": solver, "beta_loss": options.get("beta", 2), "max_iter": 8, "tol": 0}
    weights, parts, _ = non_negative_factorization(
        data.T, usage.T.copy(), atoms.T.copy(), init="custom", **public
    )
    np.testing.assert_allclose(finish.dictionary, parts.T, atol=1e-4)
    np.testing.assert_allclose(finish.activations, weights.T, atol=1e-4)


def test_time_to_a_cost():
    trace = Trace(np.array([[1, 0.5, 9], [2, 1, 5], [6, 3, 1], [7, 3.5, 2]]))
    assert [trace.spent_until(cost, "iterations") for cost in (10, 8, 5, 2.5, 1, 0.9)] == [
        *(1, 2, 2, 5, 6, np.inf)
    ]
    assert trace.spent_until(2.5, "seconds") == 2.5


@pytest.mark.parametrize("solver", ["hals", "beta"])
def test_the_search_is_an_entrant_of_its_own_within_the_budget(solver):
    def finish(name, iterations):
        method = find_solver_or_peer(name)
        options = method.check_options({"iterations": 10**6})
        cost = partial(total_cost, method.cost_under(options), DATA)
        racer = Entrant(checked_problem(DATA), 6, method, options)
        return racer._run(0, Budget(iterations=iterations), cost)

    searching = f"{solver}_search"
    np.testing.assert_array_equal(finish(searching, 5).dictionary, finish(solver, 5).dictionary)
    whole = finish(searching, 5000).trace
    assert whole[-1][2] < factorize(DATA, 6, solver, start=random_start(DATA, 6, 0)).costs[-1]
    assert finish(searching, whole[-1][0] - 9).trace[-1][0] == whole[-1][0] - 9
