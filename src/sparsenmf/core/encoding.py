"""Activations for a fixed dictionary, each sample on its own."""

from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.backends.cpu.blocks import block_size, columns_of, for_blocks, using_threads
from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.backends.matrices import Matrix, dense_weights, is_sparse
from sparsenmf.backends.sparse import nonzeros
from sparsenmf.core.checks import checked_matrix
from sparsenmf.core.devices import check_device
from sparsenmf.core.problem import Problem, checked_problem
from sparsenmf.errors import InputError
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.weights import Weights
from sparsenmf.solvers import Solver, find_solver

_BLOCK_SAMPLES, _GPU_BLOCK_CELLS = 384, 2**24
_UPDATES = 100  # for a solver with no option `iterations`
_SPARSE_SAMPLES = 3  # the constraint that gives each sample's activations a set sparseness


def encode(
    data: ArrayLike,
    dictionary: ArrayLike,
    solver: str,
    threads: int | None = None,
    device: str = "cpu",
    **options: Any,
) -> np.ndarray:
    """``encode_problem`` for data and options that are not yet checked."""
    method = find_solver(solver)
    with using_threads(threads):
        atoms = checked_matrix(dictionary, "dictionary")[0]
        problem = checked_problem(data, device=device)
        return encode_problem(problem, atoms, method, method.check_options(options))


def encode_problem(
    problem: Problem, dictionary: np.ndarray, method: Solver, options: dict[str, Any]
) -> np.ndarray:
    """Activations (float64) under the solver's cost. No sample's depend on the others.

    A solver with an ``encode`` function of its own, as the sparse ones have, uses that.
    The other Euclidean solvers share exact non-negative least squares, and the rest
    the multiplicative updates for their cost. Nothing here is in the problem's units.
    Exact least squares runs on the CPU under either device.
    """
    features, samples = problem.data.shape
    if len(dictionary) != features:
        raise InputError(
            f"The dictionary has {len(dictionary)} features and the data {features}. "
            "Give both with features as rows."
        )
    check_device(problem.device, method)
    activations = np.zeros((dictionary.shape[1], samples))
    sums = dictionary.sum(axis=0, dtype=np.float64)
    if (live := sums > 0).any():
        coder = _Coder(problem, dictionary[:, live] / sums[live], sums[live], method, options)
        activations[live] = coder.run()
    return activations


def is_least_squares(method: Solver, options: dict[str, Any]) -> bool:
    return method.encode is None and method.cost_under(options) == "euclidean"


