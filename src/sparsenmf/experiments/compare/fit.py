"""What a metric is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparsenmf.backends.exact import total_cost
from sparsenmf.core import reading
from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.objectives.costs import find_cost


@dataclass(frozen=True)
class Fit:
    """Factors in float64 whose atoms have unit length, so no metric sees how they were scaled.

    An atom that is zero or unused is zero in both factors.
    """

    data: Dataset
    dictionary: np.ndarray
    activations: np.ndarray
    # The data at the held-out cells, and what a fit that never saw them predicts there.
    held_out: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def of(cls, data: Dataset, dictionary: np.ndarray, activations: np.ndarray) -> "Fit":
        atoms = dictionary.astype(float)
        lengths = np.linalg.norm(atoms, axis=0) * activations.any(axis=1)
        return cls(data, atoms / np.where(lengths, lengths, np.inf), activations * lengths[:, None])

    def cost(self, name: str) -> float:
        """A divergence, as a share of the data's own sum of like powers."""
        size = np.power(self.data.values, find_cost(name).degree, dtype=float).sum()
        return float(total_cost(name, self.data.matrix, self.dictionary, self.activations) / size)

    @cached_property
    def clusters(self) -> np.ndarray:
        """As the library has them: each sample's atom of largest usage, or -1 if it uses none."""
        return reading.clusters(self.dictionary, self.activations)

    @cached_property
    def confusion(self) -> np.ndarray | None:
        """Samples by cluster and class, or None without labels. The last row is of no cluster."""
        if self.data.labels is None:
            return None
        classes, members = np.unique(self.data.labels, return_inverse=True)
        counts = np.zeros((len(self.activations) + 1, len(classes)))
        np.add.at(counts, (self.clusters, members), 1)
        return counts
