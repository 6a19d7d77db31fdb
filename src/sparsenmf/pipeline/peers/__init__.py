"""Entrants that are no solvers of the library, one file each: scikit-learn's, and the search."""

from pathlib import Path

from sparsenmf import solvers

_FOLDER = Path(__file__).parent


def peer_names() -> list[str]:
    """A user's solver of the same name comes first."""
    return sorted({path.stem for path in _FOLDER.glob("[!._]*.py")} - {*solvers.solver_names()})


def find_solver_or_peer(name: str) -> solvers.Solver:
    solvers.__path__.append(str(_FOLDER))
    try:
        return solvers.find_solver(name)
    finally:
        solvers.__path__.remove(str(_FOLDER))
