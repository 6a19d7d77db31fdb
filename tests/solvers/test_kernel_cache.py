"""Kernels are cached on disk, and never outlive an edit to a kernel that they call."""

import subprocess
import sys

CALLEE = """
from sparsenmf.solvers._jit import kernel

@kernel
def offset():
    return {}
"""
CALLER = """
from callee import offset
from sparsenmf.solvers._jit import kernel

@kernel
def shifted(value):
    return value + offset()
"""
REPORT = "from caller import shifted; print(shifted(1), shifted.stats.cache_hits.total())"


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    def value_and_cache_hits():
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(10))
    assert value_and_cache_hits() == ["11", "0"]
    assert value_and_cache_hits() == ["11", "1"]
    (tmp_path / "callee.py").write_text(CALLEE.format(20))
    assert value_and_cache_hits() == ["21", "0"]
