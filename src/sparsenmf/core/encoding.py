"""Activations for a fixed dictionary, each sample on its own."""

from collections.abc import Collection
from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import block_size, columns_of, for_blocks, using_threads
from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.backends.matrices import Matrix, dense_weights, frozen, is_sparse, stored_blocks
from sparsenmf.core.devices import check_device
from sparsenmf.core.problem import Problem
from sparsenmf.errors import InputError
from sparsenmf.objectives.costs import beta_name, find_cost
from sparsenmf.objectives.penalties import Penalty, penalties_of, penalty_options
from sparsenmf.objectives.weights import Weights
from sparsenmf.solvers import Solver

_BLOCK_SAMPLES, _LISTED_SAMPLES, _GPU_BLOCK_CELLS = 384, 128, 2**24
_MOST_ROUNDS = 100
_UPDATES = 100  # for a solver with no count
_LEAST_VALUE = 1e-9  # of a sample's mean; it stands in for a zero where beta is below 1
_INDEPENDENT = 1e-9  # the least eigenvalue of the cosines of atoms that leave one encoding
_SPARSE_SAMPLES = 3  # the constraint that gives each sample's activations a set sparseness


def encode_problem(
    problem: Problem,
    dictionary: np.ndarray,
    method: Solver,
    options: dict[str, Any],
    guess: np.ndarray | None = None,
) -> np.ndarray:
    """Activations (float64) under the solver's cost. No sample's depend on the others.

    A solver with an ``encode`` function of its own, as the sparse ones have, uses that. The others
    get each sample's minimum, on the CPU under either device, or as many multiplicative updates
    as their count says. A ``guess`` saves time, and is used only where the minimum is unique.
    Nothing here is in the problem's units.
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
    if not (live := sums > 0).any():
        return activations
    atoms = np.ascontiguousarray(dictionary[:, live], np.float64)
    atoms /= sums[live]
    coder, penalty = _Coder(problem, atoms, sums[live], method, options), penalties_of(options)[1]
    terms = _penalty_terms(penalty, np.broadcast_to(1.0, activations.shape))
    # The bound of L1 or L2 is the penalty itself, so they need one round.
    for _ in range(_MOST_ROUNDS):
        slopes, curvatures = (term[live] if len(term) > 1 else term for term in terms)
        activations[live] = coder.run(slopes, curvatures, None if guess is None else guess[live])
        guess, earlier, terms = activations, terms, _penalty_terms(penalty, activations)
        if all(np.allclose(*pair, rtol=1e-6, atol=0) for pair in zip(earlier, terms, strict=True)):
            break
    return activations


def _penalty_terms(penalty: Penalty, activations: np.ndarray) -> list[np.ndarray]:
    """The slopes and curvatures of a quadratic over the penalty that couples no two entries."""
    slope, curvature, coupling = penalty.bound(activations)
    if coupling is not None:
        diagonal = abs(coupling).sum(axis=1, keepdims=True)
        slope = slope + coupling @ activations - diagonal * activations
        curvature = curvature + diagonal
    return [np.atleast_2d(slope), np.atleast_2d(curvature)]


def refuse_idle_options(method: Solver, options: dict[str, Any], given: Collection[str]) -> None:
    """With a fixed dictionary, a minimum depends only on the options for the activations."""
    acting = {"beta", *(name for name in penalty_options() if name.startswith("activation_"))}
    if options.get("constraint") == _SPARSE_SAMPLES:
        acting |= {"constraint", "activation_sparseness"}
    idle = [name for name in given if name not in acting]
    if idle and not method.encode and method.cost in ("euclidean", "beta"):
        raise InputError(
            f"With a fixed dictionary, {method.name} finds each sample's minimum, on which "
            f"{', '.join(idle)} would have no effect. Leave that out."
        )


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
        is_counted = method.cost != "beta" and options.get("iterations") is not None
        # The Newton steps know the beta-divergences and Hellinger. Another cost gets updates.
        is_known = self.cost in ("hellinger", beta_name(find_cost(self.cost).degree))
        wants_minimum = bool(problem.weights) or not is_counted
        self.converges = is_known and wants_minimum and not method.encode

    @cached_property
    def single_atoms(self) -> np.ndarray:
        return np.asfortranarray(self.atoms, np.float32)

    def run(
        self, slopes: np.ndarray, curvatures: np.ndarray, guess: np.ndarray | None
    ) -> np.ndarray:
        """``slopes`` and ``curvatures`` are the penalty's, on the user's activations."""
        problem, method = self.problem, self.method
        self._slopes = np.broadcast_to(slopes, (len(self.sums), problem.data.shape[1]))
        self._curvatures = curvatures
        guess = guess if guess is not None and self._has_one_minimum() else None
        if self.cost == "euclidean" and not method.encode:
            return self._least_squares(guess)
        if problem.weights and (method.encode or self.cost == "hellinger"):
            raise InputError(f"{method.name} takes no weights or missing values. Use hals or beta.")
        if self.converges and guess is not None:
            return self._minimised(guess)
        way = method.sparse_under(self.options, problem.device)
        is_native = is_sparse(problem.data) and way == "native"
        updated = self._sparse_codes() if is_native else self._block_codes()
        return self._minimised(updated) if self.converges else updated

    def _has_one_minimum(self) -> bool:
        gram = self.atoms.T @ self.atoms
        cosines = gram / np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
        is_convex = find_cost(self.cost).degree >= 1
        return (
            is_convex and not self.problem.weights and np.linalg.eigvalsh(cosines)[0] > _INDEPENDENT
        )

    def _minimised(self, start: np.ndarray) -> np.ndarray:
        """Newton steps from these activations, which are in the user's units."""
        from sparsenmf.loops.newton_codes import minimise

        problem, atoms = self.problem, self.atoms
        beta, alpha = float(find_cost(self.cost).degree), 0.5 if self.cost == "hellinger" else 1.0
        data, is_modelled = problem.data, atoms.sum(axis=1) > 0
        activations = np.empty(start.shape)

        def work(block: slice) -> None:
            weights = problem.weights and problem.weights.of_columns(block)
            samples, features, values, counts = _listed(data[:, block], weights, beta != 1)
            width = block.stop - block.start
            means = np.bincount(samples, values, width) / len(atoms)
            kept = is_modelled[features] & (means[samples] > 0)
            samples, features, values, counts = (
                each[kept] for each in (samples, features, values, counts)
            )
            values /= means[samples]
            if beta < 1:
                values[values == 0] = _LEAST_VALUE
            scale = np.where(means > 0, means, 1) * problem.unit
            linear, ridge = (term.T.copy() for term in self._penalties(block, scale))
            if beta == 1:
                linear += _weighted_sums(atoms, weights)
            codes = (start[:, block] * self.sums / scale).T.copy()
            starts = np.searchsorted(samples, np.arange(width + 1))
            minimise(atoms, starts, features, values, counts, linear, ridge, codes, alpha, beta)
            activations[:, block] = codes.T * scale / self.sums

        is_short = is_sparse(data) and beta == 1
        size = _LISTED_SAMPLES if is_short else max(block_size(data, _BLOCK_SAMPLES) // 8, 1)
        for_blocks(work, data.shape[1], size)
        return activations

    def _penalties(self, block: slice, scale: Any) -> tuple[np.ndarray, np.ndarray]:
        """Slopes and curvatures on the codes of samples that were divided by ``scale``."""
        worth = self.problem.weight_unit * scale ** find_cost(self.cost).degree
        unit = scale / self.sums
        return self._slopes[:, block] * unit / worth, self._curvatures * unit**2 / worth

    def _least_squares(self, guess: np.ndarray | None) -> np.ndarray:
        from sparsenmf.loops.active_set import improve, least_squares

        problem, atoms = self.problem, self.atoms
        data, weights = problem.weighted_data(), problem.weights
        gram = atoms.T @ atoms
        activations = np.empty((len(gram), data.shape[1]))

        def weighted_gram(weights: Weights, sample: int) -> np.ndarray:
            cells, elsewhere = weights
            if not is_sparse(cells):
                return (atoms.T * cells[:, sample]) @ atoms
            stored = slice(cells.indptr[sample], cells.indptr[sample + 1])
            part = atoms[cells.indices[stored]]
            return elsewhere * gram + (part.T * (cells.data[stored] - elsewhere)) @ part

        def work(block: slice) -> None:
            targets = data[:, block].T @ atoms
            slopes, curvatures = self._penalties(block, problem.unit)
            lowered, ridge = np.ascontiguousarray(targets - slopes.T), np.diag(curvatures[:, 0])
            if weights:
                grams = (weighted_gram(weights, n) + ridge for n in range(block.start, block.stop))
                pairs = zip(grams, lowered[:, None], strict=True)
                codes = np.vstack([least_squares(*pair) for pair in pairs])
            else:
                codes = np.zeros(lowered.shape)
                if guess is not None:
                    codes[:] = (guess[:, block] * self.sums / problem.unit).T
                improve(gram + ridge, lowered, codes)
            if self.options.get("constraint") == _SPARSE_SAMPLES:
                codes = self._made_sparse(codes, gram, targets)
            activations[:, block] = codes.T * problem.unit / self.sums

        size = _BLOCK_SAMPLES if is_sparse(data) else block_size(data, _BLOCK_SAMPLES)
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
        from sparsenmf.loops import divergence

        (features, rank), scale = self.atoms.shape, self.problem.unit * means
        codes = np.full((rank, len(means)), features / rank, np.float32)
        part = Problem(samples, weights, 1.0, device=self.problem.device)
        part.check_room(rank)
        backend, cost, codes = part.backend, find_cost(self.cost), part.placed(codes)
        factors = part.placed(self.single_atoms), codes
        if self.method.encode:
            given = backend if self.method.takes_backend else backend.data
            self.method.encode(given, *factors, **self.options)
        elif self.converges:
            from sparsenmf.loops import beta_updates

            # The Newton steps that follow bring in the penalties.
            beta_updates.encode(backend, cost, *factors)
        else:
            iterations = self.options.get("iterations") or _UPDATES
            divergence.encode(backend, cost, *factors, iterations)
        return to_host(codes) * scale / self.sums

    def _sparse_codes(self) -> np.ndarray:
        data = self.problem.data
        values, means = np.empty_like(data.data), np.empty(data.shape[1])
        for block in stored_blocks(data):
            part = data[:, block].astype(np.float64)
            means[block] = part.sum(axis=0) / data.shape[0]
            divisors = np.repeat(np.where(means[block] > 0, means[block], 1), np.diff(part.indptr))
            values[data.indptr[block.start] : data.indptr[block.stop]] = part.data / divisors
        samples = type(data)((values, data.indices, data.indptr), shape=data.shape)
        return self._improve(frozen(samples), self.problem.weights, means)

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


def _listed(part: Matrix, weights: Weights | None, with_zeros: bool) -> list[np.ndarray]:
    """The sample, feature, value and weight of each cell that counts, sample by sample."""
    if is_sparse(part) and not with_zeros:
        samples = np.repeat(np.arange(part.shape[1]), np.diff(part.indptr))
        counts = weights.cells.data if weights else np.ones(part.nnz)
        cells = [each[part.data > 0] for each in (samples, part.indices, part.data, counts)]
    else:
        rows = columns_of(part, slice(None)).T
        counts = dense_weights(weights, slice(None)).T if weights else np.ones(rows.shape)
        places = np.nonzero(counts if with_zeros else rows)
        cells = [*places, rows[places], counts[places]]
    return [each.astype(kind) for each, kind in zip(cells, (int, int, float, float), strict=True)]


def _weighted_sums(atoms: np.ndarray, weights: Weights | None) -> np.ndarray | float:
    """For each sample, the weighted sum of each atom. The atoms have unit sum."""
    if not weights:
        return 1.0
    excess = weights.cells.astype(np.float64)
    if is_sparse(excess):
        excess.data -= weights.elsewhere
    return np.maximum(excess.T @ atoms + weights.elsewhere, 0)
