"""What a job would get for an imported name, were it started now."""

import json
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from sparsenmf.pipeline.reads import is_followed, place_name
from sparsenmf.pipeline.stamps import SOURCE

INSTALLED = "installed"


@cache
def distributions_of() -> Mapping[str, list[str]]:
    """The installed packages that provide each top-level name."""
    return metadata.packages_distributions()


class Imports:
    """``pins`` gives the packages' versions where jobs run in an environment of their own."""

    def __init__(self, pins: Mapping[str, str] | None) -> None:
        self._versions = {"python": "{}.{}".format(*sys.version_info), **(pins or {})}
        self._specs: dict[str, ModuleSpec | None] = {}
        self._places: dict[str, str] = {}

    def version(self, package: str) -> str:
        if package not in self._versions:
            found = metadata.distributions(name=package)
            self._versions[package] = next((each.version for each in found), "")
        return self._versions[package]

    def file(self, name: str) -> Path | None:
        spec = self._spec(name)
        return Path(spec.origin) if spec and spec.origin and spec.has_location else None

    def place(self, name: str) -> str:
        """The place name of what the name resolves to, INSTALLED, or "" if nothing has it."""
        if name not in self._places:
            spec, file = self._spec(name), self.file(name)
            places = [file] if file else (spec and spec.submodule_search_locations) or []
            own = ", ".join(place_name(place) for place in places if is_followed(place))
            self._places[name] = own or (INSTALLED if spec else "")
        return self._places[name]

    def _spec(self, name: str) -> ModuleSpec | None:
        if name not in self._specs:
            self._specs[name] = None
            for finder in sys.meta_path:
                with suppress(ImportError):
                    path = self._path if finder is PathFinder else None
                    if spec := finder.find_spec(name, path):
                        self._specs[name] = spec
                        break
        return self._specs[name]

    @cached_property
    def _path(self) -> list[str]:
        """A job's sys.path. Snakemake and the solvers have added to this process's own."""
        command = [sys.executable, "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
        return [str(SOURCE), *json.loads(subprocess.check_output(command).splitlines()[-1])]
