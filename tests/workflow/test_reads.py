"""Which files and names go into a job's stamp."""

import ctypes
import importlib
import multiprocessing
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from sparsenmf.pipeline.ledger import Ledger, Recipe
from sparsenmf.pipeline.reads import Reads, is_followed, place_path
from sparsenmf.pipeline.stamps import SOURCE, file_digest


def read_in(folder, reads):
    paths = {place_path(name): digest for name, digest in reads.digests().items()}
    return {path.name: digest for path, digest in paths.items() if path.is_relative_to(folder)}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/home/me/lab-packages/helper.py", True),
        ("/usr/src/app/prior.npy", True),
        ("/dev/shm/prior.npy", True),
        (SOURCE / "sparsenmf/solvers/hit.py", True),
        (SOURCE / "sparsenmf/solvers/__pycache__/hit.solve-1.nbi", False),
        (np.__file__, False),
        (os.__file__, False),
        ("/proc/cpuinfo", False),
        ("/usr/share/fonts/a.ttf", False),
        ("/home/me/lab/tool-1.0.dist-info/METADATA", False),
        (Path("~/.cache/matplotlib/fontlist.json").expanduser(), False),
    ],
)
def test_only_a_users_files_and_ours_are_followed(path, expected):
    assert is_followed(path) == expected


def test_a_file_counts_if_it_was_read_or_missed_but_not_if_the_job_made_it(tmp_path):
    for name in ("plain", "mapped", "count", "changed", "declared"):
        (tmp_path / name).write_text("1234")
    with Reads() as reads:
        reads.leave_out([tmp_path / "declared"])
        for name in ("plain", "changed", "declared"):
            (tmp_path / name).read_text()
        np.memmap(tmp_path / "mapped")  # which opens it for writing too
        with suppress(FileNotFoundError):
            (tmp_path / "optional").read_text()
        (tmp_path / "count").write_text((tmp_path / "count").read_text() + "5")
        (tmp_path / "new").write_text("scratch")
        (tmp_path / "new").rename(tmp_path / "renamed")
        (tmp_path / "renamed").read_text()
        subprocess.run("echo 1 > answer; echo 2 > changed", shell=True, cwd=tmp_path, check=True)
        (tmp_path / "answer").read_text()
        np.save(scratch := Path(tempfile.mkdtemp(dir=tmp_path), "a.npy"), 1)
        shutil.copy(scratch, scratch.with_name("b.npy"))
        with suppress(FileNotFoundError):
            scratch.with_name("c.npy").read_bytes()
    same = file_digest(tmp_path / "plain")
    expected = {"plain": same, "mapped": same, "optional": "", "changed": "edited while in use"}
    assert read_in(tmp_path, reads) == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # of forking beside threads
def test_what_a_forked_worker_reads_counts(tmp_path):
    (tmp_path / "prior").write_text("1")
    with Reads() as reads, multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply(Path.read_text, [tmp_path / "prior"])
    assert read_in(tmp_path, reads) == {"prior": file_digest(tmp_path / "prior")}


def test_compiled_code_counts(tmp_path):
    built = next(Path(sysconfig.get_path("platlib")).glob("numpy/fft/*.so"))
    shutil.copy(built, tmp_path / "mine.so")
    with Reads() as reads:
        ctypes.CDLL(str(tmp_path / "mine.so"))
    assert read_in(tmp_path, reads) == {"mine.so": file_digest(built)}


@pytest.fixture
def stamp_importing(tmp_path, monkeypatch):
    """Stamp a job that tries to import a name, and give a function that says why it is stale."""
    monkeypatch.chdir(tmp_path)
    recipe = Recipe({}, [], ["out"], "out")
    Path("out").touch()

    def stamp(name, path, added=()):
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, path)))
        monkeypatch.setattr(sys, "path", [*map(str, path), *sys.path])
        ledger = Ledger()
        with Reads() as reads, suppress(ImportError):
            sys.path[:0] = map(str, added)
            importlib.import_module(name)
        receipt = {"settings": {}, "inputs": [], "outputs": [file_digest("out")]}
        receipt |= {"read": reads.digests(), "imports": reads.imports(), "written": []}
        sys.modules.pop(name, None)
        assert ledger.accept(recipe, receipt) is None and fault() is None

    def fault():
        importlib.invalidate_caches()
        return Ledger().fault(recipe)

    return stamp, fault


@pytest.mark.parametrize("how", ["missing", "on the path", "added by the job"])
def test_a_new_file_that_takes_a_name_counts(tmp_path, stamp_importing, how):
    stamp, fault = stamp_importing
    first, second = folders = [tmp_path / "first", tmp_path / "second"]
    for folder in folders:
        folder.mkdir()
    if how != "missing":
        (second / "lab_tool.py").touch()
    stamp("lab_tool", *(([], folders) if how == "added by the job" else (folders,)))
    (first / "lab_tool.py").touch()
    assert "first/lab_tool.py" in fault()


def test_a_new_module_in_a_package_counts(tmp_path, stamp_importing):
    stamp, fault = stamp_importing
    (package := tmp_path / "lab_package").mkdir()
    (package / "__init__.py").touch()
    stamp("lab_package.fast", [tmp_path])
    (package / "fast.py").touch()
    assert "lab_package/fast.py" in fault()


def test_a_module_copied_among_the_installed_packages_counts(tmp_path, stamp_importing):
    stamp, fault = stamp_importing
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "lab_tool.py").write_text("POWER = 1")
    stamp("lab_tool", [folder])
    (folder / "lab_tool.py").write_text("POWER = 2")
    assert fault().startswith("changed import: lab_tool")
