"""Newton coordinate descent on sparse data.

The dictionary's sweep (equation 16) is the activations' sweep (equation 5) on the transpose.
"""

import numpy as np

from sparsenmf.backends.cpu.blocks import for_blocks
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.matrices import Matrix
from sparsenmf.backends.sparse import nonzeros
from sparsenmf.backends.sparse.nonzeros import condensed
from sparsenmf.loops.cell_terms import HELLINGER, KL
from sparsenmf.loops.newton import FRAME_BLOCK, FRAMES_A_GROUP, sweep_group
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.loops.sparse_updates import SparseUpdates


def sweep_columns(
    data: Matrix, fixed: np.ndarray, moving: np.ndarray, floor: np.float32, is_hellinger: bool
) -> None:
    """One sweep over each column of ``moving``. Both factors are rank x length."""
    rows, sums = nonzeros.as_rows(fixed), fixed.sum(axis=1)

    def work(block: slice) -> None:
        codes = np.ascontiguousarray(moving[:, block].T)
        stored = data.indptr[block.start : block.stop + 1], data.indices, data.data
        _sweep_columns(*stored, rows, sums, codes, floor, is_hellinger)
        moving[:, block] = codes.T

    for_blocks(work, data.shape[1], FRAME_BLOCK)


def sweep_dictionary(
    by_feature: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    floor: np.float32,
    is_hellinger: bool,
) -> float:
    """As the dense ``sweep_dictionary``, given the transposed data."""
    atoms, unused = dictionary.T, ~activations.any(axis=1)
    kept = atoms[unused]
    sweep_columns(by_feature, activations, atoms, floor, is_hellinger)
    atoms[unused] = kept
    divergence = HELLINGER if is_hellinger else KL
    cost = SparseUpdates(divergence, by_feature, activations.T, atoms, floor).cost()
    normalize_atoms(dictionary, activations)
    return cost


@kernel
def _sweep_columns(
    starts: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    codes: np.ndarray,
    floor: np.float32,
    is_hellinger: bool,
) -> None:
    for n in range(len(codes)):
        cells = slice(starts[n], starts[n + 1])
        levels, atoms = condensed(indices[cells], values[cells], rows, sums, is_hellinger)
        states = np.zeros((FRAMES_A_GROUP, 3, atoms.shape[1]), np.float32)
        sweep_group(states, levels, atoms, sums, codes[n : n + 1], floor, is_hellinger)
