"""Data on disk and in Dask gets the fit that it gets in memory."""

import pickle
import tracemalloc
from functools import cache

import anndata
import dask.array
import h5py
import numpy as np
import pytest
import scipy.sparse
from sklearn.exceptions import ConvergenceWarning
from support.plain_problems import assert_near, plain_cost
from support.stored import (
    CELLS,
    FORMS,
    GENES,
    RANK,
    SAMPLE_MB,
    SAMPLES,
    X,
    backed,
    in_dask,
    in_hdf5,
    mapped,
)

from sparsenmf import NMF, Factorization, InputError, factorize, select_rank
from sparsenmf.backends.streamed.backend import Stream
from sparsenmf.core import streamed_problem
from sparsenmf.core.sampling import drawn_sample
from sparsenmf.core.streamed_problem import problem_for

pytestmark = pytest.mark.filterwarnings(
    "ignore:The data looks like raw counts",
    "ignore:The (sparse data is stored|features of a sample|file holds one feature)",
)
KNOWN = np.random.default_rng(1).gamma(0.4, 2, (X.shape[1], 2))


def streamed(data, rank=RANK, **settings):
    return factorize(data, rank, sample_mb=SAMPLE_MB, **settings)


def objective(fit, data=X.T):
    """In plain NumPy."""
    a, x, options = fit.dictionary.astype(float), np.asarray(fit.activations, float), fit.options
    paid = sum(
        options[f"{name}_l1"] * factor.sum() + options[f"{name}_l2"] * np.sum(factor**2) / 2
        for name, factor in (("dictionary", a), ("activation", x))
    )
    return plain_cost(options.get("beta", 2), data.astype(float), np.maximum(a @ x, 1e-9)) + paid


@cache
def in_memory(beta):
    return NMF(RANK, beta_loss=beta, random_state=0).fit(X)


@pytest.mark.parametrize(
    ("form", "beta"),
    [*((form, 2) for form in FORMS), ("hdf5", 1), ("backed csc", 1), ("dask csr", 1)],
)
def test_every_form_gets_the_fit_in_memory(form, beta, tmp_path):
    model = NMF(RANK, beta_loss=beta, random_state=0, sample_mb=SAMPLE_MB)
    found = model.fit_transform(FORMS[form](tmp_path, X))
    assert isinstance(found, dask.array.Array) == ("dask" in form)
    cost = plain_cost(
        beta, X.astype(float), np.maximum(np.asarray(found) @ model.components_, 1e-9)
    )
    assert cost == pytest.approx(in_memory(beta).reconstruction_err_ ** 2 / 2, rel=0.002)
    assert model.reconstruction_err_**2 / 2 == pytest.approx(cost, rel=1e-4)
    assert model.costs_[0] != in_memory(beta).costs_[0]  # it did not just read the data


