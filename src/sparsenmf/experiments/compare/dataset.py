"""A data set as the jobs pass it on: a matrix, and what else is known of it."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import is_sparse
from sparsenmf.files import load_arrays, save_arrays

TRUTHS = ("labels", "true_atoms", "true_activations")
SIDE = "side."  # before the name of a side array, where it stands among other names
_PARTS = ("indices", "indptr", "shape")  # of a sparse matrix, beside its values


@dataclass(frozen=True)
class Dataset:
    matrix: Any  # features x samples: an array, or a SciPy sparse one
    labels: np.ndarray | None = None  # each sample's class, as text
    true_atoms: np.ndarray | None = None  # features x atoms
    feature_names: np.ndarray | None = None
    pixels: np.ndarray | None = None  # height x width: the feature at each place of an image
    true_activations: np.ndarray | None = None  # atoms x samples
    side: dict[str, Any] = field(default_factory=dict)  # arrays for the solvers that ask
    recipe: dict[str, Any] = field(default_factory=dict)  # of a planted set, which this is one of

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.matrix)

    @property
    def values(self) -> np.ndarray:
        """The stored cells."""
        return self.matrix.data if self.is_sparse else self.matrix

    @property
    def has_zeros(self) -> bool:
        return bool(np.count_nonzero(self.values) < np.prod(self.matrix.shape, dtype=float))

    def save(self, path: Path) -> None:
        known = {each.name: getattr(self, each.name) for each in fields(self)}
        known |= {SIDE + name: array for name, array in known.pop("side").items()}
        known["recipe"] = json.dumps(self.recipe)
        for name in [name for name, value in known.items() if is_sparse(value)]:
            matrix = known[name].tocsc()
            known |= {f"{name}:{part}": getattr(matrix, part) for part in _PARTS}
            known[name] = matrix.data
        known["matrix"] = np.asfortranarray(known["matrix"], np.float32)
        save_arrays(path, **{name: value for name, value in known.items() if value is not None})

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        stored: dict[str, Any] = load_arrays(path, "matrix")
        for name in [name for name in stored if f"{name}:shape" in stored]:
            from scipy.sparse import csc_array

            *places, shape = (stored.pop(f"{name}:{part}") for part in _PARTS)
            stored[name] = csc_array((stored[name], *places), tuple(shape))
        names = [name for name in stored if name.startswith(SIDE)]
        side = {name.removeprefix(SIDE): stored.pop(name) for name in names}
        stored |= {"side": side, "recipe": json.loads(stored["recipe"].item())}
        return cls(**stored)
