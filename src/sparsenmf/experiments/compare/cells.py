"""A cell of the contest: one solver at one point of its grid, on one problem, from some seeds."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

CELL = r"([\w.-]+)/rank-(\d+)/(plain|tuned|grid-\w+)/seeds-(\d+)-(\d+)"
PLAIN, TUNED = "plain", "tuned"
FIRST_TUNING_SEED = 1000  # the final table's seeds count from 0, and stay below this
_MOST_SEEDS = 10  # in one job


class Cell(NamedTuple):
    solver: str
    dataset: str
    rank: int
    point: str
    seeds: range
    options: Mapping[str, Any] | None = None

    @property
    def parent(self) -> str:
        return f"compare/{self.solver}/{self.dataset}/rank-{self.rank}/{self.point}"

    @property
    def folder(self) -> str:
        return f"{self.parent}/seeds-{self.seeds[0]}-{self.seeds[-1]}"

    @property
    def labels(self) -> dict[str, Any]:
        names = {key: getattr(self, key) for key in ("solver", "dataset", "rank", "point")}
        return names | {"seeds": list(self.seeds)}

    def stages(self, setup: object) -> dict[str, dict[str, Any]]:
        return {"factors": dict(self.options or {})}

    def in_batches(self, tree: str) -> list["Cell"]:
        """Jobs are slow to start, so each takes several seeds.

        Batches that are on disk stay as they are, so that a further seed reruns no other.
        """
        done = (path.parent.name for path in Path(tree, self.parent).glob("seeds-*/scores.npz"))
        spans = (re.fullmatch(r"seeds-(\d+)-(\d+)", name) for name in done)
        stops = dict(sorted((int(span[1]), int(span[2]) + 1) for span in spans if span))
        batches, first = [], self.seeds.start
        while first < self.seeds.stop:
            stop = stops.get(first) or min(first + _MOST_SEEDS, self.seeds.stop)
            batches.append(self._replace(seeds=range(first, stop)))
            first = stop
        return batches
