"""Read the scores of a cell."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sparsenmf.experiments.compare.pace import Trace


@dataclass(frozen=True)
class Batch:
    path: Path
    solver: str
    dataset: str
    rank: int
    point: str
    seeds: list[int]
    failure: str = ""
    note: str = ""
    peak_mb: float = np.nan
    metrics: list[str] = field(default_factory=list)
    atom_classes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Batch":
        with np.load(path) as stored:
            return cls(path, **json.loads(stored["about"].item()))

    def array(self, name: str) -> np.ndarray:
        with np.load(self.path) as stored:
            return stored[name]

    def marks(self, wanted: range) -> np.ndarray:
        """A row for each seed. Equal rows mean equal atoms."""
        return self.array("marks")[[seed in wanted for seed in self.seeds]]

    def traces(self, wanted: range) -> list[Trace]:
        points = self.array("trace")
        return [Trace(points[points[:, 0] == seed, 1:]) for seed in self.seeds if seed in wanted]

    def scores(self, wanted: range) -> dict[int, dict[str, float]]:
        """By seed and metric. A batch may hold more seeds than the contest now has."""
        rows = zip(self.seeds, self.array("values").tolist(), strict=True)
        return {
            seed: dict(zip(self.metrics, row, strict=True), peak_mb=self.peak_mb)
            for seed, row in rows
            if seed in wanted
        }
