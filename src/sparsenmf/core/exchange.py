"""The two halves of a search's move: add atoms where the fit is poor, and merge the cheapest."""

import numpy as np

from sparsenmf.backends.matrices import is_sparse, stored_model
from sparsenmf.core.problem import Problem
from sparsenmf.core.starts import Factors
from sparsenmf.objectives.cost import Cost

_POOL_AN_ATOM, _LEAST_POOL = 8, 128  # samples that are examined
_BLUR, _FILL = 0.1, 0.1  # multiplicative updates leave a zero only slowly
_TINY = 1e-30


def widened(
    problem: Problem,
    cost: Cost,
    factors: Factors,
    count: int,
    sizes: np.ndarray,
    rng: np.random.Generator,
) -> Factors:
    """With ``count`` more atoms, each what the model leaves unexplained of one sample.

    A pool is drawn by the samples' ``sizes``, and from it by the cost of what is unexplained.
    """
    atoms, activations = factors
    pool = _drawn(sizes, max(_POOL_AN_ATOM * count, _LEAST_POOL), rng)
    excess, costs = _unexplained(problem, cost, atoms, activations[:, pool], pool)
    picks = np.resize(_drawn(costs, count, rng), count)
    new = excess[:, picks].toarray() if is_sparse(excess) else excess[:, picks]
    levels = new.sum(axis=0) / (atoms.sum(axis=0).mean() or 1)  # the new are as large as the old
    new /= np.where(levels > 0, levels, 1)
    uses = np.zeros((count, activations.shape[1]), np.float32)
    if cost.degree != 2:
        new += _BLUR * atoms.mean(axis=1, keepdims=True)
        uses += _FILL * activations.mean(axis=0)
    uses[np.arange(count), pool[picks]] += levels
    wide = np.empty((len(atoms), len(activations) + count), np.float32, order="F")
    return np.concatenate([atoms, new], axis=1, out=wide), np.vstack([activations, uses])


def _drawn(odds: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct places, by their odds; fewer if there are not so many."""
    return np.argsort(rng.standard_exponential(len(odds)) / np.maximum(odds, 1e-200))[:count]


def _unexplained(
    problem: Problem, cost: Cost, atoms: np.ndarray, activations: np.ndarray, pool: np.ndarray
) -> tuple:
    """What these samples have in excess of their model, and its cost for each."""
    part, weights = problem.data[:, pool], problem.weights and problem.weights.cells[:, pool]
    if is_sparse(part):
        values, model = part.data, stored_model(part, atoms, activations)
        weights = None if weights is None else weights.data
    else:
        values, model = part, (atoms @ activations).astype(np.float64)
    model = np.maximum(model, problem.backend.floor)
    values = np.maximum(values, model)
    cells = cost.value(values, model) * (1 if weights is None else weights)
    if not is_sparse(part):
        return values - model, cells.sum(axis=0)
    part.data = cells
    costs = part.sum(axis=0)
    part.data = values - model
    return part, costs


def narrowed(cost: Cost, factors: Factors, rank: int, held: int = 0) -> Factors:
    """Merge pairs of atoms, the cheapest first, until ``rank`` are left. It spoils ``factors``.

    A pair is cheap if one atom is weak, or if the atoms or their activations are alike. For other
    costs than least squares, likeness is that of the factors' roots. The first ``held`` stay.
    """
    rows = [factors[0].T, factors[1]]
    is_square = cost.degree == 2
    compared = rows if is_square else [np.sqrt(factor) for factor in rows]
    grams = np.array([each @ each.T for each in compared], np.float64)
    live = np.arange(held, len(rows[0]))
    while held + len(live) > rank:
        losses = _merging_losses(grams[:, live][:, :, live])
        np.fill_diagonal(losses, np.inf)
        pair = live[[*np.unravel_index(losses.argmin(), losses.shape)]]
        mixes = _mixes(grams[:, pair][:, :, pair], is_square)
        for factor, shown, gram, mix in zip(rows, compared, grams, mixes, strict=True):
            factor[pair[0]] = mix.astype(np.float32) @ factor[pair]
            if not is_square:
                shown[pair[0]] = np.sqrt(factor[pair[0]])
            gram[pair[0]] = gram[:, pair[0]] = shown @ shown[pair[0]]
        live = live[live != pair[1]]
    live = np.r_[:held, live]
    return rows[0][live].T, rows[1][live]


def _merging_losses(grams: np.ndarray) -> np.ndarray:
    """For each pair of atoms, how far the best single atom falls short of their sum."""
    squares = np.maximum(np.diagonal(grams, axis1=1, axis2=2), _TINY)
    cosines = grams / np.sqrt(squares[:, :, None] * squares[:, None])
    unlike, sizes = np.maximum(1 - cosines**2, 0).prod(axis=0), squares.prod(axis=0)
    total, product = sizes[:, None] + sizes, np.outer(sizes, sizes)
    # The smaller eigenvalue of a 2 x 2 matrix, which is the square of the singular value lost.
    trace, determinant = total + 2 * np.sqrt(product) * cosines.prod(axis=0), product * unlike
    return 2 * determinant / (trace + np.sqrt(np.maximum(trace**2 - 4 * determinant, 0)))


def _mixes(grams: np.ndarray, is_square: bool) -> tuple[np.ndarray, np.ndarray]:
    """The shares of two atoms, and of their activations, in the atom that replaces them."""
    if not is_square:  # it keeps the sums of the model's rows and columns
        sums, masses = np.diagonal(grams, axis1=1, axis2=2)
        return masses / max(masses.sum(), _TINY), sums * masses.sum() / max(sums @ masses, _TINY)
    strengths, directions = np.linalg.eig(grams[1] @ grams[0])
    mix = abs(directions[:, strengths.real.argmax()].real)
    return mix, grams[0] @ mix / max(mix @ grams[0] @ mix, _TINY)
