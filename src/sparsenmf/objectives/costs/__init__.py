"""One file a cost, found by its name. Each sets ``COST``, but for the family in ``_beta.py``."""

from importlib import import_module
from pkgutil import iter_modules

from sparsenmf.objectives.cost import Cost

_NAMED_BETAS = {2.0: "euclidean", 1.0: "kl", 0.5: "beta_half", 0.0: "itakura_saito"}


def cost_names() -> list[str]:
    return [file.name for file in iter_modules(__path__) if not file.name.startswith("_")]


def beta_name(beta: float) -> str | float:
    """The name of this beta-divergence if it has one, and else beta itself."""
    return _NAMED_BETAS.get(beta, beta)


def find_cost(cost: str | float) -> Cost:
    """A cost by its name, or the beta-divergence at this beta."""
    name = cost if isinstance(cost, str) else beta_name(cost)
    if isinstance(name, str):
        return import_module(f"{__name__}.{name}").COST
    return import_module(f"{__name__}._beta").Beta(float(name))
