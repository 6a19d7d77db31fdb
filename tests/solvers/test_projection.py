"""The sparseness projection against Hoyer's own loop, SciPy and its defining properties."""

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks.plain.digits import hoyer_projection, hoyer_sparseness
from sparsenmf import InputError, project_sparseness

LEVELS = [0, 1e-6, 0.1, 0.5, 0.8, 0.999, 1]


def vectors_of_every_kind(seed):
    """Columns that are smooth, signed, mostly zero, full of ties, nearly tied and constant."""
    rng = np.random.default_rng(seed)
    size = int(rng.choice([2, 3, 4, 9, 16, 31, 100, 257]))
    columns = [
        rng.random(size),
        rng.random(size) ** 12,
        rng.normal(size=size),
        -rng.random(size),
        rng.random(size) * (rng.random(size) < 0.2),
        rng.integers(0, 3, size),
        rng.integers(0, 2, size),
        1 + 1e-15 * rng.integers(0, 3, size),
        1 + 1e-7 * rng.random(size),
        np.full(size, 0.3),
        np.eye(size)[-1],
    ]
    return np.column_stack([column for column in columns if column.any()])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("sparseness", LEVELS)
def test_meets_the_constraints_and_keeps_the_order(sparseness, dtype):
    for seed in range(40):
        vectors = vectors_of_every_kind(seed).astype(dtype)
        result = project_sparseness(vectors, sparseness)
        assert result.dtype == dtype
        assert result.min() >= 0
        lengths = np.linalg.norm(vectors, axis=0)
        np.testing.assert_allclose(np.linalg.norm(result, axis=0), lengths, rtol=1e-5)
        np.testing.assert_allclose(hoyer_sparseness(result), sparseness, atol=1e-5)
        by_size = np.argsort(-vectors, axis=0, kind="stable")
        rises = np.diff(np.take_along_axis(result, by_size, axis=0), axis=0)
        assert np.all(rises <= 1e-6 * lengths)


@pytest.mark.parametrize("sparseness", LEVELS)
def test_no_other_feasible_vector_is_nearer(sparseness):
    for seed in range(40):
        vectors = vectors_of_every_kind(seed)
        vectors /= np.linalg.norm(vectors, axis=0)
        rng = np.random.default_rng(seed)
        rival_sources = np.repeat(vectors, 20, axis=1)
        rival_sources += rng.normal(size=rival_sources.shape) * rng.choice([1e-3, 0.1])
        rivals = project_sparseness(
            rival_sources / np.linalg.norm(rival_sources, axis=0), sparseness
        )
        # At equal lengths, the nearest vector has the largest inner product.
        ours = np.sum(vectors * project_sparseness(vectors, sparseness), axis=0)
        assert np.all(ours >= (vectors.T @ rivals).max(axis=1) - 1e-7)


@pytest.mark.parametrize("sparseness", [0.05, 0.3, 0.5, 0.8, 0.95])
def test_matches_hoyer_s_loop(sparseness):
    rng = np.random.default_rng(0)
    for size in (2, 3, 10, 257, 1153):
        for vector in (rng.random(size), rng.random(size) ** 20, rng.normal(size=size)):
            expected = hoyer_projection(vector, sparseness)
            np.testing.assert_allclose(project_sparseness(vector, sparseness), expected, atol=1e-9)


@pytest.mark.parametrize("sparseness", [0.1, 0.4, 0.7])
def test_matches_a_general_optimiser(sparseness):
    vector = np.random.default_rng(1).random(8) ** 2
    constraints = [
        {"type": "eq", "fun": lambda v: v @ v - vector @ vector},
        {"type": "eq", "fun": lambda v: hoyer_sparseness(v) - sparseness},
    ]
    best = minimize(
        lambda v: np.sum((v - vector) ** 2),
        vector,
        bounds=[(0, None)] * 8,
        constraints=constraints,
        tol=1e-12,
    )
    np.testing.assert_allclose(project_sparseness(vector, sparseness), best.x, atol=1e-5)


@pytest.mark.parametrize("sparseness", LEVELS)
def test_projecting_twice_changes_nothing(sparseness):
    for seed in range(20):
        once = project_sparseness(vectors_of_every_kind(seed), sparseness)
        np.testing.assert_allclose(project_sparseness(once, sparseness), once, atol=1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e12, 1e200])
def test_scale_passes_through(scale):
    vector = np.random.default_rng(0).random(20)
    expected = project_sparseness(vector, 0.6)
    np.testing.assert_allclose(
        project_sparseness(vector * scale, 0.6) / scale, expected, atol=1e-12
    )


@pytest.mark.parametrize(
    ("vector", "sparseness", "expected"),
    [
        ([3, 4], 1, [0, 5]),
        ([1, 7], 0, [5, 5]),
        ([2, 2, 2, 2], 1, [4, 0, 0, 0]),
        ([2, 2, 2, 2], 0, [2, 2, 2, 2]),
        ([0, 3, 0, 3], 1, [0, 18**0.5, 0, 0]),
        ([0, 0, 0], 0.5, [0, 0, 0]),
        ([-3], 0.5, [3]),
    ],
)
def test_closed_forms(vector, sparseness, expected):
    np.testing.assert_allclose(project_sparseness(vector, sparseness), expected, atol=1e-12)


@pytest.mark.parametrize("order", "CF")
def test_columns_are_projected_one_by_one_and_the_input_is_kept(order):
    vectors = np.array(vectors_of_every_kind(0), order=order)
    result = project_sparseness(vectors, 0.7)
    np.testing.assert_array_equal(vectors, vectors_of_every_kind(0))
    np.testing.assert_array_equal(result.T, [project_sparseness(v, 0.7) for v in vectors.T])


@pytest.mark.parametrize(
    ("vectors", "sparseness", "message"),
    [
        ([1, 2], 1.5, "from 0 to 1"),
        ([1, 2], np.nan, "from 0 to 1"),
        ([1, 2], "high", "from 0 to 1"),
        ([1, np.inf], 0.5, "NaN or infinity"),
        ([], 0.5, "Give a vector"),
        (["a"], 0.5, "Give a vector"),
        (np.ones((2, 2, 2)), 0.5, "Give a vector"),
    ],
)
def test_bad_input_is_named(vectors, sparseness, message):
    with pytest.raises(InputError, match=message):
        project_sparseness(vectors, sparseness)
