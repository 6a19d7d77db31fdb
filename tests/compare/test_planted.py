import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from support.contest import Played, planned

from sparsenmf import InputError, factorize
from sparsenmf.experiments.compare import sources, sweep_figures
from sparsenmf.experiments.compare.demo import demo_text
from sparsenmf.experiments.compare.fit import Fit
from sparsenmf.experiments.compare.metrics import find_metric
from sparsenmf.experiments.compare.planted import planted

RECIPE = {"features": 40, "samples": 200, "rank": 5, "noise": "gaussian", "snr_db": 20}
RECIPE |= {"dictionary_sparsity": 0, "activation_sparsity": 0, "purity": 1}


def clean(data):
    model = data.true_atoms @ data.true_activations
    return model * data.matrix.mean() / model.mean()


@pytest.mark.parametrize("noise", ["gaussian", "poisson", "gamma"])
@pytest.mark.parametrize("snr_db", [15, 40])
def test_the_noise_has_the_level_asked_for(noise, snr_db):
    data = planted(0, **RECIPE | {"noise": noise, "snr_db": snr_db})
    ratio = np.linalg.norm(clean(data)) / np.linalg.norm(data.matrix - clean(data))
    assert 20 * np.log10(ratio) == pytest.approx(snr_db, abs=0.3)
    assert data.matrix.min() >= 0 and (data.matrix % 1 == 0).all() == (noise == "poisson")


@pytest.mark.parametrize(("sparsity", "used", "purity"), [(0, 5, 0.6), (0.6, 2, 0.8), (1, 1, 1)])
def test_the_factors_are_as_sparse_and_as_pure_as_asked_for(sparsity, used, purity):
    asked = {"dictionary_sparsity": 0.75, "activation_sparsity": sparsity, "purity": purity}
    data = planted(1, **RECIPE | asked | {"noise": "none"})
    assert {*np.count_nonzero(data.true_atoms, axis=0)} == {10}
    assert {*np.count_nonzero(data.true_activations, axis=0)} == {used}
    np.testing.assert_allclose(data.true_activations.max(axis=1), purity)
    np.testing.assert_allclose(data.true_activations.sum(axis=0), 1)
    np.testing.assert_allclose(data.matrix, clean(data), rtol=1e-5)


def test_support_recovery_is_an_f_measure_and_hit_does_better_than_plain_nmf():
    data = planted(0, **RECIPE | {"activation_sparsity": 0.6, "noise": "poisson"})
    measure, shares = find_metric("support").measure, data.true_activations
    other = np.random.default_rng(0).random(shares.shape) > 0.5
    expected = f1_score((shares > 0.01).ravel(), other.ravel())
    assert measure(Fit.of(data, data.true_atoms[:, ::-1], other[::-1] * 1.0)) == pytest.approx(
        expected
    )
    fits = (factorize(data.matrix, 5, name, iterations=100) for name in ("hit", "hals"))
    hit, plain = (measure(Fit.of(data, fit.dictionary, fit.activations)) for fit in fits)
    assert hit > plain + 0.1


def test_two_lists_make_a_phase_diagram_with_a_new_matrix_for_each_seed(tmp_path):
    swept = {"snr_db": [10, 30], "purity": [1, 0.5, 0.7]}
    section = {"datasets": [{"name": "grid", "generate": RECIPE | swept}], "solvers": ["hals"]}
    section |= {"seeds": 2, "start": "spa", "budget": {"iterations": 3}}
    played = Played(tmp_path, section)
    rows = played.table("sweeps").query("metric == 'relative_error'")
    assert {*zip(rows["dataset"], rows["parameter"], rows["parameter_2"], strict=True)} == {
        ("grid", "snr_db", "purity")
    }
    errors = []
    for seed in range(2):
        matrix = planted(seed, **RECIPE | {"snr_db": 30, "purity": 0.5}).matrix
        fit = factorize(matrix, 5, "hals", start="spa", iterations=3, tolerance=0)
        errors.append(np.sqrt(2 * fit.costs[-1]) / np.linalg.norm(matrix))
    (row,) = rows.query("value == 30 and value_2 == 0.5").itertuples()
    assert row.low < row.mean == pytest.approx(np.mean(errors), rel=1e-3)
    axes = sweep_figures.sweep(played.contest, "grid", played.table("leaderboard")).axes[0]
    assert axes.images[0].get_array()[1, 1] == row.mean
    assert axes.images[0].get_array().shape == (3, 2) and axes.get_ylabel() == "purity"


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"generate": {"snr": 3}}, "Did you mean 'snr_db'"),
        ({"generate": {"noise": "white"}}, "gaussian, poisson, gamma or none"),
        ({"generate": {"rank": [2, 3], "snr_db": [1, 2], "purity": [1]}}, "at most two lists"),
        ({"generate": {"rank": 4, "purity": [0.2, 1]}}, "at least 1/4"),
        ({"generate": {"rank": 101}, "ranks": [2]}, "at most its features"),
        ({"generate": {"features": 10**6}}, "at most 20,000,000 cells"),
        ({"generate": {}, "path": "m.npy"}, "Leave out path"),
        ({"generate": {}, "preprocess": "log"}, "has true atoms"),
        ({"name": "cbcl", "generate": {}}, "another name"),
        ({"name": "demo_text", "side": {"graph": "lost.npz"}}, "side.graph: lost.npz is not a"),
        ({"name": "demo_text", "side": {"a.b": [1]}}, "no dot or dash"),
    ],
)
def test_a_bad_set_is_named_when_it_is_planned(item, message):
    with pytest.raises(InputError, match=message):
        planned({"datasets": [item]})


def test_a_set_can_enter_raw_and_preprocessed():
    plan = planned({"datasets": ["demo_text", {"name": "demo_text", "preprocess": "tfidf"}]})
    assert [entry.source for entry in plan.datasets.values()] == ["demo_text"] * 2
    found = sources.read({}, **plan.datasets["demo_text-tfidf"].reading).matrix
    expected = TfidfTransformer().fit_transform(demo_text().matrix.T).T
    np.testing.assert_allclose(found.toarray(), expected.toarray(), rtol=1e-5)
