"""The data sets of a contest: the standard ones, planted ones, and a user's own."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from sparsenmf.errors import InputError, unknown_name
from sparsenmf.experiments.compare.dataset import SIDE
from sparsenmf.pipeline.run import DOWNLOADS

FILE_KEYS = ("path", "labels", "atoms")
_CONTEST_KEYS = ("name", "ranks", "seconds", "kind", "side", "preprocess")
_OWN_SECONDS, _PLANTED_SECONDS = 2.0, 0.2
_MOST_POINTS = 200  # of a sweep
_PLANTED = {
    "features": 100,
    "samples": 1000,
    "rank": 5,
    "noise": "gaussian",
    "snr_db": 30.0,
    "dictionary_sparsity": 0.0,
    "activation_sparsity": 0.0,
    "purity": 1.0,
}


class Form(NamedTuple):
    """What planning needs to know of a matrix."""

    shape: tuple[int, int]  # features x samples
    is_sparse: bool = False
    has_zeros: bool = True
    rank: int = 10  # the usual one
    truths: tuple[str, ...] = ()  # those of dataset.TRUTHS that it has
    side: Mapping[str, bool] = {}  # whether each of its side arrays is sparse


_LABELS, _ATOMS = ("labels",), ("true_atoms",)
_IMAGE = {"image_shape": False, "pixels": False}


@dataclass(frozen=True)
class Entry:
    name: str
    about: str
    kind: str  # images, spectra or features
    seconds: float
    form: Form | None = None  # of a user's matrix, known only once it is read
    files: dict[str, str] = field(default_factory=dict)  # by key in FILE_KEYS, or side array
    reading: dict[str, Any] = field(default_factory=dict)  # settings for sources.read
    ranks: tuple[int, ...] = ()
    credit: str = ""
    shaped: str = ""  # the solvers whose defaults were chosen with its help
    source: str = ""  # entries with the same one are no independent data sets
    sweep: str = ""  # the name of the sweep that it is a point of
    point: dict[str, Any] = field(default_factory=dict)  # its values of the swept settings

    @property
    def own_files(self) -> dict[str, str]:
        """The others are downloads."""
        return {k: path for k, path in self.files.items() if not self.form or k.startswith(SIDE)}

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
        Form((361, 2429), has_zeros=False, rank=49, side=_IMAGE),
        _files(path="cbcl.mat"),
        {"image": [19, 19]},
        credit="MIT Center for Biological and Computational Learning; from N. Gillis's NMF book",
        shaped="hals, beta and the search",
    ),
    Entry(
        "samson",
        "A hyperspectral image",
        "spectra",
        0.5,
        Form((156, 9025), rank=3, truths=_ATOMS),
        _files(path="samson.mat", atoms="samson_truth.mat"),
        {"variable": "V", "atoms_from": "M"},
        credit="F. Zhu",
    ),
    Entry(
        "classic",
        "Word counts of abstracts",
        "features",
        0.4,
        Form((41681, 7094), is_sparse=True, rank=4, truths=_LABELS),
        _files(path="classic.mat", labels="classic.mat"),
        {"variable": "X", "samples": "rows", "labels_from": "classid"},
        credit="G. Karypis (CLUTO); S. Zhong and J. Ghosh",
    ),
    Entry(
        "tdt2",
        "Word counts of news stories",
        "features",
        2.5,
        Form((36771, 9394), is_sparse=True, rank=30, truths=_LABELS),
        _files(path="tdt2.mat", labels="tdt2.mat"),
        {"variable": "fea", "samples": "rows", "labels_from": "gnd"},
        credit="NIST and LDC; prepared by Deng Cai",
        shaped="hals, beta and the search",
    ),
    Entry(
        "pbmc",
        "Single-cell counts",
        "features",
        1.0,
        Form((16791, 3774), is_sparse=True, rank=10, truths=_LABELS),
        _files(path="pbmc.RData"),
        {"reader": "pbmc"},
        credit="G. Zheng and others (10x Genomics); prepared by P. Carbonetto and M. Stephens",
    ),
    Entry(
        "all_aml",
        "Gene expression in leukaemia",
        "features",
        0.2,
        Form((5000, 38), has_zeros=False, rank=3, truths=_LABELS),
        _files(path="all_aml.txt", labels="all_aml_samples.txt"),
        {"reader": "all_aml"},
        credit="T. Golub and others; J.-P. Brunet and others",
    ),
]
_DEMO = [
    Entry(name, f"Demo data: {about}", kind, 0.05, form, reading={"reader": name})
    for name, about, kind, form in [
        (
            "demo_digits",
            "scikit-learn's small digits",
            "images",
            Form((64, 1797), rank=10, truths=_LABELS, side=_IMAGE),
        ),
        (
            "demo_spectra",
            "made-up mixtures",
            "spectra",
            Form((80, 600), has_zeros=False, rank=3, truths=_ATOMS),
        ),
        (
            "demo_text",
            "made-up word counts",
            "features",
            Form((600, 400), is_sparse=True, rank=4, truths=_LABELS),
        ),
    ]
]
KNOWN = {entry.name: entry for entry in (*_STANDARD, *_DEMO)}


def entries(listed: list[Any], seconds: float | None) -> dict[str, Entry]:
    """The entries of compare.datasets by name. No file is opened."""
    items: list[dict[str, Any]] = [
        {"path" if re.search(r"[./]", item) else "name": item} if isinstance(item, str) else item
        for item in listed
    ]
    made = [(item, entry) for item in items for entry in _made(item)]
    uses = Counter(entry.name for _, entry in made)
    sweeps = {entry.sweep for _, entry in made}
    found: dict[str, Entry] = {}
    for item, entry in made:
        name, recipe = entry.name, item.get("preprocess")
        if recipe and uses[name] > 1:  # one set may enter both raw and preprocessed
            name += f"-{recipe}"
        if name.lower() in map(str.lower, [*found, *sweeps]):
            raise InputError(f"compare.datasets has two sets named {name}. Rename one.")
        found[name] = replace(
            _with_extras(entry, item.get("side", {}), recipe),
            name=name,
            source=entry.sweep or entry.name,
            kind=item.get("kind", entry.kind),
            ranks=tuple(sorted(item.get("ranks", ()))),
            seconds=item.get("seconds") or seconds or entry.seconds,
        )
    return found


def sections(datasets: Mapping[str, Entry]) -> dict[str, list[str]]:
    """The names of each sweep's points, and every other set alone."""
    found: dict[str, list[str]] = {}
    for name, entry in datasets.items():
        found.setdefault(entry.sweep or name, []).append(name)
    return found


