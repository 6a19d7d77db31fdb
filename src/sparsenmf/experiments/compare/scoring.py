"""The job that computes every metric from a cell's factors."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.experiments.compare.fit import Fit
from sparsenmf.experiments.compare.metrics import find_metric
from sparsenmf.experiments.compare.posing import hidden_cells, of_seed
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
    found, seeds = list(map(find_metric, metrics)), cell["seeds"]
    # Two dictionaries that give the same products with these numbers are the same.
    probe = np.random.default_rng(0).normal(size=data.matrix.shape[0])
    values: list[list[float | None]] = []
    marks: list[np.ndarray] = []
    for place in reversed(range(len(seeds))):
        fit = _fit(of_seed(data, seeds[place]), stored, place, seeds[place])
        values.insert(0, [metric.measure(fit) for metric in found])
        marks.insert(0, probe @ fit.dictionary)
    order = np.argsort(-np.linalg.norm(fit.activations, axis=1), kind="stable")
    about = {"metrics": metrics, "peak_mb": float(stored["peak_mb"])}
    about |= {"note": str(stored.get("note", "")), "atom_classes": _classes(fit, order)}
    save_arrays(
        scores,
        about=json.dumps(cell | about),
        values=np.array(values, float),
        marks=marks,
        trace=stored["trace"],
        atoms=fit.dictionary[:, order].astype(np.float32),
    )


def _fit(data: Dataset, stored: dict[str, np.ndarray], place: int, seed: int) -> Fit:
    fit = Fit.of(data, stored["dictionary"][place], stored["activations"][place])
    if not (share := float(stored.get("held_out", 0))):
        return fit
    rows, columns = hidden_cells(data.matrix.shape, share, seed)
    pairs = zip(
        stored["blind_dictionary"][place].T, stored["blind_activations"][place], strict=True
    )
    predicted = np.zeros(len(rows))
    for atom, usage in pairs:
        predicted += atom[rows] * usage[columns]
    return replace(fit, held_out=(data.matrix[rows, columns].astype(float), predicted))


def _classes(fit: Fit, order: np.ndarray) -> list[str]:
    """The commonest class among the samples in each atom's cluster."""
    if fit.confusion is None or fit.data.labels is None:
        return [""] * len(order)
    names = np.unique(fit.data.labels)
    return [str(names[row.argmax()]) if row.any() else "" for row in fit.confusion[order]]
