"""Preprocessing, the choice of rank, fixed atoms, and the tables that read a fit."""

import itertools
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from spectral.io import envi
from support.plain_problems import assert_near

from sparsenmf import Factorization, factorize, select_rank
from sparsenmf.cli.main import main

RNG = np.random.default_rng(0)
GROUPS = np.arange(45) % 3
# Each group has five markers. The last feature is the largest in all of them.
MEANS = np.vstack([1 + 20 * np.eye(3).repeat(5, axis=0), np.full(3, 60)])[:, GROUPS]
GENES, CELLS = ["=1+1", *(f"g{i}" for i in range(1, 16))], ["@a", *(f"c{i}" for i in range(1, 45))]
COUNTS = pd.DataFrame(RNG.poisson(MEANS), GENES, CELLS)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, without_pictures):
    monkeypatch.chdir(tmp_path)
    COUNTS.to_csv("counts.csv")


def run(words, out="out"):
    return main(f"factorize {words} --out {out} --force".split())


def fitted(words, out="out"):
    assert run(words, out) == 0
    return Factorization.load(f"{out}/factors.npz")


def table(name):
    return pd.read_table(f"out/{name}.tsv", index_col=0)


def test_the_tables_give_the_planted_markers_and_groups():
    found = fitted("counts.csv --rank 3 --beta 1 --top 5")
    clusters, usages, top = table("clusters"), table("usages"), table("top_features")
    assert list(clusters.index) == list(usages.index) == ["'@a", *CELLS[1:]]
    assert list(clusters.cluster) == list(clusters.cluster[:3]) * 15
    for group, atom in enumerate(clusters.cluster[:3]):
        assert set(top.feature[atom]) == set(["'=1+1", *GENES[1:]][5 * group :][:5])
    parts = found.activations.T * found.dictionary.sum(axis=0)
    assert_near(usages, parts / parts.sum(axis=1, keepdims=True), 1e-5)
    assert_near(clusters.usage, usages.max(axis=1), 1e-6)


def test_features_with_no_names_count_from_1_or_take_a_list_of_them(capsys):
    values = COUNTS.to_numpy() * (np.arange(45) != 44)
    np.save("counts.npy", values)
    fitted("counts.npy --rank 3 --beta 1 --top 5")
    assert sorted(table("top_features").feature) == list(range(1, 16))
    assert list(table("clusters").loc[45]) == ["none", 0]
    Path("words.txt").write_text("\ufeff" + "\r\n".join(GENES) + "\r\n\r\n")
    assert fitted("counts.npy --rank 3 --feature-names words.txt").feature_names == GENES
    Path("words.txt").write_text("\n".join(["word", *GENES]))
    assert run("counts.npy --rank 3 --feature-names words.txt") == 1
    assert "17 names, but a sample has 16" in capsys.readouterr().err


def test_preprocessing_is_what_the_residual_is_of_and_is_applied_to_new_samples(capsys):
    learnt = fitted("counts.csv --rank 3 --preprocess tfidf")
    expected = TfidfTransformer().fit_transform(COUNTS.T).toarray().T
    residual = np.linalg.norm(expected - learnt.dictionary @ learnt.activations)
    said = capsys.readouterr()
    assert f"{100 * residual / np.linalg.norm(expected):.3g}%" in said.out
    assert "Preprocessed with tfidf" in said.out and not said.err
    COUNTS.iloc[::-1, :4].to_csv("new.csv")
    applied = fitted("new.csv --dictionary out", "applied")
    assert_near(applied.activations, learnt.activations[:, :4], 0.01)
    assert applied.feature_names == GENES
    np.testing.assert_array_equal(applied.feature_scales, learnt.feature_scales)
    assert run("new.csv --dictionary out --preprocess log", "other") == 1
    assert "learnt with tfidf" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "options"), [("--beta 1", {"beta": 1}), ("--preprocess log", {"preprocess": "log"})]
)
def test_the_rank_is_chosen_under_the_cost_and_preprocessing_in_use(flags, options, capsys):
    fitted(f"counts.csv --rank 1-6 {flags}")
    assert_near(table("rank").error, select_rank(COUNTS, range(1, 7), **options).errors, 1e-4)
    assert list(table("rank").query("is_clear").index) == [3]
    said = capsys.readouterr().out
    assert "Chose rank 3, of 1 to 6" in said and ("KL" in said) == ("beta" in options)


