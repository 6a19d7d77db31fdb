"""Place a claim's comparisons on one axis, for the forest plot beside their table."""

import re
from typing import Any

import numpy as np

Row = dict[str, Any]
_MARGIN = 0.04  # of the axis, on either side


def needed_range(needs: str) -> tuple[float, float]:
    """Undo `Comparison.needs`."""
    first, *second = map(float, re.findall(r"-?[\d.]+", needs))
    if second:
        return first, second[0]
    if needs.startswith("within"):
        return -first, first
    return (first, np.inf) if needs.startswith(("above", "at least")) else (-np.inf, first)


def with_places(comparisons: list[Row]) -> list[Row]:
    """Each measured comparison with `places`: where its figures lie, in percent of the axis.

    Comparisons of one unit share an axis, which always holds zero and the limits that they need.
    """
    measured = [row for row in comparisons if row["measured_effect"] is not None]
    figures = []
    for row in measured:
        known = {key: row[key] for key in ("measured_effect", "low", "high", "published_effect")}
        known |= dict(zip(("least", "most"), needed_range(row["needs"]), strict=True), zero=0)
        figures.append({key: value for key, value in known.items() if value is not None})
    placed = []
    for row, own in zip(measured, figures, strict=True):
        pairs = zip(measured, figures, strict=True)
        shared = np.array([x for r, f in pairs if r["unit"] == row["unit"] for x in f.values()])
        finite = shared[np.isfinite(shared)]
        length = np.ptp(finite) or 1
        ends = [finite.min() - _MARGIN * length, finite.min() + (1 + _MARGIN) * length]
        places = {key: round(float(np.interp(x, ends, [0, 100])), 1) for key, x in own.items()}
        placed.append(row | {"places": places})
    return placed
