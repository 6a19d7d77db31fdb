"""What releases 0.1.0 and 0.2.0 wrote still opens, and what they named still exists."""

import inspect
import json
import pickle
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import sparsenmf
from sparsenmf.cli.main import build_parser, main
from sparsenmf.solvers import find_solver

FOLDER = Path(__file__).parent / "released"
LATER = FOLDER / "0.2.0"
INTERFACES = [json.loads((each / "interface.json").read_text()) for each in (FOLDER, LATER)]
EXPECTED = dict(np.load(FOLDER / "expected.npz"))
X = EXPECTED["X"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unpickled(name, folder=FOLDER):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["default", "hit", "fixed", "constrained"])
def test_pickled_estimators_transform_and_refit(name):
    model = unpickled(name)
    scale = EXPECTED[name].max()
    np.testing.assert_allclose(model.transform(X), EXPECTED[name], atol=1e-4 * scale)
    assert model.score(X) == pytest.approx(-(model.reconstruction_err_**2) / X.size, rel=1e-3)
    assert "NMF" in repr(model)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).transform(X), model.transform(X)
    )
    if name != "constrained":  # a new fit keeps the constraint in its encoding, at a cost
        for again in (clone(model), unpickled(name)):
            assert again.fit(X).reconstruction_err_ <= 1.01 * model.reconstruction_err_


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "name", ["default", "restarted_kl", "penalised", "counted", "constrained", "hit"]
)
def test_pickled_estimators_of_0_2_0_open_whole_and_transform(name):
    model, expected = unpickled(name, LATER), np.load(LATER / "expected.npz")[name]
    # That release stopped a KL encoding after 60 updates, a little short of the minimum.
    close = 2e-3 if name == "restarted_kl" else 1e-5
    np.testing.assert_allclose(model.transform(X), expected, atol=close * expected.max())
    assert model.search and len(model.costs_) == model.n_iter_
    assert (model.stability_ is not None) == (name == "restarted_kl")
    assert clone(model).fit(X).components_.shape == model.components_.shape


def test_the_documented_settings_give_the_default_fits_of_0_2_0():
    released = unpickled("default", LATER)
    again = clone(released).set_params(tol=1e-4, max_iter=300, search=False).fit(X)
    assert again.n_iter_ == released.n_iter_
    np.testing.assert_allclose(again.components_, released.components_, atol=1e-4)
    result = sparsenmf.factorize(X.T, 3, "multiplicative", tolerance=0)
    np.testing.assert_allclose(result.costs, unpickled("default_result", LATER).costs, rtol=1e-4)


def test_results_of_0_2_0_open_whole():
    pickled, saved = unpickled("restarted_result", LATER), LATER / "saved.npz"
    np.testing.assert_equal(vars(sparsenmf.Factorization.load(saved)), vars(pickled))
    assert pickled.options["activation_l1"] == 0.1 and pickled.sample_names[2] == "cell 2"
    assert len(pickled.restart_costs) == 2 and len(pickled.stability) == 3
    selection, fresh = unpickled("selection", LATER), sparsenmf.select_rank(X.T, range(1, 6))
    assert type(selection) is type(fresh) and selection.rank == fresh.rank
    np.testing.assert_allclose(selection.errors[:3], fresh.errors[:3], rtol=1e-2)


@pytest.mark.parametrize("name", ["saved", "factors"])
def test_factor_files_of_0_2_0_encode_as_they_did(name):
    stored = sparsenmf.Factorization.load(LATER / f"{name}.npz")
    found = sparsenmf.factorize(X.T, 3, dictionary=stored).activations
    expected = np.load(LATER / "expected.npz")[name]
    np.testing.assert_allclose(found, expected, atol=2e-3 * expected.max())


def test_the_documented_settings_give_the_released_default_fit():
    released = unpickled("default")
    again = clone(released).set_params(solver="scwa", warm=True, outer=300, tol=1e-4).fit(X)
    assert again.n_iter_ == released.n_iter_
    np.testing.assert_allclose(again.components_, released.components_, atol=1e-4)


def test_pickled_results_open(tmp_path):
    result, selection = unpickled("factorization"), unpickled("selection")
    assert isinstance(result, sparsenmf.Factorization) and "kl" in repr(result)
    result.save(tmp_path / "saved.npz")
    assert repr(sparsenmf.Factorization.load(tmp_path / "saved.npz")) == repr(result)
    fresh = sparsenmf.factorize(X.T, 3, "kl", iterations=10)
    for part in ("dictionary", "activations", "costs"):
        np.testing.assert_allclose(getattr(result, part), getattr(fresh, part), rtol=1e-3)
    assert type(selection) is type(sparsenmf.select_rank(X.T, [1]))
    assert (selection.rank, list(selection.ranks)) == (3, [1, 2, 3, 4, 5])


def test_the_command_s_factors_open_and_apply(tmp_path):
    stored = sparsenmf.Factorization.load(FOLDER / "factors.npz")
    residual = X.T - stored.dictionary @ stored.activations
    assert np.sum(residual**2) / 2 == pytest.approx(stored.costs[-1], rel=1e-3)
    assert (stored.solver, stored.feature_names[1], stored.sample_names[2]) == (
        "scwa",
        "gene 1",
        "cell 2",
    )

    np.save(tmp_path / "X.npy", X.T)
    saved = ["--dictionary", str(FOLDER / "factors.npz"), "--out", str(tmp_path)]
    assert main(["factorize", str(tmp_path / "X.npy"), *saved]) == 0
    applied = sparsenmf.Factorization.load(tmp_path / "factors.npz")
    assert applied.costs[0] == pytest.approx(stored.costs[-1], rel=1e-3)


def test_a_saved_piano_dictionary_transcribes(tmp_path):
    audio, saved = FOLDER / "piece.flac", FOLDER / "piano.npz"
    assert main(["transcribe", str(audio), "--dictionary", str(saved), "--out", str(tmp_path)]) == 0
    found, expected = (pd.read_table(folder / "piece.tsv") for folder in (tmp_path, FOLDER))
    # The release heard the piece's C6 an octave too high, so that key may differ.
    assert set(found.MidiPitch) - {84, 96} == set(expected.MidiPitch) - {84, 96}


@pytest.mark.parametrize(
    ("name", "released"), [item for each in INTERFACES for item in each["signatures"].items()]
)
def test_released_arguments_keep_their_names_places_and_defaults(name, released):
    now = inspect.signature(attrgetter(name)(sparsenmf)).parameters
    for position, (argument, kind, default) in enumerate(released):
        assert now[argument].kind.name == kind
        if name == "factorize" and argument in ("solver", "tolerance"):  # changed on purpose
            assert now[argument].default is None
        else:
            assert repr(now[argument].default) == default
        assert kind != "POSITIONAL_OR_KEYWORD" or list(now)[position] == argument
    for added in now.keys() - {argument for argument, *_ in released}:
        assert now[added].default is not inspect.Parameter.empty


@pytest.mark.parametrize("interface", INTERFACES)
def test_released_names_options_and_flags_remain(interface):
    assert set(interface["names"]) <= set(sparsenmf.__all__)
    for solver, options in interface["solvers"].items():
        assert options.items() <= find_solver(solver).options.items()
    commands = build_parser()._subparsers._group_actions[0].choices
    for command, flags in interface["flags"].items():
        assert set(flags) <= commands[command]._option_string_actions.keys()
