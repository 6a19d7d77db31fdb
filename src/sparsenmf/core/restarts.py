"""Keep the best of several fits, pool what they found, and say which atoms are real."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sparsenmf.core.reading import clusters, profiles
from sparsenmf.core.result import Factorization

MOST_SPLITS = 5


def best_of_restarts(fits: Iterable[Factorization]) -> Factorization:
    best, dictionaries, costs, labels = None, [], [], []
    for fit in fits:
        costs.append(fit.costs[-1])
        dictionaries.append(fit.dictionary)
        labels.append(clusters(fit.dictionary, fit.activations).astype(np.int32))
        if best is None or costs[-1] < best.costs[-1]:
            best = fit
    assert best is not None
    atoms = profiles(best.dictionary)
    partners = [_partners(atoms, profiles(each)).astype(np.float32) for each in dictionaries]
    return replace(
        best,
        restart_costs=np.array(costs),
        restart_clusters=np.array(labels),
        consensus_atoms=profiles(np.median(partners, axis=0)).astype(np.float32),
    )


def atom_stability(
    dictionary: np.ndarray, halves: Iterable[tuple[np.ndarray, np.ndarray]], mean: np.ndarray
) -> np.ndarray:
    """For each atom, the mean cosine between its partners in fits to two halves of the samples.

    Halves share no noise, as restarts do. All non-negative atoms resemble the ``mean`` sample, so
    they are compared by how they depart from it.
    """
    mean = profiles(mean[:, None]) * (dictionary.shape[1] > 1)  # a lone atom is the mean

    def departures(atoms: np.ndarray) -> np.ndarray:
        return _directions((profiles(atoms) - mean) * atoms.any(axis=0))

    own, cosines = departures(dictionary), []
    for pair in halves:
        first, second = (_partners(own, departures(atoms)) for atoms in pair)
        cosines.append((first * second).sum(axis=0))
    return np.mean(cosines, axis=0).clip(0, 1)


def _partners(atoms: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The others, in the order that pairs them with the atoms at the largest sum of cosines."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    cosines = _directions(atoms).T @ _directions(others)
    return others[:, linear_sum_assignment(cosines, maximize=True)[1]]


def _directions(atoms: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(atoms, axis=0)
    return atoms / np.where(lengths > 0, lengths, 1)
