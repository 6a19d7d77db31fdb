"""Where the manual of 0.2.0 says that ``Weights`` is."""

from sparsenmf.objectives.weights import Weights

__all__ = ["Weights"]
