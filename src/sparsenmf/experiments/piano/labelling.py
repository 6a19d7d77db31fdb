"""Give each atom a pitch: its own (by the comb, or known), and the one that the truth suggests."""

from pathlib import Path
from typing import Any

from sparsenmf.erb import KEYS
from sparsenmf.experiments.piano.parts import parts, stacked
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.labels import label_atoms, label_from_truth
from sparsenmf.pipeline.stamps import Output


def label(
    factors: Path,
    refit: Path,
    truth: Path,
    pitches: Output,
    scope: str,
    comb: dict[str, Any] | None,
) -> None:
    """``comb`` is None for a solver whose atoms are the keys in order."""
    learnt = load_arrays(factors, "dictionary")["dictionary"]
    activations = load_arrays(refit, "activations")["activations"]
    known = load_arrays(truth, "roll", "bounds")
    own, from_truth = [], []
    for frames, dictionary in parts(known["bounds"], scope, learnt):
        own.append(KEYS if comb is None else label_atoms(dictionary, **comb))
        from_truth.append(
            label_from_truth(dictionary, activations[:, frames], known["roll"][:, frames])
        )
    save_arrays(pitches, own=stacked(own, scope), truth=stacked(from_truth, scope))
