"""Choose the backend for some data. Only the one that is used gets loaded."""

from importlib import import_module

from sparsenmf.backends.base import Backend
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.objectives.weights import Weights


def backend_for(data: Matrix, weights: Weights | None = None, device: str = "cpu") -> Backend:
    folder = device if device != "cpu" else "sparse" if is_sparse(data) else "dense"
    return import_module(f"sparsenmf.backends.{folder}.backend").BACKEND(data, weights)
