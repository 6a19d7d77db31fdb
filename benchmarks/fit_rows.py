"""The time to a fit: to a cost that scikit-learn reaches, and whole fits at the defaults.

A start from which sparsenmf does not reach the cost counts as a ratio of zero in the median.
nmf-torch and nn-fac take no sparse input. Online and mini-batch methods are not compared.
On the piano, a peer that does not reach the cost from the first start is not run again.
"""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from sklearn import decomposition

from benchmarks import peers
from benchmarks.contest import OURS, Contest
from benchmarks.inputs import Inputs
from benchmarks.timing import Row, Side, duration, race
from sparsenmf import NMF, factorize
from sparsenmf.backends.exact import total_cost
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.core.starts import Factors, random_start

ITERATIONS, NEARNESS = 200, 1e-3
SCIKIT_LEARN = "scikit-learn"
_LONGEST_STEP = 10


@dataclass(frozen=True, eq=False)
class Task:
    label: str
    data: Matrix
    rank: int
    starts: int
    beta: float = 2

    def start(self, seed: int) -> Factors:
        return random_start(self.data, self.rank, seed)


def _timed(work: Callable[..., Any], *arguments: Any, **settings: Any) -> tuple[float, Any]:
    started = time.process_time()
    result = work(*arguments, **settings)
    return time.process_time() - started, result


