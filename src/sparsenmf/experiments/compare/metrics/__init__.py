"""One file a metric, found by its name. docs/compare.md gives the contract."""

from collections.abc import Callable, Collection
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from sparsenmf.errors import InputError, unknown_name

KINDS = ("images", "spectra", "features")
HELD_OUT = "held_out_error"  # asking for it gives each start a second run


class Metric(NamedTuple):
    name: str
    label: str
    about: str
    lower_is_better: bool = True
    kinds: Collection[str] = KINDS  # of the data sets on which it decides wins and losses
    margin: float = 0.01  # a difference under this share of the rival's mean is a tie
    digits: int = 3
    needs: str = ""  # the truth that it reads: labels, true_atoms or true_activations
    measure: Callable[[Any], float | None] = lambda fit: None


def metric_names() -> list[str]:
    stems = (path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
    return sorted(filter(str.isidentifier, stems))


def cost_metric(cost: str) -> str:
    """The metric that stands for a cost."""
    return "relative_error" if cost == "euclidean" else cost


def find_metric(name: str) -> Metric:
    if name not in metric_names():
        raise unknown_name("metric", name, metric_names())
    path = Path(__file__).with_name(f"{name}.py")
    try:
        module = import_module(f"{__name__}.{name}")
    except Exception as error:
        raise InputError(f"{path} does not load: {type(error).__name__}: {error}") from error
    if not hasattr(module, "measure") or getattr(module, "BETTER", "") not in ("lower", "higher"):
        raise InputError(f'{path} needs a function measure(fit), and BETTER = "lower" or "higher".')
    optional = ("kinds", "margin", "digits", "needs")
    return Metric(
        name,
        getattr(module, "LABEL", name.replace("_", " ").capitalize()),
        " ".join((module.__doc__ or "").split()),
        module.BETTER == "lower",
        measure=module.measure,
        **{key: getattr(module, key.upper()) for key in optional if hasattr(module, key.upper())},
    )
