"""The pooled-parts features, with the controls and ablations that explain their error."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sparsenmf.core.factorization import factorize
from sparsenmf.experiments.digits.beyond.parts import pooled_codes, sample_patches, unit_rows

Source = Literal["sparse_nmf", "plain_nmf", "sampled", "random", "pca"]


@dataclass(frozen=True)
class Pixels:
    """The canvas itself, normalised as the pooled codes are."""

    straighten: bool = True
    root: bool = True

    def describe(self, canvases: np.ndarray, train: np.ndarray, seed: list[int]) -> np.ndarray:
        return _normalised(canvases, self.root)


@dataclass(frozen=True)
class PooledParts:
    """Parts found in patches of the training canvases, matched everywhere, and pooled."""

    parts: int
    patch_side: int
    patches: int
    max_atoms: int
    threshold: float
    grid: int
    source: Source = "sparse_nmf"
    straighten: bool = True
    root: bool = True

    def describe(self, canvases: np.ndarray, train: np.ndarray, seed: list[int]) -> np.ndarray:
        """One row of features a canvas. Only the canvases ``train`` shape the parts."""
        parts = self.find_parts(canvases[train], np.random.default_rng(seed))
        return _normalised(pooled_codes(canvases, parts, self.threshold, self.grid), self.root)

    def find_parts(self, canvases: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """The parts, one a column."""
        patches = sample_patches(canvases, self.patch_side, self.patches, generator)
        seed = int(generator.integers(2**32))
        match self.source:
            case "sparse_nmf":
                # Pursuit has already fitted the activations: more updates only cost time.
                return factorize(
                    patches,
                    self.parts,
                    "nmf_l0",
                    seed,
                    tolerance=0,
                    max_atoms=self.max_atoms,
                    updates=2,
                ).dictionary
            case "plain_nmf":
                return factorize(
                    patches, self.parts, "multiplicative", seed, tolerance=0
                ).dictionary
            case "sampled":
                return generator.choice(patches, self.parts, axis=1)
            case "random":
                return generator.random((len(patches), self.parts))
            case "pca":  # Codes are rectified, so each axis enters with both signs.
                axes = np.linalg.eigh(np.cov(patches)).eigenvectors[:, -((self.parts + 1) // 2) :]
                return np.hstack([axes, -axes])


Method = Pixels | PooledParts


def controls(candidate: PooledParts) -> dict[str, Method]:
    """The same preprocessing with no NMF.

    Random and PCA parts take the settings that suit them best on USPS training images; under
    the candidate's own they do worse, which would flatter it.
    """
    return {
        "straightened_pixels": Pixels(),
        "pooled_pca_parts": replace(candidate, source="pca", parts=32, threshold=0),
        "pooled_random_parts": replace(candidate, source="random", threshold=0.95),
        "pooled_sampled_patches": replace(candidate, source="sampled"),
    }


def ablations(candidate: PooledParts) -> dict[str, Method]:
    """The candidate with one thing changed."""
    return {
        "no_straightening": replace(candidate, straighten=False),
        "no_threshold": replace(candidate, threshold=0),
        "no_square_root": replace(candidate, root=False),
        "plain_nmf_parts": replace(candidate, source="plain_nmf"),
        "quarter_of_the_parts": replace(candidate, parts=max(1, candidate.parts // 4)),
        "one_pool": replace(candidate, grid=1),
    }


def _normalised(amounts: np.ndarray, root: bool) -> np.ndarray:
    """With the root, Euclidean distance between rows is Hellinger distance between amounts."""
    return unit_rows(np.sqrt(amounts) if root else amounts)
