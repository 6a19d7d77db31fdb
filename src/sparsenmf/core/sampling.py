"""The first pass over streamed data: check it, and draw the sample that is held in memory.

A sample's chance follows its weight in the cost, and it is scaled up by as much as that chance is
small. The sample's cost is then a fair estimate of the whole's. One pass is enough, by the priority
sampling of Duffield, Lund and Thorup (2007).
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.core.checks import checked_peak, working_unit
from sparsenmf.core.problem import Problem
from sparsenmf.core.streamed_problem import Reading, StreamedProblem, in_unit, peak_of

# A larger sample gains little: so many samples for each atom, and cells for each of its entries.
_SAMPLES_AN_ATOM, _CELLS_AN_ENTRY = 500, 20
_LEAST_AN_ATOM = 10  # samples, whatever the memory allowed
_SLACK = 1.2  # of the limit; what is held is thinned out only beyond this


class Sample(NamedTuple):
    problem: Problem  # in the unit of all the data
    numbers: np.ndarray  # of its samples
    share: float  # its cost is about this share of the whole's
    mean: float  # of all cells, in that unit


class _Drawn(NamedTuple):
    values: Matrix
    numbers: np.ndarray
    sizes: np.ndarray
    priorities: np.ndarray
    cells: np.ndarray

    def above(self, threshold: float) -> "_Drawn":
        if len(kept := np.flatnonzero(self.priorities > threshold)) == len(self.numbers):
            return self
        return _Drawn(self.values[:, kept], *(each[kept] for each in self[1:]))


@dataclass(frozen=True)
class _Found:
    drawn: list[_Drawn]
    peak: float = 0.0
    total: float = 0.0

    def __add__(self, other: "_Found") -> "_Found":
        peak, total = max(self.peak, other.peak), self.total + other.total
        return _Found(self.drawn + other.drawn, peak, total)


def drawn_sample(
    problem: StreamedProblem, seed: int | None, rank: int | None = None, degree: float = 0.0
) -> Sample:
    """``degree`` is the cost's; below 1 all samples have the same chance, and none is scaled.

    Which samples are drawn does not depend on the blocks.
    """
    data, (features, samples) = problem.data, problem.data.shape
    entropy, degree = np.random.SeedSequence(seed).entropy, degree * (degree >= 1)
    enough = (_SAMPLES_AN_ATOM * rank, _CELLS_AN_ENTRY * rank * features) if rank else (samples, 0)
    found, threshold, least = _Found([]), 0.0, _LEAST_AN_ATOM * (rank or 1)
    with data.passing("checking"):
        for wave in data.stream.waves():
            work = partial(_survey, data.reading, entropy, degree, threshold)
            found += data.stream.visit(work, wave)
            threshold = max(threshold, _threshold(found.drawn, least, data.sample_cells, *enough))
            cells = [each.cells for each in found.drawn]
            kept = (each.cells[each.priorities > threshold].sum() for each in found.drawn)
            if sum(map(np.sum, cells)) > _SLACK * sum(kept):
                _thin_out(found.drawn, threshold)
    _thin_out(found.drawn, threshold)
    found.drawn.sort(key=lambda each: each.numbers[0])
    unit = working_unit(checked_peak(np.array([[found.peak]]), "data"))
    numbers, sizes = (np.concatenate([each[field] for each in found.drawn]) for field in (1, 2))
    share = len(numbers) / samples
    scales = (share * np.maximum(threshold / sizes, 1)) ** (1 / degree) if degree else 1.0
    values = _joined(found.drawn, np.broadcast_to(scales / unit, numbers.shape))
    held = replace(in_unit(values, 1.0), unit=unit)
    return Sample(problem.named(held), numbers, share, found.total / unit / features / samples)


def _survey(
    reading: Reading,
    entropy: Any,
    degree: float,
    threshold: float,
    stored: Matrix,
    first: int,
    _: None,
) -> tuple[_Found, None]:
    values = reading.values(stored, first)
    peak, count = peak_of(values), values.shape[1]
    block = in_unit(values, unit := working_unit(min(peak, 1e30))).data
    sums = block.sum(axis=0).astype(np.float64) * unit
    if degree == 2:
        squares = (
            block.power(2).sum(axis=0) if is_sparse(block) else np.einsum("ij,ij->j", block, block)
        )
        sizes = squares.astype(np.float64) * unit**2
    else:
        sizes = sums**degree
    sizes = np.maximum(sizes, 1e-200)
    chances = 1 - np.random.Generator(np.random.PCG64([entropy, 3]).advance(first)).random(count)
    cells = np.diff(block.indptr) + 1 if is_sparse(block) else np.full(count, len(block))
    drawn = _Drawn(values, first + np.arange(count), sizes, sizes / chances, cells)
    return _Found([drawn.above(threshold)], peak, float(sums.sum())), None


def _threshold(drawn: list[_Drawn], least: int, most_cells: int, samples: int, cells: int) -> float:
    """The priority of the first sample that is one too many, or 0."""
    priorities = np.concatenate([each.priorities for each in drawn])
    order = np.argsort(-priorities)
    held = np.cumsum(np.concatenate([each.cells for each in drawn])[order])
    enough = max(samples, int(np.searchsorted(held, cells)))
    count = max(min(int(np.searchsorted(held, most_cells, "right")), enough), least)
    return float(priorities[order[count]]) if count < len(order) else 0.0


def _thin_out(drawn: list[_Drawn], threshold: float) -> None:
    for place, each in enumerate(drawn):  # one at a time, so that none is held twice
        drawn[place] = each.above(threshold)
    drawn[:] = [each for each in drawn if len(each.numbers)]


def _joined(drawn: list[_Drawn], scales: np.ndarray) -> Matrix:
    if any(is_sparse(each.values) for each in drawn):
        import scipy.sparse

        parts = [scipy.sparse.csc_array(each.values) for each in drawn]
        values = scipy.sparse.hstack(parts, format="csc")
        values.data = (values.data * np.repeat(scales, np.diff(values.indptr))).astype(np.float32)
        return values
    values, end = np.empty((len(drawn[0].values), len(scales)), np.float32, order="F"), len(scales)
    while drawn:
        part = drawn.pop().values
        columns = slice(end - part.shape[1], end)
        np.multiply(part, scales[columns], out=values[:, columns], casting="same_kind")
        end = columns.start
    return values
