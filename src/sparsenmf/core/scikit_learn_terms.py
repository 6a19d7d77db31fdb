"""scikit-learn's NMF parameters as solver options that give the same objective."""

import math
from numbers import Real
from typing import Any

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.solvers import find_solver, solver_names

_BETAS = {"frobenius": 2.0, "kullback-leibler": 1.0, "itakura-saito": 0.0}


def solver_of(name: str | None) -> str | None:
    """scikit-learn's two names stand for the default, unless a solver's file has that name."""
    return None if name in ("cd", "mu") and name not in solver_names() else name


def options_for(
    solver: str | None,
    options: dict[str, Any],
    beta_loss: Any,
    alpha_W: Any,
    alpha_H: Any,
    l1_ratio: Any,
    shape: tuple[int, int],
) -> dict[str, Any]:
    """``options``, with those that the other arguments imply."""
    implied = _penalties(alpha_W, alpha_H, l1_ratio, shape)
    known = find_solver(solver).parameters.keys() if solver else None
    if known is not None and implied.keys() - known:
        raise InputError(f"{solver} takes no alpha_W or alpha_H. Use the solver hals or beta.")
    if beta_loss is not None:
        beta = beta_of(beta_loss)
        if beta != 2 if known is None else "beta" in known:
            implied["beta"] = beta
    if twice := implied.keys() & options.keys():
        raise InputError(
            f"The option {min(twice)} is also set by beta_loss, alpha_W or alpha_H. "
            "Give only one of them."
        )
    return options | implied


def beta_of(beta_loss: Any) -> float:
    if not isinstance(beta_loss, str):
        return _number(beta_loss, "beta_loss", 2)
    if beta_loss not in _BETAS:
        raise unknown_name("beta_loss", beta_loss, _BETAS)
    return _BETAS[beta_loss]


def _penalties(
    alpha_W: Any, alpha_H: Any, l1_ratio: Any, shape: tuple[int, int]
) -> dict[str, float]:
    """Those that are not zero. Each alpha is scaled by the length of the other factor."""
    samples, features = shape
    on_codes = _number(alpha_W, "alpha_W")
    on_atoms = on_codes if alpha_H == "same" else _number(alpha_H, "alpha_H")
    share = _number(l1_ratio, "l1_ratio", 1)
    terms = {
        "dictionary_l1": samples * on_atoms * share,
        "dictionary_l2": samples * on_atoms * (1 - share),
        "activation_l1": features * on_codes * share,
        "activation_l2": features * on_codes * (1 - share),
    }
    return {name: value for name, value in terms.items() if value}


def _number(value: Any, name: str, most: float = math.inf) -> float:
    if not (isinstance(value, Real) and math.isfinite(value) and 0 <= float(value) <= most):
        wanted = "of at least 0" if most == math.inf else f"from 0 to {most:g}"
        raise InputError(f"{name} must be a number {wanted}, not {value!r}.")
    return float(value)
