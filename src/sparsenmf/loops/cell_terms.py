"""The papers' divergences, each as the kernel that turns cells into the terms of its update."""

import numpy as np

from sparsenmf.backends.cpu.jit import ONE, TINY, TWO, ZERO, kernel
from sparsenmf.backends.cpu.vector_math import logarithm
from sparsenmf.loops.divergence import RUN, Divergence, alternate
from sparsenmf.loops.scaling import normalize_atoms


@kernel
def _beta_half_terms(s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool) -> float:
    """X <- X (A'(S Z^-1.5) / A'Z^-0.5)^(2/3), for the cost 2 (sqrt s - sqrt z)^2 / sqrt z."""
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, roots, cost = s[first : first + RUN], z[0, first:], z[1, first:], ZERO
        for m in range(observed.size):
            model = max(cells[m], floor)
            root = ONE / np.sqrt(model)
            if measure:
                gap = np.sqrt(max(observed[m], floor)) - model * root
                cost += TWO * gap * gap * root
            cells[m], roots[m] = observed[m] * root * root * root, root
        total += float(cost)
    return total


@kernel
def _kl_terms(s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool) -> float:
    """X <- X A'(S / Z) / A'1, for the cost s log(s / z) - s + z."""
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, cost = s[first : first + RUN], z[0, first:], ZERO
        for m in range(observed.size):
            model = max(cells[m], floor)
            ratio = observed[m] / model
            if measure:
                cost += observed[m] * logarithm(ratio) + (model - observed[m])
            cells[m] = ratio
        total += float(cost)
    return total


@kernel
def _itakura_saito_terms(s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool) -> float:
    """X <- X sqrt(A'(S / Z^2) / A'(1 / Z)), for the cost s / z - log(s / z) - 1.

    The data is floored too, since a zero would cost infinitely much.
    """
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, inverses, cost = s[first : first + RUN], z[0, first:], z[1, first:], ZERO
        for m in range(observed.size):
            inverse = ONE / max(cells[m], floor)
            ratio = max(observed[m], floor) * inverse
            if measure:
                cost += (ratio - ONE) - logarithm(ratio)
            cells[m], inverses[m] = ratio * inverse, inverse
        total += float(cost)
    return total


@kernel
def _hellinger_terms(s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool) -> float:
    """X <- X (A' sqrt(S / Z) / A'1)^2, for the cost of equation 2."""
    total = 0.0
    for first in range(0, s.size, RUN):
        observed, cells, cost = s[first : first + RUN], z[0, first:], ZERO
        for m in range(observed.size):
            model = max(cells[m], floor)
            # sqrt(s / z) as s / sqrt(s z), which takes one reciprocal root and no division
            ratio = observed[m] * (ONE / np.sqrt(observed[m] * model + TINY))
            cost += model * (ratio - ONE) * (ratio - ONE)
            cells[m] = ratio
        total += float(cost)
    return total


BETA_HALF = Divergence("beta_half", _beta_half_terms, exponent=2 / 3, weighted_denominator=True)
KL = Divergence("kl", _kl_terms, exponent=1, weighted_denominator=False)
ITAKURA_SAITO = Divergence(
    "itakura_saito", _itakura_saito_terms, exponent=0.5, weighted_denominator=True
)
HELLINGER = Divergence("hellinger", _hellinger_terms, exponent=2, weighted_denominator=False)
BY_COST = {each.cost: each for each in (BETA_HALF, KL, ITAKURA_SAITO, HELLINGER)}


def warm_up(
    data: np.ndarray, dictionary: np.ndarray, activations: np.ndarray, iterations: int
) -> None:
    """Hellinger updates that start every Newton and greedy method. Atoms end with unit sum."""
    for _ in alternate(HELLINGER, data, dictionary, activations, iterations, measure=False):
        pass
    normalize_atoms(dictionary, activations)
