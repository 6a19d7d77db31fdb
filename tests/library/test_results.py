"""Restarts, and what a Factorization can do."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from support.plain_problems import assert_near

from sparsenmf import NMF, Factorization, InputError, factorize

RNG = np.random.default_rng(0)
PARTS = np.kron(np.eye(3), np.ones((12, 1))) @ RNG.gamma(0.3, size=(3, 80))
NOISE = RNG.random((36, 80))


def test_restarts_keep_the_lowest_cost_and_begin_with_the_plain_fit():
    single, best = (factorize(NOISE, 6, "hals", iterations=20, restarts=n) for n in (1, 5))
    assert single.stability is None
    assert best.restart_costs[0] == single.costs[-1] and len(set(best.restart_costs)) == 5
    residual = NOISE - best.dictionary @ best.activations
    assert np.sum(residual**2) / 2 == pytest.approx(best.restart_costs.min(), rel=1e-4)
    model = NMF(6, solver="hals", iterations=20, n_init=5, random_state=0).fit(NOISE.T)
    np.testing.assert_allclose(model.stability_, best.stability)


def test_a_saved_result_comes_back_whole(tmp_path):
    frame = pd.DataFrame(PARTS, [f"=gène {i}" for i in range(36)])
    result = factorize(frame, 3, beta=0.7, iterations=3, restarts=2)
    result.save(tmp_path / "fit")
    np.testing.assert_equal(vars(Factorization.load(tmp_path / "fit")), vars(result))
    assert result.feature_names == list(frame.index) and result.options["beta"] == 0.7
    assert repr(result).startswith("<Factorization: beta, 36 features x 80 samples, rank 3, cost ")
    assert len(repr(result)) < 120


def test_other_files_are_named(tmp_path):
    path = tmp_path / "other.npz"
    np.savez(path, dictionary=PARTS, activations=PARTS, costs=[1], solver="kl")
    with pytest.raises(InputError, match=r"other\.npz are not those of a factorization"):
        Factorization.load(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=r"not a whole \.npz"):
        Factorization.load(path)


def test_plot_draws_the_atoms_and_the_costs():
    matplotlib.use("agg")
    result = factorize(PARTS, 3, "hals", iterations=4)
    figure = result.plot(image_shape=(9, 4))
    assert len(figure.axes[0].images) == 1
    np.testing.assert_array_equal(figure.axes[-1].lines[0].get_ydata(), result.costs)
    pyplot.close(figure)
    with pytest.raises(InputError, match="36 features"):
        result.plot(image_shape=(5, 5))


@pytest.mark.parametrize("options", [{"beta": 0}, {"dictionary_l2": 1, "activation_l1": 0.5}])
def test_a_result_encodes_under_the_objective_that_learnt_it(options):
    data = PARTS + NOISE
    saved = factorize(data, 3, **options)
    found = factorize(data, 3, dictionary=saved).activations
    assert_near(found, saved.activations, 0.01)
    bare = factorize(data, 3, saved.solver, dictionary=saved.dictionary).activations
    assert np.linalg.norm(bare - found) > 0.02 * np.linalg.norm(found)


@pytest.mark.parametrize("form", ["result", "table"])
def test_a_dictionary_is_matched_to_the_data_by_name(form):
    frame = pd.DataFrame(PARTS + NOISE, [f"gene {i}" for i in range(36)])
    saved = factorize(frame, 3)
    atoms = saved if form == "result" else pd.DataFrame(saved.dictionary, frame.index)
    in_order = factorize(frame.values, 3, dictionary=atoms)
    assert in_order.feature_names == saved.feature_names
    turned = factorize(frame[::-1], 3, dictionary=atoms)
    assert_near(turned.activations, in_order.activations, 1e-5)
    np.testing.assert_array_equal(turned.dictionary, saved.dictionary[::-1])

    longer = pd.concat([frame[:1].rename({"gene 0": "other"}), frame])
    with pytest.warns(UserWarning, match="the dictionary does not have: 1"):
        found = factorize(longer, 3, dictionary=atoms, weights=np.ones((37, 1)))
    assert_near(found.activations, in_order.activations, 1e-5)
    with pytest.raises(InputError, match=r"lacks features of the dictionary: 1 of 36.*'gene 0'"):
        factorize(frame[1:], 3, dictionary=atoms)


def test_the_estimator_and_a_start_match_atoms_by_name():
    frame = pd.DataFrame(NOISE, [f"gene {i}" for i in range(36)])
    atoms = frame.iloc[:, :3]
    expected = NMF(dictionary=atoms.T.values).fit_transform(frame.T)
    assert_near(NMF(dictionary=atoms[::-1].T).fit_transform(frame.T), expected, 1e-9)
    first, second = (factorize(frame, 3, start=(a, expected.T)) for a in (atoms, atoms[::-1]))
    np.testing.assert_array_equal(first.dictionary, second.dictionary)


def test_a_fixed_dictionary_may_have_more_atoms_than_a_batch_has_sides():
    atoms = NOISE[:5, :6]
    assert_near(
        atoms @ factorize(atoms[:, :2], 6, dictionary=atoms).activations, atoms[:, :2], 1e-4
    )
