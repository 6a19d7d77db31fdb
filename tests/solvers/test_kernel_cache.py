"""Kernels are cached on disk, and a cached kernel is always that of the code that was imported."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core import caching, cgutils, codegen

from sparsenmf.backends.cpu import blocks
from sparsenmf.solvers import kernel

CALLEE = """
from sparsenmf.solvers import kernel

@kernel
def offset():
    return {}
"""
CALLER = """
import shared.constants
from shared.callee import offset
from sparsenmf.solvers import kernel

@kernel
def shifted(value):
    return value * shared.constants.GAIN + offset()
"""
REPORT = "print(shifted(1), shifted.stats.cache_hits.total())"


@pytest.fixture
def value_and_cache_hits(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "shared/callee.py").write_text(CALLEE.format(10))
    (tmp_path / "shared/constants.py").write_text("GAIN = 1")

    def run(after_import="pass"):
        code = f"from caller import shifted; {after_import}; {REPORT}"
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    return run


def test_the_cache_is_used_until_a_callee_or_constant_changes(value_and_cache_hits, tmp_path):
    assert value_and_cache_hits() == ["11", "0"]
    assert value_and_cache_hits() == ["11", "1"]
    (tmp_path / "shared/callee.py").write_text(CALLEE.format(20))
    assert value_and_cache_hits() == ["21", "0"]
    (tmp_path / "shared/constants.py").write_text("GAIN = 2")
    assert value_and_cache_hits() == ["22", "0"]


def test_an_edit_undone_during_a_job_leaves_nothing_behind(value_and_cache_hits, tmp_path):
    (tmp_path / "shared/callee.py").write_text(CALLEE.format(20))
    undo = f"open('shared/callee.py', 'w').write({CALLEE.format(10)!r})"
    assert value_and_cache_hits(undo) == ["21", "0"]
    assert value_and_cache_hits() == ["11", "0"]


@pytest.fixture
def fresh_kernel(tmp_path):
    """Compile ``value + constant`` from one file, as a new process would."""
    path = tmp_path / "module.py"
    path.write_text("def add(value):\n    return value + CONSTANT\n")

    def make(constant):
        namespace = {"CONSTANT": constant, "__name__": "os"}
        exec(compile(path.read_text(), str(path), "exec"), namespace)
        return kernel(namespace["add"])

    return make


def test_a_full_disk_neither_ends_a_fit_nor_revives_old_code(fresh_kernel, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    first = fresh_kernel(1)
    assert first(0) == 1
    first._cache.flush()  # as an edit does; the file of code stays, and its name is reused
    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, "_save_data", no_space)
        assert fresh_kernel(2)(0) == 2
    assert fresh_kernel(2)(0) == 2


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_cut_cache_file_is_replaced(fresh_kernel, tmp_path, pattern):
    assert fresh_kernel(1)(0) == 1
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:30])
    assert fresh_kernel(1)(0) == 1
    again = fresh_kernel(1)
    assert (again(0), again.stats.cache_hits.total()) == (1, 1)


def test_transcribe_and_every_solver_load_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    code = (
        "import sys; from sparsenmf.cli.main import main; main(['solvers']); "
        "sys.exit(main(['transcribe', *sys.argv[1:]]))"
    )
    piece = Path(__file__).parents[1] / "library" / "released" / "piece.flac"
    command = [sys.executable, "-c", code, piece, "--out", tmp_path]
    subprocess.run(command, env=os.environ | nowhere, check=True, capture_output=True)
    assert (tmp_path / "piece.mid").is_file()


def test_numba_has_the_private_parts_that_we_use(fresh_kernel):
    compiled = fresh_kernel(1)
    assert callable(compiled.__wrapped__)
    plain = caching.FunctionCache(compiled.__wrapped__)
    assert plain._py_func is compiled.__wrapped__
    assert all(callable(getattr(plain._cache_file, name)) for name in ("load", "save", "flush"))
    assert callable(plain._index_key)
    assert isinstance(codegen.get_host_cpu_features(), str)
    assert {"alloca_once_value", "for_range", "get_or_insert_function"} <= vars(cgutils).keys()


@kernel
def slow_pair(count):
    total = np.zeros(1)
    for i in range(count):
        total[0] += np.sqrt(total[0] + i)
    return total, total.copy()


def test_ctrl_c_inside_a_kernel_is_a_keyboard_interrupt():
    slow_pair(1)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), blocks.using_threads(1):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            while True:
                slow_pair(10**7)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_without_a_known_blas_every_core_works(monkeypatch):
    no_blas = blocks.ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(blocks, "_blas_libraries", lambda _: no_blas)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    with blocks._single_threaded_blas as threads:
        assert threads == 3
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "2")
    with blocks._single_threaded_blas as threads:
        assert threads == 2
