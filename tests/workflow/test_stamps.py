"""The ledger on its own: each thing that a stamp notices, and what it lets pass."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

from sparsenmf.pipeline.console import Failure
from sparsenmf.pipeline.ledger import Ledger, Recipe
from sparsenmf.pipeline.stamps import file_digest, read_json, stamp_path, write_json

RECIPE = Recipe({"settings": {"a": 1, "b": 2}}, ["in.txt", "folder"], ["out.txt"], "out.txt")


def receipt(**changes):
    files = {"inputs": [file_digest("in.txt")], "outputs": [file_digest("out.txt")]}
    files["read"] = {str(Path("mine.py").absolute()): file_digest("mine.py")}
    return {
        "settings": {"a": 1, "b": 2},
        "imports": {"numpy": True},
        "written": [],
        **files,
        **changes,
    }


@pytest.fixture(autouse=True)
def ledger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    for name in ("in.txt", "out.txt", "mine.py", "folder/one"):
        Path(name).write_text(name)
    ledger = Ledger()
    ledger.expect(RECIPE.inputs)
    assert ledger.accept(RECIPE, receipt()) is None
    return ledger


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda: Path("out.txt").unlink(), "missing output: out.txt"),
        (lambda: os.truncate("out.txt", 3), "changed outputs: out.txt"),
        (lambda: os.truncate(stamp_path("out.txt"), 30), "no stamp"),
        (lambda: Path("in.txt").write_text("IN.TXT"), "changed inputs: in.txt"),
        (lambda: Path("folder/two").touch(), "changed inputs: folder/two"),
        (lambda: Path("folder/one").rename("folder/uno"), "changed inputs: folder/uno"),
        (lambda: Path("mine.py").write_text("edited"), "changed code"),
    ],
)
def test_a_change_is_named(change, fault):
    assert Ledger().fault(RECIPE) is None
    change()
    assert Ledger().fault(RECIPE).startswith(fault)


def test_a_stamp_of_0_2_0_is_not_trusted():
    stamp = read_json(stamp_path("out.txt"))
    del stamp["imports"]
    write_json(stamp_path("out.txt"), {"code": stamp.pop("read"), **stamp})
    assert Ledger().fault(RECIPE).startswith("an older stamp")


def test_swapped_values_and_other_packages_count():
    swapped = RECIPE._replace(settings={"settings": {"a": 2, "b": 1}})
    assert Ledger().fault(swapped) == "changed settings: a, b"
    assert Ledger(pins={"numpy": "0.1"}).fault(RECIPE) == "changed package: numpy"
    assert Ledger(pins={"pandas": "0.1"}).fault(RECIPE) is None


def test_a_moved_or_touched_input_passes_and_is_read_only_once(monkeypatch):
    shutil.copytree("folder", "elsewhere")
    Path("in.txt").touch()
    Path("elsewhere/.DS_Store").touch()
    moved = RECIPE._replace(inputs=["in.txt", "elsewhere"], outputs=["out.txt"])
    assert Ledger().fault(moved) is None
    later, read = Ledger(), []
    original = hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda f, a: read.append(f.name) or original(f, a))
    assert later.fault(moved) is None and read == [str(Path("mine.py").absolute())]


@pytest.mark.parametrize("theirs", [{"settings": {"a": 9}}, {"inputs": ["0"]}, {"outputs": ["0"]}])
def test_the_file_of_another_runs_job_is_refused(ledger, theirs):
    assert ("other files" if "inputs" in theirs else "another run") in ledger.accept(
        RECIPE, receipt(**theirs)
    )
    assert "another run" in ledger.accept(RECIPE, {})


def test_an_input_that_was_changed_and_restored_during_the_job_is_refused(ledger):
    shutil.copy2("in.txt", "kept")
    Path("kept").replace("in.txt")
    assert ledger.accept(RECIPE, None) == "in.txt changed during this run"


def test_the_cause_of_a_failure_on_a_cluster_comes_from_whichever_log_has_it():
    own, slurm = Path("job.log"), Path("slurm.log")
    own.write_text("iteration 1\nError: The disk is full.\n")
    slurm.write_text("slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT noon DUE TO TIME LIMIT ***\n")
    assert Failure("fit", [own, slurm], None).account() == ("Error: The disk is full.", own)
    own.write_text("iteration 1\n")
    assert "DUE TO TIME LIMIT" in Failure("fit", [own, slurm], None).account()[0]
