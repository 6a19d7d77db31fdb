"""How solvers are named and ordered in tables and figures."""

from collections.abc import Iterable

# In the order of the papers' rows. A job adds the labels of the run's presets.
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
    "hals": "HALS",
    "beta": "Beta-NMF",
    "min_volume": "Min-volume",
    "hals_search": "HALS + search",
    "beta_search": "Beta-NMF + search",
    "sklearn_cd": "scikit-learn CD",
    "sklearn_mu": "scikit-learn MU",
}


def label(solver: str) -> str:
    """The name to print for a solver. A solver that a user added keeps its own."""
    return LABELS.get(solver, solver)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[object]) -> str:
    """Such as: 1, 2 and 3."""
    texts = list(map(str, items))
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def in_table_order(solvers: Iterable[str]) -> list[str]:
    """The distinct solvers: the papers' in the order of their rows, then the others by name."""
    present = set(solvers)
    return [name for name in LABELS if name in present] + sorted(present - set(LABELS))
