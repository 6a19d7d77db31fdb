"""The points of a solver's grid."""

import hashlib
import json
from itertools import product

from sparsenmf.pipeline.settings import Settings, from_text


def points_of(grid: dict[str, list]) -> dict[str, Settings]:
    """The values at each point. A point's name follows from them, so a grid can grow."""
    choices = product(*grid.values()) if grid else ()
    points = [dict(zip(grid, map(from_text, values), strict=True)) for values in choices]
    texts = (json.dumps(point, sort_keys=True, default=str).encode() for point in points)
    names = (f"grid-{hashlib.sha256(text).hexdigest()[:10]}" for text in texts)
    return dict(zip(names, points, strict=True))
