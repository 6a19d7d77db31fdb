"""The passes of a streamed fit: their groups, their units, and when they stop."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import Matrix, floor_under
from sparsenmf.backends.streamed.backend import Codes
from sparsenmf.core import advice, beginning
from sparsenmf.core.checkpoint import Checkpoint
from sparsenmf.core.descent import Descent, penalised_factors
from sparsenmf.core.plan import MOST_ITERATIONS, Plan
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.sampling import Sample
from sparsenmf.core.streamed_problem import Reading, StreamedProblem
from sparsenmf.loops.block_steps import steps_for
from sparsenmf.loops.incremental import Learner, Visit
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.objective import Objective
from sparsenmf.objectives.penalties import penalties_of

_log = logging.getLogger(__name__)
_MOST_GROUPS, _KEPT_CELLS = 8, 2**24  # of the sums that the groups keep between them
_CELLS_AN_ENTRY = 0.25  # a group's stored cells for each entry of the atoms, for an update to pay
_MOST_BLUR, _NEARLY_QUIET = 0.3, 3


def learner_for(
    descent: Descent, atoms: np.ndarray, groups: list[float], uses: np.ndarray, mean: float
) -> tuple[Learner, np.ndarray]:
    """From atoms (rank x features) in working units. The descent's data stands in for each group
    at that many times its own weight. ``uses`` are the activations' sums, in case they are held.
    It comes with that data's activations."""
    options, problem = descent.working_options, descent.problem
    cost = find_cost(descent.solver.cost_under(options))
    steps = steps_for(cost, floor_under(problem.data, mean))
    objective = Objective(cost, penalties_of(options), held=descent.held)
    sums = np.array([atoms.sum(axis=1, dtype=np.float64), uses])
    learner = Learner(steps, objective, options, atoms, [], sums)
    codes = np.zeros((len(atoms), problem.data.shape[1]), np.float32)
    found, codes = learner.visit(is_cold=True)(problem.backend, codes)
    # An entry is as uncertain as its cells are few and its fit is poor.
    misfit = found.cost / (math.prod(problem.data.shape) * (mean or 1) ** cost.degree)
    learner.blur = min(misfit * atoms.size / max(problem.nonzero_cells(), 1), _MOST_BLUR)
    learner.sums = [steps.resting_at(atoms, found) * weight for weight in groups]
    return learner, codes


class Passes:
    """A fit that goes on from ``start``, the fit to the sample."""

    def __init__(
        self,
        problem: StreamedProblem,
        sample: Sample,
        start: Factorization,
        request: Request,
        plan: Plan,
        fixed: np.ndarray | None,
        given_sums: np.ndarray | None,
    ) -> None:
        self._data, self._plan, self._fixed = problem.data, plan, fixed
        (features, samples), rank = problem.data.shape, start.dictionary.shape[1]
        stream = problem.data.stream
        descent = Descent(sample.problem, plan.solver, plan.options, fixed=fixed)
        descent, atoms, _ = beginning.from_arrays(descent, rank, start.dictionary, None)
        self._descent = replace(descent, problem=replace(problem, unit=sample.problem.unit))
        cells = sample.problem.nonzero_cells() / sample.share
        room = int(min(_KEPT_CELLS, cells / _CELLS_AN_ENTRY) / atoms.size)
        self._groups = stream.rounds(min(max(room, 1), _MOST_GROUPS))
        weights = [stream.samples_in(group) / samples / sample.share for group in self._groups]
        uses = start.activations.sum(axis=1, dtype=np.float64)
        if not request.has_named_start:
            uses = uses / sample.share if given_sums is None else given_sums
        elif penalised_factors(plan.options) == (True, False):
            atoms[:, descent.held :] /= sample.share
        self._learner, _ = learner_for(
            descent, atoms.T, weights, uses / descent.code_unit, sample.mean
        )
        self._has_unit_atoms = request.has_named_start and not any(penalised_factors(plan.options))
        degree = self._learner.objective.cost.degree
        self._size = features * samples * sample.mean**degree * descent.cost_unit
        self._codes: Codes = stream.zeros(rank)
        self._is_cold = True
        self.costs: list[float] = []

    def run(self, checkpoint: Checkpoint) -> Iterator[None]:
        learner, costs, stop = self._learner, self.costs, self._plan.stop
        self._is_cold = not checkpoint.restore(learner, self._codes, costs)
        if costs:
            _log.info(f"Resuming after pass {len(costs)}.")
        while len(costs) + 1 < (stop.iterations or MOST_ITERATIONS) and not self._has_converged():
            self._pass(learns=True)
            checkpoint.keep(learner, self._codes, costs)
            yield
        is_cut_short = stop.tolerance and not self._has_converged()
        self._pass(learns=False)
        yield
        if is_cut_short and self._plan.warns_if_cut_short and not self._has_converged():
            advice.warn_of_no_convergence(self._plan.solver, len(costs))

    def _has_converged(self) -> bool:
        """The cost of a near exact fit shrinks by a steady share for ever, so that is not asked."""
        costs, tolerance = self.costs, self._plan.stop.tolerance
        if not tolerance or len(costs) < 2:
            return False
        changes = abs(np.diff(costs[-min(self._plan.stop.patience, 2) - 1 :]))
        least = tolerance * max(costs[-2], tolerance * self._size)
        # One quiet pass may be only a pause, and three would cost too much.
        return bool(changes[-1] <= least and changes[0] <= _NEARLY_QUIET * least)

    def _pass(self, learns: bool) -> None:
        learner, data = self._learner, self._data
        unit = self._descent.problem.unit
        with data.passing(f"pass {len(self.costs) + 1}"):
            for group, blocks in enumerate(self._groups if learns else [data.stream.blocks]):
                work = partial(_visit, data.reading, unit, learner.visit(self._is_cold, learns))
                sums = data.stream.visit(work, blocks, self._codes)
                if learns:
                    learner.take(group, sums)
                else:
                    learner.sums = [sums]
        learner.balance(has_terms=learns)
        self.costs.append(learner.cost() * self._descent.cost_unit)
        learner.end_pass(has_gained=len(self.costs) < 2 or self.costs[-1] <= self.costs[-2])
        self._is_cold = False

    def factors(self, copies: bool) -> tuple[np.ndarray, Any]:
        """In the user's units."""
        descent, atoms = self._descent, self._learner.atoms
        sums = atoms.sum(axis=1, keepdims=True)
        is_unit = self._has_unit_atoms & (sums > 1e-30)
        is_unit[: descent.held] = False
        shrink = np.where(is_unit, sums.astype(np.float64), 1 / descent.atom_unit)
        shown = (atoms / shrink).astype(np.float32).T
        if self._fixed is not None:
            shown[:, : descent.held] = self._fixed
        scales = (self._learner.scales * shrink * descent.problem.unit).astype(np.float32)
        activations = self._data.stream.joined(self._codes, len(atoms))
        if copies:
            return shown, activations * scales
        activations *= scales
        return shown, activations


def _visit(
    reading: Reading, unit: float, visit: Visit, stored: Matrix, first: int, codes: np.ndarray
) -> Any:
    return visit(reading.problem(stored, first, unit).backend, codes)
