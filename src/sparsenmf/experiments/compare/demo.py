"""Small stand-in data sets, one of each kind, that need no download."""

import numpy as np
from scipy.sparse import csc_array

from sparsenmf.experiments.compare.dataset import Dataset


def demo_digits() -> Dataset:
    from sparsenmf.data import demo

    images, digits = demo.demo_digits()
    pixels = np.arange(images[0].size).reshape(images[0].shape)
    return Dataset(images.reshape(len(images), -1).T, labels=digits.astype(str), pixels=pixels)


def demo_spectra() -> Dataset:
    """Noisy mixtures of three smooth spectra."""
    random, bands = np.random.default_rng(0), np.linspace(0, 1, 80)[:, None]
    spectra = 0.02 + np.exp(-(((bands - [0.2, 0.5, 0.8]) / [0.1, 0.15, 0.12]) ** 2))
    clean = spectra @ random.dirichlet([0.3] * 3, 600).T
    return Dataset(clean * random.lognormal(0, 0.1, clean.shape), true_atoms=spectra)


def demo_text() -> Dataset:
    """Documents that each draw most of their words from one of four topics."""
    random, classes = np.random.default_rng(0), np.arange(400) % 4
    topics = random.dirichlet([0.1] * 600, 4).T
    shares = 0.4 * np.eye(4)[classes] + 0.6 * random.dirichlet([0.5] * 4, 400)
    return Dataset(
        csc_array(random.poisson(40 * topics @ shares.T)),
        labels=np.array([f"topic {number + 1}" for number in classes]),
        feature_names=np.array([f"word {number + 1}" for number in range(600)]),
    )
