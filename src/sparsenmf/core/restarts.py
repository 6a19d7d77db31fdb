"""Keep the best of several fits, and say how alike their atoms are."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from sparsenmf.core.result import Factorization


def best_of_restarts(first: Factorization, later: Iterable[Factorization]) -> Factorization:
    best, others, costs = first, [], [first.costs[-1]]
    for result in later:
        costs.append(result.costs[-1])
        if costs[-1] < best.costs[-1]:
            best, result = result, best
        others.append(result.dictionary)
    stability = atom_stability(best.dictionary, others)
    return replace(best, restart_costs=np.array(costs), stability=stability)


def atom_stability(dictionary: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """Each atom's mean cosine with its partner in each other dictionary, matched one to one."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    atoms, total = _directions(dictionary), np.zeros(dictionary.shape[1])
    for other in others:
        cosines = atoms.T @ _directions(other)
        total += cosines[linear_sum_assignment(cosines, maximize=True)]
    return np.minimum(total / len(others), 1)


def _directions(dictionary: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(dictionary.astype(np.float64), axis=0)
    return dictionary / np.where(lengths > 0, lengths, 1)
