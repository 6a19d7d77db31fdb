"""Compile inner loops with numba, cached on disk.

The cache extends private parts of numba, which tests/solvers/test_kernel_cache.py checks.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import extending
from numba.core.caching import FunctionCache

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy", "typing")
# A full disk, no permission, a cut file, or one that names a class which is gone.
_UNUSABLE = (OSError, EOFError, pickle.UnpicklingError, ImportError, AttributeError)
# A call that is left in a loop would keep it from being vectorised.
_INLINED: dict[str, Any] = {"jit_options": _OPTIONS | {"forceinline": True}, "strict": False}
_TWINS: dict[Callable[..., Any], Any] = {}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile ``function`` on first use. It releases the GIL and assumes finite numbers."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _KernelCache(function)
    return compiled


def stands_for(function: Callable[..., Any], twin: Any) -> None:
    """Let kernels call a function of arrays, and get the kernel ``twin`` on single numbers."""
    _TWINS[function] = twin
    extending.overload(function, **_INLINED)(wraps(function)(lambda *_: twin.py_func))


def compile_methods(base: type) -> None:
    """Let kernels call methods of these names on any named tuple. Each class gets its own code."""
    for name, method in vars(base).items():
        if isinstance(method, FunctionType) and not name.startswith("_"):
            overload = extending.overload_method(numba.types.BaseNamedTuple, name, **_INLINED)
            overload(wraps(method)(lambda self, *_, n=name: getattr(self.instance_class, n, None)))


class _KernelCache(FunctionCache):
    """Keyed on the code and constants in memory, which are what numba compiles.

    numba's own key covers the kernel's file alone, and so misses an edit to a callee.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _KeyedFiles(self._cache_file)

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        classes = [kind.instance_class for kind in sig if hasattr(kind, "instance_class")]
        description = "\n".join([repr(_INLINED), *_describe([self._py_func, *classes], (), set())])
        digest = hashlib.sha256(description.encode()).hexdigest()
        # As text, or reading the index would import every cost that the kernel has ever had.
        return (*super()._index_key(repr(sig), codegen), digest)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(*_UNUSABLE):
            super().save_overload(sig, data)


class _KeyedFiles:
    """Stores each kernel with its key. numba writes its index first and reuses file names, so
    after a kill, a full disk or a race the index can point at another version's code."""

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: Any, code: Any) -> None:
        self._files.save(key, (key, code))

    def load(self, key: Any) -> Any:
        try:
            stored = self._files.load(key)
        except _UNUSABLE:
            with suppress(OSError):
                self.flush()
            return None
        return stored[1] if stored and stored[0] == key else None


def _describe(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """A value and all that it refers to, as text. Of a module, only ``names`` are followed."""
    value = _TWINS.get(value, value) if isinstance(value, FunctionType) else value
    value = getattr(value, "__wrapped__", value)  # a kernel or an intrinsic
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, tuple | list):
        yield f"{len(value)} items"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names}"
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, ModuleType | FunctionType | type):
        yield value.__name__
        is_module = isinstance(value, ModuleType)
        home = value.__name__ if is_module else value.__module__
        visit = (value, names if is_module else ())
        if home.partition(".")[0] not in _LIBRARIES and visit not in seen:
            seen.add(visit)
            yield from _describe(*_parts(value, names), seen)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    else:
        # The default repr holds an address, which would differ in each process.
        yield repr(value).partition(" at 0x")[0]


def _parts(value: Any, names: tuple[str, ...]) -> tuple[list[Any], tuple[str, ...]]:
    """What a function, class or module refers to, and the names that its code looks up."""
    members = vars(value)
    if isinstance(value, ModuleType):
        return [members[name] for name in names if name in members], names
    if isinstance(value, type):
        own = [member for name, member in members.items() if name != "__dict__"]
        return [*own, *value.__bases__], names
    names = _names_in(value.__code__)
    used = [value.__globals__[name] for name in names if name in value.__globals__]
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, *used, *enclosed], names


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return sum(inner, code.co_names)
