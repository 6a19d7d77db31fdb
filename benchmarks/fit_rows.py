"""What a contest cannot time: whole fits at each side's own defaults, encoding, and sparse KL."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import decomposition

from benchmarks import peers
from benchmarks.contest import OURS, Contest
from benchmarks.inputs import Inputs
from benchmarks.timing import Row, Side, duration, race, span
from sparsenmf import NMF
from sparsenmf.backends.exact import total_cost
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.core.starts import Factors, random_start
from sparsenmf.pipeline.timer import Stopwatch

SCIKIT_LEARN = "scikit-learn"


@dataclass(frozen=True, eq=False)
class Task:
    label: str
    data: Matrix
    rank: int
    starts: int

    def start(self, seed: int) -> Factors:
        return random_start(self.data, self.rank, seed)


def _matrix_tasks(inputs: Inputs) -> Iterator[Task]:
    for label, (data, rank) in inputs.matrices.items():
        yield Task(f"{label}, rank {rank}", data, rank, inputs.starts)


def _whole_fits(task: Task, same_start: bool) -> Row:
    X = task.data.T if is_sparse(task.data) else np.ascontiguousarray(task.data.T)

    def fit(kind: Any, seed: int, **settings: Any) -> tuple[float, float]:
        a, x = task.start(seed)
        start = {"W": x.T.copy(), "H": a.T.copy()} if same_start else {}
        model = kind(
            task.rank, random_state=seed, **settings, **({"init": "custom"} if start else {})
        )
        with Stopwatch() as watch:
            W = model.fit_transform(X, **start)
        return watch.seconds, total_cost(2, task.data, model.components_.T, W.T)

    with warnings.catch_warnings(action="ignore"):
        kinds = NMF, decomposition.NMF
        for kind in kinds:
            fit(kind, 0, max_iter=1)
        laps = np.array([[fit(kind, seed) for kind in kinds] for seed in range(task.starts)])
    (ours, our_costs), (theirs, their_costs) = laps.transpose(1, 2, 0)
    excess = span(our_costs / their_costs - 1, "{:+z.2%}")
    return Row(
        task.label + ", from the same start" * same_start,
        "times as fast",
        float(np.median(theirs / ours)),
        seconds=float(np.median(ours)),
        against=f"{SCIKIT_LEARN} {duration(np.median(theirs))}",
        note=f"{span(theirs / ours, '{:.3g}')}; cost {excess}",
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
