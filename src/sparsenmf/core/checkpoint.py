"""Keep a streamed fit's state after each pass, so that the same fit can go on after a kill."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.backends.matrices import is_sparse
from sparsenmf.backends.streamed.backend import Codes
from sparsenmf.core.plan import Plan
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.sampling import Sample
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.loops.block_steps import Sums
from sparsenmf.loops.incremental import Learner

_LAYOUT = 1  # of the files; those of another layout are not found
_STATE = ("atoms", "scales", "before", "then", "blur", "momentum")


def forget(folder: Path) -> None:
    """Remove the checkpoints, with any that a kill left half written, and nothing else."""
    for pattern in ("*-start.npz", "*-pass.npz", ".partial-*.npz"):
        for path in folder.glob(pattern):
            path.unlink()
    with suppress(OSError):
        folder.rmdir()


class Checkpoint:
    """Its files are named for the data and the settings, so no other fit can take them up.

    It does nothing unless the request names a folder.
    """

    def __init__(
        self,
        request: Request,
        plan: Plan,
        rank: int,
        fixed: np.ndarray | None,
        sample: Sample,
        edges: list[int],
    ) -> None:
        self._folder = request.checkpoints
        if not self._folder:
            return
        settings = request.start, request.seed, request.restarts, request.search, plan.stop[1:]
        options = {name: value for name, value in plan.options.items() if name != "iterations"}
        facts = _LAYOUT, plan.solver.name, options, settings, rank, edges, sample.mean
        digest, data = hashlib.sha256(repr(facts).encode()), sample.problem.data
        for array in (data.data if is_sparse(data) else data, sample.numbers, fixed):
            digest.update(b"" if array is None else array.ravel("K").data)
        self._name = digest.hexdigest()[:16]

    def _path(self, part: str) -> Path | None:
        return self._folder and self._folder / f"{self._name}-{part}.npz"

    def start(self) -> Factorization | None:
        """The fit to the sample."""
        return Factorization.load(path) if (path := self._path("start")) and path.exists() else None

    def keep_start(self, start: Factorization) -> None:
        if path := self._path("start"):
            start.save(path)

    def keep(self, learner: Learner, codes: Codes, costs: list[float]) -> None:
        """Activations that lie on workers stay there, and are found again from the atoms."""
        if path := self._path("pass"):
            arrays = {name: getattr(learner, name) for name in _STATE}
            arrays |= {
                name: [vars(s)[name] for s in learner.sums] for name in vars(learner.sums[0])
            }
            arrays |= {"costs": costs, "codes": codes if isinstance(codes, np.ndarray) else None}
            save_arrays(path, **{name: each for name, each in arrays.items() if each is not None})

    def restore(self, learner: Learner, codes: Codes, costs: list[float]) -> bool:
        """Change the arguments to what was kept. Returns whether that had the activations."""
        if not ((path := self._path("pass")) and path.exists()):
            return False
        kept: dict[str, Any] = load_arrays(path, "atoms", "costs")
        if len(kept["cost"]) != len(learner.sums):  # with a scheduler and without, groups differ
            learner.atoms = kept["atoms"]
            learner.sums = [learner.steps.resting_at(learner.atoms, each) for each in learner.sums]
        else:
            for name in kept.keys() & _STATE:
                setattr(learner, name, kept[name] if kept[name].ndim else kept[name].item())
            parts = (kept[name] for name in vars(learner.sums[0]))
            learner.sums = [Sums(*each) for each in zip(*parts, strict=True)]
        costs[:] = kept["costs"].tolist()
        if has_codes := "codes" in kept and isinstance(codes, np.ndarray):
            codes[:] = kept["codes"]
        return has_codes
