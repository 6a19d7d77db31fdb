"""The device cuda against the CPU: on a card if there is one, and else in the simulator."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from support.plain_problems import assert_near, model_of, problem, short_options

from sparsenmf import NMF, factorize, project_sparseness, select_rank
from sparsenmf.backends.cuda import sides
from sparsenmf.backends.cuda.arrays import to_gpu, to_host
from sparsenmf.loops import hoyer
from sparsenmf.piano.self_training import Learner
from sparsenmf.piano.templates import key_templates

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
TINY, ATOMS, _ = problem(7, 9, 3)
DATA = problem(30, 700, 3)[0]  # long enough for beta to work in parts
PENALTIES = {"dictionary_l1": 0.01, "dictionary_l2": 0.1, "activation_l1": 0.02}


def with_gaps(data):
    kept = data * (np.random.default_rng(1).random(data.shape) < 0.6)
    kept[1], kept[:, 2] = 0, 0
    return kept


def forms_of(data):
    weights, stored = np.random.default_rng(2).random(data.shape), csr_array(with_gaps(data))
    unknown = stored.copy()
    unknown.data[::7] = np.nan
    return {
        "dense": {"data": data},
        "sparse": {"data": stored},
        "weights": {"data": data, "weights": with_gaps(weights)},
        "sparse weights": {"data": csr_array(data), "weights": csr_array(with_gaps(weights))},
        "sparse with missing": {"data": unknown, "missing": "ignore"},
    }


def assert_alike(share=2e-3, **arguments):
    on_cpu, on_gpu = (factorize(**arguments, device=device) for device in ("cpu", "cuda"))
    assert type(on_gpu.dictionary) is type(on_gpu.activations) is np.ndarray
    assert_near(on_gpu.dictionary, on_cpu.dictionary, share)
    assert_near(on_gpu.activations, on_cpu.activations, share)
    np.testing.assert_allclose(on_gpu.costs, on_cpu.costs, rtol=share)
    return on_gpu


@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize(
    ("solver", "options"),
    [
        *[(name, {}) for name in ("kl", "hellinger", "itakura_saito", "hit_monotone")],
        ("hit_monotone", {"max_atoms": 1, "delta": 0.001}),
        *[("multiplicative", {"constraint": number}) for number in range(4)],
    ],
)
def test_array_solvers(solver, options, form):
    options = short_options(solver) | options
    assert_alike(**forms_of(DATA)[form], rank=3, solver=solver, **options)


@pytest.mark.parametrize("form", forms_of(TINY))
@pytest.mark.parametrize("penalties", [{}, PENALTIES])
@pytest.mark.parametrize("beta", [0.3, 0.5, 1, 1.4])
def test_beta(beta, penalties, form):
    assert_alike(**forms_of(DATA)[form], rank=3, beta=beta, iterations=2, **penalties)


@pytest.mark.parametrize("form", forms_of(TINY))
@pytest.mark.parametrize("penalties", [{}, PENALTIES])
def test_the_least_squares_kernel(penalties, form):
    assert_alike(**forms_of(TINY)[form], rank=3, solver="hals", iterations=3, **penalties)


def test_an_exact_fit_is_costed_in_float64():
    exact = np.outer(ATOMS[:, 0], TINY[0])
    costs = factorize(exact, 1, "hals", iterations=3, device="cuda").costs
    assert costs[-1] < 1e-11 * (exact**2).sum()


@pytest.mark.parametrize("options", [{}, {"delta": 0.9}, {"delta": 1.0, "keep_best": False}])
def test_the_newton_kernel(options):
    data = TINY[:, :5] * [1, 1, 0, 1, 1]
    assert_alike(data=data, rank=3, solver="hit", warmup=5, iterations=2, **options)


@pytest.mark.parametrize("solver", ["supervised", "kl", "beta", "hit_monotone", "hit", "hals"])
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_a_fixed_dictionary(solver, form):
    options = {"iterations": 1} if solver == "hit" else {}
    data = forms_of(TINY[:, :4])[form]
    assert_alike(1e-2, **data, rank=3, solver=solver, dictionary=ATOMS**4, **options)


def test_a_fixed_dictionary_with_weights_and_penalties():
    how = {"beta": 1, "dictionary": ATOMS**4, "activation_l1": 0.1, "activation_l2": 0.1}
    assert_alike(1e-2, **forms_of(TINY)["weights"], rank=3, **how)


@pytest.mark.parametrize("solver", ["kl", "beta", "hellinger", "hit_monotone", "multiplicative"])
def test_whole_fits_end_at_the_same_cost(solver):
    data = np.random.default_rng(3).poisson(30 * DATA) + 0.1
    costs = [factorize(data, 4, solver, device=device).costs[-1] for device in ("cpu", "cuda")]
    assert costs[1] == pytest.approx(costs[0], rel=0.005)


@pytest.mark.parametrize("solver", ["kl", "hals", "hit", "hit_monotone"])
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_the_size_of_the_tiles_changes_only_rounding(solver, form, monkeypatch):
    monkeypatch.setattr(sides, "TILE_CELLS", 20)
    monkeypatch.setattr(sides, "LEAST_DENSE_COLUMNS", 1)
    options = short_options(solver) | {"iterations": 1}
    assert_alike(**forms_of(TINY[:, :5])[form], rank=2, solver=solver, **options)


@pytest.mark.parametrize("solver", ["hals", "hit"])
def test_a_seed_repeats_what_the_kernels_find(solver):
    options = short_options(solver) | {"iterations": 1, "device": "cuda"}
    first, second = (factorize(TINY[:, :4], 2, solver, 5, **options) for _ in range(2))
    np.testing.assert_array_equal(model_of(first), model_of(second))


def test_starts_restarts_units_and_stopping():
    how = {"start": "nndsvd", "restarts": 2, "tolerance": 0.02}
    assert len(assert_alike(data=DATA * 1e9, rank=3, solver="kl", **how).costs) < 100


@pytest.mark.parametrize("sparseness", [0, 0.3, 0.8, 1])
def test_the_projection(sparseness):
    rows = np.vstack([RNG.random((20, 9)) ** 3, np.zeros(9), np.ones(9), np.arange(9) // 3])
    placed = to_gpu(rows)
    hoyer.project_arrays(placed, sparseness)
    np.testing.assert_allclose(to_host(placed), project_sparseness(rows.T, sparseness).T, atol=1e-6)


@pytest.mark.parametrize("form", ["dense", "sparse with missing"])
def test_choosing_the_rank(form, monkeypatch):
    monkeypatch.setattr("sparsenmf.core.rank.MAX_FOLDS", 1)
    monkeypatch.setattr("sparsenmf.core.held_out.MAX_ITERATIONS", 4)
    given = forms_of(problem(11, 12, 2)[0])[form]
    on_cpu, on_gpu = (select_rank(**given, ranks=[1, 2], device=each) for each in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu.errors, on_cpu.errors, rtol=1e-3)
    assert on_gpu.rank == on_cpu.rank


def test_the_estimator():
    fits = [NMF(3, solver="kl", random_state=0, device=each) for each in ("cpu", "cuda")]
    on_cpu, on_gpu = (each.fit_transform(DATA.T) for each in fits)
    assert_near(on_gpu, on_cpu, 2e-3)
    assert fits[1].score(DATA.T) == pytest.approx(fits[0].score(DATA.T), rel=1e-2)


def test_the_transcriber_s_atoms_and_saliences():
    keys = key_templates(398, True)[0][:, [39, 46]]
    played = np.repeat([[0, 1, 0.5, 0, 0], [0, 0, 1, 0.6, 0]], 12, axis=1)
    spectrogram = (keys @ played / keys.max() + 1e-5).astype(np.float32)
    found = []
    for learner in (Learner(rounds=1), Learner(rounds=1, device="cuda")):
        atoms = learner.learn([spectrogram], 0, lambda _: None)
        found.append((atoms.dictionary, *learner.saliences(spectrogram, atoms, lambda _: None)))
    assert found[0][1].any()
    for on_cpu, on_gpu in zip(*found, strict=True):
        assert_near(on_gpu, on_cpu, 2e-3)


@pytest.mark.parametrize("form", ["dense", "weights"])
@pytest.mark.parametrize("beta", [2, 1])
def test_partly_fixed_atoms(beta, form):
    how = {"dictionary": ATOMS[:, :1], "beta": beta, "iterations": 2}
    assert_alike(**forms_of(TINY)[form], rank=3, **how, **PENALTIES)
