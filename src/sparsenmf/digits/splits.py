"""The random draws of one run, which every solver and constraint shares."""

import numpy as np

from sparsenmf.errors import InputError


def draw_split(
    labels: np.ndarray, train: int, test: int, seed: int, run: int
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of ``train`` training and ``test`` other images of each class, class by class."""
    generator = np.random.default_rng([run, seed])
    orders = []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if len(members) < train + test:
            raise InputError(
                f"Class {str(label)!r} has {len(members)} images, and digits.train + digits.test "
                f"asks for {train + test}. Lower those settings or add images."
            )
        orders.append(generator.permutation(members)[: train + test])
    drawn = np.stack(orders)
    return drawn[:, :train].ravel(), drawn[:, train:].ravel()


def draw_start(
    features: int, samples: int, rank: int, seed: int, run: int
) -> tuple[np.ndarray, np.ndarray]:
    """A starting dictionary and activations, uniform on (0, 1]."""
    generator = np.random.default_rng([run, seed, rank])
    dictionary = 1 - generator.random((rank, features), dtype=np.float32)
    activations = 1 - generator.random((samples, rank), dtype=np.float32)
    return dictionary.T, activations.T
