"""Learn a cell's dictionary, or one for each piece."""

from pathlib import Path
from typing import Any

from sparsenmf.core.factorization import factorize
from sparsenmf.errors import InputError
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.stages.piano_parts import spans, stacked
from sparsenmf.pipeline.stages.solving import log_iteration, padded


def learn(
    matrix: Path,
    factors: Path,
    solver: str,
    options: dict[str, Any],
    scope: str,
    atoms: int,
    seed: int,
) -> None:
    stored = load_arrays(matrix, "data", "bounds", "pieces")
    names = ["all pieces"] if scope == "joint" else stored["pieces"]
    dictionaries, costs = [], []
    for name, frames in zip(names, spans(stored["bounds"], scope), strict=True):
        data = stored["data"][:, frames]
        print(f"{solver} on {name}: {data.shape[0]} bins x {data.shape[1]} frames, {atoms} atoms")
        try:
            result = factorize(
                data, atoms, solver=solver, seed=seed, callback=log_iteration, **options
            )
        except InputError as error:
            raise InputError(
                f"{solver} at piano.{scope}_atoms {atoms}, on {name}: {error}"
            ) from error
        dictionaries.append(result.dictionary)
        costs.append(result.costs)
    save_arrays(
        factors,
        dictionary=stacked(dictionaries, scope),
        costs=stacked(list(padded(costs)), scope),
        solver=solver,
    )
