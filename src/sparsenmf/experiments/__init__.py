"""One folder an experiment. docs/architecture.md describes their shape."""

from importlib import import_module
from pathlib import Path
from typing import Any


def experiment_names() -> list[str]:
    return sorted(plan.parent.name for plan in Path(__file__).parent.glob("*/plan.py"))


def part_of(experiment: str, module: str) -> Any:
    return import_module(f"{__name__}.{experiment}.{module}")
