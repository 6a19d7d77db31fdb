"""The piano jobs of the `beyond` target, from recordings to tables."""

import numpy as np
import pandas as pd
import pytest

from sparsenmf.data.demo import write_demo_piano
from sparsenmf.files import save_arrays, write_tsv
from sparsenmf.piano.erbt import erbt_file
from sparsenmf.piano.templates import key_templates
from sparsenmf.pipeline import beyond_piano, beyond_piano_tables

PIECES = ["demo_01", "demo_02"]


def read(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    write_demo_piano(folder, len(PIECES), 2, 0)
    each = [erbt_file(folder / f"{piece}.flac")[0] for piece in PIECES]
    bounds = np.cumsum([0, *(piece.shape[1] for piece in each)])
    save_arrays(folder / "matrix.npz", data=np.hstack(each), bounds=bounds)
    return folder


def files(folder, suffix):
    return [folder / f"{piece}.{suffix}" for piece in PIECES]


def test_ablations_start_from_the_candidates_own_score(folder, tmp_path):
    given = folder / "matrix.npz", files(folder, "tsv")
    beyond_piano.score_candidate(*given, tmp_path / "own.tsv", PIECES, 0)
    beyond_piano.ablate(*given, tmp_path / "all.tsv", PIECES, 0)
    beyond_piano_tables.ablation(tmp_path / "all.tsv", tmp_path / "t.tsv", tmp_path / "t.txt")
    table = read(tmp_path / "t.tsv").set_index("change")
    assert table["f_test_pct"]["none"] == read(tmp_path / "own.tsv")["f_test_pct"][0].round(1) > 80
    assert table["change_pct"]["none"] == 0 and table["change_pct"]["no self-training"] < 0


def test_the_robustness_table_has_both_methods_on_every_version(folder, tmp_path):
    own, hit, altered, factors = (tmp_path / name for name in ("a.tsv", "b.tsv", "c.tsv", "f.npz"))
    matrix, labels = folder / "matrix.npz", files(folder, "tsv")
    save_arrays(factors, dictionary=key_templates(398)[0], costs=[3.0, 2.0])
    beyond_piano.score_candidate(matrix, labels, own, PIECES, 0)
    beyond_piano.score_solver(matrix, factors, labels, hit, PIECES, "hit", {"iterations": 10}, {})
    assert read(hit)[["method", "final_cost"]].values.tolist() == [["hit", 2], ["hit + tracker", 2]]
    settings = {"atoms": 20, "options": {"iterations": 3, "warmup": 10}, "refit": {}, "comb": {}}
    beyond_piano.score_version(
        files(folder, "flac"), labels, altered, PIECES, 2, "detuned", 0, **settings
    )
    outputs = tmp_path / "t.tsv", tmp_path / "t.txt"
    beyond_piano_tables.robustness([own, hit], [altered], *outputs, ["detuned"], 20)
    table = read(outputs[0]).set_index(["version", "method"])
    assert table.shape == (4, 4) and table.notna().all(axis=None)
    assert table["f_test_pct"]["detuned", "self_trained"] > 80


def test_the_comparison_averages_seeds_and_credits_no_paper_with_the_tracker(tmp_path):
    runs = [("hit", 70.0), ("hit", 73.0), ("supervised", 72.0)]
    paths = [tmp_path / f"{index}.tsv" for index in range(3)]
    for path, (name, f) in zip(paths, runs, strict=True):
        rows = {"method": [name, f"{name} + tracker"], "f_test_pct": [f, f + 5]}
        write_tsv(pd.DataFrame(rows), path)
    outputs = tmp_path / "t.tsv", tmp_path / "t.txt"
    beyond_piano_tables.compare(paths, *outputs, ["paper", "paper", "control"], list("abcd"), 88)
    assert read(outputs[0]).values.tolist() == [
        ["hit", "paper", 71.5, 3],
        ["hit + tracker", "candidate", 76.5, 3],
        ["supervised", "control", 72, 0],
        ["supervised + tracker", "control", 77, 0],
    ]
    assert "development (2)" in outputs[1].read_text(encoding="utf-8")
