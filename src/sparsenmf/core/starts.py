"""The factors that a solver starts from."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sparsenmf.backends.matrices import Matrix, mean_of

Factors = tuple[np.ndarray, np.ndarray]
_LEAST_DRAW = np.float32(2**-24)


def random_start(data: Matrix, rank: int, seed: int | None) -> Factors:
    """Positive uniform factors whose product has the data's mean."""
    generator = np.random.default_rng(seed)
    dictionary = generator.random((rank, data.shape[0]), np.float32).T
    activations = generator.random((rank, data.shape[1]), np.float32)
    dictionary += _LEAST_DRAW
    activations += _LEAST_DRAW
    activations *= np.float32(4 * mean_of(data) / rank)
    return dictionary, activations


def flat_activations(data: Matrix, dictionary: np.ndarray) -> np.ndarray:
    """Equal activations that give each sample its own sum."""
    level = data.sum(axis=0) / (dictionary.sum() or 1)
    return np.tile(level.astype(np.float32), (dictionary.shape[1], 1))


def nndsvd_start(data: Matrix, rank: int, seed: int | None, fill: float = 0.0) -> Factors:
    """Boutsidis and Gallopoulos's start: the larger signed part of each singular pair.

    A hundredth of a random start is added, since multiplicative updates never leave zero.
    Atoms beyond the smaller side of the data have only that. With ``fill``, zeros become that
    share of their atom's or row's mean.
    """
    from sklearn.utils.extmath import randomized_svd

    dictionary, activations = random_start(data, rank, seed)
    dictionary /= 100
    activations /= 100
    state = int(np.random.default_rng(seed).integers(2**32))
    lefts, strengths, rights = randomized_svd(data, min(rank, *data.shape), random_state=state)
    for k, (left, right) in enumerate(zip(lefts.T, rights, strict=True)):
        parts = [(np.maximum(sign * left, 0), np.maximum(sign * right, 0)) for sign in (1, -1)]
        atom, usage = max(parts, key=lambda part: np.prod([np.linalg.norm(v) for v in part]))
        for vector in (atom, usage):
            vector[vector == 0] = fill * vector.mean()
        if peak := atom.max():
            dictionary[:, k] += atom / peak
            activations[k] += usage * strengths[k] * peak
    return dictionary, activations


STARTS: dict[str, Callable[..., Factors]] = {
    "random": random_start,
    "nndsvd": nndsvd_start,
    "nndsvda": partial(nndsvd_start, fill=1.0),
    "nndsvdar": partial(nndsvd_start, fill=0.01),
}
