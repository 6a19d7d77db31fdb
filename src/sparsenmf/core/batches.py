"""Learn from batches that arrive one after another, and are never seen again."""

from dataclasses import replace
from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import columns_of
from sparsenmf.core import beginning
from sparsenmf.core.descent import Descent, penalised_factors
from sparsenmf.core.passes import learner_for
from sparsenmf.core.plan import Plan
from sparsenmf.core.problem import Problem
from sparsenmf.core.result import Factorization
from sparsenmf.core.streamed_problem import in_unit
from sparsenmf.loops.block_steps import Sums

# Of t batches, number i weighs as i ** (_FORGETTING - 1), since the early ones saw poorer atoms.
_FORGETTING = 4
_VISITS = 2

# The units, and the mean sums of a sample so far. It is pickled, so it holds only plain values.
Memory = dict[str, Any]


def after_batch(
    problem: Problem,
    dictionary: np.ndarray,
    held: int,
    plan: Plan,
    memory: Memory | None,
    seen: int,
) -> tuple[Factorization, Memory]:
    """The batch's factors, after a step from the ``dictionary`` that ``seen`` samples gave.

    With no memory of those, the batch stands in for them. Penalties weigh as in a fit to the batch.
    """
    if memory and memory["unit"] != problem.unit:
        problem = in_unit(problem.data, memory["unit"] / problem.unit)
        problem = replace(problem, unit=memory["unit"])
    (rank, count), fixed = (dictionary.shape[1], problem.data.shape[1]), dictionary[:, :held]
    descent = Descent(problem, plan.solver, plan.options, fixed=fixed if held else None)
    descent, atoms, flat = beginning.from_arrays(descent, rank, dictionary, None)
    if memory:
        atoms *= np.float32(descent.atom_unit / memory["atom_unit"])
        descent = replace(descent, atom_unit=memory["atom_unit"])
    is_scale_free = not any(penalised_factors(plan.options))
    if is_scale_free:
        _revive(atoms[:, held:], problem, memory["sums"][2][held:, 0] if memory else 1, seen)
    share = 1 - (seen / (seen + count)) ** _FORGETTING
    uses = memory["sums"][2][:, 0] * count if memory else flat.sum(axis=1, dtype=np.float64)
    learner, codes = learner_for(descent, atoms.T, [1 - share, share], uses, problem.backend.mean)
    if memory:
        learner.sums[0] = Sums(*memory["sums"]) * (count * (1 - share))
    else:
        learner.held_sums[1] = learner.total.uses[:, 0]
    learner.blur *= share
    for _ in range(_VISITS):
        found, codes = learner.visit()(problem.backend, codes)
        learner.take(1, found * share)
    cost = found.cost + found.uses[:, 1:].sum() + learner.objective.penalties[0].value(atoms.T)
    learner.balance()
    if is_scale_free:
        learner.keep_atom_sums()
    factors = atoms * np.float32(descent.atom_unit), codes * learner.scales * descent.code_unit
    factors[0][:, :held] = fixed
    result = Factorization(*factors, np.array([cost * descent.cost_unit]), plan.solver.name)
    sums = list(vars(learner.total * (1 / count)).values())
    return result, {"unit": problem.unit, "atom_unit": descent.atom_unit, "sums": sums}


def _revive(atoms: np.ndarray, problem: Problem, uses: Any, seen: int) -> None:
    """An atom that the early batches left empty or unused becomes one of this batch's samples.

    So does one for which they had no sample, since it can only repeat the others.
    """
    dead = np.flatnonzero(~atoms.any(axis=0) | (uses == 0) | (np.arange(atoms.shape[1]) >= seen))
    sums = problem.data.sum(axis=0)
    picks = np.random.default_rng(seen).permutation(np.flatnonzero(sums))
    size = atoms.sum(axis=0).max(initial=0) or 1
    for atom, pick in zip(dead, picks, strict=False):
        atoms[:, atom] = columns_of(problem.data, slice(pick, pick + 1))[:, 0] * (size / sums[pick])
