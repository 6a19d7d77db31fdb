"""Activations for a fixed dictionary, each sample on its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.core.checks import checked_matrix
from sparsenmf.errors import InputError
from sparsenmf.solvers import Solver, find_solver
from sparsenmf.solvers.cpu.blocks import for_blocks, using_threads

_BLOCK_SAMPLES = 384
_BLOCK_CELLS = 2**20
_UPDATES = 100  # for a solver with no option `iterations`


def encode(
    data: ArrayLike, dictionary: ArrayLike, solver: str, threads: int | None = None, **options: Any
) -> np.ndarray:
    """Activations (float64) under the solver's cost. No sample's depend on the others.

    A solver with an ``encode`` function of its own, as the sparse ones have, uses that.
    The other Euclidean solvers share exact non-negative least squares, and the rest
    the multiplicative updates for their cost.
    """
    method = find_solver(solver)
    options = method.check_options(options)
    matrix, atoms = checked_matrix(data, "data")[0], checked_matrix(dictionary, "dictionary")[0]
    if len(atoms) != len(matrix):
        raise InputError(
            f"The dictionary has {len(atoms)} features and the data {len(matrix)}. "
            "Give both with features as rows."
        )
    coder = _coder(method, options)
    activations = np.zeros((atoms.shape[1], matrix.shape[1]))
    sums = atoms.sum(axis=0, dtype=np.float64)
    live = sums > 0
    if not live.any():
        return activations
    unit_atoms = atoms[:, live] / sums[live]
    single_atoms = np.asfortranarray(unit_atoms, np.float32)
    size = int(np.clip(_BLOCK_CELLS // len(matrix), 1, _BLOCK_SAMPLES))
    if coder is None:
        basis, triangle = np.linalg.qr(unit_atoms)

    def encode_block(block: slice) -> None:
        # Samples of unit mean, in a block of fixed size, are rounded alike in any batch.
        rows = np.array(matrix[:, block].T, np.float64, order="C")
        means = rows.mean(axis=1)
        samples = np.ones((size, len(matrix)))
        np.divide(rows, means[:, None], out=samples[: len(rows)], where=means[:, None] > 0)
        if coder is None:
            codes = _least_squares(triangle, (samples @ basis)[: len(rows)])
        else:
            codes = np.full((live.sum(), size), len(matrix) / live.sum(), np.float32)
            columns = samples.astype(np.float32).T
            columns.flags.writeable = False
            coder(columns, single_atoms, codes)
        activations[live, block] = codes[:, : len(rows)] * means / sums[live, None]

    with using_threads(threads):
        for_blocks(encode_block, matrix.shape[1], size)
    return activations


def _coder(method: Solver, options: dict[str, Any]) -> Callable[..., None] | None:
    """What improves a block's activations in place, or None for least squares."""
    if method.encode:
        return partial(method.encode, **options)
    if method.cost == "euclidean":
        return None
    from sparsenmf.solvers.loops import cell_terms, divergence

    iterations = options.get("iterations", _UPDATES)
    return partial(divergence.encode, cell_terms.BY_COST[method.cost], iterations=iterations)


def _least_squares(triangle: np.ndarray, targets: np.ndarray) -> np.ndarray:
    from scipy.optimize import nnls

    return np.array([nnls(triangle, y, maxiter=100 * triangle.shape[1])[0] for y in targets]).T
