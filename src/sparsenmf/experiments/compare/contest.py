"""What happened in a contest: each solver's scores on each problem, or why it has none."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.experiments.compare.batches import Batch
from sparsenmf.experiments.compare.pace import COLUMNS, OVERRUN, Trace
from sparsenmf.report.names import LABELS

RAN, CANNOT, FAILED = "ran", "cannot", "failed"
_IDLE_SHARE = 0.5  # of the budget; a solver that leaves more unused is pointed out


class Problem(NamedTuple):
    dataset: str
    rank: int


@dataclass(frozen=True)
class Result:
    """One solver on one problem. Its lists go by seed."""

    status: str
    reason: str = ""
    batches: list[Batch] = field(default_factory=list)
    scores: list[dict[str, float]] = field(default_factory=list)
    traces: list[Trace] = field(default_factory=list)

    def typical(self, column: int) -> float:
        """The median over the seeds, at their end."""
        return float(np.median([trace.points[-1, column] for trace in self.traces]))


class Contest:
    """``plan`` is Plan.contest(), and ``files`` are Plan.results()."""

    def __init__(self, plan: Mapping[str, Any], files: Iterable[Path]) -> None:
        self.plan, self.solvers, self.datasets = plan, list(plan["solvers"]), plan["datasets"]
        self.clock: str = plan["clock"]
        self.problems = [
            Problem(n, rank) for n, its in self.datasets.items() for rank in its["ranks"]
        ]
        LABELS.update({n: its["label"] for n, its in plan["solvers"].items() if its["label"]})
        self.choices: dict[tuple[Problem, str], dict[str, Any]] = {}
        self._batches: dict[tuple[Problem, str], list[Batch]] = {}
        for file in files:
            if file.suffix == ".json":
                made = json.loads(file.read_bytes())
                self.choices[Problem(made["dataset"], made["rank"]), made["solver"]] = made
            else:
                batch = Batch.read(file)
                key = Problem(batch.dataset, batch.rank), batch.solver
                self._batches.setdefault(key, []).append(batch)

    @cached_property
    def results(self) -> dict[Problem, dict[str, Result]]:
        return {p: {name: self._result(p, name) for name in self.solvers} for p in self.problems}

    def finished(self, problem: Problem) -> dict[str, Result]:
        return {name: one for name, one in self.results[problem].items() if one.status == RAN}

    def contenders(self, problem: Problem) -> dict[str, Result]:
        """Those that kept to the budget or, if none did, all that finished."""
        finished = self.finished(problem)
        return {n: one for n, one in finished.items() if not self.overran(problem, one)} or finished

    def budget(self, problem: Problem) -> float:
        return self.datasets[problem.dataset]["budget"]

    def best_costs(self, problem: Problem) -> np.ndarray:
        """For each start, the lowest cost at which any contender ended."""
        ends = [[trace.cost for trace in one.traces] for one in self.contenders(problem).values()]
        return np.min(ends, axis=0).clip(min=np.finfo(np.float32).tiny)

    def overran(self, problem: Problem, result: Result) -> bool:
        return result.typical(COLUMNS[self.clock]) > OVERRUN * self.budget(problem)

    def title(self, problem: Problem) -> str:
        has_others = len(self.datasets[problem.dataset]["ranks"]) > 1
        return f"{problem.dataset}, rank {problem.rank}" if has_others else problem.dataset

    def notice(self, datasets: Iterable[str]) -> str:
        """What must be said wherever results from these sets show."""
        demos = [self.datasets[name]["is_demo"] for name in datasets]
        if not any(demos):
            return ""
        return "Demo data." if all(demos) else "The sets named demo_ are demo data."

    def remark(self, problem: Problem, result: Result) -> str:
        """Why there is no result, or what to know when reading it."""
        if result.status != RAN:
            return result.reason
        used, budget = result.typical(COLUMNS[self.clock]), self.budget(problem)
        amount = f"{used:.3g} of its {budget:g} {self.clock}"
        remarks = [result.batches[0].note]
        if self.overran(problem, result):
            remarks.append(f"It took {amount}, so it can win nothing and ranks last.")
        elif used < _IDLE_SHARE * budget:
            remarks.append(f"It stopped after {amount}.")
        if not all(trace.is_whole for trace in result.traces):
            remarks.append("With no trace, it has no curve and no time to come near the best.")
        return " ".join(filter(None, remarks))

    def _result(self, problem: Problem, solver: str) -> Result:
        if obstacle := self.datasets[problem.dataset]["obstacles"].get(solver):
            return Result(*obstacle)
        batches, seeds = self._batches[problem, solver], range(self.plan["seeds"])
        if (choice := self.choices.get((problem, solver))) and choice["point"]:
            batches = [batch for batch in batches if batch.point == choice["point"]] or batches
        if failure := next((batch.failure for batch in batches if batch.failure), None):
            return Result(FAILED, failure)
        scores = [
            row | {"peak_mb": batch.peak_mb}
            for batch in batches
            for row in batch.scores(seeds).values()
        ]
        points = np.vstack([batch.array("trace") for batch in batches])
        traces = [Trace(points[points[:, 0] == seed, 1:]) for seed in seeds]
        return Result(RAN, "", batches, scores, traces)
