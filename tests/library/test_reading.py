"""Top features, usages and clusters; stability and consensus; and AnnData."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse import csr_matrix
from scipy.spatial.distance import pdist
from support.plain_problems import assert_near

from sparsenmf import NMF, Factorization, InputError, factorize, select_rank
from sparsenmf.core import consensus
from sparsenmf.core.picture import draw_factors

RNG = np.random.default_rng(0)
# The first 60 genes are strong in every cell. Each of three kinds of cell has 4 faint markers.
ATOMS = np.vstack([np.full((60, 3), 10.0), 4 * np.kron(np.eye(3), np.ones((4, 1)))])
KINDS = np.arange(90) % 3
DATA = ATOMS[:, KINDS] * RNG.uniform(1, 2, 90) + 0.1 * RNG.random((72, 90))
GENES = [f"{'house' if i < 60 else 'marker'} {i}" for i in range(72)]
CELLS = [f"cell {i}" for i in range(90)]
FRAME = pd.DataFrame(DATA, GENES, CELLS)


def result_of(atoms, activations, **rest):
    return Factorization(
        np.array(atoms, float), np.array(activations, float), np.ones(1), "hals", **rest
    )


def test_top_features_and_the_picture_show_markers_and_not_the_strongest():
    fit = factorize(FRAME, 3)
    top = fit.top_features(4)
    assert list(top.columns) == ["atom", "place", "feature", "score"]
    assert list(top.place) == [1, 2, 3, 4] * 3
    for atom, rows in top.groupby("atom"):
        kind = KINDS[fit.clusters == atom][0]
        assert set(rows.feature) == set(GENES[60 + 4 * kind :][:4])
        assert rows.score.is_monotonic_decreasing
    figure = draw_factors(fit.dictionary, fit.costs, GENES, "hals", None)
    assert set(GENES[60:]) <= {label.get_text() for label in figure.axes[0].get_yticklabels()}


def test_a_reading_by_hand_at_any_scale_of_the_atoms():
    atoms, activations = np.array([[3, 1], [1, 3], [0, 0]]), np.array([[1, 0, 3], [4, 0, 1]])
    for scales in ([1, 1], [1e6, 1e-3]):
        fit = result_of(atoms * scales, activations / np.array(scales)[:, None])
        np.testing.assert_allclose(fit.usages, [[0.2, 0.8], [0.5, 0.5], [0.75, 0.25]])
        assert list(fit.clusters) == [1, -1, 0]
        top = fit.top_features(99)
        assert list(top.feature) == [0, 1, 2, 1, 0, 2]
        assert top.score[0] == pytest.approx(np.log2((0.75 + 0.5) / (0.25 + 0.5)))
    assert list(result_of([[1], [3], [2]], [[1]]).top_features(2).feature) == [1, 2]
    with pytest.raises(InputError, match="count must be"):
        fit.top_features(0)


def test_clusters_take_atoms_at_unit_sum_and_not_unit_length():
    assert list(result_of([[1, 3], [1, 0], [1, 0], [1, 0]], [[1], [1]]).clusters) == [0]


@pytest.mark.parametrize("rank", [2, 5, 10])
@pytest.mark.parametrize("noise", ["uniform", "counts"])
def test_atoms_of_noise_are_unstable(noise, rank):
    rng = np.random.default_rng(rank)
    data = (
        rng.random((60, 120))
        if noise == "uniform"
        else rng.poisson(rng.uniform(5, 50, (60, 1)), (60, 120))
    )
    assert factorize(data, rank, restarts=4, search=False).stability.max() < 0.6


@pytest.mark.parametrize(
    "options", [{}, {"beta": 1}, {"dictionary_l2": 1e-3}, {"solver": "min_volume"}]
)
def test_planted_atoms_are_stable_and_pooled(options):
    rng = np.random.default_rng(0)
    atoms = rng.gamma(0.4, size=(50, 4))
    data = rng.poisson(atoms @ rng.gamma(0.4, 50, size=(4, 150))) / 3
    fit = factorize(data, 4, restarts=3, **options)
    assert fit.stability.min() > 0.95
    assert_near(fit.consensus_atoms, fit.dictionary / fit.dictionary.sum(axis=0), 0.05)


def test_consensus_and_its_correlation_against_scipy():
    labels = np.where(RNG.random((8, 90)) < 0.2, RNG.integers(3, size=(8, 90)), KINDS)
    fit = result_of(ATOMS, np.ones((3, 90)), restart_clusters=labels, sample_names=CELLS)
    distances = pdist(labels.T, "hamming")
    np.testing.assert_allclose(1 - fit.consensus().values[np.triu_indices(90, 1)], distances)
    assert fit.cophenetic == pytest.approx(cophenet(linkage(distances, "average"), distances)[0])
    assert replace(fit, restart_clusters=np.zeros((3, 90), int)).cophenetic == 1
    assert replace(fit, restart_clusters=None).cophenetic is None
    with pytest.raises(InputError, match="restarts"):
        replace(fit, restart_clusters=None).consensus()


def test_restarts_that_agree_draw_whole_blocks():
    fit = factorize(FRAME[60:], 3, restarts=3)
    np.testing.assert_array_equal(fit.consensus(), KINDS[:, None] == KINDS)
    assert fit.cophenetic == pytest.approx(1) and list(fit.consensus().index) == CELLS
    picture = fit.plot_consensus(Figure().add_subplot()).images[0].get_array()
    np.testing.assert_array_equal(picture, np.kron(np.eye(3), np.ones((30, 30))))


def test_the_consensus_of_many_samples_takes_a_fixed_part(monkeypatch):
    monkeypatch.setattr(consensus, "MOST_SAMPLES", 100)
    labels = np.arange(10**6) % 3
    table = result_of(ATOMS, np.ones((3, 10**6)), restart_clusters=labels[None]).consensus()
    assert table.shape == (100, 100)
    np.testing.assert_array_equal(table, labels[table.index][:, None] == labels[table.index])


def annotated(form=np.asarray):
    anndata = pytest.importorskip("anndata")
    return anndata.AnnData(form(DATA.T), pd.DataFrame(index=CELLS), pd.DataFrame(index=GENES))


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_an_anndata_has_its_samples_as_rows_in_every_entry_point(form):
    adata, expected = annotated(form), factorize(FRAME, 3)
    fit, model = factorize(adata, 3), NMF(3, random_state=0).fit(adata)
    for found in (fit, model.factorization_):
        assert (found.feature_names, found.sample_names) == (GENES, CELLS)
        assert_near(
            found.dictionary @ found.activations, expected.dictionary @ expected.activations, 1e-3
        )
    assert list(model.feature_names_in_) == GENES
    assert_near(model.transform(adata[:5]), model.transform(FRAME.T[:5]), 1e-5)
    with pytest.raises(ValueError, match="same order"):
        model.transform(adata[:, ::-1])
    assert_near(
        select_rank(adata, [1, 2, 9]).errors[:2], select_rank(DATA, [1, 2, 9]).errors[:2], 0.02
    )
    weights = np.linspace(1, 2, 90)[:, None]
    costs = [factorize(d, 2, weights=w).costs[-1] for d, w in ((adata, weights), (DATA, weights.T))]
    assert costs[0] == pytest.approx(costs[1], rel=1e-3)


def test_results_go_back_by_name_and_can_be_stored(tmp_path):
    adata = annotated()
    fit = factorize(adata[::-1, 5:], 3)
    fit.annotate(adata)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    np.testing.assert_array_equal(adata.obsm["X_nmf"], fit.usages.loc[CELLS])
    np.testing.assert_array_equal(adata.varm["nmf"], np.pad(fit.dictionary, [(5, 0), (0, 0)]))
    assert list(adata.obs["nmf_cluster"]) == list(fit.clusters.loc[CELLS])
    factorize(DATA, 2).annotate(adata, "bare")
    assert adata.obsm["X_bare"].shape == (90, 2)
    for other, message in ((adata[:50], "lacks samples"), (DATA[:, :50], "no names to match")):
        with pytest.raises(InputError, match=message):
            factorize(other, 2).annotate(adata, "part")
    assert "part_cluster" not in adata.obs


def test_repeated_gene_names_and_a_missing_matrix():
    adata = annotated()
    adata.var_names = [GENES[1], *GENES[1:]]
    model = NMF(3, preprocess="cells", random_state=0).fit(adata)
    model.factorization_.annotate(adata)
    assert_near(
        factorize(adata, 3, dictionary=model.factorization_).activations.T,
        model.transform(adata),
        1e-4,
    )
    adata.X = None
    with pytest.raises(InputError, match="has no X"):
        factorize(adata, 3)


def test_a_table_of_weights_is_matched_to_an_anndata_by_its_labels():
    adata = annotated(np.array)
    weights = pd.DataFrame(np.random.default_rng(0).random(adata.shape), CELLS, GENES)
    expected, turned = factorize(DATA, 3, weights=weights.to_numpy().T), weights.iloc[::-1, ::-1]
    assert_near(factorize(adata, 3, weights=turned).costs[-1], expected.costs[-1], 1e-4)
    model = NMF(3, random_state=0).fit(adata, weights=turned)
    assert_near(model.costs_[-1], expected.costs[-1], 1e-4)


def test_a_repeated_gene_name_beside_one_that_was_made_distinct():
    adata = annotated(np.array)
    adata.var_names = ["a", "a", "a-1", *GENES[3:]]
    assert len(set(NMF(3, random_state=0).fit(adata).feature_names_in_)) == len(GENES)
