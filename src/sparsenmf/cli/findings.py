"""What a run of ``sparsenmf factorize`` found, and its sentences for the terminal and the page."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparsenmf.core.rank import RankSelection
from sparsenmf.core.result import Factorization
from sparsenmf.data.orientation import Samples

_COSTS = {2.0: "least squares", 1.0: "the KL cost", 0.0: "the Itakura-Saito cost"}


@dataclass(frozen=True, eq=False)
class Findings:
    """Nothing that is made from these reads ``data.values``, which may not fit in memory."""

    source: str
    data: Samples
    result: Factorization
    residual_share: float
    unknown_cells: int
    selection: RankSelection | None
    warnings: list[str]

    @cached_property
    def atom_names(self) -> list[str]:
        rank = self.result.dictionary.shape[1]
        return self.result.atom_names or [f"atom_{k + 1}" for k in range(rank)]

    @cached_property
    def usages(self) -> np.ndarray:
        return self.result.usages.to_numpy(np.float32)

    @cached_property
    def clusters(self) -> np.ndarray:
        return self.result.clusters.to_numpy()

    @cached_property
    def sentences(self) -> list[str]:
        parts = self._preprocessing(), self._rank(), self._fit(), self._gaps(), self._restarts()
        return list(filter(None, parts))

    def _preprocessing(self) -> str | None:
        name, scales = self.result.preprocess, self.result.feature_scales
        if name is None or scales is None:
            return None
        kept = f", which kept {np.count_nonzero(scales):,} of {len(scales):,} features"
        return f"Preprocessed with {name}{'' if scales.all() else kept}. The fit is of the result."

    def _rank(self) -> str | None:
        if (found := self.selection) is None:
            return None
        tried = f"{found.ranks[0]} to {found.ranks[-1]}"
        cost = _COSTS.get(found.beta, f"beta {found.beta:g}")
        if found.is_clear:
            return f"Chose rank {found.rank}, of {tried}, by the held-out error under {cost}."
        if found.rank == self.result.fixed_atoms:
            return (
                f"Took rank {found.rank}, of {tried}: no atom beyond the given ones clearly lowers "
                f"the held-out error under {cost}."
            )
        return (
            f"No rank from {tried} stands out by the held-out error under {cost}. Took rank "
            f"{found.rank}, which is not a clear choice: see the curve, and try others."
        )

    def _fit(self) -> str:
        result, rank = self.result, len(self.atom_names)
        done = f"with {result.solver} in {len(result.costs)} iterations"
        if result.fixed_atoms == rank:
            first = f"Applied {rank} fixed atoms with {result.solver}."
        elif held := result.fixed_atoms:
            first = f"Fitted rank {rank}, {held} fixed and {rank - held} learnt, {done}."
        else:
            first = f"Fitted rank {rank} {done}."
        return f"{first} The residual's norm is {100 * self.residual_share:.3g}% of the data's."

    def _gaps(self) -> str | None:
        count = self.unknown_cells
        return f"{count:,} cells were missing or had no weight." if count else None

    def _restarts(self) -> str | None:
        result = self.result
        if result.stability is None or result.restart_costs is None:
            return None
        learnt = result.stability[result.fixed_atoms :]
        ends = dict.fromkeys(f"{end:.2f}" for end in (learnt.min(), learnt.max()))
        return (
            f"Kept the best of {len(result.restart_costs)} starts. Stability is {' to '.join(ends)}"
            "; near 1, each half of the samples gives the atom. The clusters' cophenetic "
            f"correlation is {result.cophenetic:.3f}."
        )
