"""Sparse non-negative matrix factorization.

The names in ``__all__`` are the public interface. Each loads on first use, so
that importing the package costs neither numba nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparsenmf.core.factorization import factorize
    from sparsenmf.core.rank import select_rank
    from sparsenmf.core.result import Factorization
    from sparsenmf.errors import InputError
    from sparsenmf.estimator import NMF, non_negative_factorization
    from sparsenmf.loops.hoyer import project_sparseness
    from sparsenmf.piano.erbt import erbt
    from sparsenmf.piano.interface import score, transcribe

__all__ = [
    "NMF",
    "Factorization",
    "InputError",
    "erbt",
    "factorize",
    "non_negative_factorization",
    "project_sparseness",
    "score",
    "select_rank",
    "transcribe",
]

_HOMES = {
    "NMF": "estimator",
    "Factorization": "core.result",
    "InputError": "errors",
    "erbt": "piano.erbt",
    "factorize": "core.factorization",
    "non_negative_factorization": "estimator",
    "project_sparseness": "loops.hoyer",
    "score": "piano.interface",
    "select_rank": "core.rank",
    "transcribe": "piano.interface",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sparsenmf' has no attribute {name!r}")
    return getattr(import_module(f"sparsenmf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
