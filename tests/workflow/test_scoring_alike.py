"""The workflow treats every solver's factors alike, in both experiments."""

import numpy as np
import pytest

from sparsenmf import InputError, factorize
from sparsenmf.data.demo import demo_digits
from sparsenmf.experiments.digits import scoring, solving
from sparsenmf.experiments.digits.draws import Draws, split
from sparsenmf.experiments.piano import labelling
from sparsenmf.experiments.piano import scoring as piano_scoring
from sparsenmf.experiments.piano import solving as piano_solving
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.templates import key_templates
from sparsenmf.solvers import _registry

SCALES = np.float32(10 ** np.random.default_rng(0).uniform(-2, 2, 20))


@pytest.fixture
def draws(tmp_path):
    paths = {"images": tmp_path / "images.npz", "splits": tmp_path / "splits.npz"}
    images, labels = demo_digits()
    save_arrays(paths["images"], images=images, labels=labels)
    split(**paths, runs=1, train=30, test=50, seed=0)
    return paths


def test_rescaling_atoms_changes_no_digit_error_unless_normalize_is_off(draws, tmp_path):
    factors, errors = tmp_path / "factors.npz", tmp_path / "errors.npz"
    solving.factorize_runs(**draws, factors=factors, solver="opl", options={}, rank=20, runs=1)
    stored = load_arrays(factors)

    def error(scales, normalize):
        save_arrays(factors, **stored | {"dictionary": stored["dictionary"] * scales})
        scoring.classify(**draws, factors=factors, errors=errors, normalize=normalize)
        return load_arrays(errors)["error_pct"].item()

    assert error(SCALES, True) == error(1, True) == error(1, False) < error(SCALES, False) / 2


def test_rescaling_atoms_changes_no_piano_count(tmp_path):
    rng = np.random.default_rng(0)
    atoms, roll = key_templates(398)[0][:, 30:50], np.zeros((88, 60), bool)
    roll[30:50] = rng.random((20, 60)) < 0.15
    data = atoms @ (roll[30:50] * rng.uniform(0.1, 1, (20, 60))) + 0.01 * rng.random((398, 60))
    names = ("matrix", "truth", "factors", "refit", "pitches", "counts")
    matrix, truth, factors, refit, pitches, counts = (tmp_path / f"{n}.npz" for n in names)
    save_arrays(matrix, data=np.float32(data), bounds=[0, 60])
    save_arrays(truth, roll=roll, bounds=[0, 60], pieces=["one"])

    def counted(scales):
        save_arrays(factors, dictionary=np.float32(atoms * scales))
        piano_solving.refit(matrix, factors, refit, {"iterations": 5}, "joint")
        labelling.label(factors, refit, truth, pitches, "joint", {})
        piano_scoring.score([factors, refit, pitches], truth, counts, "joint", -40, -10, 5, "piece")
        return load_arrays(counts)["counts"]

    assert counted(1)[..., 0].min() > 0
    np.testing.assert_array_equal(counted(SCALES), counted(1))


def test_the_digits_cost_is_the_squared_error_under_any_solver(draws, tmp_path):
    factors, errors, timings = (tmp_path / f"{n}.npz" for n in ("factors", "errors", "timings"))
    options = {"iterations": 4}
    solving.factorize_runs(**draws, factors=factors, solver="kl", options=options, rank=10, runs=1)
    scoring.classify(**draws, factors=factors, errors=errors, normalize=True)
    solving.time_runs(**draws, timings=timings, solver="kl", options=[options], rank=10, repeats=1)

    data, start = Draws(**draws).problem(0, 10)
    fit = factorize(data, 10, "kl", start=start, **options)
    expected = np.linalg.norm(data - fit.dictionary @ fit.activations) ** 2 / 2
    assert load_arrays(errors)["cost"].item() == pytest.approx(expected, rel=1e-5)
    assert load_arrays(timings)["trace_cost"][-1] == pytest.approx(expected, rel=1e-5)
    assert fit.costs[-1] != pytest.approx(expected, rel=0.1)


def test_a_solver_that_changes_nothing_is_told_to_update_in_place(draws, tmp_path, monkeypatch):
    def solve(data, dictionary, activations, **options):
        dictionary = dictionary * 2
        yield

    idle = _registry.Solver(**vars(_registry.find_solver("opl")) | {"solve": solve})
    monkeypatch.setattr(_registry, "_load", lambda name: idle)
    factors, matrix = tmp_path / "factors.npz", tmp_path / "matrix.npz"
    save_arrays(matrix, data=np.ones((9, 30), np.float32), bounds=[0, 30], pieces=["one"])
    with pytest.raises(InputError, match="in place"):
        solving.factorize_runs(**draws, factors=factors, solver="opl", options={}, rank=5, runs=1)
    with pytest.raises(InputError, match="in place"):
        piano_solving.learn(matrix, factors, "opl", {}, "joint", 4, 0)
    assert not factors.exists()
