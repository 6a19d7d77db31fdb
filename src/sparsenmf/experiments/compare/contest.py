"""What happened in a contest: each solver's scores on each problem, or why it has none."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsenmf.experiments.compare.batches import Batch
from sparsenmf.experiments.compare.catalog import spelt
from sparsenmf.experiments.compare.cells import PLAIN
from sparsenmf.experiments.compare.metrics import HELD_OUT, Metric
from sparsenmf.experiments.compare.pace import (
    KEPT,
    OVERRAN,
    UNCHECKED,
    Trace,
    any_metric,
    keeping,
    used_by,
)
from sparsenmf.report.names import LABELS, listed

RAN, CANNOT, FAILED = "ran", "cannot", "failed"
_IDLE_SHARE = 0.5  # of the budget; a solver that leaves more unused is pointed out
_PLAIN_LABELS = dict(LABELS)
_SAME_ATOMS = 1e-6  # what float32 leaves of a difference in rounding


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
    is_one_run: bool = False  # every seed gave the same factors, so they are no replicates

    def has_replicates(self, metric: str) -> bool:
        """Each seed hides other cells, so held-out errors differ even where whole fits do not."""
        return not self.is_one_run or metric == HELD_OUT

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
        LABELS.update({solver: self._label(solver) for solver in self.solvers})

    def _label(self, solver: str) -> str:
        """A tuned solver is marked wherever it shows."""
        text = self.plan["solvers"][solver]["label"] or _PLAIN_LABELS.get(solver, solver)
        if any(self.is_tuned_on_truth(problem, solver) for problem in self.problems):
            return f"{text} (tuned on the truth)"
        return f"{text} (tuned)" if solver in self.plan["grids"] else text

    def is_tuned_on_truth(self, problem: Problem, solver: str) -> bool:
        """A planted set has other matrices for tuning, and so another truth."""
        made = self.choices.get((problem, solver))
        is_planted = self.datasets[problem.dataset]["is_planted"]
        return bool(made and made["point"] and any_metric(made["metric"]).needs and not is_planted)

    def tuned_values(self, problem: Problem, solver: str) -> str:
        made = self.choices.get((problem, solver))
        if not (made and made["point"]):
            return ""
        values = spelt(self.plan["grids"][solver][made["point"]])
        return f"{values} (on the truth)" if self.is_tuned_on_truth(problem, solver) else values

    def tuned_summary(self, problems: Iterable[Problem], solver: str) -> str:
        """Such as: weight = 1 on cbcl; weight = 2 on tdt2 and pbmc."""
        places: dict[str, list[str]] = {}
        for problem in problems:
            if values := self.tuned_values(problem, solver):
                places.setdefault(values, []).append(self.title(problem))
        if len(places) == 1:
            return next(iter(places))
        return "; ".join(f"{values} on {listed(where)}" for values, where in places.items())

    def rank_by(self, problem: Problem) -> Metric:
        return any_metric(self.datasets[problem.dataset]["rank_by"])

    def problems_of(self, section: str) -> list[Problem]:
        """Those of a data set or a sweep."""
        return [p for p in self.problems if p.dataset in self.plan["sections"][section]]

    @cached_property
    def results(self) -> dict[Problem, dict[str, Result]]:
        return {p: {name: self._result(p, name) for name in self.solvers} for p in self.problems}

    def finished(self, problem: Problem) -> dict[str, Result]:
        return {name: one for name, one in self.results[problem].items() if one.status == RAN}

    def contenders(self, problem: Problem) -> dict[str, Result]:
        """Those that are known to have kept to the budget."""
        return {n: one for n, one in self.finished(problem).items() if self.kept(problem, one)}

    def budget(self, problem: Problem) -> float:
        return self.datasets[problem.dataset]["budget"]

    def best_costs(self, problem: Problem) -> np.ndarray:
        """For each start, the lowest cost at which a contender ended, or else anyone."""
        results = self.contenders(problem) or self.finished(problem)
        ends = [[trace.cost for trace in one.traces] for one in results.values()]
        return np.min(ends, axis=0).clip(min=np.finfo(np.float32).tiny)

    def keeping(self, problem: Problem, result: Result) -> str:
        return keeping(result.traces, self.clock, self.budget(problem))

    def kept(self, problem: Problem, result: Result) -> bool:
        return self.keeping(problem, result) == KEPT

    def title(self, problem: Problem) -> str:
        about = self.datasets[problem.dataset]
        name = f"{about['sweep']} at {spelt(about['point'])}" if about["sweep"] else problem.dataset
        return f"{name}, rank {problem.rank}" if len(about["ranks"]) > 1 else name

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
        used, budget = used_by(result.traces, self.clock), self.budget(problem)
        amount = f"{used:.3g} of its {budget:g} {self.clock}"
        remarks = [result.batches[0].note]
        if (kept := self.keeping(problem, result)) == UNCHECKED:
            remarks.append(
                "It writes no trace, so its iterations cannot be checked against the budget. It "
                "can win nothing and ranks last."
            )
        elif kept == OVERRAN:
            remarks.append(f"It took {amount}, so it can win nothing and ranks last.")
        elif used < _IDLE_SHARE * budget:
            remarks.append(f"It stopped after {amount}.")
        if not all(trace.is_whole for trace in result.traces):
            remarks.append("With no trace, it has no curve and no time to come near the best.")
        if result.is_one_run:
            remarks.append(
                "Every seed gave the same atoms, so it has no interval or p value, and its wins "
                "and losses go by the margin alone."
            )
            if np.isfinite(result.scores[0].get(HELD_OUT, np.nan)):
                remarks.append("The held-out error has both, since each seed hides other cells.")
            if result.batches[0].point != PLAIN:
                remarks.append("Its tuning saw this very run, so it is the best of its grid.")
        return " ".join(filter(None, remarks))

    def _result(self, problem: Problem, solver: str) -> Result:
        if obstacle := self.datasets[problem.dataset]["obstacles"].get(solver):
            return Result(*obstacle)
        batches, seeds = self._batches[problem, solver], range(self.plan["seeds"])
        if choice := self.choices.get((problem, solver)):
            if not choice["point"]:
                cause = min(choice["failures"].values())
                return Result(FAILED, f"Every point of its grid failed. {cause}")
            batches = [batch for batch in batches if batch.point == choice["point"]] or batches
        if failure := next((batch.failure for batch in batches if batch.failure), None):
            return Result(FAILED, failure)
        scores = [row for batch in batches for row in batch.scores(seeds).values()]
        traces = [trace for batch in batches for trace in batch.traces(seeds)]
        marks = np.vstack([batch.marks(seeds) for batch in batches])
        is_same = np.allclose(marks, marks[0], 0, _SAME_ATOMS)
        if self.clock == "seconds":  # the budget may have cut equal runs at different points
            is_same |= all(trace.retraces(traces[0]) for trace in traces)
        return Result(RAN, "", batches, scores, traces, is_same and len(seeds) > 1)
