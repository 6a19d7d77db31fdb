"""Predict hidden entries of a matrix from Euclidean NMF of the rest, at growing ranks.

Hidden entries are refilled from the model after each alternation (expectation-maximisation),
so the work is plain matrix products. A rank that has not converged makes the next one look
better than it is; hence float64, and extrapolation after Ang and Gillis (2019).
"""

from collections.abc import Iterable, Iterator

import numpy as np

from sparsenmf.solvers.cpu.jit import kernel

MAX_ITERATIONS = 300
# A fit ends when WINDOW iterations gain less than TOLERANCE of the cost.
WINDOW, TOLERANCE = 5, 1e-3
ROUNDING = 1e-11  # of a cost taken from Gram matrices, as a share of the energy
SEED_POOL = 1000  # samples examined when choosing new atoms


def predict_hidden(
    data: np.ndarray, hidden: np.ndarray, ranks: Iterable[int], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield predictions of ``data[hidden]`` for each of the increasing ``ranks``."""
    rows, columns = np.nonzero(hidden)
    filled = np.array(data, dtype=np.float64, order="C")
    filled[rows, columns] = 0
    largest, total = filled.max(), filled.sum()
    if total > 0:
        filled[rows, columns] = filled.sum(axis=1)[rows] * filled.sum(axis=0)[columns] / total
    atoms, weights = np.zeros((0, data.shape[0])), np.zeros((0, data.shape[1]))
    for rank in ranks:
        atoms, weights = _grow(filled, atoms, weights, rank, rng)
        atoms, weights = _fit(filled, rows, columns, atoms, weights)
        # An atom that rests on a hidden entry alone can predict anything there.
        yield np.minimum(filled[rows, columns], largest)


def _grow(
    filled: np.ndarray, atoms: np.ndarray, weights: np.ndarray, rank: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Add atoms from what the model leaves unexplained, favouring the worst-fitted samples."""
    pool = rng.permutation(filled.shape[1])[:SEED_POOL]
    residual = np.maximum(filled[:, pool] - atoms.T @ weights[:, pool], 0)
    energy = np.square(residual).sum(axis=0) + np.finfo(float).tiny
    count = rank - len(atoms)
    new_atoms = residual[:, rng.choice(len(pool), count, p=energy / energy.sum())].T
    new_atoms *= rng.uniform(0.5, 1.5, new_atoms.shape)  # a sample may be drawn twice
    return np.vstack([atoms, new_atoms]), np.vstack([weights, np.zeros((count, weights.shape[1]))])


def _fit(
    filled: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    atoms: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit ``atoms.T @ weights`` to the known entries, leaving its predictions in the others."""
    energy = np.vdot(filled, filled)
    atoms_ahead, weights_ahead = atoms, weights
    momentum, ceiling = 0.5, 1.0
    costs = [np.inf]
    for _ in range(MAX_ITERATIONS):
        new_weights = _descend(atoms_ahead @ atoms_ahead.T, atoms_ahead @ filled, weights_ahead)
        weights_ahead = np.maximum(new_weights + momentum * (new_weights - weights), 0)
        gram, cross = weights_ahead @ weights_ahead.T, weights_ahead @ filled.T
        new_atoms = _descend(gram, cross, atoms_ahead)
        atoms_ahead = np.maximum(new_atoms + momentum * (new_atoms - atoms), 0)
        atoms, weights = new_atoms, new_weights

        hidden_cost, gained = _refill(filled, rows, columns, atoms.T.copy(), weights_ahead.T.copy())
        cost = energy - 2 * np.vdot(atoms, cross) + np.vdot(gram, atoms @ atoms.T) - hidden_cost
        energy += gained
        if cost > costs[-1]:
            atoms_ahead, weights_ahead = atoms, weights
            momentum, ceiling = momentum / 1.5, momentum
        else:
            momentum, ceiling = min(momentum * 1.05, ceiling), min(ceiling * 1.01, 1.0)
        costs.append(cost)
        too_little = TOLERANCE * cost + ROUNDING * energy
        if len(costs) > WINDOW and abs(costs[-1 - WINDOW] - cost) <= too_little:
            break
    return atoms, weights


@kernel
def _descend(gram: np.ndarray, cross: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Two sweeps of exact coordinate descent over the rows of a factor."""
    factor = start.copy()
    rank, length = factor.shape
    slope = np.empty(length)
    for step in range(2 * rank):
        row = step % rank
        if gram[row, row] > 0:
            for i in range(length):
                slope[i] = cross[row, i]
            for other in range(rank):
                coupling = gram[row, other]
                for i in range(length):
                    slope[i] -= coupling * factor[other, i]
            curvature = gram[row, row]
            for i in range(length):
                factor[row, i] = max(0.0, factor[row, i] + slope[i] / curvature)
    return factor


@kernel
def _refill(
    filled: np.ndarray, rows: np.ndarray, columns: np.ndarray, left: np.ndarray, right: np.ndarray
) -> tuple[float, float]:
    """Predict the hidden entries; return their squared change and the change in their energy."""
    moved = gained = 0.0
    for entry in range(len(rows)):
        row, column = rows[entry], columns[entry]
        new, old = 0.0, filled[row, column]
        for atom in range(left.shape[1]):
            new += left[row, atom] * right[column, atom]
        moved += (new - old) ** 2
        gained += new**2 - old**2
        filled[row, column] = new
    return moved, gained
