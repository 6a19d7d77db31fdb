"""Matrices with known factors. docs/compare.md explains the settings."""

import numpy as np

from sparsenmf.experiments.compare.dataset import Dataset

_STREAM = 1  # keeps these draws apart from those of the start with the same seed


def planted(
    seed: int,
    features: int,
    samples: int,
    rank: int,
    noise: str,
    snr_db: float,
    dictionary_sparsity: float,
    activation_sparsity: float,
    purity: float,
) -> Dataset:
    """A seed's factors do not depend on the noise, so the points of a sweep are paired."""
    random = np.random.default_rng([seed, _STREAM])
    atoms = random.random((features, rank)) * _support(random, features, rank, dictionary_sparsity)
    atoms /= atoms.sum(axis=0)
    shares = _shares(random, _support(random, rank, samples, activation_sparsity), purity)
    clean = atoms @ shares
    matrix = _noisy(random, clean / clean.mean(), noise, 10 ** (snr_db / 10))
    return Dataset(np.asfortranarray(matrix, np.float32), true_atoms=atoms, true_activations=shares)


def kept_count(length: int, sparsity: float) -> int:
    """How many entries of a vector are not zero."""
    return max(round(length * (1 - sparsity)), 1)


def _support(random: np.random.Generator, rows: int, columns: int, sparsity: float) -> np.ndarray:
    return random.random((rows, columns)).argsort(axis=0) < kept_count(rows, sparsity)


def _shares(random: np.random.Generator, support: np.ndarray, purity: float) -> np.ndarray:
    """Uniform on the simplex. No share is above ``purity``, and each atom reaches it once."""
    rank, samples = support.shape
    count = support[:, 0].sum()
    shares = random.exponential(size=support.shape) * support
    for atom, sample in enumerate(random.permutation(samples)[:rank]):
        support[:, sample] = np.roll(np.arange(rank) < count, atom)
        shares[:, sample] = np.arange(rank) == atom
    shares /= shares.sum(axis=0)
    # A sample that is too pure moves toward the equal mix of its own atoms.
    excess = shares.max(axis=0) - 1 / count
    kept = np.minimum((purity - 1 / count) / np.maximum(excess, 1e-12), 1)
    return kept * shares + (1 - kept) * support / count


def _noisy(random: np.random.Generator, clean: np.ndarray, noise: str, ratio: float) -> np.ndarray:
    """``clean`` has mean 1, and ``ratio`` is its energy over that expected of the noise."""
    power = np.mean(clean**2)
    if noise == "poisson":
        return random.poisson(clean * ratio / power)
    if noise == "gamma":
        return clean * random.gamma(ratio, 1 / ratio, clean.shape)
    if noise == "gaussian":
        return np.maximum(random.normal(clean, np.sqrt(power / ratio)), 0)
    return clean