@pytest.mark.parametrize(
    ("options", "sparse"),
    [
        *(({"beta": beta}, sparse) for beta in (1.5, 0.5) for sparse in (False, True)),
        ({}, False),
        ({"activation_l1": 1}, True),
        ({"activation_l2": 0.01}, False),
        ({"dictionary_l1": 1}, False),
        ({"dictionary_l2": 1e-3}, True),
        ({"dictionary_l2": 20, "activation_l1": 5}, False),
        ({"beta": 1, "activation_l1": 0.2}, False),
        ({"beta": 1, "dictionary_l2": 1e-4}, False),
        ({"beta": 1, "dictionary_l1": 10, "activation_l2": 1}, True),
        ({"dictionary": KNOWN}, False),
        ({"dictionary": KNOWN, "beta": 1, "activation_l1": 0.1}, True),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else None,
)
def test_costs_penalties_and_fixed_atoms(options, sparse, tmp_path):
    data = backed(tmp_path, X, scipy.sparse.csr_matrix) if sparse else mapped(tmp_path, X).T
    rank = RANK + 2 * ("dictionary" in options)
    fit, whole = streamed(data, rank, **options), factorize(X.T, rank, **options)
    assert fit.costs[-1] == pytest.approx(objective(fit), rel=1e-4)
    assert fit.costs[-1] < 1.005 * whole.costs[-1]
    on_atoms, on_codes = (
        any(name.startswith(s) for name in options) for s in ("dictionary_", "act")
    )
    if "dictionary" in options:
        np.testing.assert_array_equal(fit.dictionary[:, :2], KNOWN.astype(np.float32))
        assert fit.fixed_atoms == 2
    elif not on_atoms:
        np.testing.assert_allclose(fit.dictionary.sum(axis=0), 1, rtol=1e-4)
    elif not on_codes:
        np.testing.assert_allclose(fit.activations.sum(axis=1), 1, rtol=1e-4)


def test_itakura_saito(tmp_path):
    fit = streamed(mapped(tmp_path, X + 1).T, beta=0)
    assert objective(fit, X.T + 1) < 1.005 * factorize(X.T + 1, RANK, beta=0).costs[-1]


@pytest.mark.parametrize("unit", [1e-20, 1e20])
@pytest.mark.parametrize("beta", [2, 1])
def test_the_scale_of_the_data_changes_nothing(unit, beta, tmp_path):
    fit = streamed(mapped(tmp_path, X.astype(float) * unit).T, beta=beta)
    assert fit.costs[-1] / unit**beta == pytest.approx(in_memory(beta).costs_[-1], rel=0.002)
    assert_near(fit.activations.sum(axis=0, dtype=float) / unit, X.sum(axis=1), 0.15)


@pytest.mark.parametrize("beta", [2, 1])
def test_zeros_and_exact_data_end_soon(beta, tmp_path):
    assert streamed(in_dask(0 * X).T, beta=beta).costs[-1] < 1e-3
    exact = X[:, :2] @ KNOWN.T
    fit = streamed(mapped(tmp_path, exact).T, 2, beta=beta)
    assert len(fit.costs) < 100
    assert_near(fit.dictionary @ fit.activations, exact.T, 0.01)


@pytest.mark.parametrize("recipe", ["tfidf", "log", "cells"])
def test_preprocessing_is_learnt_from_all_samples(recipe, tmp_path):
    data = backed(tmp_path, X, scipy.sparse.csr_matrix)
    fit, whole = streamed(data, preprocess=recipe), factorize(X.T, RANK, preprocess=recipe)
    np.testing.assert_allclose(fit.feature_scales, whole.feature_scales)
    assert fit.costs[-1] == pytest.approx(whole.costs[-1], rel=0.005)
    assert (fit.feature_names, fit.sample_names) == (GENES, CELLS)
    applied = streamed(data, dictionary=fit)
    assert_near(applied.activations, factorize(X.T, RANK, dictionary=fit).activations, 1e-4)


@pytest.mark.parametrize("solver", ["hals", "beta", "hit", "nmf_l0", "kl", "gpsr_bb"])
def test_any_solver_encodes_block_by_block(solver, monkeypatch):
    monkeypatch.setattr(streamed_problem, "MAX_CELLS", 10)
    atoms = in_memory(1).components_.T
    fit = streamed(in_dask(X).T, dictionary=atoms, solver=solver)
    whole = factorize(X.T, RANK, solver, dictionary=atoms)
    assert_near(fit.activations.compute(), whole.activations, 1e-4)
    assert fit.costs == pytest.approx(whole.costs, rel=1e-4)


def test_a_dictionary_takes_its_features_by_name(tmp_path):
    atoms = in_memory(2).components_.T[:4:-1]
    given = Factorization.of_atoms(atoms, GENES[:4:-1], None)
    with pytest.warns(UserWarning, match="Left out the features"):
        fit = streamed(backed(tmp_path, X, scipy.sparse.csr_matrix), dictionary=given)
    assert_near(fit.activations, factorize(X.T[:4:-1], RANK, dictionary=atoms).activations, 1e-4)


def test_transform_and_score_stream(tmp_path):
    model = pickle.loads(pickle.dumps(in_memory(2))).set_params(sample_mb=SAMPLE_MB)
    assert_near(model.transform(in_hdf5(tmp_path, X)), model.transform(X), 1e-5)
    assert model.score(in_dask(X)) == pytest.approx(model.score(X), rel=1e-5)
    with pytest.raises(ValueError, match="39 features"):
        model.transform(in_dask(X[:, 1:]))


@pytest.mark.parametrize("form", FORMS)
def test_small_data_is_read_whole(form, tmp_path):
    model = NMF(RANK, random_state=0)
    found = model.fit_transform(FORMS[form](tmp_path, X))
    assert isinstance(found, dask.array.Array) == ("dask" in form)
    assert model.reconstruction_err_ == pytest.approx(in_memory(2).reconstruction_err_, rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"solver": "kl", "iterations": 3}, "The solver kl"),
        ({"solver": "kl", "iterations": 3, "preprocess": "tfidf"}, "The solver kl"),
        ({"keep_zeros": True, "iterations": 3}, "a start's zeros"),
        ({"missing": "ignore"}, "missing values"),
        ({"weights": np.full((40, 1), 2)}, "weights"),
    ],
)
def test_what_cannot_stream_is_read_or_refused_at_once(settings, named, tmp_path, monkeypatch):
    data = mapped(tmp_path, X).T
    assert streamed(data, **settings).costs == pytest.approx(factorize(X.T, RANK, **settings).costs)
    monkeypatch.setattr(streamed_problem, "MAX_CELLS", X.size - 1)
    monkeypatch.setattr(Stream, "visit", None)
    with pytest.raises(InputError, match=f"{named} .* 35,999 cells.* hals and beta stream"):
        streamed(data, **settings)