def _made(item: dict[str, Any]) -> list[Entry]:
    if "generate" in item:
        return list(_planted(item))
    return [_own(item) if "path" in item else _known(item)]


def _with_extras(entry: Entry, side: dict[str, Any], recipe: str | None) -> Entry:
    """A side array is a file's path, that with a variable, or a list of numbers."""
    files, reading = dict(entry.files), dict(entry.reading)
    for name, given in side.items():
        given = {"path": given} if isinstance(given, str) else given
        if isinstance(given, dict):
            files[SIDE + name] = str(Path(given["path"]).expanduser())
            given = given.get("variable")
        reading["side"] = reading.get("side", {}) | {name: given}
    if not recipe:
        return replace(entry, files=files, reading=reading)
    if "atoms" in files or "true_atoms" in (entry.form.truths if entry.form else ()):
        raise InputError(
            f"{entry.sweep or entry.name} has true atoms, which would no longer be those of the "
            "matrix. Leave out its `preprocess`."
        )
    about = f"{entry.about}, preprocessed by the recipe {recipe}"
    form = entry.form._replace(has_zeros=True) if entry.form and recipe == "cells" else entry.form
    reading["preprocess"] = recipe
    return replace(entry, about=about, form=form, files=files, reading=reading)


def _planted(item: dict[str, Any]) -> Iterator[Entry]:
    name, given = item.get("name", "planted"), item["generate"]
    swept = {key: given[key] for key in _PLANTED if isinstance(given.get(key), list)}
    if others := [key for key in item if key not in (*_CONTEST_KEYS, "generate")]:
        raise InputError(f"{name} is generated, so it has no file to read. Leave out {others[0]}.")
    if name.lower() in KNOWN:
        raise InputError(f"{name} is a standard set. Give the generated one another name.")
    if item.get("kind") == "images":
        raise InputError(f"The samples of {name} are generated, and no images. Leave out `kind`.")
    if len(swept) > 2 or prod(map(len, swept.values())) > _MOST_POINTS:
        raise InputError(
            f"{name} sweeps {', '.join(swept)}. Give at most two lists, with at most "
            f"{_MOST_POINTS} points between them, and put the rest in another set."
        )
    fixed = {key: value for key, value in (_PLANTED | given).items() if key not in swept}
    about = f"Planted data, a new matrix for each start: {spelt(fixed)}"
    for values in product(*swept.values()):
        point = dict(zip(swept, values, strict=True))
        recipe = fixed | point
        is_positive = recipe["noise"] in ("gamma", "none") and not recipe["dictionary_sparsity"]
        shape, truths = (recipe["features"], recipe["samples"]), (*_ATOMS, "true_activations")
        place = "".join(f".{key}-{plain(value)}" for key, value in point.items())
        yield Entry(
            name + place.replace("+", ""),
            about,
            "spectra",
            _PLANTED_SECONDS,
            Form(shape, False, not is_positive, recipe["rank"], truths),
            reading={"recipe": recipe},
            sweep=name if swept else "",
            point=point,
        )


def plain(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def spelt(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {plain(value)}" for name, value in settings.items())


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
