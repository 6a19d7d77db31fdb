"""Passes over a source's blocks, one at a time, in this process."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.backends.streamed.sources import Source

# From a block, its first sample's number and its activations, a result that ``+`` adds to the
# other blocks', and new activations or None. It must pickle, and must not change its arguments.
Work = Callable[[Matrix, int, Any], tuple[Any, np.ndarray | None]]
Codes = Any  # all the activations, as the stream keeps them


class Stream:
    """``watch`` gets the number of samples after each piece of work."""

    def __init__(self, source: Source, block_cells: int) -> None:
        self.source, self.shape = source, source.shape
        self.edges = source.edges(block_cells)
        self.blocks = range(len(self.edges) - 1)
        self.watch: Callable[[int], object] | None = None

    def samples_in(self, blocks: Sequence[int]) -> int:
        return sum(self.edges[block + 1] - self.edges[block] for block in blocks)

    def rounds(self, most: int) -> list[Sequence[int]]:
        """Groups of blocks, each spread over all the data, to be visited in turn."""
        count = min(most, len(self.blocks))
        return [self.blocks[first::count] for first in range(count)]

    def waves(self) -> Iterator[Sequence[int]]:
        """Groups of blocks, for work that what the earlier groups found makes smaller."""
        return ([block] for block in self.blocks)

    def zeros(self, rank: int) -> Codes:
        return np.zeros((rank, self.shape[1]), np.float32)

    def joined(self, codes: Codes, rank: int) -> Any:
        """As an array, rank x samples, that lies where the data does."""
        return codes

    def parts(self, activations: Any) -> Codes:
        """The reverse of ``joined``."""
        return activations

    def visit(self, work: Work, blocks: Sequence[int], codes: Codes = None) -> Any:
        """The sum of the results, in a fixed order. ``codes`` change in place."""
        total = None
        for block in blocks:
            samples = slice(self.edges[block], self.edges[block + 1])
            own = None if codes is None else codes[:, samples]
            result, new = work(self.source.read(samples), samples.start, own)
            if new is not None:
                codes[:, samples] = new
            total = result if total is None else total + result
            if self.watch:
                self.watch(samples.stop - samples.start)
        return total
