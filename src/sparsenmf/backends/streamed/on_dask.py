"""The same passes as Dask tasks, on whatever scheduler is active.

Every task is a pure function of others, so Dask can make again what a lost worker held. The groups
and the order of the sums follow from the chunks alone, so the workers change no result.
"""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import pairwise
from operator import add, getitem
from typing import Any

import dask
import dask.array
import numpy as np
import scipy.sparse

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.backends.streamed.backend import Codes, Stream, Work
from sparsenmf.backends.streamed.sources import Source

_FAN_IN = 8  # results that one task adds up
_LARGEST_BLOCK = 2**28  # cells


class Chunked(Source):
    """A Dask array of NumPy or SciPy chunks. Its blocks are its own, less the empty ones."""

    is_in_dask = True

    def __init__(self, array: Any, by_rows: bool) -> None:
        if math.isnan(array.size):  # as after a mask
            array = array.copy().compute_chunk_sizes()
        super().__init__(array.shape, array.dtype, by_rows)
        self._array, self.is_sparse = array, is_sparse(dask.array.utils.meta_from_array(array))

    @cached_property
    def pieces(self) -> list[list[Any]]:
        """The chunks of each block."""
        grid, sizes = self._array.to_delayed(), self._array.chunks[not self.by_rows]
        blocks = zip(grid if self.by_rows else grid.T, sizes, strict=True)
        return [list(chunks) for chunks, size in blocks if size]

    @cached_property
    def _futures(self) -> dict[int, Any]:
        """For each block that has one, the persisted chunk from which it is made."""
        held = {key: value for key, value in self._array.dask.items() if hasattr(value, "client")}
        graph, found = dict(self.pieces[0][0].dask) if held else {}, {}
        for block, chunks in enumerate(self.pieces if held else ()):
            key = chunks[0].key
            while key not in held:
                if len(needs := set(getattr(graph.get(key), "dependencies", ())) - {key}) != 1:
                    break
                key = needs.pop()
            if key in held:
                found[block] = held[key]
        return found

    def holders(self, blocks: Sequence[int]) -> dict[int, list[str]]:
        """The workers that now hold each of these blocks, if it is persisted."""
        futures = {block: self._futures[block] for block in blocks if block in self._futures}
        wanted = list(futures.values())
        places = wanted[0].client.who_has(wanted) if wanted else {}
        return {block: list(places.get(each.key, ())) for block, each in futures.items()}

    def has_more_than(self, cells: float) -> bool:
        if not (self.is_sparse and super().has_more_than(cells)):
            return super().has_more_than(cells)
        found = 0
        for wave in _waves(len(self.pieces)):
            chunks = (chunk for block in wave for chunk in self.pieces[block])
            if (found := found + sum(dask.compute(*(chunk.size for chunk in chunks)))) > cells:
                return True
        return False

    def edges(self, cells: int) -> list[int]:
        return np.unique(np.cumsum([0, *self._array.chunks[not self.by_rows]])).tolist()

    def read(self, samples: slice) -> Matrix:
        edges = pairwise(self.edges(0))
        wanted = [
            (chunks, slice(max(samples.start - first, 0), samples.stop - first))
            for chunks, (first, end) in zip(self.pieces, edges, strict=True)
            if first < samples.stop and samples.start < end
        ]
        parts = dask.compute(*(dask.delayed(_cut)(self.by_rows, *each) for each in wanted))
        return scipy.sparse.hstack(parts) if any(map(is_sparse, parts)) else np.hstack(parts)

    def slowness(self, edges: list[int]) -> str | None:
        longest, axis = max(np.diff(edges)), int(not self.by_rows)
        fix = f"Use data.rechunk({{{axis}: 'auto', {1 - axis}: -1}}), or store it in such chunks."
        if not self.is_sparse and longest * self.shape[0] > _LARGEST_BLOCK:
            return f"A worker must hold all features of {longest:,} samples at once. {fix}"
        if len(self.pieces[0]) > 1:
            return f"The features of a sample lie in several chunks, which must travel. {fix}"
        return None


