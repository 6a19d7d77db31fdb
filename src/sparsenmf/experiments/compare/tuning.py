"""The job that chooses a solver's options from its grid, on seeds that no table uses."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.experiments.compare.batches import Batch
from sparsenmf.experiments.compare.cells import FIRST_TUNING_SEED
from sparsenmf.experiments.compare.metrics import find_metric
from sparsenmf.pipeline.stamps import Output


def choose(
    scores: list[Path],
    choice: Output,
    options: dict[str, dict[str, Any]],
    metrics: list[str],
    seeds: int,
) -> None:
    """``options`` goes by point. The first of ``metrics`` that the data set has decides."""
    batches = list(map(Batch.read, scores))
    failures = {batch.point: batch.failure for batch in batches if batch.failure}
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