def test_no_rank_stands_out_where_there_are_more_atoms_than_were_tried(capsys):
    np.save("rich.npy", np.random.default_rng(0).gamma(0.3, size=(40, 8)) @ RNG.random((8, 60)))
    fitted("rich.npy --rank 1-3")
    assert "No rank from 1 to 3 stands out" in capsys.readouterr().out
    assert "No rank from 1 to 3 stands out" in Path("out/report.html").read_text()
    assert not table("rank").is_clear.any()


def test_restarts_write_their_consensus_and_a_later_run_takes_it_away():
    found = fitted("counts.csv --rank 3 --beta 1 --restarts 3")
    np.testing.assert_array_equal(table("consensus"), GROUPS[:, None] == GROUPS)
    assert list(table("consensus")) == list(table("consensus").index) == ["'@a", *CELLS[1:]]
    assert_near(table("consensus_atoms"), found.dictionary, 0.05)
    assert table("stability").stability.min() > 0.9
    fitted("counts.csv --rank 3")
    assert not list(Path("out").glob("consensus*"))


def test_a_user_s_own_files_beside_older_results_are_left_alone(capsys):
    Path("out").mkdir()
    arrays = {"dictionary": np.ones((2, 1)), "activations": np.ones((1, 2)), "costs": [1.0]}
    np.savez("out/factors.npz", **arrays, solver="hals")
    for name in ("clusters.tsv", "consensus.tsv"):
        Path("out", name).write_text("mine")
    assert run("counts.csv --rank 2") == 1
    assert "clusters.tsv is no part of the earlier results" in capsys.readouterr().err
    Path("out/clusters.tsv").rename("out/kept.tsv")
    fitted("counts.csv --rank 2")
    assert Path("out/kept.tsv").read_text() == Path("out/consensus.tsv").read_text() == "mine"


def test_given_atoms_stay_and_the_rest_are_learnt(capsys):
    rng = np.random.default_rng(1)
    atoms = pd.DataFrame(rng.gamma(0.4, size=(16, 3)), GENES, ["-known", "also", "hidden"])
    (atoms @ rng.gamma(0.6, size=(3, 45))).to_csv("mixed.csv")
    atoms.iloc[::-1, :2].to_csv("known.csv")
    found = fitted("mixed.csv --dictionary known.csv --rank 3 --restarts 2")
    assert "2 fixed and 1 learnt" in capsys.readouterr().out
    assert list(table("usages")) == ["'-known", "also", "atom_3"]
    assert_near(table("dictionary").iloc[:, :2], atoms.values[::-1, :2], 1e-6)
    assert_near(
        found.dictionary @ found.activations,
        pd.read_csv("mixed.csv", index_col=0).values[::-1],
        0.01,
    )
    assert_near(found.consensus_atoms[:, 0] * atoms["-known"].sum(), atoms["-known"][::-1], 1e-5)
    assert len(fitted("mixed.csv --dictionary known.csv --rank auto").activations) == 3
    assert run("mixed.csv --dictionary known.csv --rank 1") == 1
    assert "--rank 3 to learn 1 more" in capsys.readouterr().err
    atoms.to_csv("all.csv")
    assert fitted("mixed.csv --dictionary all.csv --rank 3-5 --restarts 2").stability is None
    assert "consensus" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "spelling",
    [
        "{old}>{new},{left}{old}{right}",
        "{left}{old}{right},{old}>{new}",
        "{old}>{new}_{left}{old}{right}",
        "{left}{old}{right}>{left}{new}{right}",
        "{old}{new} {left}.{right}",
        "{left}.{old}.{new}.{right}",
    ],
)
def test_a_mutation_is_one_feature_however_it_is_spelt(spelling):
    kinds = [
        {"left": left, "old": old, "new": new, "right": right}
        for left, old, new, right in itertools.product("ACGT", "CT", "ACGT", "ACGT")
        if old != new
    ]
    rng = np.random.default_rng(0)
    atoms, exposures = rng.dirichlet(np.ones(96), 2).T, [[100, 0, 7], [20, 50, 9]]
    usual = ["{left}[{old}>{new}]{right}".format(**kind) for kind in kinds]
    pd.DataFrame(atoms @ exposures, usual, list("abc")).to_csv("catalogue.csv")
    lines = [
        f"{spelling.format(**kind)},{a},{b}" for kind, (a, b) in zip(kinds, atoms, strict=True)
    ]
    heading = "type,context,p,q" if "," in spelling else "type,p,q"
    Path("known.csv").write_text("\n".join([heading, *lines[::-1]]))
    assert_near(fitted("catalogue.csv --dictionary known.csv").activations, exposures, 1e-4)


