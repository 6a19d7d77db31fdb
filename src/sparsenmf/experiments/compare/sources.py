"""Read a data set from its files, and the job that stores it for the others."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csc_array, issparse

from sparsenmf.core.checks import checked_peak
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.orientation import orient
from sparsenmf.errors import InputError
from sparsenmf.experiments.compare import demo
from sparsenmf.experiments.compare.dataset import SIDE, Dataset
from sparsenmf.experiments.compare.labels import read_labels
from sparsenmf.pipeline.stamps import Output

# The readers' messages name the flags of `sparsenmf factorize`, which are keys here.
_ABOUT_GAPS = re.compile(r" Or [^.]*--missing ignore\.")  # a contest takes no gaps
_FLAG = re.compile(r"--(variable|samples|header|row-names|label-columns|feature-type|image)\b")


def store(files: list[Path], dataset: Output, keys: list[str], reading: dict[str, Any]) -> None:
    """``keys`` says what the first ``files`` hold. Any others are lists of names beside them."""
    found = read(dict(zip(keys, files, strict=False)), **reading)
    print("{:,} features x {:,} samples".format(*found.matrix.shape))
    found.save(dataset)


def read(
    files: Mapping[str, Path],
    side: Mapping[str, Any] | None = None,
    preprocess: str | None = None,
    **reading: Any,
) -> Dataset:
    found, arrays = _read(files, **reading), read_side(files, side or {})
    if preprocess:
        from sparsenmf.core.preprocessing import learn, statistics

        matrix = csc_array(found.matrix) if found.is_sparse else found.matrix
        found = replace(found, matrix=learn(preprocess, statistics(matrix)).apply(matrix))
    if found.pixels is not None:
        arrays = {"image_shape": np.array(found.pixels.shape), "pixels": found.pixels} | arrays
    return replace(found, side=found.side | arrays)


def read_side(files: Mapping[str, Path], side: Mapping[str, Any]) -> dict[str, Any]:
    """Each array as its file has it. ``side`` has its variable there, or else its numbers."""
    arrays = {}
    for name, given in side.items():
        if isinstance(given, list):
            arrays[name] = np.array(given)
            continue
        try:
            arrays[name] = read_matrix(files[SIDE + name], variable=given, signed=True).values
        except InputError as error:
            raise InputError(f"In side.{name}: {_in_keys(error)}") from error
    return arrays


def _in_keys(error: InputError) -> str:
    as_keys = _FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", str(error))
    return _ABOUT_GAPS.sub("", as_keys)


def _read(files: Mapping[str, Path], reader: str = "", **reading: Any) -> Dataset:
    if recipe := reading.get("recipe"):
        from sparsenmf.experiments.compare.planted import planted

        return replace(planted(0, **recipe), recipe=recipe)
    if reader.startswith("demo"):
        return getattr(demo, reader)()
    if reader:
        return {"pbmc": _pbmc, "all_aml": _all_aml}[reader](files)
    try:
        return _any_matrix(files, **reading)
    except InputError as error:
        raise InputError(_in_keys(error)) from error


def _any_matrix(
    files: Mapping[str, Path],
    samples: str | None = None,
    image: list[int] | None = None,
    labels_from: str | None = None,
    atoms_from: str | None = None,
    **table: Any,
) -> Dataset:
    path = files["path"]
    found = orient(read_matrix(path, **table), samples, tuple(image) if image else None)
    if files.get("labels") == path and found.feature_names:
        if not labels_from:
            raise InputError(f"{path} holds the labels too. Name their column in `labels_from`.")
        if labels_from.casefold() in (name.casefold() for name in found.feature_names):
            raise InputError(
                f"The labels in {labels_from!r} would count as a feature of {path}. "
                "Name that column in `label_columns`."
            )
    if not checked_peak(found.values, f"matrix in {path}"):
        raise InputError(f"{path} holds only zeros. Check that it is the right file.")
    features, count = found.values.shape
    known: dict[str, Any] = {}
    if "labels" in files:
        names = found.sample_names
        known["labels"] = read_labels(files["labels"], labels_from, count, names, features)
    if "atoms" in files:
        known["true_atoms"] = _true_atoms(files["atoms"], atoms_from, features, samples)
    if found.scene is not None:
        known["side"] = {"scene": found.scene}
    if found.feature_names:
        known["feature_names"] = np.array(found.feature_names)
    if found.image_shape:
        known["pixels"] = np.arange(features).reshape(found.image_shape, order=found.pixel_order)
    return Dataset(found.values, **known)


def _true_atoms(path: Path, variable: str | None, features: int, samples: str | None) -> np.ndarray:
    """They lie as the samples do, unless only the other way fits."""
    try:
        atoms = orient(
            read_matrix(path, variable=variable), "rows" if samples == "rows" else None
        ).values
    except InputError as error:
        raise InputError(str(error).replace("--variable", "`atoms_from`")) from error
    if features not in atoms.shape:
        raise InputError(
            f"The true atoms in {path} are {atoms.shape[0]:,} x {atoms.shape[1]:,}, and a sample "
            f"has {features:,} features. Give each atom one value a feature, or check `samples`."
        )
    atoms = atoms.toarray() if issparse(atoms) else atoms
    atoms = np.array(atoms if len(atoms) == features else atoms.T, float)
    if not atoms.any(axis=0).all():
        raise InputError(f"One of the true atoms in {path} is all zeros. Remove it.")
    return atoms


def _pbmc(files: Mapping[str, Path]) -> Dataset:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # of R classes that it leaves as plain records
        stored = rdata.read_rda(files["path"])["pbmc_facs"]
    counts = stored["counts"]
    return Dataset(
        csc_array((counts.x, counts.i, counts.p), tuple(counts.Dim)).T,
        labels=np.array(list(stored["samples"]["celltype"]), str),
        feature_names=np.array(list(stored["genes"]["symbol"]), str),
    )


def _all_aml(files: Mapping[str, Path]) -> Dataset:
    """Each sample's name holds its class."""
    classes = re.findall(r"[BT]-cell|AML", files["labels"].read_text("ascii"))
    return Dataset(np.loadtxt(files["path"]), labels=np.array(classes))
