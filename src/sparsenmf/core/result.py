"""What a fit returns, and its file."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Factorization:
    """``dictionary @ activations`` approximates the data.

    Attributes
    ----------
    dictionary, activations
        Features x rank, and rank x samples.
    costs
        One for each iteration of the first descent, then one for each move that the search kept.
    solver, options
        The options include defaults. A count of None means that none was set.
    restart_costs, stability
        After restarts, each fit's last cost, and each atom's mean cosine with its partners in the
        other fits, paired one to one.
    feature_names, sample_names
        The labels of a pandas table.

    Examples
    --------
    >>> factorize(data, 5).save("fit.npz")
    >>> factorize(new_data, 5, dictionary=Factorization.load("fit.npz")).activations
    """

    dictionary: np.ndarray
    activations: np.ndarray
    costs: np.ndarray
    solver: str
    options: dict[str, Any] | None = None
    restart_costs: np.ndarray | None = None
    stability: np.ndarray | None = None
    feature_names: list[str] | None = None
    sample_names: list[str] | None = None

    def __repr__(self) -> str:
        (features, rank), samples = self.dictionary.shape, self.activations.shape[1]
        facts = [self.solver, f"{features:,} features x {samples:,} samples", f"rank {rank}"]
        if count := len(self.costs):
            facts.append(f"cost {self.costs[-1]:.6g} after {count} iteration{'s' * (count > 1)}")
        if self.restart_costs is not None:
            facts.append(f"best of {len(self.restart_costs)} starts")
        return f"<Factorization: {', '.join(facts)}>"

    def save(self, path: str | Path) -> None:
        """Write an ``.npz`` file under exactly this name, whole or not at all."""
        from sparsenmf.files import save_arrays

        parts = {field.name: to_host(getattr(self, field.name)) for field in fields(self)}
        parts["options"] = json.dumps(self.options, default=str)
        save_arrays(path, **{name: part for name, part in parts.items() if part is not None})

    @classmethod
    def load(cls, path: str | Path) -> "Factorization":
        """Read a file of ``save``, or the ``factors.npz`` of ``sparsenmf factorize``."""
        from sparsenmf.files import load_arrays

        stored: dict[str, Any] = load_arrays(path, "dictionary", "activations", "costs", "solver")
        parts = {field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        for name in parts.keys() & {"solver", "options", "feature_names", "sample_names"}:
            parts[name] = parts[name].tolist()
        try:
            parts["options"] = json.loads(parts.get("options", "null"))
            (features, rank), (rows, _) = parts["dictionary"].shape, parts["activations"].shape
            if rank != rows or len(parts.get("feature_names", range(features))) != features:
                raise ValueError("their sizes disagree")
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The arrays in {path} are not those of a factorization ({error}). Save it again."
            ) from error
        return cls(**parts)

    def plot(
        self, image_shape: tuple[int, int] | None = None, order: Literal["C", "F"] = "C"
    ) -> "Figure":
        """Draw the atoms beside the cost, on a new pyplot figure.

        Atoms are drawn as images if they look square or ``image_shape`` is given; ``order`` is
        that of their pixels, as in ``numpy.reshape``.
        """
        from matplotlib import pyplot

        from sparsenmf.core.picture import draw_factors

        shown = to_host(self.dictionary), self.costs, self.feature_names, self.solver, self.options
        return draw_factors(*shown, pyplot.figure, image_shape=image_shape, order=order)
