"""NMF with greedy Hellinger sparse coding (a reconstruction of HSC-NMF).

The paper that defines the method was not available; docs/methods.md lists the choices.
"""

from collections.abc import Iterator

import numpy as np

from sparsenmf.solvers import _divergence, _newton
from sparsenmf.solvers._blocks import for_blocks, samples_of, scratch, sum_blocks
from sparsenmf.solvers._costs import RELATIVE_FLOOR, model_floor
from sparsenmf.solvers._jit import ONE, TINY, ZERO, kernel
from sparsenmf.solvers._options import Count, CountOrZero
from sparsenmf.solvers._scaling import normalize_atoms
from sparsenmf.solvers._sparse_codes import SparseCodes, best_new_atom
from sparsenmf.solvers._vector_math import add_scaled, dot

COST = "hellinger"
PAPER = _divergence.PAPER

_LEAST_ENTRY = 1e-17
_UPDATE_BLOCK = 2048


def solve(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    iterations: Count = 25,
    warmup: CountOrZero = 30,
    max_atoms: Count = 5,
    refits: Count = 5,
) -> Iterator[float]:
    _newton.warm_up(data, dictionary, activations, warmup)
    floor = model_floor(data)
    codes = SparseCodes(activations, max_atoms)
    for _ in range(iterations):
        _code(data, dictionary, codes, floor, refits)
        numerator, usage, _ = _dictionary_terms(data, dictionary, codes, floor)
        used = usage > TINY
        grown = dictionary.T[used] * (numerator[used] / usage[used, None]) ** 2
        dictionary.T[used] = np.maximum(grown, _LEAST_ENTRY)
        cost = _dictionary_terms(data, dictionary, codes, floor)[2]
        codes.store(activations)
        normalize_atoms(dictionary, activations)
        yield cost


def encode(
    data: np.ndarray,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    max_atoms: int,
    refits: int,
    **_learning: int,
) -> None:
    codes = SparseCodes(activations, max_atoms)
    _code(data, dictionary, codes, np.float32(RELATIVE_FLOOR), refits)
    codes.store(activations)


def _code(
    data: np.ndarray, dictionary: np.ndarray, codes: SparseCodes, floor: np.float32, refits: int
) -> None:
    """Choose each frame's atoms afresh. Atoms must have unit sum."""
    atoms = _newton.padded(dictionary.T, "atoms")
    roots = np.sqrt(atoms)

    def code_block(block: slice) -> None:
        levels = _newton.frame_levels(data, block, is_hellinger=True)
        residuals = scratch("residuals", levels.shape)
        scores = scratch("scores", (len(levels), len(atoms)))
        chosen, values = codes.chosen[block], codes.values[block]
        residuals[:], values[:] = levels, 0
        sizes = np.zeros(len(levels), np.int64)
        for _ in range(chosen.shape[1]):
            np.matmul(residuals, roots.T, out=scores)  # sqrt(a)' (sqrt(s) - sqrt(z))
            _grow(levels, residuals, scores, atoms, chosen, values, sizes, floor, refits)

    for_blocks(code_block, data.shape[1], _divergence.BLOCK)


@kernel
def _build_model(
    model: np.ndarray, atoms: np.ndarray, chosen: np.ndarray, values: np.ndarray, floor: np.float32
) -> None:
    for m in range(model.size):
        model[m] = floor
    for place in range(values.size):
        add_scaled(model, values[place], atoms[chosen[place]])


@kernel
def _grow(
    levels: np.ndarray,
    residuals: np.ndarray,
    scores: np.ndarray,
    atoms: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    sizes: np.ndarray,
    floor: np.float32,
    refits: int,
) -> None:
    """Add the best atom to each frame, refit the frame's atoms and renew its residual."""
    cells = np.empty(atoms.shape[1], np.float32)
    for n in range(len(levels)):
        size = sizes[n]
        best = best_new_atom(scores[n], chosen[n, :size])
        if best < 0:
            continue
        # The square of its score is the weight at which the atom alone fits the residual best.
        chosen[n, size], values[n, size] = best, scores[n, best] * scores[n, best]
        sizes[n] = size + 1
        weights = values[n, : size + 1]
        for _ in range(refits if size else 0):
            _build_model(cells, atoms, chosen[n], weights, floor)
            for m in range(cells.size):
                cells[m] = levels[n, m] * (ONE / np.sqrt(cells[m]))
            for place in range(size + 1):
                ratio = dot(atoms[chosen[n, place]], cells)
                weights[place] *= ratio * ratio
        _build_model(cells, atoms, chosen[n], weights, floor)
        for m in range(cells.size):
            residuals[n, m] = levels[n, m] - np.sqrt(cells[m])


def _dictionary_terms(
    data: np.ndarray, dictionary: np.ndarray, codes: SparseCodes, floor: np.float32
) -> list:
    """X sqrt(S / Z)' and X 1, for a multiplicative update of A, and the cost."""

    def terms(block: slice) -> tuple:
        samples = samples_of(data, block)
        return _gather(samples, dictionary.T, codes.chosen[block], codes.values[block], floor)

    return sum_blocks(terms, data.shape[1], _UPDATE_BLOCK)


@kernel
def _gather(
    samples: np.ndarray,
    atoms: np.ndarray,
    chosen: np.ndarray,
    values: np.ndarray,
    floor: np.float32,
) -> tuple[np.ndarray, np.ndarray, float]:
    numerator, usage = np.zeros(atoms.shape, np.float32), np.zeros(len(atoms), np.float32)
    cells, total = np.empty(atoms.shape[1], np.float32), 0.0
    for n in range(len(samples)):
        _build_model(cells, atoms, chosen[n], values[n], floor)
        cost = ZERO
        for m in range(cells.size):
            ratio = samples[n, m] * (ONE / np.sqrt(samples[n, m] * cells[m] + TINY))
            cost += cells[m] * (ratio - ONE) * (ratio - ONE)
            cells[m] = ratio
        total += cost
        for place in range(chosen.shape[1]):
            add_scaled(numerator[chosen[n, place]], values[n, place], cells)
            usage[chosen[n, place]] += values[n, place]
    return numerator, usage, total