def trace(task: Task, make: Callable[..., peers.Run], seed: int) -> Iterator[tuple[float, float]]:
    """A peer's seconds and cost, every few iterations. Samples are rows, as its users have them.

    Each stretch is a fresh call, so all but the first are spared the call's set-up.
    """
    a, x = task.start(seed)
    factors, seconds, done = (x.T, a.T), 0.0, 0
    first = make(task.data.T, *factors)
    first(1)
    one, two = (_timed(first, count)[0] for count in (1, 2))
    set_up = min(max(2 * one - two, 0), one)
    while True:
        step = min(max(done // 4, 1), _LONGEST_STEP, ITERATIONS - done % ITERATIONS)
        lap, factors = _timed(make(task.data.T, *factors), step)
        seconds, done = seconds + max(lap - set_up * bool(done), 0), done + step
        yield seconds, total_cost(task.beta, task.data, factors[1].T, factors[0].T)
        if done == ITERATIONS:
            return


def crossing(points: Iterator[tuple[float, float]], goal: float, patience: float) -> float:
    """When a trace first reaches the goal, between its points; infinite if it takes too long."""
    before = None
    for seconds, cost in points:
        if cost <= goal:
            return (
                float(np.interp(goal, (cost, before[1]), (seconds, before[0])))
                if before
                else seconds
            )
        if seconds > patience:
            break
        before = seconds, cost
    return math.inf


def _our_seconds(task: Task, seed: int, goal: float, patience: float) -> float:
    """Up to the end of the first iteration that reaches the goal, checks and set-up included."""
    options = {"solver": "hals"} if task.beta == 2 else {"solver": "beta", "beta": task.beta}
    options |= {"start": task.start(seed), "tolerance": 0, "threads": 1}
    fit = partial(factorize, task.data, task.rank, **options)
    fit(iterations=1)
    points, started = [], time.process_time()

    def watch(_: int, cost: float, *__: np.ndarray) -> None:
        points.append((time.process_time() - started, cost))
        if cost <= goal or points[-1][0] > patience:
            raise TimeoutError

    with suppress(TimeoutError):
        fit(iterations=10 * ITERATIONS, callback=watch)
    return points[-1][0] if points[-1][1] <= goal else math.inf


def _to_a_cost(task: Task) -> Row:
    solver = "cd" if task.beta == 2 else "mu"
    reference = partial(peers.scikit_learn, beta=task.beta, solver=solver)
    others = {} if is_sparse(task.data) else {"nmf-torch": peers.nmf_torch, "nn-fac": peers.nn_fac}
    others = {name: make for name, make in others.items() if peers.is_installed(name)}
    times: dict[str, list[float]] = {name: [] for name in (OURS, SCIKIT_LEARN, *others)}
    for seed in range(task.starts):
        points = list(trace(task, reference, seed))
        patience, goal = points[-1][0], (1 + NEARNESS) * points[-1][1]
        times[SCIKIT_LEARN].append(crossing(iter(points), goal, patience))
        times[OURS].append(_our_seconds(task, seed, goal, patience))
        for name, make in others.items():
            if (
                times[name] != [math.inf] or task.beta == 2
            ):  # a slow peer's long runs are not repeated
                found = trace(task, partial(make, beta=task.beta), seed)
                times[name].append(crossing(found, goal, patience))
    ratios = np.divide(times[SCIKIT_LEARN], times[OURS])
    ours, reached = median(times.pop(OURS)), ratios[ratios > 0]
    note = _span(reached, "{:.3g}") if reached.size else ""
    if lost := len(ratios) - len(reached):
        note += f"; {lost} of {len(ratios)} starts did not get there"
    return Row(
        task.label,
        "times as fast",
        float(np.median(ratios)),
        seconds=ours,
        against=", ".join(f"{name} {duration(median(laps))}" for name, laps in times.items()),
        note=note.lstrip("; "),
    )


def _span(values: Any, form: str) -> str:
    return " to ".join(dict.fromkeys(form.format(value) for value in (min(values), max(values))))


def _matrix_tasks(inputs: Inputs) -> Iterator[Task]:
    for label, (data, rank) in inputs.matrices.items():
        yield Task(f"{label}, rank {rank}", data, rank, inputs.starts)


def least_squares(inputs: Inputs) -> Iterator[Row]:
    return map(_to_a_cost, _matrix_tasks(inputs))


def divergence(beta: float, inputs: Inputs) -> Iterator[Row]:
    rank, starts = inputs.piano_ranks[0], min(inputs.starts, 3)
    yield _to_a_cost(
        Task(f"Piano ERBT, rank {rank}, beta {beta:g}", inputs.spectrogram, rank, starts, beta)
    )


def _whole_fits(task: Task, same_start: bool) -> Row:
    X = task.data.T if is_sparse(task.data) else np.ascontiguousarray(task.data.T)

    def fit(kind: Any, seed: int, **settings: Any) -> tuple[float, float]:
        a, x = task.start(seed)
        start = {"W": x.T.copy(), "H": a.T.copy()} if same_start else {}
        model = kind(
            task.rank, random_state=seed, **settings, **({"init": "custom"} if start else {})
        )
        seconds, W = _timed(model.fit_transform, X, **start)
        return seconds, total_cost(2, task.data, model.components_.T, W.T)

    with warnings.catch_warnings(action="ignore"):
        kinds = NMF, decomposition.NMF
        for kind in kinds:
            fit(kind, 0, max_iter=1)
        laps = np.array([[fit(kind, seed) for kind in kinds] for seed in range(task.starts)])
    (ours, our_costs), (theirs, their_costs) = laps.transpose(1, 2, 0)
    excess = _span(our_costs / their_costs - 1, "{:+z.2%}")
    return Row(
        task.label + ", from the same start" * same_start,
        "times as fast",
        float(np.median(theirs / ours)),
        seconds=float(np.median(ours)),
        against=f"{SCIKIT_LEARN} {duration(np.median(theirs))}",
        note=f"{_span(theirs / ours, '{:.3g}')}; cost {excess}",
    )


def whole_fits(inputs: Inputs) -> Iterator[Row]:
    tasks = list(_matrix_tasks(inputs))
    yield _whole_fits(tasks[0], same_start=True)
    for task in tasks:
        yield _whole_fits(task, same_start=False)


def transform(inputs: Inputs) -> Iterator[Row]:
    """Encoding with atoms that scikit-learn learnt, for a batch and for one sample."""
    task = next(task for task in _matrix_tasks(inputs) if not is_sparse(task.data))
    X = np.ascontiguousarray(task.data.T)
    with warnings.catch_warnings(action="ignore"):
        theirs = decomposition.NMF(task.rank, random_state=0).fit(X)
        ours = NMF(dictionary=theirs.components_).fit(X[:1])
        for what, rows in (("all samples", X), ("one sample", X[:1])):
            sides = [
                Side(name, lambda _, model=model, rows=rows: model.transform(rows))
                for name, model in ((OURS, ours), (SCIKIT_LEARN, theirs))
            ]
            new, old = race(sides, 3 * inputs.repeats).values()
            costs = [total_cost(2, rows.T, theirs.components_.T, t.result.T) for t in (new, old)]
            yield Row(
                f"{task.label}, `transform` of {what}",
                "times as fast",
                old.seconds / new.seconds,
                seconds=new.seconds,
                against=f"{SCIKIT_LEARN} {duration(old.seconds)}",
                note=f"cost {costs[0] / costs[1] - 1:+z.2%}",
            )


def sparse_kl(inputs: Inputs) -> Iterator[Row]:
    label, (data, _) = next(iter(inputs.matrices.items()))
    rank = inputs.sparse_kl_rank
    contest = Contest("kl", data, random_start(data, rank, 0))
    rivals = contest.peer(SCIKIT_LEARN, peers.scikit_learn, beta=1)
    work = f"`kl` on {label}, rank {rank}, an iteration"
    return contest.rows(work, rivals, inputs.repeats, 7, per_iteration=True)
