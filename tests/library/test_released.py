"""What release 0.1.0 wrote still opens, and what it named still exists."""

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
INTERFACE = json.loads((FOLDER / "interface.json").read_text())
EXPECTED = dict(np.load(FOLDER / "expected.npz"))
X = EXPECTED["X"]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["default", "hit", "fixed"])
def test_pickled_estimators_transform_and_refit(name):
    model = unpickled(name)
    scale = EXPECTED[name].max()
    np.testing.assert_allclose(model.transform(X), EXPECTED[name], atol=1e-4 * scale)
    assert model.score(X) == pytest.approx(-(model.reconstruction_err_**2) / X.size, rel=1e-3)
    assert "NMF" in repr(model)
    for again in (clone(model), unpickled(name)):
        assert again.fit(X).reconstruction_err_ <= 1.01 * model.reconstruction_err_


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


@pytest.mark.parametrize("name", INTERFACE["signatures"])
def test_released_arguments_keep_their_names_places_and_defaults(name):
    now = inspect.signature(attrgetter(name)(sparsenmf)).parameters
    released = INTERFACE["signatures"][name]
    for position, (argument, kind, default) in enumerate(released):
        assert now[argument].kind.name == kind
        if (name, argument) == ("factorize", "solver"):  # None stands for the released default
            assert repr(sparsenmf.factorize(X, 2).solver) == default
        else:
            assert repr(now[argument].default) == default
        assert kind != "POSITIONAL_OR_KEYWORD" or list(now)[position] == argument
    for added in now.keys() - {argument for argument, *_ in released}:
        assert now[added].default is not inspect.Parameter.empty


def test_released_names_options_and_flags_remain():
    assert set(INTERFACE["names"]) <= set(sparsenmf.__all__)
    for solver, options in INTERFACE["solvers"].items():
        assert options.items() <= find_solver(solver).options.items()
    commands = build_parser()._subparsers._group_actions[0].choices
    for command, flags in INTERFACE["flags"].items():
        assert set(flags) <= commands[command]._option_string_actions.keys()
