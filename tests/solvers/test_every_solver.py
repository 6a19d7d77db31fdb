"""What every solver must do. A new file in sparsenmf/solvers is tested here unasked."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from support.encoding import encode
from support.plain_problems import assert_near, model_of, plain_cost, problem, short_options

from sparsenmf import factorize
from sparsenmf.backends.cuda.arrays import is_simulated
from sparsenmf.core.factorization import load_kernels
from sparsenmf.solvers import find_solver, solver_names

RANK = 5
DATA, ATOMS, USAGE = problem(37, 90, RANK)
LONG_DATA = problem(37, 2101, RANK)[0].astype(np.float32)
PLACE = {"device": "cpu"}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")


def solvers(that=lambda solver: True):
    """Each solver on each of its devices. Simulated kernels are too slow for these sizes."""
    names = [name for name in solver_names() if that(find_solver(name))]
    able = [name for name in names if find_solver(name).runs_on("cuda")]
    on_gpu = [name for name in able if not (is_simulated() and name in ("hals", "hit"))]
    return names + [f"{name} on cuda" for name in on_gpu]


@pytest.fixture(params=solvers())
def name(request, monkeypatch):
    name, _, device = request.param.partition(" on ")
    monkeypatch.setitem(PLACE, "device", device or "cpu")
    return name


def run(name, data=DATA, rank=RANK, **options):
    if name == "supervised" and "start" not in options:
        options["dictionary"] = problem(data.shape[0], 1, rank)[1]
    return factorize(data, rank, name, **short_options(name) | options | PLACE)


def assert_sound(result, data, rank=RANK):
    assert result.dictionary.shape == (data.shape[0], rank)
    assert result.activations.shape == (rank, data.shape[1])
    for factor in (result.dictionary, result.activations):
        assert factor.dtype == np.float32
        assert np.isfinite(factor).all()
        assert factor.min() >= 0
    assert result.costs.ndim == 1
    assert result.costs.size
    assert np.isfinite(result.costs).all()


def assert_identical(first, second):
    for part in ("dictionary", "activations", "costs"):
        np.testing.assert_array_equal(getattr(first, part), getattr(second, part))


def batch_rounding(on_cpu):
    """A GPU picks its way of multiplying by the size of the batch."""
    return on_cpu if PLACE["device"] == "cpu" else 1e-3


def constraints_of(name):
    has_them = "constraint" in find_solver(name).options
    return [{"constraint": number} for number in range(4)] if has_them else [{}]


def test_declares_a_summary_and_valid_defaults(name):
    solver = find_solver(name)
    assert solver.summary != name
    assert solver.check_options(solver.options) == solver.options
    load_kernels(name)


def test_shapes_signs_and_finiteness(name):
    result = run(name)
    assert_sound(result, DATA)
    assert result.solver == name


@pytest.mark.parametrize("name", solvers(lambda solver: not solver.labelled), indirect=True)
def test_improves_on_its_start(name):
    cost, result = find_solver(name).cost, run(name, start=(ATOMS, USAGE))
    assert plain_cost(cost, DATA, model_of(result)) < plain_cost(cost, DATA, ATOMS @ USAGE)


def test_a_seed_fixes_the_result(name):
    assert_identical(run(name, seed=3), run(name, seed=3))
    if not find_solver(name).labelled:
        assert not np.array_equal(run(name, seed=3).dictionary, run(name, seed=4).dictionary)


def test_threads_change_nothing(name):
    for options in constraints_of(name):
        one, two = (run(name, LONG_DATA, threads=count, **options) for count in (1, 2))
        assert_identical(one, two)


def test_memory_order_changes_only_rounding(name):
    by_rows, by_columns = (run(name, np.array(LONG_DATA, order=order)) for order in "CF")
    assert_near(model_of(by_rows), model_of(by_columns), 1e-3)
    np.testing.assert_allclose(by_rows.costs, by_columns.costs, rtol=1e-4)


@pytest.mark.parametrize("order", "CF")
def test_data_and_start_are_left_untouched(name, order):
    given = [np.array(array, np.float32, order=order) for array in (DATA, ATOMS, USAGE)]
    result = run(name, given[0], start=(given[1], given[2]))
    for array, original in zip(given, (DATA, ATOMS, USAGE), strict=True):
        np.testing.assert_array_equal(array, original)
        assert array.flags.writeable
        assert not np.shares_memory(array, result.dictionary)
        assert not np.shares_memory(array, result.activations)


# The strength of min_volume's penalty comes from its fit, so it has a test of its own.
@pytest.mark.parametrize("name", solvers(lambda solver: solver.name != "min_volume"), indirect=True)
def test_each_cost_is_that_of_its_iteration_s_factors(name):
    solver, recomputed = find_solver(name), []
    delta = solver.options["delta"] if name.startswith("hit") else 0

    def recompute(_iteration, _cost, a, x):
        # Equations 4 and 15: each active atom costs a share of its frame's sum.
        penalty = delta * DATA.sum(axis=0) @ np.count_nonzero(x, axis=0)
        recomputed.append(plain_cost(solver.cost, DATA, a.astype(float) @ x) + penalty)

    for options in constraints_of(name):
        recomputed.clear()
        result = run(name, callback=recompute, **options)
        recompute(None, None, result.dictionary, result.activations)
        np.testing.assert_allclose([*result.costs, result.costs[-1]], recomputed, rtol=1e-3)


def test_one_cost_an_iteration(name):
    options = short_options(name)
    asked = options.get("outer", options.get("iterations"))
    costs = run(name).costs
    if asked is None or name == "harmonic":  # these decide for themselves when to stop
        assert 1 <= len(costs) <= (asked or np.inf)
    else:
        assert len(costs) == asked


@pytest.mark.parametrize("name", solvers(lambda solver: solver.descends), indirect=True)
def test_descent_where_it_is_promised(name):
    solver = find_solver(name)
    longer = {key: 20 for key in ("iterations", "outer") if key in solver.options}
    for seed in range(3):
        costs = run(name, problem(37, 90, RANK, seed)[0], seed=seed, **longer).costs
        assert np.all(np.diff(costs) <= 1e-4 * costs[:-1])


def with_zeros(matrix, where):
    changed = matrix.copy()
    changed[where] = 0
    return changed


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(with_zeros(DATA, np.s_[:, ::3]), id="silent frames"),
        pytest.param(with_zeros(DATA, np.s_[::3]), id="all-zero rows"),
        pytest.param(with_zeros(DATA, np.quantile(DATA, 0.95) > DATA), id="mostly zero"),
        pytest.param(np.zeros_like(DATA), id="all zero"),
        pytest.param(np.ones_like(DATA), id="constant"),
        pytest.param(DATA * np.logspace(-25, 0, 90), id="frames of every loudness"),
        pytest.param(DATA[:, :1], id="one sample"),
        pytest.param(DATA[:1], id="one feature"),
    ],
)
def test_degenerate_data_gives_finite_factors(name, data):
    for options in constraints_of(name):
        assert_sound(run(name, data, **options), data)


def test_a_single_cell(name):
    assert_sound(run(name, DATA[:1, :1], 1), DATA[:1, :1], 1)


@pytest.mark.parametrize(
    "start",
    [
        pytest.param((with_zeros(ATOMS, np.s_[:, 1]), USAGE), id="dead atom"),
        pytest.param((ATOMS, with_zeros(USAGE, 1)), id="unused atom"),
        pytest.param((with_zeros(ATOMS, np.s_[:, 1]), with_zeros(USAGE, 1)), id="both"),
        pytest.param((np.ones_like(ATOMS), np.ones_like(USAGE)), id="equal atoms"),
        pytest.param((0 * ATOMS, 0 * USAGE), id="all zero"),
    ],
)
def test_degenerate_starts_give_finite_factors(name, start):
    for options in constraints_of(name):
        assert_sound(run(name, start=start, **options), DATA)


@pytest.mark.parametrize("scale", [1e-12, 1e-2, 255, 1e12])
def test_the_scale_of_the_data_only_scales_the_model(name, scale):
    plain, scaled = run(name), run(name, DATA * scale)
    assert_sound(scaled, DATA)
    assert_near(model_of(scaled) / scale, model_of(plain), 2e-3)
    cost = find_solver(name).cost
    growth = plain_cost(cost, 2 * scale, scale) / plain_cost(cost, 2, 1)
    np.testing.assert_allclose(scaled.costs, plain.costs * growth, rtol=2e-3)


def test_a_sample_is_encoded_alike_in_any_batch(name):
    data = with_zeros(LONG_DATA[:, :400] * np.logspace(-6, 6, 400), np.s_[:, 7])
    atoms, options = with_zeros(ATOMS**4, np.s_[:, 1]), short_options(name)
    options |= PLACE
    whole = encode(data, atoms, name, **options)
    assert whole.min() >= 0
    assert not whole[:, 7].any()
    assert not whole[1].any()
    for picks in ([399], [390, 7, 3, 385]):
        part = encode(data[:, picks], atoms, name, **options)
        np.testing.assert_allclose(part, whole[:, picks], rtol=batch_rounding(1e-6))


def test_sparse_and_dense_forms_give_the_same_fit(name):
    data = with_zeros(LONG_DATA, np.random.default_rng(0).random(LONG_DATA.shape) < 0.7)
    data[3], data[:, 5] = 0, 0
    for options in constraints_of(name):
        dense, sparse = (run(name, form, **options) for form in (data, csr_array(data)))
        # A threshold or a greedy choice may tip in a few samples.
        gaps = np.abs(model_of(sparse) - model_of(dense)).max(axis=0)
        assert np.quantile(gaps, 0.98) < 5e-3 * data.max()
        np.testing.assert_allclose(sparse.costs, dense.costs, rtol=1e-3)
        assert_identical(sparse, run(name, csr_array(data), threads=2, **options))
    short = short_options(name) | PLACE
    dense, sparse = (encode(form, ATOMS, name, **short) for form in (data, csr_array(data)))
    assert np.quantile(np.abs(sparse - dense).max(axis=0), 0.98) < 1e-3 * dense.max()
    part = encode(csr_array(data[:, [2000, 5, 3]]), ATOMS, name, **short)
    np.testing.assert_allclose(part, sparse[:, [2000, 5, 3]], rtol=batch_rounding(1e-5), atol=1e-9)


@pytest.mark.parametrize("data", [np.zeros((4, 6)), np.eye(1), np.eye(9)[:, :1], np.eye(9)[:1]])
def test_degenerate_sparse_data_gives_finite_factors(name, data):
    assert_sound(run(name, csr_array(data), 1), data, 1)
