import errno
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from PIL import Image

from sparsenmf import factorize
from sparsenmf.cli.main import main
from sparsenmf.core.picture import draw_factors, save_figure

FILES = {"factors.npz", "dictionary.tsv", "activations.tsv", "costs.tsv", "factors.png"}
FILES |= {"top_features.tsv", "usages.tsv", "clusters.tsv", "report.html"}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    values = rng.gamma(0.5, size=(24, 3)) @ rng.gamma(0.5, size=(3, 40))
    rows = ["=1+1", r"$\broken{$", "音", *(f"gene {i}" for i in range(21))]
    frame = pd.DataFrame(values, rows, [f"cell {i}" for i in range(40)])
    frame.to_csv("counts.csv")
    return frame


def run(options=""):
    return main(f"factorize counts.csv --out out {options}".split())


def test_writes_factors_tables_and_a_picture(table, tmp_path, capsys):
    assert run("--rank 3") == 0
    said = capsys.readouterr()
    assert "24 named rows as features and 40 named columns as samples" in said.out
    assert "Samples run from 'cell 0' to 'cell 39'." in said.out
    assert said.err == ""
    assert {path.name for path in (tmp_path / "out").iterdir()} == FILES

    stored = np.load("out/factors.npz")
    residual = stored["dictionary"] @ stored["activations"] - table.to_numpy()
    assert np.linalg.norm(residual) < 0.005 * np.linalg.norm(table)
    assert list(stored["feature_names"]) == list(table.index)
    dictionary = pd.read_table("out/dictionary.tsv", index_col=0)
    activations = pd.read_table("out/activations.tsv", index_col=0)
    assert list(dictionary.index) == ["'=1+1", *table.index[1:]]
    assert list(activations.index) == list(table.columns)
    np.testing.assert_allclose(dictionary, stored["dictionary"], rtol=1e-6)
    np.testing.assert_allclose(activations.T, stored["activations"], rtol=1e-6)
    np.testing.assert_allclose(pd.read_table("out/costs.tsv")["cost"], stored["costs"])
    assert np.asarray(Image.open("out/factors.png")).std() > 10


def test_gives_what_the_library_gives(table, capsys):
    options = "--solver opl --option outer=4 --option normalize=false --seed 5 --start nndsvd"
    assert run(f"--rank 2 --samples rows {options}") == 0
    expected = factorize(table.T, 2, "opl", 5, start="nndsvd", outer=4, normalize=False)
    stored = np.load("out/factors.npz")
    np.testing.assert_array_equal(stored["dictionary"], expected.dictionary)
    assert list(stored["sample_names"]) == list(table.index)
    residual = table.T - expected.dictionary @ expected.activations
    percent = 100 * np.linalg.norm(residual) / np.linalg.norm(table)
    said = capsys.readouterr().out
    assert "rows as samples" in said
    assert f"{percent:.3g}%" in said


def test_rank_auto_shows_its_evidence(table, capsys):
    assert run("--rank auto") == 0
    assert "Chose rank 3" in capsys.readouterr().out
    assert np.load("out/factors.npz")["dictionary"].shape == (24, 3)
    assert list(pd.read_table("out/rank.tsv").query("chosen")["rank"]) == [3]
    assert np.asarray(Image.open("out/rank.png")).std() > 10


def test_replaces_nothing_unasked(table, tmp_path, capsys):
    earlier = tmp_path / "out" / "costs.tsv"
    earlier.parent.mkdir()
    earlier.write_text("mine")
    assert run("--rank 2") == 1
    assert "--force" in capsys.readouterr().err
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["mine"]
    assert run("--rank 2 --force") == 0
    assert earlier.read_text() != "mine"
    assert main(["factorize", "out/dictionary.tsv", "--rank", "1", "--out", "out", "--force"]) == 1
    assert "would replace an input" in capsys.readouterr().err


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_force_replaces_an_earlier_run_whole_and_nothing_else(table):
    assert run("--rank 2") == 0
    for name in ("rank.tsv", "rank.png", "notes.txt"):
        Path("out", name).write_text("earlier")
    assert run("--rank 3 --force") == 0
    assert contents("out").keys() == {*FILES, "notes.txt"}
    assert np.load("out/factors.npz")["dictionary"].shape == (24, 3)


