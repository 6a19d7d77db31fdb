"""Compile inner loops with numba, cached on disk."""

import hashlib
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache

# A bare literal is float64 in numba, and would halve the width of a vectorised loop.
ZERO = np.float32(0)
ONE = np.float32(1)
TWO = np.float32(2)
TINY = np.float32(1e-36)


def _shared_files(file: str) -> set[str]:
    """A file, and the ``_*.py`` files beside it that it names: its constants may come from them."""
    path = Path(file)
    words = set(re.findall(r"\b_\w+", path.read_text(encoding="utf-8")))
    return {file} | {str(shared) for shared in path.parent.glob("_*.py") if shared.stem in words}


def _source_files(function: Callable[..., Any]) -> set[str]:
    """The files of a kernel and of every kernel or intrinsic that it calls."""
    files = _shared_files(inspect.getfile(function)) | {__file__}
    for name in function.__code__.co_names:
        callee: Any = function.__globals__.get(name)
        if type(callee).__module__.startswith("numba.") and hasattr(callee, "__wrapped__"):
            files |= _source_files(callee.__wrapped__)
    return files


class _CalleeAwareCache(FunctionCache):
    """numba watches a kernel's own file only, and would keep a stale copy of an edited callee."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        sources = sorted(Path(file).read_bytes() for file in _source_files(self._py_func))
        return (*super()._index_key(sig, codegen), hashlib.sha256(b"".join(sources)).hexdigest())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile ``function`` on first use. It releases the GIL and assumes finite numbers."""
    compiled: Any = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _CalleeAwareCache(function)
    return compiled
