"""A problem whose data stays on disk or in Dask, and the choice between that and reading it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.backends.sparse.layout import compressed, holding
from sparsenmf.backends.streamed.backend import Codes, Stream, Work
from sparsenmf.backends.streamed.registry import source_of, stream_over
from sparsenmf.backends.streamed.sources import Source
from sparsenmf.core import advice
from sparsenmf.core.checks import (
    MAX_CELLS,
    MAX_NONZEROS,
    checked_form,
    in_units,
    working_unit,
)
from sparsenmf.core.devices import checked_device
from sparsenmf.core.frames import is_annotated, names_of
from sparsenmf.core.preprocessing import Preprocessing, learn, statistics
from sparsenmf.core.problem import Problem, checked_problem
from sparsenmf.errors import InputError
from sparsenmf.solvers import Solver

SAMPLE_MB = 128
_BLOCKS_A_SAMPLE, _MOST_BLOCK_BYTES = 4, 2**25
_EXCERPT_CELLS, _LEAST_EXCERPT = 2**17, 64
_QUIET_SECONDS = 2  # a shorter pass shows no progress bar


class _BadCell(Exception):
    """Its feature, sample and value. Only the caller knows how to name the place."""


@dataclass(frozen=True, eq=False)
class Reading:
    """How a stored block becomes a problem in memory. It is sent to workers."""

    rows: np.ndarray | None = None  # the features to keep
    recipe: Preprocessing | None = None

    def values(self, stored: Matrix, first: int, checks: bool = True) -> Matrix:
        """Samples from number ``first`` on, in the user's units."""
        block: Matrix = compressed(stored, "data") if is_sparse(stored) else np.asarray(stored)
        block = block if self.rows is None else block[self.rows]
        cells = block.data if is_sparse(block) else block
        if checks and not (cells.min(initial=0) >= 0 and np.isfinite(cells.max(initial=0))):
            bad = ~((cells >= 0) & np.isfinite(cells))
            if is_sparse(block):
                feature, sample = (axis[bad.argmax()] for axis in block.tocoo().coords)
            else:
                sample, feature = np.unravel_index(bad.T.argmax(), bad.T.shape)
            row = feature if self.rows is None else self.rows[feature]
            raise _BadCell(int(row), first + int(sample), block[feature, sample])
        return self.recipe.apply(block) if self.recipe else block

    def problem(self, stored: Matrix, first: int, unit: float | None = None) -> Problem:
        """A unit shows that an earlier pass has checked the values."""
        block = self.values(stored, first, checks=unit is None)
        return in_unit(block, unit or working_unit(peak_of(block)))


def peak_of(block: Matrix) -> float:
    return float((block.data if is_sparse(block) else block).max(initial=0))


def in_unit(block: Matrix, unit: float) -> Problem:
    """A checked block as solvers take it. It is copied only if it must be."""
    cells = block.data if is_sparse(block) else block
    if unit != 1 or cells.dtype != np.float32 or not cells.flags.forc:
        cells = in_units(cells, unit, "F" if cells.strides[0] <= cells.strides[-1] else "C")
    cells = cells.view()
    cells.flags.writeable = False
    return Problem(holding(cells, block) if is_sparse(block) else cells, None, unit)


@dataclass(frozen=True, eq=False)
class Blocks:
    """What stands for a streamed problem's data."""

    stream: Stream
    sample_cells: int  # stored cells that may be held in memory
    reading: Reading = field(default_factory=Reading)

    @property
    def shape(self) -> tuple[int, int]:
        features, samples = self.stream.shape
        return features if self.reading.rows is None else len(self.reading.rows), samples

    @contextmanager
    def passing(self, what: str) -> Iterator[None]:
        """Around each pass: show its progress on a terminal, and name a bad cell's place."""
        shown = {"delay": _QUIET_SECONDS, "leave": False, "disable": None, "unit_scale": True}
        with tqdm(desc=what, total=self.shape[1], unit=" samples", **shown) as bar:
            self.stream.watch = bar.update
            try:
                yield
            except _BadCell as bad:
                raise self.stream.source.bad_cell(*bad.args) from None
            finally:
                self.stream.watch = None

    def total(self, what: str, work: Work, codes: Codes = None) -> Any:
        """One pass."""
        with self.passing(what):
            return self.stream.visit(work, self.stream.blocks, codes)


