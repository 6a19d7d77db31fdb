"""How often restarts put two samples in one cluster (Brunet and others, 2004)."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SAMPLES = 2000  # so that memory does not grow with the square of the samples
_MOST_NAMES = 50


def chosen_samples(count: int) -> np.ndarray:
    """All, or a fixed random choice of them in their order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_SAMPLES])


def agreement(clusters: np.ndarray) -> np.ndarray:
    """Samples x samples, given restarts x samples."""
    together = np.zeros((clusters.shape[1],) * 2)
    for labels in clusters:
        together += labels[:, None] == labels
    return together / len(clusters)


def _tree(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances between samples, and their tree under average linkage."""
    from scipy.cluster.hierarchy import linkage  # slow to import
    from scipy.spatial.distance import squareform

    distances = squareform(1 - matrix, checks=False)
    return distances, linkage(distances, "average")


def cophenetic_correlation(matrix: np.ndarray) -> float:
    from scipy.cluster.hierarchy import cophenet

    if len(matrix) < 2:
        return 1.0
    distances, tree = _tree(matrix)
    if np.ptp(distances) == 0:  # any tree gives these exactly
        return 1.0
    return min(float(cophenet(tree, distances)[0]), 1.0)


def draw_consensus(ax: "Axes", matrix: np.ndarray, names: list[str], total: int) -> None:
    """The samples stand in the order of their tree."""
    from scipy.cluster.hierarchy import leaves_list

    order = leaves_list(_tree(matrix)[1]) if len(matrix) > 1 else np.arange(1)
    image = ax.imshow(matrix[np.ix_(order, order)], cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="share of fits that put the two in one cluster")
    which = "samples" if len(matrix) == total else f"{len(matrix):,} of {total:,} samples"
    title = f"Consensus (cophenetic correlation {cophenetic_correlation(matrix):.3f})"
    ax.set(title=title, xlabel=which, xticks=[], yticks=[])
    if len(matrix) <= _MOST_NAMES:
        labels = [names[place][:30] for place in order]
        ax.set_yticks(range(len(order)), labels, fontsize=6, parse_math=False)
