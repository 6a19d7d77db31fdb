"""Each solver's colour and marker, chosen so that those of one picture are easy to tell apart."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb

# Okabe and Ito's palette for least squares, and Tol's muted one for the other solvers. Both
# are safe for colour-blind readers, and the markers tell solvers apart in grey too.
_USUAL = {
    "gpsr_bb": ("#0072B2", "o"),
    "psop": ("#D55E00", "s"),
    "opl": ("#009E73", "^"),
    "lin_pg": ("#CC79A7", "D"),
    "multiplicative": ("#E69F00", "v"),
    "scwa": ("#56B4E9", "P"),
    "hellinger": ("#332288", "o"),
    "kl": ("#88CCEE", "s"),
    "itakura_saito": ("#44AA99", "^"),
    "hellinger_cd": ("#AA4499", "<"),
    "kl_cd": ("#999933", ">"),
    "nmf_l0": ("#117733", "D"),
    "hsc": ("#CC6677", "v"),
    "hit": ("#882255", "P"),
    "harmonic": ("#DDCC77", "X"),
    "supervised": ("#000000", "*"),
}
# In order of preference. All show as a thin line on white.
_SPARE = (
    "#000000 #E6003C #7A28D9 #7A4410 #6BC918 #8C8C8C #F032E6 #14286E #0F5C4C #00C9C0 #1F4BFF"
    " #8C0A5A #E69F00 #56B4E9 #6E7A00 #FF8A80 #B39DFF #D55E00 #0072B2 #009E73"
)
_MARKERS = "os^DvPX*<>ph"
LEAST_GAP = 0.1  # in Oklab, where 0.02 is just noticeable side by side

# Ottosson's Oklab: from linear sRGB to cone responses, and from their cube roots to L, a and b.
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_TO_LAB = np.array([[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])

_in_use: dict[str, tuple[str, str]] = {}


def _oklab(colour: str) -> np.ndarray:
    return _TO_LAB @ np.cbrt(_TO_CONES @ np.array(to_rgb(colour)) ** 2.2)


def _gap(colour: str) -> float:
    """The distance to the nearest colour in use."""
    gaps = (np.linalg.norm(_oklab(colour) - _oklab(other)) for other, _ in _in_use.values())
    return float(min(gaps, default=1))


def use_solvers(solvers: Iterable[str]) -> None:
    """The papers' solvers keep their looks unless those clash. The others get what is left."""
    _in_use.clear()
    solvers = list(solvers)
    for solver in (solver for solver in _USUAL if solver in solvers):
        colour, marker = _USUAL[solver]
        if _gap(colour) >= LEAST_GAP and marker not in (used for _, used in _in_use.values()):
            _in_use[solver] = colour, marker
    for solver in (solver for solver in solvers if solver not in _in_use):
        _in_use[solver] = _spare()


def _spare() -> tuple[str, str]:
    markers = [marker for _, marker in _in_use.values()]
    colour = max(_SPARE.split(), key=lambda colour: min(_gap(colour), 1.5 * LEAST_GAP))
    return colour, min(_MARKERS, key=markers.count)


def look(solver: str) -> dict[str, Any]:
    found = _in_use.get(solver) or _USUAL.get(solver) or _in_use.setdefault(solver, _spare())
    return dict(zip(("color", "marker"), found, strict=True))


def colour(solver: str) -> str:
    return look(solver)["color"]
