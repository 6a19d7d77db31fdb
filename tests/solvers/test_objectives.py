"""A cost or a penalty is one file, whose formulas serve every backend."""

import sys
from importlib import invalidate_caches

import numpy as np
import pytest
from scipy.sparse import csc_array
from support.plain_problems import assert_near, model_of, plain_cost, problem

from sparsenmf import factorize
from sparsenmf.backends.cpu.cells import UNWEIGHTED, measure_cells, weigh_cells
from sparsenmf.objectives import costs, penalties
from sparsenmf.objectives.costs import find_cost
from sparsenmf.solvers import _registry, find_solver

DATA, *START = problem(20, 60, 3)
COSTS = ["kl", "hellinger", "beta_half", "itakura_saito", 0.01, 0.3, 0.99, 1.4]
OVERLAP = '''
"""The overlap between different rows, which pushes them apart."""
import numpy as np
from sparsenmf.objectives.bound import Bound

DEGREE = 2

def value(factor):
    return ((factor.sum(axis=0) ** 2).sum() - (factor**2).sum()) / 2

def bound(factor):
    rank = len(factor)
    return Bound(coupling=1 - np.eye(rank, dtype=np.float32, like=factor))
'''
ROOTS = """
import numpy as np
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ONE

class Pearson(Cost):
    exponent, zero_power, is_finite = 0.5, 1, False

    def value(self, s, z):
        return (s - z) ** 2 / z

    quick_value = value

    def terms(self, s, z):
        return (s / z) * (s / z), ONE

    def is_flat(self):
        return True

COST = Pearson(1.0)
"""


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    def add(package, name, text):
        (tmp_path / f"{name}.py").write_text(text)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
        invalidate_caches()
        _registry._load.cache_clear()

    yield add
    _registry._load.cache_clear()
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


def overlap(rows):
    return np.triu(rows.astype(float) @ rows.T, 1).sum()


@pytest.mark.parametrize("form", [np.asarray, csc_array])
@pytest.mark.parametrize("beta", [1, 2])
def test_a_new_penalty_is_one_file(add_file, beta, form):
    add_file(penalties, "overlap", OVERLAP)
    assert {"dictionary_overlap", "activation_overlap"} <= find_solver("hals").options.keys()
    scale, strength = 1e6, 0.3  # far from 1, so that the units are tested too
    how = {"beta": beta, "iterations": 150, "tolerance": 0, "activation_l2": scale ** (beta - 2)}
    plain = factorize(form(DATA * scale), 3, **how, dictionary_l2=1e-3 * scale**beta)
    how |= {"dictionary_l2": 1e-3 * scale**beta, "dictionary_overlap": strength * scale**beta}
    fit = factorize(form(DATA * scale), 3, **how)

    a, x = fit.dictionary.astype(float), fit.activations.astype(float) / scale
    rest = plain_cost(beta, DATA, a @ x) + (1e-3 * (a**2).sum() + (x**2).sum()) / 2
    assert fit.costs[-1] / scale**beta == pytest.approx(rest + strength * overlap(a.T), rel=1e-3)
    assert (np.diff(fit.costs) <= 0).all()
    assert overlap(a.T) < overlap(plain.dictionary.T) / 2
    # At a minimum, no entry can move downhill.
    slopes = ((a @ x - DATA) * (a @ x) ** (beta - 2)) @ x.T
    slopes += 1e-3 * a + strength * (a.sum(axis=1, keepdims=True) - a)
    assert abs(slopes * a).sum() < 0.02 * rest


@pytest.mark.parametrize("beta", [1, 2])
def test_an_encoding_takes_a_new_penalty(add_file, beta):
    add_file(penalties, "overlap", OVERLAP)
    a = START[0] ** 4
    x = factorize(DATA, 3, dictionary=a, beta=beta, activation_overlap=0.1).activations
    slopes = a.T @ ((a @ x - DATA) * (a @ x) ** (beta - 2)) + 0.1 * (x.sum(axis=0) - x)
    assert slopes.min() > -1e-3 and abs(slopes[x > 0]).max() < 1e-3


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_new_cost_is_one_file(add_file, device):
    from sparsenmf.backends.cuda.arrays import to_host
    from sparsenmf.backends.registry import backend_for
    from sparsenmf.loops.divergence import alternate

    add_file(costs, "pearson", ROOTS)
    data, (a, x) = DATA * (DATA > 0.05), START
    for _ in range(3):
        a = a * np.sqrt((data / (a @ x + 1e-30)) ** 2 @ x.T / x.sum(axis=1))
        x = x * np.sqrt(a.T @ (data / (a @ x + 1e-30)) ** 2 / a.sum(axis=0)[:, None])
    for form in (np.asfortranarray, csc_array):
        backend = backend_for(form(data.astype(np.float32)), device=device)
        factors = START[0].astype("f4", "F"), START[1].astype("f4")
        factors = [backend.placed(factor) for factor in factors]
        *_, cost = alternate(backend, find_cost("pearson"), *factors, 3)
        assert_near(to_host(factors[1]), x, 1e-4)
        assert cost == pytest.approx(((data - a @ x) ** 2 / (a @ x + 1e-30)).sum(), rel=1e-4)


@pytest.mark.parametrize("name", COSTS)
@pytest.mark.parametrize("spread", [1e-4, 0.02, 0.05, 3])
def test_the_float32_value_is_that_of_the_book_however_close_the_fit(name, spread):
    rng, cost = np.random.default_rng(0), find_cost(name)
    z = (1e4 * rng.uniform(0.5, 2, 5000)).astype(np.float32)
    s = (z * np.exp(spread * rng.uniform(-1, 1, z.size))).astype(np.float32)
    s.flags.writeable = False
    expected = pytest.approx(plain_cost(name, s, z), rel=2e-3)
    assert measure_cells(cost, s, UNWEIGHTED, z, np.float32(1e-9)) == expected
    assert cost.quick_value(s, z).sum() == expected
    assert cost.value(s.astype(float), z.astype(float)).sum() == expected


@pytest.mark.parametrize("name", COSTS)
def test_the_terms_are_the_two_parts_of_the_slope(name):
    s, z = np.random.default_rng(0).uniform(0.1, 3, (2, 50))
    cost, cells = find_cost(name), np.array([z, np.ones(50)], np.float32)
    slopes = (cost.value(s, z + 1e-6) - cost.value(s, z - 1e-6)) / 2e-6
    data = s.astype(np.float32)
    data.flags.writeable = False
    weigh_cells(cost, data, cells, np.float32(1e-9), False)
    for above, below in (cells, cost.terms(s, z)):
        assert_near(below - above, slopes, 1e-4)


@pytest.mark.parametrize("beta", [0.1, 0.5, 1.5])
def test_a_zero_costs_what_the_book_says(beta):
    data = DATA * (np.random.default_rng(0).random(DATA.shape) < 0.9)
    fit = factorize(data, 3, beta=beta, iterations=5, tolerance=0)
    assert fit.costs[-1] == pytest.approx(plain_cost(beta, data, model_of(fit)), rel=1e-4)