def test_a_wavelength_is_one_feature_however_many_zeros_it_has():
    spectra = COUNTS.set_axis(400 + 5 * np.arange(16))
    spectra.to_csv("spectra.csv", index_label="wavelength")
    known = spectra.iloc[::-1, :3]
    known.set_axis([f"{band:.3f}" for band in known.index]).to_csv("known.csv")
    assert_near(fitted("spectra.csv --dictionary known.csv").activations[:, :3], np.eye(3), 1e-4)


def test_a_cube_is_unmixed_as_the_library_unmixes_its_pixels(capsys):
    rng = np.random.default_rng(0)
    cube = rng.dirichlet(np.ones(3), (8, 8)) @ rng.random((3, 20))
    np.save("cube.npy", cube)
    assert run("cube.npy --rank 3") == 1
    assert "--samples pixels" in capsys.readouterr().err
    found = fitted("cube.npy --samples pixels --rank 3 --solver min_volume")
    assert_near(
        found.dictionary, factorize(cube.reshape(64, 20).T, 3, "min_volume").dictionary, 1e-4
    )


def test_our_table_of_atoms_brings_the_preprocessing_of_the_fit_beside_it(capsys):
    learnt = fitted("counts.csv --rank 3 --preprocess cells")
    table("dictionary").iloc[::-1].to_csv("out/dictionary.tsv", sep="\t")
    COUNTS.iloc[:, :4].to_csv("new.csv")
    applied = fitted("new.csv --dictionary out/dictionary.tsv", "applied")
    assert_near(applied.activations, learnt.activations[:, :4], 1e-2)
    assert run("new.csv --dictionary out/dictionary.tsv --preprocess log", "applied") == 1
    assert "learnt with cells" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_an_image_whose_name_is_not_utf_8():
    Path("pictures").mkdir()
    for name in ("a", os.fsdecode(b"caf\xe9")):
        Image.new("L", (3, 2), 9).save(f"pictures/{name}.png")
    assert run("pictures --rank 1") == 0
    assert list(table("clusters").index) == ["a.png", r"caf\xe9.png"]


@pytest.mark.parametrize("name", ["noisy.csv", "noisy.npz", "noisy.hdr"])
def test_negative_noise_stops_the_command_until_it_is_clipped(name, capsys):
    noisy = COUNTS.to_numpy() - 1.5
    pd.DataFrame(noisy, GENES, CELLS).to_csv("noisy.csv")
    sparse.save_npz("noisy.npz", sparse.coo_array(noisy))
    envi.save_image("noisy.hdr", noisy.T.reshape(5, 9, -1))
    assert run(f"{name} --rank 3") == 1
    assert "add --clip" in capsys.readouterr().err
    found = fitted(f"{name} --rank 3 --clip")
    assert f"now 0: {np.sum(noisy < 0)}, down to -1.5" in capsys.readouterr().err
    assert_near(found.costs[-1], factorize(noisy.clip(0), 3).costs[-1], 1e-3)


def test_given_atoms_that_are_enough_are_said_to_be(capsys):
    pd.DataFrame(MEANS[:, :3], GENES, ["a", "b", "c"]).to_csv("known.csv")
    assert fitted("counts.csv --dictionary known.csv --beta 1 --rank 3-5").fixed_atoms == 3
    assert "Took rank 3, of 3 to 5: no atom beyond the given ones" in capsys.readouterr().out
