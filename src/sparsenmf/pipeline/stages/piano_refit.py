"""Refit the activations to a cell's dictionary, under the same cost for every solver."""

from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.core.factorization import factorize
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.stages.piano_parts import parts
from sparsenmf.pipeline.stages.solving import log_iteration


def refit(matrix: Path, factors: Path, refit: Path, options: dict[str, Any], scope: str) -> None:
    stored = load_arrays(matrix, "data", "bounds")
    learnt = load_arrays(factors, "dictionary")["dictionary"]
    activations = [
        factorize(
            stored["data"][:, frames],
            dictionary.shape[1],
            solver="supervised",
            dictionary=dictionary,
            callback=log_iteration,
            **options,
        ).activations
        for frames, dictionary in parts(stored["bounds"], scope, learnt)
    ]
    save_arrays(refit, activations=np.hstack(activations))