class DaskStream(Stream):
    """Workers open any other source themselves, so it must pickle."""

    def __init__(self, source: Source, block_cells: int) -> None:
        super().__init__(source, block_cells)
        self._reader = None if isinstance(source, Chunked) else _shared(source)

    def rounds(self, most: int) -> list[Sequence[int]]:
        """Few, since workers wait for each other after each."""
        return super().rounds(min(most, round(len(self.blocks) ** (1 / 3))))

    def waves(self) -> Iterator[Sequence[int]]:
        return _waves(len(self.blocks))

    def zeros(self, rank: int) -> Codes:
        sizes, holders = np.diff(self.edges), self._holders(self.blocks)
        return _beside(
            holders, self.blocks, lambda b: dask.delayed(np.zeros)((rank, sizes[b]), "f4")
        )

    def joined(self, codes: Codes, rank: int) -> Any:
        sized = zip(codes, np.diff(self.edges).tolist(), strict=True)
        parts = [dask.array.from_delayed(part, (rank, size), np.float32) for part, size in sized]
        return dask.array.concatenate(parts, axis=1)

    def parts(self, activations: Any) -> Codes:
        chunks = -1, tuple(np.diff(self.edges).tolist())
        return list(dask.array.asarray(activations).rechunk(chunks).to_delayed()[0])

    def visit(self, work: Work, blocks: Sequence[int], codes: Codes = None) -> Any:
        shared, beside = _shared(work), partial(_beside, self._holders(blocks))
        tasks = beside(blocks, lambda b: self._task(shared, b, codes and codes[b]))
        pairs = dict(zip(blocks, tasks, strict=True))
        results = beside(blocks, lambda b: dask.delayed(getitem)(pairs[b], 0))
        while len(results) > 1:
            runs = (results[first : first + _FAN_IN] for first in range(0, len(results), _FAN_IN))
            results = [dask.delayed(reduce)(add, run) for run in runs]
        coded = blocks if codes else ()
        new = beside(coded, lambda b: dask.delayed(_new_codes)(pairs[b], codes[b]))
        with warnings.catch_warnings():
            # Scattered atoms, which it advises, could not be made again after a worker's death.
            warnings.filterwarnings("ignore", "Sending large graph")
            total, *new = dask.persist(results[0], *new)
        for block, part in zip(blocks, new, strict=False):
            codes[block] = part
        found = total.compute()
        if self.watch:
            self.watch(self.samples_in(blocks))
        return found

    def _holders(self, blocks: Sequence[int]) -> dict[int, list[str]]:
        return self.source.holders(blocks) if isinstance(self.source, Chunked) else {}

    def _task(self, work: Any, block: int, codes: Any) -> Any:
        first, end = self.edges[block : block + 2]
        if isinstance(self.source, Chunked):
            chunks = self.source.pieces[block]
            return dask.delayed(_on_chunks)(work, self.source.by_rows, chunks, first, codes)
        return dask.delayed(_on_file)(work, self._reader, first, end, codes)


def _beside(
    holders: dict[int, list[str]], blocks: Sequence[int], make: Callable[[int], Any]
) -> list[Any]:
    """A task for each block, on the worker that holds it, for as long as that worker lives.

    Left alone, the scheduler also considers workers that hold only the atoms, and sends the chunk
    to one with a shorter queue.
    """
    tasks = []
    for block in blocks:
        workers = holders.get(block)
        wish: dict[str, Any] = {"workers": workers, "allow_other_workers": True} if workers else {}
        with dask.annotate(**wish):
            tasks.append(make(block))
    return tasks


def _shared(value: Any) -> Any:
    """One task's result, so that it goes once to each worker. Dask does not look inside it."""
    return dask.delayed(partial(getitem, [value], 0), name=None, pure=False, traverse=False)()


def _new_codes(pair: tuple[Any, np.ndarray | None], old: np.ndarray) -> np.ndarray:
    return old if pair[1] is None else pair[1]


def _on_chunks(work: Work, by_rows: bool, chunks: list[Matrix], first: int, codes: Any) -> Any:
    with using_threads(1):
        return work(_block(by_rows, chunks), first, codes)


def _on_file(work: Work, source: Source, first: int, end: int, codes: Any) -> Any:
    with using_threads(1):
        return work(source.read(slice(first, end)), first, codes)


def _block(by_rows: bool, chunks: list[Matrix]) -> Matrix:
    parts = [chunk.T if by_rows else chunk for chunk in chunks]
    if len(parts) == 1:
        return parts[0]
    return scipy.sparse.vstack(parts) if any(map(is_sparse, parts)) else np.vstack(parts)


def _cut(by_rows: bool, chunks: list[Matrix], samples: slice) -> Matrix:
    block = _block(by_rows, chunks)
    return (block.tocsc() if is_sparse(block) else block)[:, samples]


def _waves(count: int) -> Iterator[Sequence[int]]:
    """Each as large as all before it, in a fixed shuffle, so that those say what to expect."""
    order, first = np.random.default_rng(0).permutation(count).tolist(), 0
    while first < count:
        yield sorted(order[first : (first := max(2 * first, 2))])
