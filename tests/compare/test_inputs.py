"""Users' files and settings: read as they are meant, or named before any job starts."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
from support.contest import planned

from sparsenmf import InputError
from sparsenmf.experiments.compare.labels import read_labels
from sparsenmf.experiments.compare.sources import read
from sparsenmf.pipeline.exchange import read_trace

NAMES, CLASSES = list("pqrstu"), ["B cell", "T cell", "B cell", "NK", "T cell", "NK"]
PLAIN = "\n".join(CLASSES) + "\n"
NAMED = [f"{name},{kind}\n" for name, kind in zip(NAMES, CLASSES, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", " \r\n\r\n"),
        "# from the sorter\nCell type\n" + PLAIN,
        ",".join(CLASSES),
        "B cell\nT cell\nb CELL\nNK\nT cell\nnk",
        "sample,kind\n" + "".join(reversed(NAMED)),
        "Sorted in May\n\nsample;kind\n" + "".join(NAMED).replace(",", ";"),
        '"x"\n' + "".join(f'"{n}" "{kind}"\n' for n, kind in enumerate(CLASSES, 1)),
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.txt").write_text(text, "utf-8", newline="")
    assert read_labels(tmp_path / "labels.txt", None, 6, NAMES, 9).tolist() == CLASSES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb\na\nb\na\n", "has 5 labels, and the matrix has 6 samples"),
        ("a\nb\n" * 4 + "a\n", "set `samples` the other way"),
        ("Cell type\na\nb\na\nb\na\n", "has 5 labels"),
        ("a\nb\nNA\nb\na\nb\n", "no label for sample 3. Replace 'NA'"),
        ("a\n" * 6, "in 1 class"),
        ("".join(NAMED).replace("q,", "z,"), "no label for the sample 'q'"),
        (
            "id,kind,batch\n" + "".join(NAMED).replace("\n", ",1\n", 3).replace("l\nu", "l,2\nu"),
            "several col",
        ),
        ("", "holds no labels"),
    ],
)
def test_unusable_labels_are_named(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        read_labels(tmp_path / "labels.csv", None, 6, NAMES, 9)


def test_a_label_may_end_in_a_number(tmp_path):
    (tmp_path / "labels.csv").write_text("p,day 1\nq,week 1\nr,day 1\ns,week 1\n")
    assert (
        read_labels(tmp_path / "labels.csv", None, 4, None, 9).tolist() == ["day 1", "week 1"] * 2
    )


def test_labels_and_atoms_may_lie_in_the_matrixs_file(tmp_path):
    matrix, atoms = np.arange(24.0).reshape(6, 4), np.eye(2, 4)
    scipy.io.savemat(tmp_path / "all.mat", {"X": matrix, "y": [1, 2, 1, 3, 2, 3], "M": atoms})
    files = dict.fromkeys(["path", "labels", "atoms"], tmp_path / "all.mat")
    data = read(files, variable="X", samples="rows", labels_from="y", atoms_from="M")
    assert data.labels.tolist() == list("121323")
    assert np.array_equal(data.matrix, matrix.T) and np.array_equal(data.true_atoms, atoms.T)

    pd.DataFrame(matrix, NAMES, list("abcd")).assign(kind=CLASSES).to_csv(tmp_path / "all.csv")
    files = dict.fromkeys(["path", "labels"], tmp_path / "all.csv")
    assert read(files, samples="rows", labels_from="kind").labels.tolist() == CLASSES


@pytest.mark.parametrize(
    "text", ["0.5 9\n1 8.5\n", "seconds,cost\r\n0.5,9\r\n\r\n1,8.5", "0,5;9\n1;8,5\n"]
)
def test_a_trace_as_programs_write_it(tmp_path, text):
    (tmp_path / "trace.txt").write_text(text, newline="")
    assert read_trace(tmp_path / "trace.txt").tolist() == [[0.5, 9], [1, 8.5]]


@pytest.mark.parametrize(
    "text", ["", "9\n8\n", "9 0.5\n8 1\n", "x 9\n2 8\n", "1 9\n2 nan\n", "1 9\n2 x\n3 7\n"]
)
def test_a_bad_trace_is_named(tmp_path, text):
    (tmp_path / "trace.txt").write_text(text)
    with pytest.raises(InputError, match=r"trace\.txt must have a line for each iteration"):
        read_trace(tmp_path / "trace.txt")


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"datasets": ["lost.csv"]}, "data set lost: lost.csv is not a file"),
        ({"datasets": ["cbl"]}, "Did you mean 'cbcl'"),
        ({"datasets": [{"path": "m.npy", "lables": "y.txt"}]}, "Did you mean 'labels'"),
        ({"datasets": [{"path": "m.npy", "labels": "y.txt"}]}, "4 labels.* 8 samples"),
        ({"datasets": [{"path": "m.npy", "atoms": "a.npy"}]}, "a.npy are 3 x 2"),
        ({"datasets": [{"path": "m.npy", "ranks": [2, 7]}]}, "Rank 7 is impossible"),
        ({"datasets": [{"name": "all_aml", "ranks": [39]}]}, "from 1 to 38"),
        ({"datasets": ["m.npy", "./m.npy"]}, "two sets named m"),
        ({"tune": {"hals": {"sweps": [1, 2]}}}, "tune.hals.*Did you mean 'sweeps'"),
        ({"tune": {"hals": {"sweeps": [0, 2]}}}, "tune.hals.*sweeps"),
        ({"tune": {"kl": {"iterations": [1]}}}, "Add it to compare.solvers"),
        ({"candidates": ["hal"]}, "Did you mean 'hals'"),
        ({"metrics": ["acuracy"]}, "Did you mean 'accuracy'"),
        ({"cost": "angle"}, "set rank_by"),
        ({"rank_by": "angel"}, "Did you mean 'angle'"),
        ({"rank_by": "support"}, "needs true activations, and no data set"),
        ({"start": "svd"}, "nndsvda"),
        ({"budget": {"seconds": 1, "iterations": 1}}, "Keep one"),
        ({"cost": "itakura_saito"}, "zeros rule out"),
    ],
)
def test_a_bad_contest_is_named_when_it_is_planned(tmp_path, monkeypatch, section, message):
    monkeypatch.chdir(tmp_path)
    np.save("m.npy", np.ones((6, 8)))
    np.save("a.npy", np.ones((3, 2)))
    (tmp_path / "y.txt").write_text("a\nb\na\nb\n")
    with pytest.raises(InputError, match=message):
        planned(section)


def test_who_cannot_take_what():
    plan = planned({"solvers": ["hals", "harmonic", "itakura_saito"], "datasets": ["cbcl", "tdt2"]})
    found = {name: its["obstacles"] for name, its in plan.contest()["datasets"].items()}
    assert list(found["cbcl"]) == ["harmonic"]
    assert "zeros" in found["tdt2"]["itakura_saito"][1]
    assert len(plan.results()) == 3


def test_a_mistyped_numeric_name_is_no_reason_to_go_by_position(tmp_path):
    (tmp_path / "labels.csv").write_text("id,kind\n1004,a\n1002,b\n1030,a\n1001,b\n")
    with pytest.raises(InputError, match="no label for the sample '1003'"):
        read_labels(tmp_path / "labels.csv", None, 4, ["1001", "1002", "1003", "1004"], 9)


@pytest.mark.parametrize(("column", "message"), [("Kind", "as a feature"), (None, "labels_from")])
def test_labels_never_stay_among_the_features(tmp_path, column, message):
    table = pd.DataFrame(np.random.default_rng(0).random((6, 3)), NAMES, list("abc"))
    table.assign(kind=[1, 2] * 3).to_csv(path := tmp_path / "all.csv")
    with pytest.raises(InputError, match=message):
        read(dict.fromkeys(["path", "labels"], path), samples="rows", labels_from=column)
