"""The usual recipes for counts: statistics that add up over samples, and a map of each sample.

The shape never changes, so a feature keeps its row. One that a recipe leaves out gets the scale 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparsenmf.backends.matrices import Matrix, is_sparse, stored_blocks
from sparsenmf.errors import InputError, unknown_name

RECIPES = ("tfidf", "log", "cells")
GENES, LEAST_CELLS = 2000, 3  # how many genes are kept, and in how many cells each must be seen
_ABUNDANT_GENES = 20
_BLOCK_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """A recipe, with the number that it has learnt to multiply each feature by."""

    name: str
    scales: np.ndarray

    def apply(self, block: Matrix) -> Matrix:
        """A float32 copy of some samples (columns). Sparse ones stay sparse."""
        if block.shape[0] != len(self.scales):
            raise InputError(
                f"The dictionary has {len(self.scales)} features and the data {block.shape[0]}. "
                "Give the same raw features as the fit had, as rows."
            )
        if is_sparse(block):
            result = block.tocsc().astype(np.float32)
            for part in _parts(result):
                cells = slice(result.indptr[part.start], result.indptr[part.stop])
                result.data[cells] = self._stored_values(result[:, part])
            if not self.scales.all():
                result.eliminate_zeros()
            return result
        result = np.empty(block.shape, np.float32, order="F")
        for part in _parts(block):
            values = self._scaled(block[:, part], self.scales[:, None])
            if self.name == "tfidf":
                values *= _inverse(np.linalg.norm(values, axis=0))
            result[:, part] = values
        return result

    def _scaled(self, values: np.ndarray, scales: np.ndarray) -> np.ndarray:
        return (np.log1p(values, dtype=np.float64) if self.name == "log" else values) * scales

    def _stored_values(self, part: Matrix) -> np.ndarray:
        values = self._scaled(part.data, self.scales[part.indices])
        if self.name == "tfidf":
            samples = np.repeat(np.arange(part.shape[1]), np.diff(part.indptr))
            values *= _inverse(np.sqrt(np.bincount(samples, values**2)))[samples]
        return values


def statistics(block: Matrix) -> np.ndarray:
    """All that ``learn`` needs of some samples (columns). Those of several blocks add up."""
    block, total = block.tocsc() if is_sparse(block) else block, np.zeros((6, block.shape[0]))
    for part in _parts(block):
        values = block[:, part].astype(np.float64)
        squares = values.power(2) if is_sparse(values) else values**2
        ones = np.ones(values.shape[1])
        inverses = _inverse(np.ones(values.shape[0]) @ values)
        total[0] += len(ones)
        total[1:4] += (values > 0) @ ones, values @ ones, squares @ ones
        total[4:] += values @ inverses, squares @ inverses**2  # of shares of each sample's sum
    return total


def learn(name: str, summed: np.ndarray) -> Preprocessing:
    """The recipe of this name, given the ``statistics`` of all samples."""
    samples, seen = summed[:2]
    if checked_recipe(name) == "log":
        return Preprocessing(name, np.ones(len(seen)))
    if name == "tfidf":
        return Preprocessing(name, np.log((1 + samples) / (1 + seen)) + 1)
    (mean, square), (share, squared_share) = summed[2:4] / samples, summed[4:] / samples
    variance = square - mean**2
    usable = np.flatnonzero((seen >= LEAST_CELLS) & (variance > 1e-12 * square))
    if not len(usable):
        raise InputError(
            f"The preprocessing 'cells' found no gene that varies and is seen in {LEAST_CELLS} "
            "cells. Check which way the samples lie, or leave it out."
        )
    excess = _overdispersion(share[usable], np.maximum(squared_share - share**2, 0)[usable])
    kept, scales = usable[np.argsort(-excess, kind="stable")[:GENES]], np.zeros(len(seen))
    scales[kept] = 1 / np.sqrt(variance[kept] * samples[kept] / (samples[kept] - 1))
    return Preprocessing(name, scales)


def checked_recipe(name: object) -> str:
    if not isinstance(name, str) or name not in RECIPES:
        raise unknown_name("preprocessing", name, RECIPES)
    return name


def _overdispersion(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Each gene's Fano factor over the one expected at its mean, as in cNMF (Kotliar, 2019).

    The expected one is a line. The steadiest of the abundant genes gives its slope, and the
    median of the genes with no extreme mean or Fano factor gives its height.
    """
    fano = variance / mean
    slope = (fano / mean)[np.argsort(-mean)[:_ABUNDANT_GENES]].min()
    is_usual = np.ones(len(mean), bool)
    for values in (mean, fano):
        low, high = np.quantile(values, [0.1, 0.9])
        is_usual &= (low < values) & (values < high)
    return fano * _inverse(slope * mean + np.median(fano[is_usual] if is_usual.any() else fano))


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(values.shape), where=values > 0)


def _parts(block: Matrix) -> Iterator[slice]:
    """Runs of columns whose float64 copies stay small."""
    if is_sparse(block):
        return stored_blocks(block)
    size = max(_BLOCK_CELLS // block.shape[0], 1)
    return (slice(first, first + size) for first in range(0, block.shape[1], size))
