"""The environment in which jobs run under `snakemake --sdm conda`."""

import json
from pathlib import Path

from packaging.requirements import Requirement

from sparsenmf.files import atomic_path

_PYTHON = "3.11"


def pinned_environment(requirements: Path) -> tuple[str, dict[str, str]]:
    """Write the environment's file; return its path, and the version of each package in it.

    The pins are spelt out, since Snakemake builds from a copy of the file and goes by its content.
    """
    lines = [line for line in requirements.read_text("utf-8").splitlines() if line[:1].isalpha()]
    python = {"python_version": _PYTHON, "python_full_version": f"{_PYTHON}.0"}
    pins = {
        pin.name: str(pin.specifier).removeprefix("==")
        for pin in map(Requirement, lines)
        if pin.marker is None or pin.marker.evaluate(python)
    }
    packages = [f"python={_PYTHON}", "pip", {"pip": [f"{name}=={pins[name]}" for name in pins]}]
    path = Path(".snakemake", "sparsenmf-environment.yaml").absolute()
    with atomic_path(path) as partial:  # JSON is YAML too
        content = {"channels": ["conda-forge"], "dependencies": packages}
        partial.write_text(json.dumps(content), encoding="utf-8")
    return str(path), pins | {"python": _PYTHON}
