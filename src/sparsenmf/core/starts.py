"""The factors that a solver starts from."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sparsenmf.backends.matrices import Matrix, is_sparse, mean_of

Factors = tuple[np.ndarray, np.ndarray]
_LEAST_DRAW = np.float32(2**-24)
_LIFT = 1e-3  # of a mean, added since multiplicative updates never leave zero
_EXPLAINED = 1e-11  # of a sample's squared length; less is left only by rounding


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


def purest_samples(data: Matrix, count: int) -> list[int]:
    """Successive projection (Araujo and others, 2001), on samples scaled to unit sum.

    Each pick lies farthest from the span of the earlier ones. There are fewer than ``count`` if
    they already span the data.
    """
    if is_sparse(data):
        data = data.astype(np.float64)
        sums, squares = data.sum(axis=0), (data * data).sum(axis=0)
    else:
        sums = data.sum(axis=0, dtype=np.float64)
        squares = np.einsum("ij,ij->j", data, data, dtype=np.float64)
    scales = 1 / np.where(sums > 0, sums, 1) ** 2
    left, basis = squares.copy(), np.zeros((0, data.shape[0]))
    picks: list[int] = []
    while len(picks) < count and (is_open := left > _EXPLAINED * squares).any():
        picks.append(int((left * scales * is_open).argmax()))
        direction = _columns(data, picks[-1:])[:, 0]
        for _ in range(2):  # once leaves it off square where samples are nearly alike
            direction -= basis.T @ (basis @ direction)
        direction /= np.linalg.norm(direction)
        basis = np.vstack([basis, direction])
        if is_sparse(data):
            left -= (data.T @ direction) ** 2
        else:  # a product would copy the data to float64
            left -= np.einsum("ij,i->j", data, direction, dtype=np.float64) ** 2
    return picks


def _columns(data: Matrix, picks: list[int]) -> np.ndarray:
    return (data[:, picks].toarray() if is_sparse(data) else data[:, picks]).astype(np.float64)


def projection_start(data: Matrix, rank: int, seed: int | None) -> Factors:
    """The purest samples as atoms, with their least-squares activations cut off at zero.

    The seed matters only for atoms beyond the rank of the data, which are faint and random.
    """
    dictionary, activations = random_start(data, rank, seed)
    activations *= np.float32(_LIFT)
    if picks := purest_samples(data, rank):
        atoms = _columns(data, picks)
        atoms /= atoms.max(axis=0)
        usage = np.maximum((data.T @ np.linalg.pinv(atoms, 1e-5).T.astype(np.float32)).T, 0)
        dictionary[:, : len(picks)] = atoms + _LIFT * atoms.mean(axis=0)
        activations[: len(picks)] = usage + _LIFT * usage.mean()
    return dictionary, activations


STARTS: dict[str, Callable[..., Factors]] = {
    "random": random_start,
    "nndsvd": nndsvd_start,
    "nndsvda": partial(nndsvd_start, fill=1.0),
    "nndsvdar": partial(nndsvd_start, fill=0.01),
    "spa": projection_start,
}
