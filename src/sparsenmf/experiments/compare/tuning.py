"""The job that chooses a solver's options from its grid, on seeds that no table uses."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.experiments.compare.batches import Batch
from sparsenmf.experiments.compare.cells import FIRST_TUNING_SEED
from sparsenmf.experiments.compare.metrics import find_metric
from sparsenmf.experiments.compare.pace import COLUMNS, OVERRUN
from sparsenmf.pipeline.stamps import Output


def _overrun(batch: Batch, budget: dict[str, float]) -> str:
    """A point must not be chosen for the extra time that it took."""
    ((clock, limit),), trace = budget.items(), batch.array("trace")
    used = [trace[trace[:, 0] == seed][-1, 1 + COLUMNS[clock]] for seed in np.unique(trace[:, 0])]
    return "It overran the budget." if np.median(used) > OVERRUN[clock] * limit else ""


def choose(
    scores: list[Path],
    choice: Output,
    options: dict[str, dict[str, Any]],
    metrics: list[str],
    seeds: int,
    budget: dict[str, float],
) -> None:
    """``options`` goes by point. The first of ``metrics`` that the data set has decides."""
    batches = list(map(Batch.read, scores))
    faults = ((batch.point, batch.failure or _overrun(batch, budget)) for batch in batches)
    failures = {point: fault for point, fault in faults if fault}
    rows: dict[str, list[dict]] = {point: [] for point in options if point not in failures}
    for batch in (batch for batch in batches if batch.point in rows):
        rows[batch.point] += batch.scores(range(FIRST_TUNING_SEED + seeds)).values()
    made = {key: getattr(batches[0], key) for key in ("solver", "dataset", "rank")}
    made |= {"failures": failures, "means": {}, "metric": metrics[0], "point": None}
    for name in metrics:
        means = {point: np.mean([row[name] for row in its]) for point, its in rows.items()}
        if means := {point: mean for point, mean in means.items() if np.isfinite(mean)}:
            best = (min if find_metric(name).lower_is_better else max)(means, key=means.__getitem__)
            made |= {"means": means, "metric": name, "point": best, "options": options[best]}
            break
    choice.write_text(json.dumps(made, indent=1) + "\n", encoding="utf-8")
