"""How the two papers name their methods and lay out their tables."""

from collections.abc import Iterable

AUTHORS = {"digits": "Mohammadiha and Leijon", "piano": "O'Hanlon and Sandler"}
TITLES = {paper: f"{paper.capitalize()} ({authors})" for paper, authors in AUTHORS.items()}

# The columns that name a cell of each paper's Table 1, and the column that holds its score.
KEYS = {
    "digits": ["solver", "constraint", "inner", "outer", "per_digit"],
    "piano": ["solver", "scope", "atoms"],
}
SCORES = {"digits": "error_pct", "piano": "f_pct"}
SCORE_NAMES = {"digits": "error", "piano": "frame F"}

# The data editions that a published figure may stand beside.
PAPER_EDITIONS = ("usps", "compact", "official")

# In the order of the papers' rows.
LABELS = {
    "gpsr_bb": "GPSR-BB",
    "psop": "PSOP",
    "opl": "OPL",
    "lin_pg": "Lin-PG",
    "multiplicative": "Multiplicative",
    "scwa": "SCWA",
    "hellinger": "H-NMF",
    "kl": "KL-NMF",
    "itakura_saito": "IS-NMF",
    "hellinger_cd": "H-NMF (CD)",
    "kl_cd": "KL-NMF (CD)",
    "nmf_l0": "NMF-l0",
    "hsc": "HSC-NMF",
    "hit": "HIT-NMF",
    "harmonic": "Harmonic",
    "supervised": "Supervised",
}

CONSTRAINTS = {
    0: "no constraint",
    1: "sparse basis and rows of X",
    2: "sparse basis",
    3: "sparse basis and columns of X",
}

CONTROLS = {"raw_pixels": "raw pixels", "blurred_pixels": "blurred pixels", "pca": "PCA features"}

Setting = tuple[int, int, int]  # inner iterations, outer iterations, basis vectors a digit (J)
Column = tuple[str, int]  # scope, atoms

DIGIT_COLUMNS: list[Setting] = [
    (4, 6, 5),
    (5, 7, 5),
    (6, 8, 5),
    (8, 10, 5),
    (4, 6, 8),
    (6, 8, 8),
    (8, 10, 8),
    (10, 12, 8),
]
PIANO_COLUMNS: list[Column] = [("joint", 88), ("joint", 176), ("joint", 264), ("piece", 88)]


def label(solver: str) -> str:
    """The name to print for a solver. A solver that a user added keeps its own."""
    return LABELS.get(solver, solver)


def in_paper_order(solvers: Iterable[str]) -> list[str]:
    """The distinct solvers: the papers' in the order of their rows, then the others by name."""
    present = set(solvers)
    return [name for name in LABELS if name in present] + sorted(present - set(LABELS))


def describe_setting(inner: int, outer: int, per_digit: int) -> str:
    return f"inner {inner}, outer {outer}, J = {per_digit}"


def describe_column(scope: str, atoms: int) -> str:
    return f"joint, {atoms} atoms" if scope == "joint" else f"each piece alone, {atoms} atoms"


def describe_cell(paper: str, key: tuple) -> str:
    """Name the cell whose values of ``KEYS[paper]`` are ``key``."""
    if paper == "digits":
        return f"{label(key[0])}, constraint {key[1]}, {describe_setting(*key[2:])}"
    return f"{label(key[0])}, {describe_column(*key[1:])}"


def data_notice(edition: str) -> str:
    """What must be said wherever results from this data edition show."""
    return {
        "demo": "Demo data: not a reproduction of the paper.",
        "own": "Your own data, not the paper's.",
        "compact": "Compact edition of the paper's MAPS data.",
    }.get(edition, "")
