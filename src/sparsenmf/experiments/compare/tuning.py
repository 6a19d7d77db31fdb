"""The job that chooses a solver's options from its grid, on seeds that no table uses."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.experiments.compare.batches import Batch
from sparsenmf.experiments.compare.cells import FIRST_TUNING_SEED
from sparsenmf.experiments.compare.pace import OVERRAN, SECONDS, Trace, any_metric, keeping
from sparsenmf.pipeline.stamps import Output


def choose(
    scores: list[Path],
    choice: Output,
    options: dict[str, dict[str, Any]],
    metrics: list[str],
    seeds: int,
    budget: dict[str, float],
) -> None:
    """``options`` goes by point. The first of ``metrics`` that the data set has decides."""
    batches, wanted = list(map(Batch.read, scores)), range(FIRST_TUNING_SEED + seeds)
    failures = {batch.point: batch.failure for batch in batches if batch.failure}
    rows: dict[str, list[dict]] = {}
    traces: dict[str, list[Trace]] = {}
    for point in (point for point in options if point not in failures):
        own = [batch for batch in batches if batch.point == point]
        runs = [trace for batch in own for trace in batch.traces(wanted)]
        if keeping(runs, *next(iter(budget.items()))) == OVERRAN:
            failures[point] = "It overran the budget."
            continue
        traces[point] = runs
        rows[point] = [row for batch in own for row in batch.scores(wanted).values()]
    _add_times(rows, traces, budget)
    made = {key: getattr(batches[0], key) for key in ("solver", "dataset", "rank")}
    made |= {"failures": failures, "means": {}, "metric": metrics[0], "point": None}
    for name in metrics:
        means = {at: np.mean([row.get(name, np.nan) for row in its]) for at, its in rows.items()}
        if means := {point: mean for point, mean in means.items() if np.isfinite(mean)}:
            best = (min if any_metric(name).lower_is_better else max)(means, key=means.__getitem__)
            made |= {"means": means, "metric": name, "point": best, "options": options[best]}
            break
    choice.write_text(json.dumps(made, indent=1) + "\n", encoding="utf-8")


def _add_times(
    rows: Mapping[str, list[dict]], traces: Mapping[str, list[Trace]], budget: Mapping[str, float]
) -> None:
    """A time is that to come near the lowest cost of any point from the same start."""
    lowest = [min(trace.cost for trace in start) for start in zip(*traces.values(), strict=True)]
    longest = max((t.points[-1, SECONDS] for its in traces.values() for t in its), default=0.0)
    for point, its in rows.items():
        for row, trace, best in zip(its, traces[point], lowest, strict=True):
            row |= {name: x for name, x, _ in trace.scores(best, {"seconds": longest, **budget})}
