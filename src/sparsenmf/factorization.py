"""Where pickles of release 0.1.0 look for their class."""

from sparsenmf.core.result import Factorization

__all__ = ["Factorization"]