@pytest.mark.parametrize(
    ("form", "value", "fault"),
    [
        *((form, -2, "negative") for form in ("memmap", "backed csr", "dask in tiles")),
        *((form, np.nan, "non-finite") for form in ("zarr", "backed csc")),
    ],
)
def test_a_bad_value_in_a_late_block_has_its_place(form, value, fault, tmp_path):
    spoilt = X.copy()
    spoilt[871, 23] = value
    with pytest.raises(
        InputError, match=rf"{fault} values \(one is {value:.1f} at index \[871, 23"
    ):
        NMF(RANK, sample_mb=SAMPLE_MB).fit(FORMS[form](tmp_path, spoilt))


def test_bad_forms_and_settings(tmp_path):
    with pytest.raises(InputError, match="must be a matrix"):
        streamed(dask.array.ones((3, 4, 5)))
    with pytest.raises(InputError, match="real numbers"):
        streamed(mapped(tmp_path, X.astype(complex)))
    with pytest.raises(InputError, match="sample_mb must be"):
        factorize(in_dask(X), 2, sample_mb=0)
    backed(tmp_path, X, scipy.sparse.csr_matrix).file.close()
    with h5py.File(tmp_path / "x.h5ad", "r+") as file:
        file["X/indices"][-5] = 40
    with pytest.raises(InputError, match="damaged sparse matrix"):
        streamed(anndata.read_h5ad(tmp_path / "x.h5ad", backed="r"))


def test_a_slow_layout_is_named_with_its_fix(tmp_path):
    slow = [
        (in_hdf5(tmp_path, X, (SAMPLES, 1)), r"reads it 3 times.* chunks=\(\d+, 40\)"),
        (backed(tmp_path, X, scipy.sparse.csc_matrix), "Store it as CSR"),
        (mapped(tmp_path, X, "F"), "Store one sample after another"),
        (in_dask(X, features=20), r"rechunk\(\{0: 'auto', 1: -1\}\)"),
    ]
    for data, fix in slow:
        with pytest.warns(UserWarning, match=fix):
            NMF(RANK, sample_mb=SAMPLE_MB, dictionary=in_memory(2).components_).fit(data)


def test_blocks_follow_the_chunks(tmp_path):
    problem = streamed_problem.opened(
        in_hdf5(tmp_path, X, (20, 40)), True, 0.03, None, "error", "cpu"
    )
    assert problem.data.stream.edges == [*range(0, SAMPLES, 40), SAMPLES]


