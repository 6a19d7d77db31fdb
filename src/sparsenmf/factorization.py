"""Where pickles of release 0.1.0 look for their class."""

from sparsenmf.core.factorization import Factorization

__all__ = ["Factorization"]
