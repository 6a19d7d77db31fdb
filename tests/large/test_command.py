"""The command streams what would not fit, and goes on after a kill."""

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support.stored import CELLS, GENES, RANK, SAMPLE_MB, X, annotated, in_zarr

from sparsenmf import Factorization, factorize
from sparsenmf.cli import factor_files, streaming
from sparsenmf.cli.main import main
from sparsenmf.core import streamed_problem
from sparsenmf.core.checkpoint import Checkpoint
from sparsenmf.data import matrix

pytestmark = pytest.mark.filterwarnings("ignore:The data looks like raw counts")
WRITE_ALL = factor_files.write_all


@pytest.fixture(autouse=True)
def past_the_limits(tmp_path, monkeypatch):
    """Pictures are slow to draw, so one test alone writes every file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(streamed_problem, "SAMPLE_MB", SAMPLE_MB)
    monkeypatch.setattr(
        factor_files, "write_all", lambda out, found, _: found.result.save(out / "factors.npz")
    )
    for module in (matrix, streaming, streamed_problem):
        monkeypatch.setattr(module, "MAX_CELLS", 10_000)
        monkeypatch.setattr(module, "MAX_NONZEROS", 10_000)


def run(words, out="out"):
    return main(["factorize", "--rank", str(RANK), "--out", out, *words.split()])


def write_10x(values):
    """With a row of antibody counts first, which is left out."""
    cells = scipy.sparse.csc_array(
        np.vstack([np.full(len(values), 999), values.T]).astype(np.int32)
    )
    with h5py.File("x.h5", "w") as file:
        group = file.create_group("matrix")
        group.update(data=cells.data, indices=cells.indices, indptr=cells.indptr)
        group.update(shape=cells.shape, barcodes=np.bytes_(CELLS))
        group["features/name"] = group["features/id"] = np.bytes_(["CD4", *GENES])
        group["features/feature_type"] = np.bytes_(["Antibody Capture", *["Gene Expression"] * 40])


WRITERS = {
    "x.npy": lambda x, _: np.save("x.npy", x.T),
    "x.npy --samples rows": lambda x, _: np.save("x.npy", x),
    "x.npy --samples pixels": lambda x, _: np.save("x.npy", x.reshape(20, 45, 40)),
    "x.h5ad": lambda x, _: annotated(scipy.sparse.csr_matrix(x)).write_h5ad("x.h5ad"),
    "x.h5": lambda x, _: write_10x(x),
    "x.zarr --samples rows": lambda x, folder: in_zarr(folder, x),
    "cells.zarr": lambda x, _: annotated(scipy.sparse.csr_matrix(x)).write_zarr("cells.zarr"),
}


@pytest.mark.filterwarnings("ignore:Writing zarr v2")
@pytest.mark.parametrize("words", WRITERS)
def test_a_file_past_the_limits_is_streamed(words, tmp_path, capsys, monkeypatch):
    WRITERS[words](X, tmp_path)
    assert run(words) == 0
    shown, fit = capsys.readouterr(), Factorization.load("out/factors.npz")
    assert "Streaming" in shown.out and f"Pass {len(fit.costs)}: cost" in shown.err
    cost = np.sum((X.T - fit.dictionary @ fit.activations) ** 2) / 2
    assert cost == pytest.approx(factorize(X.T, RANK).costs[-1], rel=0.002)
    assert f"{100 * np.sqrt(2 * cost / np.sum(X**2)):.3g}%" in shown.out
    assert fit.feature_names == (None if "npy" in words or "x.zarr" in words else GENES)
    assert not (tmp_path / "out/.resume").exists()
    for module in (matrix, streaming):
        monkeypatch.setattr(module, "MAX_CELLS", 10**6)
        monkeypatch.setattr(module, "MAX_NONZEROS", 10**6)
    assert run(words, "whole") == 0 and "Streaming" not in capsys.readouterr().out
    assert Factorization.load("whole/factors.npz").costs[-1] == pytest.approx(cost, rel=0.002)


def test_the_page_with_a_chosen_rank_restarts_and_preprocessing(tmp_path, monkeypatch):
    monkeypatch.setattr(factor_files, "write_all", WRITE_ALL)
    WRITERS["x.h5ad"](X, tmp_path)
    assert run("x.h5ad --rank 3-5 --restarts 2 --preprocess cells") == 0
    assert "gene " in (tmp_path / "out/report.html").read_text("utf-8")
    assert pd.read_table("out/clusters.tsv")["sample"].tolist() == CELLS


@pytest.mark.parametrize("flags", ["", "--beta 1 --activation-l1 0.1"])
def test_it_goes_on_from_its_last_whole_pass(flags, tmp_path, capsys, monkeypatch):
    np.save("x.npy", X.T)
    assert run(f"x.npy {flags}", "unbroken") == 0
    keep = Checkpoint.keep

    def keep_until_killed(self, learner, codes, costs):
        if len(costs) == 3:
            raise KeyboardInterrupt
        keep(self, learner, codes, costs)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "keep", keep_until_killed)
        assert run(f"x.npy {flags}") == run(f"x.npy {flags}", "other") == 130
    capsys.readouterr()
    assert run(f"x.npy {flags}") == 0
    shown = capsys.readouterr().err
    assert "Resuming after pass 2" in shown and "Pass 2:" not in shown
    resumed, unbroken = (Factorization.load(f"{out}/factors.npz") for out in ("out", "unbroken"))
    for part in ("dictionary", "activations", "costs"):
        np.testing.assert_array_equal(getattr(resumed, part), getattr(unbroken, part))
    np.save("x.npy", X[::-1].T)
    assert run(f"x.npy {flags}", "other") == 0 and "Resuming" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("x.npy --solver hit", "The solver hit needs all the data in memory"),
        ("x.npy --missing ignore", "hals and beta stream"),
        ("x.npz", "save it as a matrix in .npy, .h5ad or Zarr"),
        ("x.npy --scheduler no-port", "missing port number"),
        ("bad.npy", "bad.npy, row 24, column 872 (counting from 1): -2 is negative"),
        ("x.h5", "x.h5, row 25, column 872 (counting from 1): -2 is negative"),
        ("cut.npy", "cut.npy is not a whole .npy file"),
    ],
)
def test_refusals(words, message, tmp_path, capsys):
    spoilt = X.copy()
    spoilt[871, 23] = -2
    np.save("x.npy", X.T), np.savez("x.npz", X.T), np.save("bad.npy", spoilt.T), write_10x(spoilt)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-9])
    assert run(words) == 1 and message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