def test_a_failed_write_is_named_and_keeps_the_earlier_run(table, monkeypatch, capsys):
    assert run("--rank 2") == 0
    earlier, to_csv = contents("out"), pd.DataFrame.to_csv

    def fill_the_disk(frame, *arguments, **options):
        if "sample" in frame:
            raise OSError(errno.ENOSPC, "No space left on device")
        to_csv(frame, *arguments, **options)

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    assert run("--rank 3 --force") == 1
    assert "out/activations.tsv: No space left" in capsys.readouterr().err
    assert contents("out") == earlier


def test_label_columns_are_left_out_aloud(table, capsys):
    assert (
        main(["factorize", "counts.csv", "--rank=1", "--out=out", "--label-columns=1,cell 0"]) == 0
    )
    said = capsys.readouterr()
    assert "left out the labels in column 2 ('cell 0')" in said.err
    assert "Samples run from 'cell 1' to 'cell 39'." in said.out


def test_the_residual_of_a_sparse_file_is_that_of_its_dense_form(table, capsys):
    values = table.to_numpy().round()
    scipy.sparse.save_npz("m.npz", scipy.sparse.csr_array(values.astype(np.uint8)))
    assert main(["factorize", "m.npz", "--rank", "2", "--out", "out"]) == 0
    stored = np.load("out/factors.npz")
    residual = values - stored["dictionary"] @ stored["activations"]
    percent = 100 * np.linalg.norm(residual) / np.linalg.norm(values)
    assert f"{percent:.3g}%" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rank 41", "from 1 to 40"),
        ("--rank 2 --solver hti", "Did you mean 'hit'"),
        ("--rank 2 --solver harmonic", "piano keys"),
        ("--rank 2 --solver kl --option outer=3", "Unknown kl option 'outer'"),
        ("--rank 2 --option outer=many", "whole number"),
        ("--rank 2 --tolerance 2", "tolerance"),
        ("--rank 2 --variable x", "Leave out --variable"),
        ("--rank 2 --out counts.csv/below", "is not a folder"),
    ],
)
def test_bad_requests_fail_cleanly(table, tmp_path, capsys, options, message):
    assert run(options) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "options", ["", "--rank 0", "--rank 2.5", "--rank 5-2", "--rank 2 --option outer"]
)
def test_bad_usage_exits_with_2(options):
    with pytest.raises(SystemExit, match="2"):
        run(options)


def test_usps_has_three_axes(real_data, tmp_path):
    path = real_data / "usps" / "usps_all.mat"
    options = ["--rank", "50", "--option", "outer=2", "--out", str(tmp_path)]
    assert main(["factorize", str(path), *options]) == 0
    stored = np.load(tmp_path / "factors.npz")
    assert (stored["dictionary"].shape, stored["activations"].shape) == ((256, 50), (50, 11000))


def test_only_images_are_drawn_as_images(tmp_path):
    rng = np.random.default_rng(0)
    y, x = np.indices((10, 10)).reshape(2, -1, 1) - rng.uniform(2, 8, (2, 1, 6))
    blobs = np.exp(-(x**2 + y**2) / 4)
    peaks = np.exp(-((np.arange(100)[:, None] - rng.uniform(0, 100, 6)) ** 2) / 30)
    for atoms, images in [(blobs, 1), (peaks, 0), (rng.random((100, 6)), 0)]:
        figure = draw_factors(atoms, np.array([2.0, 1.0]), None, "kl", None)
        assert sum(len(ax.images) for ax in figure.axes) == images
    save_figure(figure, tmp_path / "curves.png")


def test_terms_with_no_names_are_a_heat_map_and_no_curves():
    terms = np.random.default_rng(0).gamma(0.2, size=(500, 4))
    figure = draw_factors(terms, np.array([2.0, 1.0]), None, "hals", None)
    assert [image.get_array().shape for ax in figure.axes for image in ax.images] == [(50, 4)]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_utf_8(tmp_path):
    source = tmp_path / os.fsdecode(b"caf\xe9.npy")
    np.save(source, np.random.default_rng(0).random((6, 5)))
    assert main(["factorize", str(source), "--rank", "2", "--out", str(tmp_path / "out")]) == 0
