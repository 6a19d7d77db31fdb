"""Known atoms are held, and the rest are learnt."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from support.plain_problems import assert_near

from sparsenmf import NMF, InputError, factorize

RNG = np.random.default_rng(0)
ATOMS = (RNG.gamma(1, size=(40, 4)) * (RNG.random((40, 4)) < 0.6)).astype(np.float32)
DATA = ATOMS @ (RNG.gamma(1, size=(4, 120)) * (RNG.random((4, 120)) < 0.6))
NOISY = DATA + 0.3 * RNG.random(DATA.shape)
KNOWN = ATOMS[:, :2] * np.float32([1e3, 1e-2])


def least_cosine(found, truth):
    found, truth = (atoms / np.linalg.norm(atoms, axis=0) for atoms in (found, truth))
    return (found.T @ truth).max(axis=0).min()


@pytest.mark.parametrize("beta", [2, 1])
@pytest.mark.parametrize("form", ["dense", "sparse", "holed", "huge", "spa"])
def test_the_given_atoms_stay_and_the_others_are_found(form, beta):
    holed = np.where(np.random.default_rng(1).random(DATA.shape) < 0.2, np.nan, DATA)
    data = {"sparse": csr_array(DATA), "holed": holed, "huge": DATA * 1e12}.get(form, DATA)
    seen = []

    def watch(_iteration, _cost, atoms, _activations):
        seen.append(np.array_equal(atoms[:, :2], KNOWN))

    start = "spa" if form == "spa" else "random"
    fit = factorize(
        data, 4, dictionary=KNOWN, beta=beta, missing="ignore", start=start, callback=watch
    )
    np.testing.assert_array_equal(fit.dictionary[:, :2], KNOWN)
    np.testing.assert_allclose(fit.dictionary[:, 2:].sum(axis=0), 1, rtol=1e-5)
    assert_near(fit.dictionary @ fit.activations / (1e12 if form == "huge" else 1), DATA, 0.01)
    assert least_cosine(fit.dictionary[:, 2:], ATOMS[:, 2:]) > 0.99
    assert fit.fixed_atoms == 2 and seen and all(seen) and (np.diff(fit.costs) <= 0).all()


@pytest.mark.parametrize("beta", [2, 1])
@pytest.mark.parametrize(
    "penalties",
    [{}, {"activation_l1": 0.1}, {"dictionary_l2": 0.01}, {"dictionary_l1": 1, "activation_l2": 1}],
)
def test_wrong_atoms_stay_too_and_the_cost_is_that_of_the_result(beta, penalties):
    wrong = np.random.default_rng(2).random((40, 2), np.float32) * np.float32([3, 0.2])
    fit = factorize(NOISY, 5, dictionary=wrong, beta=beta, **penalties)
    a, x = fit.dictionary.astype(float), fit.activations.astype(float)
    np.testing.assert_array_equal(a[:, :2], wrong)
    model = a @ x
    cells = (NOISY - model) ** 2 / 2 if beta == 2 else NOISY * np.log(NOISY / model) - NOISY + model
    sizes = {
        "dictionary_l1": a,
        "dictionary_l2": a**2 / 2,
        "activation_l1": x,
        "activation_l2": x**2 / 2,
    }
    cost = cells.sum() + sum(weight * sizes[name].sum() for name, weight in penalties.items())
    assert fit.costs[-1] == pytest.approx(cost, rel=1e-3)


def test_names_restarts_and_the_estimator():
    genes = [f"gene {i}" for i in range(40)]
    frame, known = pd.DataFrame(NOISY, genes), pd.DataFrame(KNOWN, genes, ["SBS1", "SBS5"])[::-1]
    fit = factorize(frame, 4, dictionary=known, restarts=2)
    np.testing.assert_array_equal(fit.dictionary[:, :2], KNOWN)
    assert list(fit.usages.columns) == ["SBS1", "SBS5", "atom_3", "atom_4"]
    assert fit.stability.min() > 0.9
    model = NMF(4, dictionary=known.T, n_init=2, random_state=0).fit(frame.T)
    assert_near(model.components_.T, fit.dictionary, 1e-5)
    assert model.factorization_.atom_names == fit.atom_names


def test_a_saved_fit_grows_under_its_own_cost_and_preprocessing():
    saved = factorize(NOISY, 2, beta=1, preprocess="log")
    grown = factorize(NOISY, 3, dictionary=saved)
    np.testing.assert_array_equal(grown.dictionary[:, :2], saved.dictionary)
    assert (grown.solver, grown.preprocess) == ("beta", "log")
    assert grown.costs[-1] < 0.9 * saved.costs[-1]


def test_a_start_gives_the_other_atoms():
    fit = factorize(DATA, 4, dictionary=KNOWN, start=(ATOMS + 0.1, np.ones((4, 120))))
    np.testing.assert_array_equal(fit.dictionary[:, :2], KNOWN)
    assert_near(fit.dictionary @ fit.activations, DATA, 0.01)


@pytest.mark.parametrize(
    ("known", "solver", "message"),
    [
        (KNOWN, "hit", "hit cannot learn more atoms"),
        (KNOWN[1:], None, "the data has 40 features"),
        (KNOWN * [1, 0], None, "all zeros"),
        (-KNOWN, None, "negative"),
    ],
)
def test_bad_input(known, solver, message):
    with pytest.raises(InputError, match=message):
        factorize(DATA, 4, solver, dictionary=known)


def test_a_learnt_atom_never_takes_the_name_of_a_given_one():
    kept = pd.DataFrame(KNOWN, columns=["atom_1", "atom_3"])
    names = factorize(DATA, 4, dictionary=kept).atom_names
    assert names == ["atom_1", "atom_3", "atom_4", "atom_5"]


def test_the_estimator_says_what_to_do_with_a_whole_fit_as_its_dictionary():
    with pytest.raises(InputError, match=r"factorize\(.*dictionary=fit\)"):
        NMF(dictionary=factorize(DATA, 2)).fit(DATA.T)
