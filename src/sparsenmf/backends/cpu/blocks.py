"""Work through samples in blocks that stay in cache, on one thread or several.

Blocks have a fixed size and their results are taken in order, so the number of
threads changes no result.
"""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
ROW_PADDING = 32  # rows are padded to a multiple of this, so vector loops have no remainder
CACHE_LINE = 64  # bytes
_BLOCK_CELLS = 2**20
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)
_buffers = threading.local()


@lru_cache(maxsize=1)
def _blas_libraries(_module_count: int) -> ThreadpoolController:
    """The loaded BLAS libraries. The scan is slow, so it is repeated only after an import."""
    return ThreadpoolController().select(user_api="blas")


def _threads_without_blas() -> int:
    """For a BLAS that threadpoolctl cannot see, such as Apple's Accelerate."""
    for name in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"):
        if (limit := os.environ.get(name, "")).isdecimal() and int(limit):
            return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _SingleThreadedBlas:
    """Hold BLAS at one thread while any fit runs. The setting belongs to the whole process."""

    def __init__(self) -> None:
        self._lock, self._users, self._restore = threading.Lock(), 0, ExitStack()
        self._usual_threads = 1

    def __enter__(self) -> int:
        with self._lock:
            if not self._users:
                blas = _blas_libraries(len(sys.modules))
                counts = [library["num_threads"] for library in blas.info()]
                self._usual_threads = min(counts) if counts else _threads_without_blas()
                self._restore.enter_context(blas.limit(limits=1))
            self._users += 1
            return self._usual_threads

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore.close()


_single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Share blocks among ``threads`` (by default BLAS's count), each with one BLAS thread."""
    with _single_threaded_blas as usual_threads:
        threads = threads or usual_threads
        pool = ThreadPoolExecutor(threads) if threads > 1 else None
        token = _pool.set(pool)
        try:
            yield
        except SystemError as error:
            # numba wraps a Ctrl-C that arrives while a kernel hands back its arrays.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            raise
        finally:
            _pool.reset(token)
            if pool:
                pool.shutdown(cancel_futures=True)
            vars(_buffers).clear()


def map_blocks(work: Callable[[slice], T], count: int, size: int) -> Iterator[T]:
    """The results of ``work`` on consecutive slices of ``range(count)``."""
    blocks = [slice(first, min(first + size, count)) for first in range(0, count, size)]
    pool = _pool.get()
    return pool.map(work, blocks) if pool and len(blocks) > 1 else map(work, blocks)


def for_blocks(work: Callable[[slice], object], count: int, size: int) -> None:
    """Run ``work`` on every block for its effects."""
    for _ in map_blocks(work, count, size):
        pass


def sum_blocks(work: Callable[[slice], tuple[Any, ...]], count: int, size: int) -> list[Any]:
    """Add up, term by term, the tuples of fresh arrays and numbers that ``work`` returns."""
    results = map_blocks(work, count, size)
    totals = list(next(results))
    for result in results:
        for position, term in enumerate(result):
            totals[position] += term
    return totals


def aligned(shape: tuple[int, ...]) -> np.ndarray:
    """An empty float32 array that starts on a cache line."""
    raw = np.empty(math.prod(shape) + CACHE_LINE // 4, np.float32)
    return raw[-raw.ctypes.data % CACHE_LINE // 4 :][: math.prod(shape)].reshape(shape)


def block_size(data: Any, most: int) -> int:
    """Up to ``most`` samples, but few enough that a dense copy of them stays small."""
    return int(np.clip(_BLOCK_CELLS // data.shape[0], 1, most))


def scratch(name: str, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """This thread's reusable, aligned buffer. Fresh ones would be paged in for every block."""
    buffers = vars(_buffers)
    buffer = buffers.get(name)
    if buffer is None or buffer.shape != shape or buffer.dtype != dtype:
        size = math.prod(shape) * np.dtype(dtype).itemsize
        raw = None if buffer is None else buffer.base
        if raw is None or raw.size < size + CACHE_LINE:
            raw = np.empty(size + CACHE_LINE, np.uint8)
        offset = -raw.ctypes.data % CACHE_LINE
        buffer = buffers[name] = raw[offset : offset + size].view(dtype).reshape(shape)
    return buffer


def columns_of(data: Any, block: slice) -> np.ndarray:
    """A dense block of dense or sparse data."""
    return data[:, block] if isinstance(data, np.ndarray) else data[:, block].toarray(order="F")


def samples_of(data: Any, block: slice, name: str = "samples") -> np.ndarray:
    """A block as contiguous read-only rows: a view when ``data`` is in Fortran order."""
    samples = columns_of(data, block).T
    if not samples.flags.c_contiguous:
        # Two hops: transposing straight from the long rows would miss the cache at every cell.
        columns = scratch("columns", samples.shape[::-1])
        columns[:] = samples.T
        samples = scratch(name, samples.shape).view()
        samples[:] = columns.T
    samples.flags.writeable = False
    return samples


def padded(rows: np.ndarray, name: str) -> np.ndarray:
    """A copy of ``rows`` in the named buffer, padded with zeros to a multiple of ROW_PADDING."""
    buffer = scratch(name, (len(rows), -(-rows.shape[1] // ROW_PADDING) * ROW_PADDING))
    buffer[:, : rows.shape[1]] = rows
    buffer[:, rows.shape[1] :] = 0
    return buffer