class _Coder:
    """Codes are found for atoms of unit sum, and then put back in the user's units."""

    def __init__(
        self,
        problem: Problem,
        atoms: np.ndarray,
        sums: np.ndarray,
        method: Solver,
        options: dict[str, Any],
    ) -> None:
        self.problem, self.atoms, self.sums = problem, atoms, sums[:, None]
        self.method, self.options = method, options
        self.cost = method.cost_under(options)
        self.single_atoms = np.asfortranarray(atoms, np.float32)

    def run(self) -> np.ndarray:
        problem, method = self.problem, self.method
        if is_least_squares(method, self.options):
            return self._least_squares()
        if problem.weights and (method.encode or self.cost == "hellinger"):
            raise InputError(f"{method.name} takes no weights or missing values. Use hals or beta.")
        if (
            is_sparse(problem.data)
            and method.sparse_under(self.options, problem.device) == "native"
        ):
            return self._sparse_codes()
        return self._block_codes()

    def _penalties(self, scale: Any) -> tuple[np.ndarray, np.ndarray]:
        """L1 and L2 on the codes of samples that were divided by ``scale``."""
        worth = self.problem.weight_unit * scale ** find_cost(self.cost).degree
        l1, l2 = (self.options.get(f"activation_l{power}", 0) / worth for power in (1, 2))
        return l1 * scale / self.sums, l2 * (scale / self.sums) ** 2

    def _least_squares(self) -> np.ndarray:
        from sparsenmf.loops.active_set import least_squares

        problem, atoms = self.problem, np.ascontiguousarray(self.atoms)
        data, weights = problem.weighted_data(), problem.weights
        l1, l2 = (term.ravel() for term in self._penalties(problem.unit))
        gram, ridge = atoms.T @ atoms, np.diag(l2)
        activations = np.empty((len(gram), data.shape[1]))

        def weighted_gram(weights: Weights, sample: int) -> np.ndarray:
            cells, elsewhere = weights
            if not is_sparse(cells):
                return (atoms.T * cells[:, sample]) @ atoms
            stored = nonzeros.stored_range(cells, slice(sample, sample + 1))
            part = atoms[cells.indices[stored]]
            return elsewhere * gram + (part.T * (cells.data[stored] - elsewhere)) @ part

        def work(block: slice) -> None:
            targets = data[:, block].T @ atoms
            if weights:
                grams = (weighted_gram(weights, n) + ridge for n in range(block.start, block.stop))
                pairs = zip(grams, targets[:, None] - l1, strict=True)
                codes = np.vstack([least_squares(*pair) for pair in pairs])
            else:
                codes = least_squares(gram + ridge, np.ascontiguousarray(targets - l1))
            if self.options.get("constraint") == _SPARSE_SAMPLES:
                codes = self._made_sparse(codes, gram, targets)
            activations[:, block] = codes.T * problem.unit / self.sums

        size = nonzeros.COLUMN_BLOCK if is_sparse(data) else block_size(data, _BLOCK_SAMPLES)
        for_blocks(work, data.shape[1], size)
        return activations

    def _made_sparse(self, codes: np.ndarray, gram: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Project each sample's activations, then give them the length that fits best."""
        from sparsenmf.loops.hoyer import project_rows

        projected = codes / self.sums.T
        project_rows(projected, self.options.get("activation_sparseness", 0.5))
        projected *= self.sums.T
        match, energy = (np.sum(projected * term, axis=1) for term in (targets, projected @ gram))
        return projected * (match / np.where(energy > 0, energy, 1))[:, None]

    def _improve(self, samples: Matrix, weights: Weights | None, means: np.ndarray) -> np.ndarray:
        """Activations, given the samples divided by their ``means``."""
        from sparsenmf.loops import cell_terms, divergence

        (features, rank), scale = self.atoms.shape, self.problem.unit * means
        codes = np.full((rank, len(means)), features / rank, np.float32)
        part = Problem(samples, weights, 1.0, device=self.problem.device)
        part.check_room(rank)
        (samples, weights), codes = part.on_device, part.placed(codes)
        arguments = samples, part.placed(self.single_atoms), codes
        if self.method.encode:
            self.method.encode(*arguments, **self.options)
        elif self.method.cost == "beta" or weights:
            from sparsenmf.loops import beta_updates

            penalties = None
            if any(self.options.get(name) for name in ("activation_l1", "activation_l2")):
                terms = self._penalties(np.where(scale > 0, scale, 1))
                penalties = np.minimum(terms, 1e20).astype(np.float32)
            beta_updates.encode(*arguments, weights, find_cost(self.cost).degree, penalties)
        else:
            iterations = self.options.get("iterations", _UPDATES)
            divergence.encode(cell_terms.BY_COST[str(self.cost)], *arguments, iterations)
        return to_host(codes) * scale / self.sums

    def _sparse_codes(self) -> np.ndarray:
        samples = self.problem.data.copy()
        means = samples.astype(np.float64).sum(axis=0) / samples.shape[0]
        samples.data /= np.repeat(np.where(means > 0, means, 1), np.diff(samples.indptr))
        return self._improve(nonzeros.frozen(samples), self.problem.weights, means)

    def _block_codes(self) -> np.ndarray:
        data, weights = self.problem.data, self.problem.weights
        size = block_size(data, _BLOCK_SAMPLES)
        if self.problem.device != "cpu":  # a small block would leave the card idle
            size = min(max(_GPU_BLOCK_CELLS // max(self.atoms.shape), 1), data.shape[1])
        activations = np.empty((len(self.sums), data.shape[1]))

        def filled_out(rows: np.ndarray) -> np.ndarray:
            columns = np.ones((size, data.shape[0]), np.float32).T
            columns[:, : len(rows)] = rows.T
            columns.flags.writeable = False
            return columns

        def work(block: slice) -> None:
            # Samples of unit mean, in a block of fixed size, are rounded alike in any batch.
            rows = np.array(columns_of(data, block).T, np.float64, order="C")
            means = rows.mean(axis=1, keepdims=True)
            samples = filled_out(np.divide(rows, means, out=np.ones_like(rows), where=means > 0))
            cells = weights and Weights(filled_out(dense_weights(weights, block).T))
            found = self._improve(samples, cells, np.pad(means[:, 0], (0, size - len(rows))))
            activations[:, block] = found[:, : len(rows)]

        # CuPy's choice of card holds for the calling thread alone.
        with nullcontext() if self.problem.device == "cpu" else using_threads(1):
            for_blocks(work, data.shape[1], size)
        return activations
