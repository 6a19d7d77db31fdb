"""The contest's data sets, for the benchmarks that use one outside a contest."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import ROOT
from sparsenmf.data.fetch import fetch, read_manifest
from sparsenmf.experiments.compare.catalog import KNOWN
from sparsenmf.experiments.compare.dataset import Dataset
from sparsenmf.experiments.compare.sources import read


def known_set(name: str, mirror: str | None) -> Dataset:
    entry, manifest = KNOWN[name], read_manifest(ROOT / "config" / "manifest.tsv")
    with TemporaryDirectory() as folder:
        files = {key: Path(folder, Path(path).name) for key, path in entry.files.items()}
        for file in set(files.values()):
            fetch(manifest[f"matrices/{file.name}"], file, mirror)
        return read(files, **entry.reading)
