"""The flags for costs, penalties, gaps, weights, restarts and saved dictionaries."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.optimize import nnls
from support.plain_problems import assert_near, model_of

from sparsenmf import Factorization, factorize
from sparsenmf.cli.main import main

RNG = np.random.default_rng(0)
GENES, CELLS = ["=1+1", *(f"gene {i}" for i in range(15))], [f"cell {i}" for i in range(30)]
TABLE = pd.DataFrame(RNG.gamma(1, size=(16, 3)) @ RNG.gamma(1, size=(3, 30)), GENES, CELLS)
GAPS = RNG.random(TABLE.shape) < 0.15


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, without_pictures):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("counts.csv")


def fitted(words, out="out"):
    assert main(f"factorize {words} --out {out} --force".split()) == 0
    return Factorization.load(f"{out}/factors.npz")


def test_flags_give_what_the_library_gives(capsys):
    flags = "--beta 1 --activation-l1 0.2 --dictionary-l2 0.1 --iterations 4 --tolerance 0"
    found = fitted(f"counts.csv --rank 3 {flags} --restarts 3 --start nndsvda")
    options = {"beta": 1, "activation_l1": 0.2, "dictionary_l2": 0.1, "iterations": 4}
    expected = factorize(TABLE, 3, restarts=3, start="nndsvda", **options)
    assert_near(found.dictionary, expected.dictionary, 1e-5)
    assert_near(pd.read_table("out/stability.tsv").stability, expected.stability, 1e-5)
    assert "best of 3 starts" in capsys.readouterr().out
    fitted("counts.csv --rank 3")
    assert not Path("out/stability.tsv").exists()


@pytest.mark.parametrize("mark", ["", "NA", "nan", None])
def test_missing_cells_are_refused_or_predicted(mark, capsys):
    name = "holed.npy" if mark is None else "holed.csv"
    TABLE.mask(GAPS).to_csv("holed.csv", na_rep=mark or "")
    np.save("holed.npy", TABLE.mask(GAPS))
    assert main(f"factorize {name} --rank 3 --out out".split()) == 1
    assert "--missing ignore" in capsys.readouterr().err
    assert_near(model_of(fitted(f"{name} --rank 3 --missing ignore")), TABLE.values, 0.02)
    assert f"{GAPS.sum()} cells were missing" in capsys.readouterr().out


def test_a_row_of_totals_is_left_out_although_it_has_gaps():
    holed = TABLE.mask(GAPS)
    holed.loc["Total"] = holed.sum(skipna=False)
    holed.to_csv("holed.csv")
    assert fitted("holed.csv --rank 3 --missing ignore").feature_names == GENES


def test_weights_are_matched_by_name_either_way_round():
    rng = np.random.default_rng(1)
    weights = pd.DataFrame(rng.random(TABLE.shape), GENES, CELLS)
    expected = factorize(TABLE, 2, weights=weights, iterations=5).costs
    weights.iloc[::-1, ::-1].to_csv("weights.csv")
    TABLE.T.to_csv("turned.csv")
    np.save("turned.npy", weights.T)
    for words in (
        "counts.csv --weights weights.csv",
        "turned.csv --samples rows --weights turned.npy",
    ):
        found = fitted(f"{words} --rank 2 --iterations 5 --tolerance 0")
        np.testing.assert_allclose(found.costs, expected, rtol=1e-4)


@pytest.mark.parametrize("saved", ["out", "out/factors.npz", "out/dictionary.tsv"])
def test_a_saved_dictionary_is_applied_by_feature_name(saved, capsys):
    rng = np.random.default_rng(1)
    atoms = fitted("counts.csv --rank 3").dictionary
    new = pd.DataFrame(rng.random((17, 2)), [*GENES, "other"], ["a", "b"])
    new.iloc[::-1].to_csv("new.csv")
    applied = fitted(f"new.csv --dictionary {saved}", "applied")
    assert_near(applied.dictionary, atoms, 1e-6)
    assert_near(applied.activations.T, [nnls(atoms, new[c][:16])[0] for c in new], 1e-4)
    assert applied.sample_names == ["a", "b"]
    assert "does not have: 1" in capsys.readouterr().err


def test_a_dictionary_is_applied_under_the_cost_that_it_was_learnt_with():
    learnt = fitted("counts.csv --rank 2 --beta 0.5 --activation-l1 0.1 --dictionary-l1 0.1")
    scipy.sparse.save_npz("same.npz", scipy.sparse.csr_array(TABLE))
    applied = fitted("same.npz --dictionary out", "applied")
    assert_near(applied.activations, learnt.activations, 0.02)
    assert applied.feature_names == GENES
    assert fitted("same.npz --dictionary out --solver kl", "applied").solver == "kl"


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_plain_npz_is_a_dictionary(form):
    atoms = form(TABLE.values[:, :3])
    (np.savez if form is np.asarray else scipy.sparse.save_npz)("atoms.npz", atoms)
    assert_near(fitted("counts.csv --dictionary atoms.npz").activations[:, :3], np.eye(3), 1e-4)


@pytest.mark.parametrize("flag", ["--dictionary", "--rank 2 --weights"])
def test_a_companion_s_fault_names_a_fix_that_works(flag, capsys):
    table = TABLE.set_axis(400 + 5 * np.arange(16))
    np.save("data.npy", table)
    np.savez("two.npz", a=table, b=table)
    table.to_csv("axis.csv", index_label="nm")
    table.mask(GAPS).to_csv("holed.csv")
    for name, fix in {"two.npz": "its own", "axis.csv": "headed id", "holed.csv": "row"}.items():
        assert main(f"factorize data.npy {flag} {name} --out out".split()) == 1
        message = capsys.readouterr().err
        assert name in message and fix in message and " --" not in message
    table.to_csv("axis.csv", index_label="id")
    assert len(fitted(f"data.npy {flag} axis.csv").dictionary) == 16


def test_a_table_of_atoms_keeps_their_names():
    TABLE.iloc[:, :3].to_csv("atoms.csv")
    fitted("counts.csv --dictionary atoms.csv")
    found = pd.read_table("out/activations.tsv", index_col=0)
    assert list(found) == CELLS[:3]
    assert_near(found[:3], np.eye(3), 1e-4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("short.csv --dictionary atoms.csv", "1 of 16, such as 'gene 14'"),
        ("turned.npy --dictionary atoms.csv", "have 16 features, and a sample has 30"),
        ("counts.csv --dictionary atoms.csv --restarts 2", "restarts would all end alike"),
        ("counts.csv --dictionary atoms.csv --iterations 2", "would have no effect"),
        ("counts.csv --dictionary atoms.csv --beta 1 --iterations 2", "would have no effect"),
        ("counts.csv --dictionary absent.npz", "absent.npz"),
        ("counts.csv --rank 2 --weights turned.npy", "turned.npy"),
        ("counts.csv --rank 2 --weights short.csv", "short.csv lacks names"),
        ("counts.csv --rank auto --weights counts.csv --solver kl", "hals or beta"),
        ("counts.csv --rank 2 --beta 3", "from 0 to 2"),
        ("counts.csv --rank 2 --beta 1 --option beta=2", "set twice"),
        ("ragged.txt --rank 1 --missing ignore", "write NA there"),
        ("word.csv --rank 1 --missing ignore", "'ten' is not a finite number"),
    ],
)
def test_bad_requests_name_the_cause(words, message, capsys):
    TABLE[:-1].to_csv("short.csv")
    TABLE.iloc[:, :3].to_csv("atoms.csv")
    np.save("turned.npy", TABLE.T)
    Path("ragged.txt").write_text("5 1 2\n1 7 3\n4 1\n2 2 9\n")
    Path("word.csv").write_text("5,1,2\n1,,3\n4,ten,1\n")
    assert main(f"factorize {words} --out out".split()) == 1
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


def test_applying_a_dictionary_never_replaces_it(capsys):
    fitted("counts.csv --rank 2")
    assert main(["factorize", "counts.csv", "--dictionary", "out", "--out", "out", "--force"]) == 1
    assert "would replace an input" in capsys.readouterr().err
