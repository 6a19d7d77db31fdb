"""The job that computes every metric from a cell's factors."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.experiments.compare.fit import Fit
from sparsenmf.experiments.compare.metrics import find_metric
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.failures import cause_in
from sparsenmf.pipeline.stamps import Output


def score(
    dataset: Path, factors: Path, scores: Output, cell: dict[str, Any], metrics: list[str]
) -> None:
    """``cell`` is stored with the scores. The atoms kept are those of its first seed."""
    if cause := cause_in(factors):
        save_arrays(scores, about=json.dumps(cell | {"failure": cause}))
        return
    data, stored = Dataset.load(dataset), load_arrays(factors)
    found = list(map(find_metric, metrics))
    values: list[list[float | None]] = []
    for pair in reversed(list(zip(stored["dictionary"], stored["activations"], strict=True))):
        fit = Fit.of(data, *pair)
        values.insert(0, [metric.measure(fit) for metric in found])
    order = np.argsort(-np.linalg.norm(fit.activations, axis=1), kind="stable")
    about = {"metrics": metrics, "peak_mb": float(stored["peak_mb"])}
    about |= {"note": str(stored.get("note", "")), "atom_classes": _classes(fit, order)}
    save_arrays(
        scores,
        about=json.dumps(cell | about),
        values=np.array(values, float),
        trace=stored["trace"],
        atoms=fit.dictionary[:, order].astype(np.float32),
    )


def _classes(fit: Fit, order: np.ndarray) -> list[str]:
    """The commonest class among the samples whose strongest atom each is."""
    if fit.confusion is None or fit.data.labels is None:
        return [""] * len(order)
    names = np.unique(fit.data.labels)
    return [str(names[row.argmax()]) if row.any() else "" for row in fit.confusion[order]]