def test_the_sample_is_a_fair_estimate_whatever_the_blocks(tmp_path):
    problems = [
        problem_for(data.T, 0.03, None, "error", "cpu")
        for data in (mapped(tmp_path, X), in_dask(X))
    ]
    first, second = (drawn_sample(problem, 0, RANK, 2) for problem in problems)
    np.testing.assert_array_equal(first.problem.data, second.problem.data)
    assert 0.029e6 < first.problem.data.nbytes <= 0.03e6
    assert first.mean == pytest.approx(X.mean())
    samples = [drawn_sample(problems[0], seed, RANK, 2) for seed in range(20)]
    squares = np.mean([(each.problem.data**2).sum(axis=1) / each.share for each in samples], axis=0)
    np.testing.assert_allclose(squares, (X**2).sum(axis=0), rtol=0.1)


def test_counts_callbacks_and_starts(tmp_path):
    data, seen = mapped(tmp_path, X).T, []
    fit = streamed(data, iterations=6, tolerance=0, callback=lambda *shown: seen.append(shown))
    assert [shown[:2] for shown in seen] == list(enumerate(fit.costs, 1)) and len(seen) == 6
    np.testing.assert_array_equal(seen[-1][3], fit.activations)
    assert_near(seen[2][2] @ seen[2][3], fit.dictionary @ fit.activations, 0.02)
    with pytest.warns(ConvergenceWarning):
        streamed(data, iterations=2, tolerance=1e-6)
    again = streamed(data, start=(3 * fit.dictionary, fit.activations / 3))
    assert_near(again.dictionary, 3 * fit.dictionary, 0.02)
    np.testing.assert_array_equal(streamed(data, threads=2).dictionary, streamed(data).dictionary)


def test_dask_results_can_be_read_saved_and_pickled(tmp_path):
    fit = streamed(FORMS["anndata of dask"](tmp_path, X), restarts=2)
    assert fit.stability.min() > 0.8
    assert list(fit.consensus().index) == [CELLS[n] for n in fit.restart_samples]
    fit.save(tmp_path / "fit.npz")
    for kept in (Factorization.load(tmp_path / "fit.npz"), pickle.loads(pickle.dumps(fit))):
        assert isinstance(kept.activations, np.ndarray) and kept.clusters.equals(fit.clusters)


def test_the_sparse_matrix_of_a_backed_file_streams_by_itself(tmp_path):
    data = backed(tmp_path, X, scipy.sparse.csr_matrix)
    model = NMF(RANK, sample_mb=SAMPLE_MB, random_state=0)
    np.testing.assert_array_equal(model.fit_transform(data.X), model.fit_transform(data))


def test_unknown_chunk_sizes():
    data = in_dask(X)
    fit = streamed(data[data.sum(axis=1) > 0].T)
    assert fit.costs[-1] == pytest.approx(in_memory(2).costs_[-1], rel=0.002)


def test_the_rank_is_chosen_on_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(streamed_problem, "SAMPLE_MB", 0.05)
    monkeypatch.setattr(streamed_problem, "MAX_CELLS", 10)
    assert select_rank(mapped(tmp_path, X).T, range(2, 7), beta=1).rank == RANK


def test_memory_is_the_sample_a_block_and_the_factors(tmp_path):
    data = mapped(tmp_path, np.tile(X, (30, 5))).T
    streamed(data[:, :SAMPLES])  # loads the kernels
    tracemalloc.start()
    fit = factorize(data, RANK, sample_mb=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - fit.activations.nbytes < data.nbytes / 5


def test_changes_to_a_copy_on_write_map_are_kept(tmp_path):
    mapped(tmp_path, X)
    data = np.load(tmp_path / "x.npy", mmap_mode="c")
    data += 1
    streamed(data.T)
    np.testing.assert_array_equal(data, X + 1)


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_a_backed_anndata_may_repeat_a_gene_name(tmp_path):
    adata = anndata.AnnData(X)
    adata.var_names = ["a", "a", *adata.var_names[2:]]
    adata.write_h5ad(tmp_path / "x.h5ad")
    backed = anndata.read_h5ad(tmp_path / "x.h5ad", backed="r")
    streamed = NMF(RANK, sample_mb=SAMPLE_MB, random_state=0).fit(backed)
    assert [*streamed.feature_names_in_] == [*NMF(RANK).fit(adata).feature_names_in_]
