"""The data sets of a contest: the standard ones, and the config's entries for a user's own."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.pipeline.run import DOWNLOADS

FILE_KEYS = ("path", "labels", "atoms")
_CONTEST_KEYS = ("name", "ranks", "seconds", "kind")
_OWN_SECONDS = 2.0


class Form(NamedTuple):
    """What planning needs to know of a matrix."""

    shape: tuple[int, int]  # features x samples
    is_sparse: bool = False
    has_zeros: bool = True
    rank: int = 10  # the usual one


@dataclass(frozen=True)
class Entry:
    name: str
    about: str
    kind: str  # images, spectra or features
    seconds: float
    form: Form | None = None  # of a user's matrix, known only once it is read
    files: dict[str, str] = field(default_factory=dict)  # by their keys in FILE_KEYS
    reading: dict[str, Any] = field(default_factory=dict)  # settings for sources.read
    ranks: tuple[int, ...] = ()
    credit: str = ""

    @property
    def is_demo(self) -> bool:
        return self.reading.get("reader", "").startswith("demo")


def _files(**names: str) -> dict[str, str]:
    return {key: f"{DOWNLOADS}/matrices/{name}" for key, name in names.items()}


_STANDARD = [
    Entry(
        "cbcl",
        "Faces",
        "images",
        1.5,
        Form((361, 2429), has_zeros=False, rank=49),
        _files(path="cbcl.mat"),
        {"image": [19, 19]},
        credit="MIT Center for Biological and Computational Learning; from N. Gillis's NMF book",
    ),
    Entry(
        "samson",
        "A hyperspectral image",
        "spectra",
        0.5,
        Form((156, 9025), rank=3),
        _files(path="samson.mat", atoms="samson_truth.mat"),
        {"variable": "V", "atoms_from": "M"},
        credit="F. Zhu",
    ),
    Entry(
        "classic",
        "Word counts of abstracts",
        "features",
        0.4,
        Form((41681, 7094), is_sparse=True, rank=4),
        _files(path="classic.mat", labels="classic.mat"),
        {"variable": "X", "samples": "rows", "labels_from": "classid"},
        credit="G. Karypis (CLUTO); S. Zhong and J. Ghosh",
    ),
    Entry(
        "tdt2",
        "Word counts of news stories",
        "features",
        2.5,
        Form((36771, 9394), is_sparse=True, rank=30),
        _files(path="tdt2.mat", labels="tdt2.mat"),
        {"variable": "fea", "samples": "rows", "labels_from": "gnd"},
        credit="NIST and LDC; prepared by Deng Cai",
    ),
    Entry(
        "pbmc",
        "Single-cell counts",
        "features",
        1.0,
        Form((16791, 3774), is_sparse=True, rank=10),
        _files(path="pbmc.RData"),
        {"reader": "pbmc"},
        credit="G. Zheng and others (10x Genomics); prepared by P. Carbonetto and M. Stephens",
    ),
    Entry(
        "all_aml",
        "Gene expression in leukaemia",
        "features",
        0.2,
        Form((5000, 38), has_zeros=False, rank=3),
        _files(path="all_aml.txt", labels="all_aml_samples.txt"),
        {"reader": "all_aml"},
        credit="T. Golub and others; J.-P. Brunet and others",
    ),
]
_DEMO = [
    Entry(name, f"Demo data: {about}", kind, 0.05, form, reading={"reader": name})
    for name, about, kind, form in [
        ("demo_digits", "scikit-learn's small digits", "images", Form((64, 1797), rank=10)),
        ("demo_spectra", "made-up mixtures", "spectra", Form((80, 600), has_zeros=False, rank=3)),
        ("demo_text", "made-up word counts", "features", Form((600, 400), is_sparse=True, rank=4)),
    ]
]
KNOWN = {entry.name: entry for entry in (*_STANDARD, *_DEMO)}


def entries(listed: list[Any], seconds: float | None) -> dict[str, Entry]:
    """The entries of compare.datasets by name. No file is opened."""
    found: dict[str, Entry] = {}
    for item in listed:
        if isinstance(item, str):
            item = {"path" if re.search(r"[./]", item) else "name": item}
        entry = _own(item) if "path" in item else _known(item)
        if entry.name.lower() in map(str.lower, found):
            raise InputError(f"compare.datasets has two sets named {entry.name}. Rename one.")
        found[entry.name] = replace(
            entry,
            kind=item.get("kind", entry.kind),
            ranks=tuple(sorted(item.get("ranks", ()))),
            seconds=item.get("seconds") or seconds or entry.seconds,
        )
    return found


def _known(item: dict[str, Any]) -> Entry:
    name, reading = item.get("name"), [key for key in item if key not in _CONTEST_KEYS]
    if reading or not name:
        fix = f", or leave out {reading[0]}" if name in KNOWN else ""
        raise InputError(f"In compare.datasets, give {name or 'each set'} a path{fix}.")
    if name.lower() not in KNOWN:
        raise InputError(f"{unknown_name('data set', name, KNOWN)} Your own needs a path.")
    return KNOWN[name.lower()]


def _own(item: dict[str, Any]) -> Entry:
    files = {key: str(Path(item[key]).expanduser()) for key in FILE_KEYS if key in item}
    stem = Path(files["path"]).name.partition(".")[0]
    name = item.get("name") or re.sub(r"[^A-Za-z0-9-]+", "_", stem).strip("_-")[:64] or "own"
    if name.lower() in KNOWN:
        raise InputError(f"{name} is a standard set. Give {item['path']} another name.")
    if "labels_from" in item:
        files.setdefault("labels", files["path"])
    if "atoms_from" in item:
        files.setdefault("atoms", files["path"])
    reading = {key: item[key] for key in item if key not in (*FILE_KEYS, *_CONTEST_KEYS)}
    kind = "images" if "image" in item else "spectra" if "atoms" in files else "features"
    if item.get("kind") == "images" and "image" not in item:
        raise InputError(f"Give the size of {name}'s images, as in `image: [19, 19]`.")
    about = f"Your own data, from {Path(files['path']).name}"
    return Entry(name, about, kind, _OWN_SECONDS, None, files, reading)
