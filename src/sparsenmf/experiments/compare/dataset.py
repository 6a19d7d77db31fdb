"""A data set as the jobs pass it on: a matrix, and what else is known of it."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.files import load_arrays, save_arrays


@dataclass(frozen=True)
class Dataset:
    matrix: Any  # features x samples: an array, or a SciPy sparse one
    labels: np.ndarray | None = None  # each sample's class, as text
    true_atoms: np.ndarray | None = None  # features x atoms
    feature_names: np.ndarray | None = None
    pixels: np.ndarray | None = None  # height x width: the feature at each place of an image

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.matrix, "nnz")

    @property
    def values(self) -> np.ndarray:
        """The stored cells."""
        return self.matrix.data if self.is_sparse else self.matrix

    @property
    def has_zeros(self) -> bool:
        return bool(np.count_nonzero(self.values) < np.prod(self.matrix.shape, dtype=float))

    def save(self, path: Path) -> None:
        known = {each.name: getattr(self, each.name) for each in fields(self)}
        if self.is_sparse:
            matrix = self.matrix.tocsc()
            known |= {"matrix": matrix.data, "shape": matrix.shape}
            known |= {"indices": matrix.indices, "starts": matrix.indptr}
        known["matrix"] = np.asfortranarray(known["matrix"], np.float32)
        save_arrays(path, **{name: value for name, value in known.items() if value is not None})

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        stored = load_arrays(path, "matrix")
        if "shape" in stored:
            from scipy.sparse import csc_array

            arrays = tuple(stored.pop(name) for name in ("matrix", "indices", "starts"))
            stored["matrix"] = csc_array(arrays, tuple(stored.pop("shape")))
        return cls(**stored)
