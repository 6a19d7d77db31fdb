"""Draw a transcription as a piano roll."""

import math
import warnings
from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from sparsenmf.data.notes import Notes
from sparsenmf.files import atomic_path, readable

_ROW_SECONDS = 60
_MAX_ROWS = 10
_BLACK_KEYS = (1, 3, 6, 8, 10)


def draw_roll(notes: Notes, seconds: float, title: str, path: Path) -> None:
    """Long recordings run on over several rows, like the systems of a score."""
    rows = int(np.clip(math.ceil(seconds / _ROW_SECONDS), 1, _MAX_ROWS))
    span = max(seconds, 0.1) / rows
    low, high = (notes.pitches.min() - 6, notes.pitches.max() + 6) if len(notes) else (48, 72)
    times = np.column_stack([notes.onsets, notes.offsets, notes.offsets, notes.onsets])
    corners = np.dstack([times, notes.pitches[:, None] + [-0.45, -0.45, 0.45, 0.45]])
    octaves = range(12 * math.ceil(low / 12), high + 1, 12)
    shaded = [key for key in range(low, high + 1) if key % 12 in _BLACK_KEYS]

    figure = Figure(figsize=(12, 1.6 + 2.4 * rows), layout="constrained")
    panels = figure.subplots(rows, squeeze=False)[:, 0]
    for row, axes in enumerate(panels):
        start, stop = row * span, (row + 1) * span
        stripes = [
            [(start, key - 0.5), (stop, key - 0.5), (stop, key + 0.5), (start, key + 0.5)]
            for key in shaded
        ]
        axes.add_collection(PolyCollection(stripes, facecolors="0.95", linewidths=0))
        shown = (notes.offsets > start) & (notes.onsets < stop)
        bars = PolyCollection(
            list(corners[shown]),
            array=notes.velocities[shown],
            cmap="viridis_r",
            clim=(0, 127),
            edgecolors="0.2",
            linewidths=0.2,
        )
        axes.add_collection(bars)
        axes.set(xlim=(start, stop), ylim=(low - 0.5, high + 0.5), ylabel="key")
        axes.set_yticks(octaves, [f"C{key // 12 - 1}" for key in octaves])
    panels[0].set_title(readable(title), loc="left", parse_math=False)
    panels[-1].set_xlabel("time (s)")
    figure.colorbar(bars, ax=panels, label="velocity", shrink=1 / rows, anchor=(0, 1), pad=0.01)
    with atomic_path(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a file name in a script that the font lacks
        figure.savefig(partial, dpi=130)
