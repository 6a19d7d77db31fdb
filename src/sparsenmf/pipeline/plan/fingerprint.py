"""Describe a job so that the description changes exactly when its result could.

Snakemake compares a job's params, but sees neither an edit to an imported module nor an upgraded
package. So each job's params carry a digest of the modules that it imports, found by reading
their import statements, and the versions of the packages that those import.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from sparsenmf import _HOMES
from sparsenmf.files import atomic_path

_PACKAGE = "sparsenmf"
# Imports that no job reaches: jobs hold a dictionary fixed only with the solver `supervised`.
_NOT_FOLLOWED = {("sparsenmf.core.factorization", "sparsenmf.core.encoding")}
# Looking these up by import name would read the file list of every installed package.
_DISTRIBUTIONS = {"PIL": "pillow", "sklearn": "scikit-learn", "yaml": "PyYAML"}


@cache
def package_version(name: str) -> str:
    """The version of whatever provides the top-level module ``name``."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(_DISTRIBUTIONS.get(name, name))
    return ",".join(map(metadata.version, metadata.packages_distributions().get(name, [])))


def _imported_names(node: ast.AST, package: str) -> Iterator[str]:
    """Every dotted name that the statements under ``node`` could import when they run."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        for child in node.orelse:
            yield from _imported_names(child, package)
    elif not isinstance(node, ast.expr):
        for part in ast.iter_child_nodes(node):
            yield from _imported_names(part, package)


class Sources:
    """The import graph of the package under ``folder``, read without importing anything."""

    def __init__(self, folder: Path) -> None:
        self._paths = {
            ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
            for path in (folder / _PACKAGE).rglob("*.py")
        }
        self._read = cache(self._read_module)
        self.fingerprint = cache(self._fingerprint)

    def _home(self, name: str) -> str:
        """The module that holds an imported name."""
        if name in self._paths:
            return name
        parent, _, attribute = name.rpartition(".")
        if parent == _PACKAGE and (home := _HOMES.get(attribute)):
            return f"{_PACKAGE}.{home}"
        return self._home(parent)

    def _read_module(self, module: str) -> tuple[str, set[str], set[str]]:
        """A module's digest, the project's modules that it imports, and the other packages."""
        path = self._paths[module]
        source = path.read_bytes()
        package = module if path.stem == "__init__" else module.rpartition(".")[0]
        own, others = set(), set()
        for name in _imported_names(ast.parse(source, str(path)), package):
            top = name.partition(".")[0]
            if top == _PACKAGE:
                own.add(self._home(name))
            elif top not in sys.stdlib_module_names:
                others.add(top)
        own = {name for name in own if (module, name) not in _NOT_FOLLOWED}
        return hashlib.sha256(source).hexdigest(), own, others

    def closure(self, *modules: str) -> list[str]:
        """These modules, named without ``sparsenmf.``, and all that they import of the project."""
        waiting, seen = [f"{_PACKAGE}.{module}" for module in modules], set()
        while waiting:
            if (module := waiting.pop()) not in seen:
                seen.add(module)
                waiting.extend(self._read(module)[1])
        return sorted(seen)

    def _fingerprint(self, *modules: str) -> dict[str, str]:
        read = {module: self._read(module) for module in self.closure(*modules)}
        packages = sorted({name for *_, others in read.values() for name in others})
        return {
            "source": digest_of([[module, digest] for module, (digest, *_) in read.items()]),
            "python": f"{sys.version_info.major}.{sys.version_info.minor}",
            **{name: package_version(name) for name in packages},
        }

    def job(
        self, entry: str, *, uses: Iterable[str] = (), checksum: str | None = None, **settings: Any
    ) -> dict[str, Any]:
        """The params of a job that calls ``entry``, a ``module:function``, with ``settings``.

        ``uses`` names modules that it loads by name; ``checksum`` stands for outside data.
        """
        module = entry.partition(":")[0]
        job = {
            "entry": entry,
            "settings": json.loads(json.dumps(settings, sort_keys=True)),
            "code": self.fingerprint(module, *uses),
        }
        return job if checksum is None else {**job, "data": checksum}


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


class Checksums:
    """SHA-256 of data files, remembered in ``store`` so that only a changed file is read again.

    Snakemake trusts modification times, and so misses a file replaced by an older one.
    """

    def __init__(self, store: Path) -> None:
        self._store = store
        self._known: dict[str, list] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(store.read_text(encoding="utf-8"))

    def of(self, paths: Iterable[str | Path]) -> list[str]:
        sums, changed = [], False
        for path in map(Path, paths):
            key, status = str(path.absolute()), path.stat()
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
            if self._known.get(key, [None])[0] != stamp:
                with path.open("rb") as file:
                    self._known[key] = [stamp, hashlib.file_digest(file, "sha256").hexdigest()]
                changed = True
            sums.append(self._known[key][1])
        if changed:
            with atomic_path(self._store) as partial:
                partial.write_text(json.dumps(self._known), encoding="utf-8")
        return sums
