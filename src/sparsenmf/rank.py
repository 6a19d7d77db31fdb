"""Where pickles of release 0.1.0 look for their class."""

from sparsenmf.core.rank import RankSelection

__all__ = ["RankSelection"]
