"""With nothing set, every entry point gives the same converged fit, or says that it has not."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from support.plain_problems import assert_near, model_of

from sparsenmf import NMF, Factorization, InputError, factorize, non_negative_factorization
from sparsenmf.cli.main import main
from sparsenmf.solvers import find_solver, solver_names

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

DIGITS = load_digits().data[:200].T + 1
L0_SOLVERS = {"hit", "hit_monotone", "hsc", "nmf_l0"}


def by_command(folder, flags):
    np.save(folder / "data.npy", DIGITS)
    words = ["factorize", str(folder / "data.npy"), "--rank", "8", "--out", str(folder), "--force"]
    assert main([*words, *flags.split()]) == 0
    return Factorization.load(folder / "factors.npz")


@pytest.mark.parametrize(
    ("function", "estimator", "flags"),
    [
        ({}, {}, ""),
        ({"beta": 1}, {"beta_loss": 1}, "--beta 1"),
        ({"beta": 1}, {"beta_loss": 1, "max_iter": 1000}, "--beta 1 --iterations 1000"),
        ({"search": False}, {"search": False}, "--no-search"),
        ({"iterations": 500}, {"max_iter": 500}, "--iterations 500"),
        ({"constraint": 0}, {"constraint": 0}, "--option constraint=0"),
    ],
    ids=str,
)
def test_the_entry_points_agree_and_naming_the_default_changes_nothing(
    function, estimator, flags, tmp_path, without_pictures
):
    expected = factorize(DIGITS, 8, seed=3, **function)
    assert 3 < len(expected.costs) < 500
    for name in (None, expected.solver)[: 1 if "constraint" in function else 2]:
        model = NMF(8, solver=name, random_state=3, **estimator).fit(DIGITS.T)
        command = by_command(tmp_path, f"{flags} --seed 3" + f" --solver {name}" * bool(name))
        named = factorize(DIGITS, 8, name, 3, **function)
        for atoms in (model.components_.T, command.dictionary, named.dictionary):
            assert_near(atoms, expected.dictionary, 1e-4)


@pytest.mark.parametrize("name", [n for n in solver_names() if find_solver(n).converges])
def test_with_no_count_a_solver_converges_or_warns(name):
    if find_solver(name).labelled:
        if name == "supervised":
            with pytest.warns(ConvergenceWarning, match="after 50 iterations"):
                factorize(DIGITS, 8, name, dictionary=DIGITS[:, :8] + 9)
        return
    costs = factorize(DIGITS[:, :60], 3, name, search=False).costs
    assert (abs(np.diff(costs[-4:])) <= 1e-4 * costs[-4:-1]).all()
    assert len(factorize(DIGITS[:, :60], 3, name, tolerance=0).costs) in (7, 25, 100, 200)


def test_only_the_l0_solvers_keep_their_counts():
    assert {name for name in solver_names() if not find_solver(name).converges} == L0_SOLVERS
    assert len(factorize(DIGITS, 8, "nmf_l0").costs) == 25


def test_a_sparse_basis_is_run_on():
    short, default = (
        factorize(DIGITS, 16, "gpsr_bb", constraint=2, dictionary_sparseness=0.6, **count)
        for count in ({"outer": 7}, {})
    )
    assert len(short.costs) == 7 and default.costs[-1] < 0.8 * short.costs[-1]


@pytest.mark.parametrize("solver", [None, "hals", "kl"])
def test_one_iteration_warns(solver):
    with pytest.warns(UserWarning) as caught:
        NMF(4, solver=solver, max_iter=1, random_state=0).fit(DIGITS.T)
    assert caught[0].category is ConvergenceWarning and caught[0].filename == __file__


@pytest.mark.parametrize("settings", [{"solver": "hals"}, {"beta_loss": 1}, {"tol": 0}], ids=str)
def test_atoms_have_unit_sum_in_the_result_and_in_the_callback(settings):
    seen = []
    model = NMF(4, callback=lambda *state: seen.append(state[3]), random_state=0, **settings)
    np.testing.assert_allclose(model.fit(DIGITS.T).components_.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(seen[-1], model.components_, rtol=1e-6)


def test_a_custom_start_keeps_its_scale():
    first = NMF(4, random_state=0)
    W, H = first.fit_transform(DIGITS.T) / 50, 50 * first.components_
    resumed = NMF(4, init="custom").fit(DIGITS.T, W=W, H=H)
    np.testing.assert_allclose(resumed.components_.sum(axis=1), 50, rtol=0.05)


def test_fit_transform_keeps_the_zeros_of_a_custom_w_under_mu():
    W, H = np.ones((200, 3)), DIGITS[:, :3].T
    W[::2, 0] = 0
    found = NMF(solver="mu", init="custom").fit_transform(DIGITS.T, W=W, H=H)
    assert not found[::2, 0].any() and found[1::2, 0].any()


def test_restarts_may_not_lose_the_zeros_that_are_to_be_kept():
    W, H = np.ones((200, 3)), DIGITS[:, :3].T - 1
    with pytest.raises(InputError, match="lose the zeros"):
        NMF(solver="mu", init="custom", n_init=2).fit(DIGITS.T, H=H)
    with pytest.raises(InputError, match="lose the zeros"):
        factorize(DIGITS, 3, start=(H.T, W.T), keep_zeros=True, restarts=2)
    model = NMF(solver="mu", init="custom", n_init=2, random_state=0).fit(DIGITS.T, H=H + 1)
    assert len(model.restart_costs_) == 2


def test_a_range_of_wavelengths_names_the_features():
    data = pd.DataFrame(DIGITS, index=range(400, 1040, 10))
    atoms = data.iloc[:, :4]
    expected = factorize(DIGITS, 4, dictionary=DIGITS[:, :4]).activations
    assert_near(factorize(data, 4, dictionary=atoms[::-1]).activations, expected, 1e-5)
    assert_near(NMF(dictionary=atoms[::-1].T).fit_transform(data.T).T, expected, 1e-5)


def test_max_iter_does_not_cut_an_encoding_short():
    with pytest.warns(ConvergenceWarning):
        model = NMF(8, solver="kl", max_iter=10, random_state=0).fit(DIGITS.T)
    least = factorize(DIGITS, 8, dictionary=model.components_.T, beta=1).activations.T
    assert_near(model.transform(DIGITS.T), least, 1e-4)
    fixed = NMF(solver="kl", max_iter=10, dictionary=model.components_)
    assert_near(fixed.fit_transform(DIGITS.T), least, 1e-4)


@pytest.mark.parametrize(("value", "total"), [(np.uint8(200), 400), (np.int8(100), 200), (True, 1)])
def test_repeated_whole_cells_count_alike_in_both_entry_points(value, total):
    listed = scipy.sparse.coo_array(([value] * 3, ([0, 0, 1], [0, 0, 1])))
    by_rows = scipy.sparse.csr_array((listed.data, listed.col, [0, 2, 3]))
    for data in (listed, by_rows):
        codes = NMF(dictionary=np.eye(2)).fit_transform(data)
        assert codes.dtype == np.float64 and codes[0, 0] == pytest.approx(total)
        assert factorize(data, 2, dictionary=np.eye(2)).activations[0, 0] == pytest.approx(total)


def test_a_sparse_matrix_over_the_limit_is_refused_before_it_is_converted(monkeypatch):
    monkeypatch.setattr(scipy.sparse.coo_array, "asformat", None)
    for rows, message in [(600_000_000, "The limit for each"), (400_000_000, "a rank of at most")]:
        with pytest.raises(InputError, match=message):
            NMF(2).fit(scipy.sparse.coo_array(([1.0], ([0], [0])), shape=(rows, 3)))


def test_non_negative_factorization_learns_or_holds_the_atoms():
    W, H, iterations = non_negative_factorization(DIGITS.T, n_components=4, random_state=0)
    result = factorize(DIGITS, 4)
    assert iterations == len(result.costs)
    assert_near((W @ H).T, model_of(result), 0.01)
    encoded, held, _ = non_negative_factorization(DIGITS.T[:5], H=H, update_H=False)
    np.testing.assert_array_equal(held, H)
    assert_near(encoded, W[:5], 1e-6)
    with pytest.raises(InputError, match="give H"):
        non_negative_factorization(DIGITS.T, update_H=False)
