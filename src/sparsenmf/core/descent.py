"""One solver on one problem, in working units: the only place that calls a solver."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsenmf.backends.cuda.arrays import Array, to_host
from sparsenmf.backends.exact import total_cost
from sparsenmf.core.plan import Stop, count_option
from sparsenmf.core.problem import Problem
from sparsenmf.errors import InputError
from sparsenmf.objectives.costs import find_cost
from sparsenmf.objectives.penalties import in_units, penalties_of, penalty_options
from sparsenmf.solvers import Solver

Watcher = Callable[[float, Array, Array], object]


def penalised_factors(options: Mapping[str, Any]) -> tuple[bool, bool]:
    """Whether the atoms have a penalty, and whether the activations have."""
    on_atoms, on_codes = penalties_of(options)
    return bool(on_atoms), bool(on_codes)


@dataclass(frozen=True)
class Descent:
    """It works on data / unit, atoms / atom_unit and activations x atom_unit / unit."""

    problem: Problem
    solver: Solver
    options: dict[str, Any]  # in the user's units
    atom_unit: float = 1.0
    keeps_zeros: bool = False
    seed: int | None = 0  # for a solver that draws random numbers
    fixed: np.ndarray | None = None  # the first atoms, in the user's units, if they are given

    @property
    def held(self) -> int:
        return 0 if self.fixed is None else self.fixed.shape[1]

    @property
    def code_unit(self) -> float:
        return self.problem.unit / self.atom_unit

    @cached_property
    def cost_unit(self) -> float:
        degree = find_cost(self.solver.cost_under(self.options)).degree
        return self.problem.unit**degree * self.problem.weight_unit

    @cached_property
    def working_options(self) -> dict[str, Any]:
        options = in_units(self.options, self.atom_unit, self.code_unit, self.cost_unit)
        if self.keeps_zeros and "keep_zeros" in options:
            options["keep_zeros"] = True
        return options

    def without_penalties(self) -> "Descent":
        free = {name: 0.0 for name in penalty_options() if name in self.options}
        return replace(self, options=self.options | free)

    def cost(self, atoms: np.ndarray, activations: np.ndarray) -> float:
        """In float64, with the penalties."""
        data, weights, options = self.problem.data, self.problem.weights, self.working_options
        cost = total_cost(self.solver.cost_under(options), data, atoms, activations, weights)
        on_atoms, on_codes = penalties_of(options)
        return cost + on_atoms.value(atoms.T) + on_codes.value(activations)

    def run(
        self, atoms: np.ndarray, activations: np.ndarray, stop: Stop, watch: Watcher | None = None
    ) -> list[float]:
        return list(self.steps(atoms, activations, stop, watch))

    def steps(
        self, atoms: np.ndarray, activations: np.ndarray, stop: Stop, watch: Watcher | None = None
    ) -> Iterator[float]:
        """Improve the factors in place, and yield the cost after each iteration.

        ``watch`` gets each cost with the factors on the problem's device. From a GPU they come
        back only at the end.
        """
        placed = self.problem.placed(atoms), self.problem.placed(activations)
        costs: list[float] = []
        for cost in self._solving(*placed, stop.iterations):
            costs.append(float(self.cost(*map(to_host, placed)) if cost is None else cost))
            if watch:
                watch(costs[-1], *placed)
            yield costs[-1]
            if stop.is_reached(costs):
                break
        if placed[0] is not atoms:
            atoms[:], activations[:] = map(to_host, placed)

    def _solving(
        self, atoms: Array, activations: Array, count: int | None
    ) -> Iterator[float | None]:
        method = self.solver
        options = self.working_options | ({count_option(method): count} if count else {})
        options |= {"held": self.held} if self.held else {}
        steps: Any = method.steps(self.problem.backend, atoms, activations, options, self.seed)
        if not isinstance(steps, Iterator):
            raise InputError(
                f"solve in {method.path} must change the factors in place and yield after each "
                "iteration. Add a yield, and return nothing."
            )
        return steps
