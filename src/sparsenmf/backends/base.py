"""The passes over the data that every backend offers. Loops reach the data through these alone.

A pass works through blocks of samples, in a fixed order, and hands each to a ``step`` of the loop.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from sparsenmf.backends.matrices import Matrix, floor_under, mean_of
from sparsenmf.objectives.bound import Array
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.weights import Weights

T = TypeVar("T")


class Terms(NamedTuple):
    """Of a multiplicative update of the atoms. The denominators may be one row for all."""

    numerators: Array
    denominators: Array
    cost: float


class System(NamedTuple):
    """What least squares needs beside the data, to improve a factor (rank x length)."""

    other: Array  # the factor that stays, rank x features
    groups: Sequence[tuple[slice, Array]]  # columns, with the Gram matrix of ``other`` for them
    slopes: Array | None  # of the penalties, in the factor's shape
    ridge: Array  # their curvature, rank x rank
    held: int = 0  # so many first rows of the factor stay as they are


class SampleStep(Protocol):
    """A named tuple of settings, whose method is compiled. For a GPU it needs a second method,
    ``run_on_arrays(newton_sweep, levels, dictionary, codes)``."""

    def run(self, cost: Cost, levels: Array, atoms: Array, sums: Array, codes: Array) -> float:
        """Change ``codes`` in place. They, the levels and the atoms are rows."""


class Backend(ABC):
    """Read-only float32 data, features x samples, and its weights. Set-up waits for first use."""

    def __init__(self, data: Matrix, weights: Weights | None = None) -> None:
        self.data, self.weights, self.shape = data, weights, data.shape
        self._copies: dict[Any, Any] = {}

    @cached_property
    def mean(self) -> float:
        return mean_of(self.data)

    @cached_property
    def floor(self) -> np.float32:
        """The least value of a model's cell. It lies far below every positive cell of the data."""
        return floor_under(self.data, self.mean)

    @property
    def peak(self) -> float:
        return float(self.data.max())

    @property
    @abstractmethod
    def energy(self) -> float:
        """Half the sum of the squared cells."""

    @property
    @abstractmethod
    def filled(self) -> int:
        """How many cells are not zero."""

    @property
    def turned(self) -> Self:
        """The transpose, on which a step on the activations is a step on the atoms."""
        return self._kept("turned", self._turned)

    def parts(self, count: int) -> tuple[Any, list[Self]]:
        """A fixed shuffle of the samples, and backends for ``count`` runs of it."""
        if count == 1:
            return slice(None), [self]
        shuffled = np.random.default_rng(0).permutation(self.shape[1])
        picks = [np.sort(part) for part in np.array_split(shuffled, count)]
        return np.concatenate(picks), self._kept(count, lambda: self._parts(picks))

    def _kept(self, name: Any, make: Callable[[], T]) -> T:
        """Refits reuse the latest rearrangement of the data. Keeping more would cost memory."""
        if name not in self._copies:
            self._copies.clear()
            self._copies[name] = make()
        return self._copies[name]

    @abstractmethod
    def _turned(self) -> Self: ...

    @abstractmethod
    def _parts(self, picks: list[np.ndarray]) -> list[Self]: ...

    @abstractmethod
    def every(self, stride: int) -> Self:
        """Evenly spaced samples."""

    @abstractmethod
    def placed(self, array: Array) -> Array:
        """An array on the device where this backend wants its factors."""

    @abstractmethod
    def pick(self, compiled: Any, arrays: Any, sparse: Any = None) -> Any:
        """Of the forms in which a loop has written a step, the one that runs here."""

    @abstractmethod
    def product(self, factor: Array) -> Array:
        """``factor @ data``."""

    @abstractmethod
    def overlap(self, atoms: Array, activations: Array) -> float:
        """The sum of data x model, given float64 factors (rank x length)."""

    @abstractmethod
    def visit_products(
        self, atoms: Array, activations: Array, step: Callable | None, learn: bool = True
    ) -> list[Array]:
        """Call ``step(A'S, X)`` to change each block of X. With ``learn``, return XX' and XS'."""

    @abstractmethod
    def sweep(self, system: System, start: Array, sweeps: int, step: Callable) -> float:
        """Coordinate descent on least squares. ``step(first column, x)`` takes each new block.

        Returns the cost with the system's penalties; without weights, less the data's energy.
        """

    def rows(self, cost: Cost, length: int, rank: int) -> Array:
        """Zeros to hold a factor as ``visit_terms`` likes it best. Extra columns must stay zero."""
        return self.placed(np.zeros((length, rank), np.float32))

    @abstractmethod
    def visit_terms(
        self,
        cost: Cost,
        floor: np.float32,
        atoms: Array,
        codes: Array,
        step: Callable | None = None,
        learn: bool = False,
        measure: bool = False,
    ) -> Terms:
        """The pass of multiplicative updates, on factors of shape length x rank.

        ``step(block, numerators, denominators)`` changes a block of the codes. With ``learn``, the
        atoms' terms follow. With ``measure`` comes the cost: after the step if it learns, and else
        before it.
        """

    @abstractmethod
    def visit_samples(self, cost: Cost, dictionary: Array, activations: Array, step: Any) -> float:
        """Run a ``SampleStep`` on each sample's activations, and add up what it returns."""

    @abstractmethod
    def sweep_atoms(
        self, cost: Cost, floor: np.float32, dictionary: Array, activations: Array
    ) -> float:
        """A Newton step on each atom in turn (equation 16 of the piano paper). Returns the cost."""
