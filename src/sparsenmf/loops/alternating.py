"""The digits paper's outer loop: alternating least squares with sparseness projections.

Both sub-problems have the form: lower <x, G x> / 2 - <C, x> over x >= 0, whose
gradient is G x - C. A solver supplies the steps on that problem.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np

from sparsenmf.backends.cpu.blocks import for_blocks, scratch, sum_blocks
from sparsenmf.backends.cpu.thin_products import multiply
from sparsenmf.backends.cuda.arrays import on_gpu
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.loops.hoyer import project_rows
from sparsenmf.loops.options import Count, Fraction
from sparsenmf.loops.scaling import normalize_atoms

PAPER = "Mohammadiha and Leijon (2009)"
Constraint = Annotated[int, 0, 3]
_BLOCK = 512
# Below this share of the data's energy, a cost from float32 Gram matrices is mostly rounding.
_TRUSTED_COST = 2e-3


@dataclass(frozen=True)
class Method:
    """``improve(G, C, x, steps)`` changes the contiguous x in place, and may overwrite C."""

    improve: Callable[[np.ndarray, np.ndarray, np.ndarray, int], None]
    couples_columns: bool = False  # it must see all of x at once
    alternates_every_step: bool = False  # inner steps are whole alternations


def alternate(
    data: Matrix,
    dictionary: np.ndarray,
    activations: np.ndarray,
    method: Method,
    *,
    inner: Count = 5,
    outer: Count = 7,
    constraint: Constraint = 0,
    dictionary_sparseness: Fraction = 0.8,
    activation_sparseness: Fraction = 0.5,
    normalize: bool = True,
) -> Iterator[float | None]:
    """Yield the cost of equation 1 after each outer step."""
    atoms = dictionary.T
    alternations, steps = (inner, 1) if method.alternates_every_step else (1, inner)
    project = project_rows
    if on_gpu(dictionary):
        from sparsenmf.backends.cuda import hoyer, least_squares, sides

        both, project = sides.both_sides(data), hoyer.project_rows
        energy = both[0].energy()
        improve_activations = partial(least_squares.improve_activations, both)
    elif is_sparse(data):
        from sparsenmf.backends.sparse.nonzeros import transposed

        energy = float(np.square(data.data).sum(dtype=np.float64)) / 2
        improve_activations = partial(_improve_on_sparse, data, transposed(data))
    else:
        energy = float(np.einsum("ij,ij->j", data, data).sum(dtype=np.float64)) / 2
        improve_activations = partial(_improve_activations, data)
    # The paper's step sizes suit data that peaks at 1, so A's sub-problem is scaled to that.
    peak_squared = float(data.max()) ** 2 or 1.0
    for _ in range(outer):
        for remaining in reversed(range(alternations)):
            active = 0 if remaining else constraint
            gram, target = improve_activations(
                atoms, activations, method, steps, active, activation_sparseness
            )
            method.improve(gram / peak_squared, target / peak_squared, atoms, steps)
        if constraint:
            project(atoms, dictionary_sparseness)
        exact = atoms.astype(np.float64)
        cost = energy - np.vdot(exact, target) + np.vdot(exact @ exact.T, gram) / 2
        if normalize:
            normalize_atoms(dictionary, activations)
        yield float(cost) if cost > _TRUSTED_COST * energy else None


def _improve_activations(
    data: np.ndarray,
    atoms: np.ndarray,
    activations: np.ndarray,
    method: Method,
    steps: int,
    constraint: int,
    sparseness: float,
) -> list[np.ndarray]:
    """Step and project X, and return XX' and XY', which are G and C of A's sub-problem."""
    gram = atoms @ atoms.T
    rank, count = activations.shape

    def load(block: slice) -> np.ndarray:
        x = scratch("x", (rank, block.stop - block.start))
        x[:] = activations[:, block]
        return x

    def improve(block: slice) -> np.ndarray:
        x = load(block)
        method.improve(gram, multiply(atoms, data[:, block], out=scratch("c", x.shape)), x, steps)
        activations[:, block] = x
        return x

    def products(block: slice, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x @ x.T, multiply(x, data[:, block].T, out=np.empty_like(atoms))

    if method.couples_columns:
        method.improve(
            gram, multiply(atoms, data, out=np.empty_like(activations)), activations, steps
        )
    elif constraint in (1, 3):
        for_blocks(improve, count, _BLOCK)
    else:
        # Nothing comes between the step and the products, so each block is read once.
        return sum_blocks(lambda block: products(block, improve(block)), count, _BLOCK)
    _project_activations(activations, constraint, sparseness)
    return sum_blocks(lambda block: products(block, load(block)), count, _BLOCK)


def _improve_on_sparse(
    data: Matrix,
    by_feature: Matrix,
    atoms: np.ndarray,
    activations: np.ndarray,
    method: Method,
    steps: int,
    constraint: int,
    sparseness: float,
) -> list[np.ndarray]:
    """As ``_improve_activations``, with each product with the data taken whole."""
    from sparsenmf.backends.sparse.nonzeros import product

    gram, target = atoms @ atoms.T, product(atoms, data)

    def improve(block: slice) -> None:
        x = activations[:, block].copy()
        method.improve(gram, target[:, block].copy(), x, steps)
        activations[:, block] = x

    if method.couples_columns:
        method.improve(gram, target, activations, steps)
    else:
        for_blocks(improve, activations.shape[1], _BLOCK)
    _project_activations(activations, constraint, sparseness)
    return [activations @ activations.T, product(activations, by_feature)]


def _project_activations(activations: np.ndarray, constraint: int, sparseness: float) -> None:
    def project_columns(block: slice) -> None:
        columns = np.ascontiguousarray(activations[:, block].T)
        project_rows(columns, sparseness)
        activations[:, block] = columns.T

    if constraint == 1:
        project_rows(activations, sparseness)
    elif constraint == 3:
        for_blocks(project_columns, activations.shape[1], _BLOCK)
