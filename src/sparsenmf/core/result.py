"""What a fit returns, and its file."""

import json
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.core import consensus, reading
from sparsenmf.core.checks import checked_count
from sparsenmf.core.frames import Names, is_annotated, names_of, positions
from sparsenmf.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Factorization:
    """``dictionary @ activations`` approximates the data, after any preprocessing.

    Atoms are numbered from 0, as the dictionary's columns are.

    Attributes
    ----------
    dictionary, activations
        Features x rank, and rank x samples.
    costs
        One for each iteration of the first descent, then one for each move that the search kept.
    solver, options
        The options include defaults. A count of None means that none was set.
    restart_costs, restart_clusters
        After restarts, each fit's last cost, and its cluster for each sample.
    restart_samples
        Streamed data is restarted on a sample of it. These are the numbers of those samples.
    stability
        After restarts, how alike each atom comes out of two separate halves of the samples: the
        mean cosine between its partners' departures from the mean sample. Near 1 for a real atom.
    consensus_atoms
        After restarts, the median of each atom's partners in all fits, at unit sum.
    feature_names, sample_names, atom_names
        The labels of a pandas table or an AnnData, and those of a given dictionary's atoms.
    preprocess, feature_scales
        The preprocessing, and what it multiplies each feature by: 0 for a gene that it left out.
    fixed_atoms
        How many of the first atoms were given.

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
    atom_names: list[str] | None = None
    preprocess: str | None = None
    feature_scales: np.ndarray | None = None
    fixed_atoms: int = 0
    restart_clusters: np.ndarray | None = None
    consensus_atoms: np.ndarray | None = None
    restart_samples: np.ndarray | None = None

    @classmethod
    def of_atoms(cls, atoms: np.ndarray, feature_names: Names, names: Names) -> "Factorization":
        """Bare atoms, with no samples and no solver."""
        empty = np.empty((atoms.shape[1], 0)), np.empty(0)
        return cls(atoms, *empty, "", feature_names=feature_names, atom_names=names)

    def __getstate__(self) -> dict[str, Any]:
        """Activations in Dask would be lost with their cluster."""
        is_lazy = hasattr(self.activations, "dask")
        return vars(self) | ({"activations": to_host(self.activations)} if is_lazy else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Open the pickles of earlier releases, which lack the later fields."""
        later = {each.name: each.default for each in fields(self) if each.default is not MISSING}
        vars(self).update(later | state)

    def __repr__(self) -> str:
        (features, rank), samples = self.dictionary.shape, self.activations.shape[1]
        facts = [self.solver, f"{features:,} features x {samples:,} samples", f"rank {rank}"]
        facts += [self.preprocess] if self.preprocess else []
        if count := len(self.costs):
            facts.append(f"cost {self.costs[-1]:.6g} after {count} iteration{'s' * (count > 1)}")
        if self.restart_costs is not None:
            facts.append(f"best of {len(self.restart_costs)} starts")
        return f"<Factorization: {', '.join(facts)}>"

    def top_features(self, count: int = 10) -> "pd.DataFrame":
        """The features that set each atom apart from the others, rather than its largest.

        The columns are ``atom``, ``place`` (from 1), ``feature`` (its name, or else its row) and
        ``score``: log2 of its share of this atom over its mean share of the others, with an
        average feature's share added to both.
        """
        import pandas as pd

        count = checked_count(count, "count", 1)
        rows, scores = reading.distinctive_rows(to_host(self.dictionary), count)
        atoms, places = np.indices(rows.T.shape).reshape(2, -1)
        features = _labels(self.feature_names, len(self.dictionary))[rows.T.ravel()]
        columns = atoms, places + 1, features, scores.T.ravel()
        return pd.DataFrame(dict(zip(("atom", "place", "feature", "score"), columns, strict=True)))

    @property
    def usages(self) -> "pd.DataFrame":
        """Samples x atoms: each atom's share of the sample's model. Each row sums to 1."""
        import pandas as pd

        shares = reading.usages(to_host(self.dictionary), to_host(self.activations))
        return pd.DataFrame(shares, self._samples(), _labels(self.atom_names, shares.shape[1]))

    @property
    def clusters(self) -> "pd.Series":
        """Each sample's atom of largest usage, or -1 if it uses none."""
        import pandas as pd

        labels = reading.clusters(to_host(self.dictionary), to_host(self.activations))
        return pd.Series(labels, self._samples(), name="cluster")

    def _samples(self) -> "pd.Index":
        return _labels(self.sample_names, self.activations.shape[1])

    def consensus(self) -> "pd.DataFrame":
        """Samples x samples: the share of the restarts that put the two in one cluster.

        Of more than 2,000 samples it takes a fixed random 2,000, which its labels name.
        """
        import pandas as pd

        if self.restart_clusters is None:
            raise InputError("A consensus needs several fits. Fit again with restarts=10, say.")
        chosen = consensus.chosen_samples(self.restart_clusters.shape[1])
        restarted = slice(None) if self.restart_samples is None else self.restart_samples
        labels = self._samples()[restarted][chosen]
        return pd.DataFrame(consensus.agreement(self.restart_clusters[:, chosen]), labels, labels)

    @property
    def cophenetic(self) -> float | None:
        """After restarts, how well a tree describes ``consensus()``: 1 if all cluster alike."""
        if self.restart_clusters is None:
            return None
        return consensus.cophenetic_correlation(self.consensus().to_numpy())

    def plot_consensus(self, ax: "Axes | None" = None) -> "Axes":
        """Draw ``consensus()`` in the order of its tree, on ``ax`` or on a new pyplot figure."""
        table = self.consensus()
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots(layout="constrained")[1]
        names = [str(label) for label in table.index]
        consensus.draw_consensus(ax, table.to_numpy(), names, self.activations.shape[1])
        return ax

    def annotate(self, adata: Any, key: str = "nmf") -> None:
        """Write the results into an AnnData, matching its samples and features by name.

        The usages go to ``obsm["X_nmf"]``, the atoms to ``varm["nmf"]``, and the clusters to
        ``obs["nmf_cluster"]``, with ``key`` in place of ``nmf``. Features that the fit lacks get 0.
        """
        import pandas as pd

        if not is_annotated(adata):
            raise InputError(f"annotate takes an AnnData, not {type(adata).__name__}.")
        samples, features = names_of(adata)
        rows = _places(samples, self.sample_names, len(self._samples()), "The fit lacks samples")
        atoms = np.zeros((adata.n_vars, self.dictionary.shape[1]), np.float32)
        if self.feature_names:
            fault = "The AnnData lacks features"
            places = _places(self.feature_names, features, adata.n_vars, fault)
        else:
            places = _places(features, None, len(self.dictionary), "The fit lacks features")
        atoms[places] = to_host(self.dictionary)
        adata.obs[f"{key}_cluster"] = pd.Categorical(self.clusters.to_numpy()[rows])
        adata.obsm[f"X_{key}"], adata.varm[key] = self.usages.to_numpy()[rows], atoms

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
        plain = {"solver", "options", "preprocess", "fixed_atoms"}
        for name in parts.keys() & {*plain, "feature_names", "sample_names", "atom_names"}:
            parts[name] = parts[name].tolist()
        try:
            parts["options"] = json.loads(parts.get("options", "null"))
            (features, rank), (rows, _) = parts["dictionary"].shape, parts["activations"].shape
            sizes = {"feature_names": features, "feature_scales": features, "atom_names": rank}
            if rank != rows or any(len(parts[n]) != sizes[n] for n in sizes.keys() & parts.keys()):
                raise ValueError("their sizes disagree")
            if "preprocess" in parts and "feature_scales" not in parts:
                raise ValueError("its preprocessing lacks the scales")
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


def _labels(names: Names, count: int) -> "pd.Index":
    import pandas as pd

    return pd.Index(names) if names else pd.RangeIndex(count)


def _places(wanted: Any, given: Names, count: int, fault: str) -> np.ndarray:
    """Where each wanted name stands among ``count``: by name if they have names, else in order."""
    if given and wanted != given:
        return positions(wanted, given, fault)
    if len(wanted) != count:
        raise InputError(
            f"The fit has no names to match by, and {count:,} where the AnnData has "
            f"{len(wanted):,}. Fit the AnnData itself."
        )
    return np.arange(count)
