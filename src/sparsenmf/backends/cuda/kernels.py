"""The two sweeps. Each takes the atoms in turn, so array code would launch a kernel for each."""

import math
import warnings
from typing import Any

import numpy as np
from numba import cuda, float32

from sparsenmf.backends.cpu.coordinate_sweeps import NEGLIGIBLE
from sparsenmf.backends.cuda.arrays import Array, contiguous, is_simulated, on_gpu

MOST_THREADS = 256
_ZERO, _HALF, _ONE, _TINY = map(np.float32, (0, 0.5, 1, 1e-36))


def sweep_least_squares(
    grams: Array, which: Array, cross: Array, x: Array, sweeps: int, held: int
) -> None:
    """Coordinate descent on each column n of x, with the Gram matrix ``grams[which[n]]``."""
    threads = min(x.shape[1], 64)
    blocks = -(-x.shape[1] // threads)
    _launch(_least_squares, blocks, threads, grams, which, cross, x, sweeps, held)


def sweep_newton(levels: Array, codes: Array, atoms: Array, floor: np.float32) -> Array:
    """Equations 5 and 16 of the piano paper, on each row of ``codes``. Returns the new model.

    It serves the Hellinger distance alone. ``levels`` is the root of the data, and ``atoms`` the
    other factor, of which only the non-zero entries are visited.
    """
    models, (owners, places) = contiguous(codes @ atoms + floor), np.nonzero(atoms)
    if not owners.size:
        return models
    starts = np.zeros_like(owners, shape=len(atoms) + 1, order="C")
    starts[1:] = np.cumsum(np.count_nonzero(atoms, axis=1))
    listed = starts, places.astype(np.int32), atoms[owners, places]
    # A warp suits a spectrum. An atom's frames are many, and there are few features to share out.
    threads = 2 if is_simulated() else 32 if levels.shape[1] <= 2048 else MOST_THREADS
    state = levels, models, levels / np.sqrt(models)
    _launch(_newton, len(codes), threads, *state, codes, *listed, floor)
    return models


def _launch(kernel: Any, blocks: int, threads: int, *arguments: Any) -> None:
    if is_simulated():
        arguments = tuple(each.cells if on_gpu(each) else each for each in arguments)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # small data leaves the card part idle
        kernel[blocks, threads](*arguments)
    cuda.synchronize()  # CuPy may be on another stream


@cuda.jit(fastmath=True)
def _least_squares(
    grams: Array, which: Array, cross: Array, x: Array, sweeps: int, held: int
) -> None:
    """A thread has one column. An atom that is all zero keeps its entry, to come back by."""
    n = cuda.grid(1)
    if n >= x.shape[1]:
        return
    gram = grams[which[n]]
    for _ in range(sweeps):
        for j in range(held, x.shape[0]):
            if gram[j, j] > _TINY:
                goal, x[j, n] = cross[j, n], _ZERO
                for k in range(x.shape[0]):
                    goal -= gram[j, k] * x[k, n]
                value = goal / gram[j, j]
                x[j, n] = value if value > NEGLIGIBLE else _ZERO
            elif cross[j, n] < _ZERO:
                x[j, n] = _ZERO


@cuda.jit(device=True)
def _block_sum(value: float, parts: Array) -> float:
    """The sum over a block's threads, in a fixed order. Their number must be a power of two."""
    thread, reach = cuda.threadIdx.x, cuda.blockDim.x >> 1
    parts[thread] = value
    cuda.syncthreads()
    while reach:
        if thread < reach:
            parts[thread] += parts[thread + reach]
        cuda.syncthreads()
        reach >>= 1
    found = parts[0]
    cuda.syncthreads()
    return found


@cuda.jit(fastmath=True)
def _newton(
    levels: Array,
    models: Array,
    ratios: Array,
    codes: Array,
    starts: Array,
    places: Array,
    entries: Array,
    floor: float,
) -> None:
    """A block has one row, and its threads share each atom's entries. All take the same branch."""
    parts = cuda.shared.array(MOST_THREADS, float32)
    row, thread, threads = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
    level, model, ratio = levels[row], models[row], ratios[row]
    for k in range(codes.shape[1]):
        value, gradient, curvature = codes[row, k], _ZERO, _ZERO
        first, end = starts[k] + thread, starts[k + 1]
        for entry in range(first, end, threads):
            gradient += entries[entry] * (_ONE - ratio[places[entry]])
        gradient = _block_sum(gradient, parts)
        if gradient < _ZERO or (gradient > _ZERO and value > _ZERO):
            for entry in range(first, end, threads):
                m = places[entry]
                curvature += entries[entry] * entries[entry] * ratio[m] / model[m]
            curvature = _HALF * _block_sum(curvature, parts)
            change = -value if gradient >= value * curvature else -gradient / max(curvature, _TINY)
            if thread == 0:
                codes[row, k] = max(value + change, _ZERO)
            for entry in range(first, end, threads):
                m = places[entry]
                model[m] = max(model[m] + change * entries[entry], floor)
                ratio[m] = level[m] / math.sqrt(model[m])
            cuda.syncthreads()
