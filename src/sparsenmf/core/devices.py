"""Choose the device, check that a problem fits on it, and return arrays to where they came from."""

import math
from collections.abc import Callable
from typing import Any

from sparsenmf.backends.cuda import arrays, sides
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.solvers import Solver

DEVICES = ("cpu", "cuda")
# What a fit holds on the card at most, in float32 copies. tests/gpu measures that it is enough.
_OF_DENSE, _OF_STORED, _OF_FACTORS, _OF_TILES = 5, 12, 16, 16


def checked_device(device: Any, data: Any = None) -> str:
    if not isinstance(device, str) or device not in DEVICES:
        raise unknown_name("device", device, DEVICES)
    if device == "cpu" and arrays.on_gpu(data):
        raise InputError("The data is on the GPU. Pass device='cuda', or give data.get().")
    return device


def check_device(device: str, method: Solver) -> None:
    """Refuse a solver that does not run on this device, or a device that is not there."""
    if not method.runs_on(device):
        raise InputError(method.refusal((), {}, device=device))
    if device != "cpu":
        arrays.free_bytes()


def needed_bytes(data: Matrix, rank: int, is_weighted: bool) -> int:
    cells = data.nnz if is_sparse(data) else math.prod(data.shape)
    of_data = cells * (_OF_STORED if is_sparse(data) else _OF_DENSE) * (1 + is_weighted)
    tile = min(sides.TILE_CELLS, (cells + max(data.shape) * rank) * rank)
    if not is_sparse(data):
        tile = max(tile, min(cells, sides.LEAST_DENSE_COLUMNS * max(data.shape)))
    return 4 * (of_data + _OF_FACTORS * rank * sum(data.shape) + _OF_TILES * tile)


def check_room(data: Matrix, rank: int, is_weighted: bool) -> None:
    """Refuse if there is no GPU, or too little of it."""
    free, needed = arrays.free_bytes(), needed_bytes(data, rank, is_weighted)
    if needed > free:
        raise InputError(
            f"{data.shape[0]:,} x {data.shape[1]:,} data at rank {rank} needs up to "
            f"{needed / 1e9:,.1f} GB on the GPU, and {free / 1e9:,.1f} GB is free. Fit a part of "
            "the samples and encode the rest with that dictionary, or use the device cpu."
        )


def watching_beside(data: Any, callback: Callable[..., object] | None) -> Any:
    """A callback that gets its factors on the device that the user's data is on."""
    return callback and (
        lambda iteration, cost, *factors: callback(
            iteration, cost, *(arrays.beside(data, factor) for factor in factors)
        )
    )