@dataclass(frozen=True, eq=False)
class StreamedProblem(Problem):
    """It has no weights, and its values are checked as they are read."""

    data: Blocks

    @cached_property
    def excerpt(self) -> Problem:
        count = max(_EXCERPT_CELLS // self.data.shape[0], _LEAST_EXCERPT)
        stream = self.data.stream
        with self.data.passing("reading"):
            stored = stream.source.read(slice(0, min(count, stream.edges[1])))
            return self.named(self.data.reading.problem(stored, 0))

    @property
    def factor_shape(self) -> tuple[int, ...]:
        features, samples = self.data.shape
        is_spread = self.data.stream.source.is_in_dask  # and so are the activations
        return features, min(samples, max(features, 10**5)) if is_spread else samples

    def named(self, problem: Problem) -> Problem:
        return replace(problem, feature_names=self.feature_names, preprocessing=self.preprocessing)

    def whole(self, reason: str) -> Problem:
        """In memory, where the ``reason`` allows no streaming."""
        source = self.data.stream.source
        refuse_if_too_large(source, reason)
        with self.data.passing("reading"):
            values = self.data.reading.values(source.whole(), 0)
        return replace(self.named(checked_problem(values)), sample_names=self.sample_names)

    def check_solver(self, method: Solver, options: dict[str, Any]) -> None:
        refuse_unstreamed(self, method)

    def _part(self, index: Any) -> "StreamedProblem":
        rows = self.data.reading.rows
        return self._reading(rows=index if rows is None else rows[index])

    def _reading(self, **changes: Any) -> "StreamedProblem":
        reading = replace(self.data.reading, **changes)
        data = replace(self.data, reading=reading)
        return replace(self, data=data, preprocessing=reading.recipe)

    def preprocessed(self, recipe: str | Preprocessing) -> "StreamedProblem":
        if recipe == "log":  # it learns nothing from the values
            recipe = learn("log", statistics(self.excerpt.data))
        elif isinstance(recipe, str):
            recipe = learn(recipe, self.data.total(recipe, partial(_statistics, self.data.reading)))
        return self._reading(recipe=recipe)

    def _measured(self, cost: str | float, atoms: np.ndarray, activations: Any) -> Sequence[float]:
        work = partial(_measure, self.data.reading, cost, atoms)
        with using_threads(None):
            return self.data.total("measuring", work, self.data.stream.parts(activations))

    def cost(self, cost: str | float, dictionary: np.ndarray, activations: np.ndarray) -> float:
        return float(self._measured(cost, dictionary, activations)[0])

    def residual_share(self, dictionary: np.ndarray, activations: np.ndarray) -> float:
        cost, energy = self._measured("euclidean", dictionary, activations)
        return math.sqrt(2 * cost / (energy or math.inf))

    def total_weight(self) -> float:
        return float(self.known_cells())


def _statistics(reading: Reading, stored: Matrix, first: int, _: None) -> tuple[np.ndarray, None]:
    return statistics(reading.values(stored, first)), None


def _measure(
    reading: Reading, cost: str | float, atoms: np.ndarray, stored: Matrix, first: int, codes: Any
) -> tuple[np.ndarray, None]:
    block = reading.problem(stored, first)
    energy = 2 * block.backend.energy * block.unit**2
    return np.array([block.cost(cost, atoms, codes), energy]), None


def refuse_if_too_large(source: Source, reason: str) -> None:
    limit, cells = (MAX_NONZEROS, "non-zero cells") if source.is_sparse else (MAX_CELLS, "cells")
    if source.has_more_than(limit):
        raise InputError(
            f"{reason} needs all the data in memory, and this has more than {limit:,} {cells}. "
            "The solvers hals and beta stream such data, on the CPU and with no weights or missing "
            "values. Or fit a part of the samples, and encode all with that dictionary."
        )


def refuse_unstreamed(problem: Problem, method: Solver) -> None:
    """Before any pass: a solver that would have to hold too much, in order to learn atoms."""
    if isinstance(problem, StreamedProblem) and not method.streams:
        refuse_if_too_large(problem.data.stream.source, f"The solver {method.name}")


def obstacle(weights: Any, missing: str, device: str) -> str | None:
    """What keeps data from being streamed under any solver."""
    if weights is not None or missing != "error":
        return "A fit with weights or missing values"
    return None if device == "cpu" else f"The device {device}"


def sample_cells(source: Source, sample_mb: Any) -> int:
    sample_mb = SAMPLE_MB if sample_mb is None else sample_mb
    if isinstance(sample_mb, bool) or not (isinstance(sample_mb, Real) and 0 < sample_mb < 1e12):  # type: ignore[operator]
        raise InputError(f"sample_mb must be a number above 0, not {sample_mb!r}.")
    return math.ceil(float(sample_mb) * 1e6 / source.cell_bytes)


def streamed_problem(
    source: Source, sample_mb: float | None, on_dask: bool = False, rows: np.ndarray | None = None
) -> StreamedProblem:
    cells = sample_cells(source, sample_mb)
    size = max(min(cells // _BLOCKS_A_SAMPLE, _MOST_BLOCK_BYTES // source.cell_bytes), 1)
    stream = stream_over(source, size, on_dask)
    if slowness := source.slowness(stream.edges):
        advice.warn(slowness)
    return StreamedProblem(Blocks(stream, cells, Reading(rows)), None, 1.0)


def opened(
    data: Any, by_rows: bool, sample_mb: float | None, weights: Any, missing: str, device: str
) -> Any:
    """A ``StreamedProblem`` for large data on disk or in Dask, and else the data, in memory."""
    annotated = is_annotated(data)
    source = source_of(data.X if annotated else data, by_rows or annotated)
    if source is None:
        return data
    checked_form(source, "data")
    reason = obstacle(weights, missing, checked_device(device))
    if not reason and source.has_more_than(sample_cells(source, sample_mb)):
        samples, features = names_of(data)
        problem = streamed_problem(source, sample_mb)
        return replace(problem, feature_names=features, sample_names=samples)
    if reason:
        refuse_if_too_large(source, reason)
    matrix = source.whole().T if source.by_rows else source.whole()
    return type(data)(matrix, data.obs[[]], data.var[[]]) if annotated else matrix


def problem_for(
    data: Any, sample_mb: float | None, weights: Any, missing: str, device: str
) -> Problem:
    """``checked_problem`` for data that may lie anywhere."""
    data = opened(data, False, sample_mb, weights, missing, device)
    return data if isinstance(data, Problem) else checked_problem(data, weights, missing, device)
