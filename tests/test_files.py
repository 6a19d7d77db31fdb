"""Files are written whole or not at all, and stored factors always load."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sparsenmf import InputError
from sparsenmf.files import (
    FORMAT_VERSION,
    atomic_path,
    atomic_set,
    load_arrays,
    save_arrays,
    write_tsv,
)

# Users hold files like this one. Never write it again: add one for each new version.
VERSION_1 = Path(__file__).parent / "solvers" / "factors_version_1.npz"


def test_a_version_1_factor_file_loads():
    arrays = load_arrays(VERSION_1, "dictionary", "activations")
    assert arrays.keys() == {"dictionary", "activations", "costs", "solver"}
    assert arrays["dictionary"].dtype == np.float32
    assert arrays["dictionary"].tolist() == [[0.5, 0], [0.25, 0.25], [0.25, 0.75]]
    assert arrays["activations"].tolist() == [[1, 2, 0, 4], [0, 8, 16, 32]]
    assert arrays["costs"].tolist() == [2.5, 1.5]
    assert str(arrays["solver"]) == "kl"


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    target = tmp_path / "new" / "folder" / "table.tsv"
    with atomic_path(target) as partial:
        partial.write_text("whole")
        assert partial.suffix == ".tsv"
        assert not target.exists()
    assert target.read_text() == "whole"
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, failure):
    target = tmp_path / "table.tsv"
    target.write_text("old")
    with pytest.raises(failure), atomic_path(target) as partial:
        partial.write_text("half")
        raise failure
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize("failing_move", range(4))
def test_a_set_that_cannot_all_move_in_is_undone(tmp_path, monkeypatch, failing_move):
    for name in ("a", "stale"):
        (tmp_path / name).write_text("old")
    moves, replace = iter(range(99)), Path.replace

    def move(source, target):
        if next(moves) == failing_move:
            raise PermissionError(1, "Operation not permitted", str(source))
        replace(source, target)

    monkeypatch.setattr(Path, "replace", move)
    failed = tmp_path / ["a", "stale", "a", "b"][failing_move]
    with pytest.raises(InputError, match=f"{failed}: Op"), atomic_set(tmp_path, ["stale"]) as new:
        for name in "ab":
            (new / name).write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a": "old",
        "stale": "old",
    }


def test_two_writers_of_one_file_do_not_mix(tmp_path):
    with atomic_path(tmp_path / "a") as outer, atomic_path(tmp_path / "a") as inner:
        outer.write_text("finished last")
        inner.write_text("finished first")
    assert (tmp_path / "a").read_text() == "finished last"


@pytest.mark.parametrize("name", ["factors.npz", "no suffix"])
def test_arrays_come_back_as_saved_under_a_version(tmp_path, name):
    dictionary = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))
    save_arrays(tmp_path / name, dictionary=dictionary, solver="hit")
    arrays = load_arrays(tmp_path / name)
    np.testing.assert_array_equal(arrays.pop("dictionary"), dictionary, strict=True)
    assert arrays == {"solver": "hit"}
    with np.load(tmp_path / name) as stored:
        assert stored["format_version"] == FORMAT_VERSION


def test_objects_are_never_pickled(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        save_arrays(tmp_path / "a.npz", notes=np.array([{}]))
    assert not list(tmp_path.iterdir())


def test_a_file_that_numpy_wrote_loads(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", dictionary=np.eye(2))
    assert load_arrays(tmp_path / "a.npz", "dictionary")["dictionary"].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "Cannot read"),
        (lambda path: path.mkdir(), "Cannot read"),
        (lambda path: path.write_bytes(b""), "not a whole .npz"),
        (lambda path: path.write_text("1\t2\n"), "not a whole .npz"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:-40]), "not a whole .npz"),
        (lambda path: np.savez(path, dictionary=np.array([{}])), "plain arrays"),
        (lambda path: np.savez(path, format_version=FORMAT_VERSION + 1), "Upgrade sparsenmf"),
        (lambda path: np.savez(path, atoms=np.eye(2)), "no array named 'dictionary'"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, write, message):
    path = tmp_path / "factors.npz"
    write(path)
    with pytest.raises(InputError, match=message) as error:
        load_arrays(path, "dictionary")
    assert str(path) in str(error.value)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_in_a_table_never_becomes_a_formula(tmp_path, dtype):
    names = pd.Series(["=1+1", " @x", "-a", "+b", "é\tz"], dtype=dtype)
    write_tsv(pd.DataFrame({"=name": names, "value": [-1.5, 2, 3, 4, 5]}), tmp_path / "a.tsv")
    assert pd.read_csv(tmp_path / "a.tsv", sep="\t").to_dict("list") == {
        "'=name": ["'=1+1", "' @x", "'-a", "'+b", "é\tz"],
        "value": [-1.5, 2, 3, 4, 5],
    }


def test_a_carriage_return_in_a_name_begins_no_row(tmp_path):
    write_tsv(pd.DataFrame({"a\r=1": ["b\r=2"], "value": [3]}), tmp_path / "a.tsv")
    assert pd.read_table(tmp_path / "a.tsv").to_dict("list") == {"a\n=1": ["b\n=2"], "value": [3]}


def test_an_empty_table_keeps_its_header(tmp_path):
    write_tsv(pd.DataFrame(columns=["a", "b"]), tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_bytes() == b"a\tb\n"
