"""Read the files that go with a matrix, a dictionary or weights, and match them to it by name."""

import argparse
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.core.checks import checked_matrix
from sparsenmf.core.frames import positions
from sparsenmf.core.problem import checked_weights
from sparsenmf.core.result import Factorization
from sparsenmf.data.matrices import read_matrix
from sparsenmf.data.matrix import Matrix
from sparsenmf.data.orientation import Samples, orient
from sparsenmf.errors import InputError

# The reader's messages name flags that describe the data's file. These fixes stand in for them.
_FIXES = {
    "--variable|--feature-type": "Save the matrix that you want in a file of its own.",
    "in --label-columns": "Replace it, or remove its row or column.",
    "--header|--row-names|Add --label-columns": (
        "Give the table a row of headings and one column of names, first and headed id, or save "
        "its numbers alone as .npy."
    ),
    "--missing": "",
}
_ATOM_TABLES = ("dictionary.tsv", "consensus_atoms.tsv")
_BY_FEATURE = ("dictionary", "feature_scales", "consensus_atoms")


def read_dictionary(path: Path) -> Factorization:
    """A saved fit, or a table with an atom in each column."""
    if path.is_dir():
        path = path / "factors.npz"
    if path.suffix.lower() == ".npz" and {"dictionary", "activations", "solver"} <= stored_names(
        path
    ):
        return Factorization.load(path)
    table = _read_companion(path)
    atoms = checked_matrix(table.values, f"dictionary in {path}")[0]
    is_numbered = table.row_names == [str(row + 1) for row in range(len(atoms))]  # as ours may be
    names = None if is_numbered else table.row_names
    return _with_its_preprocessing(Factorization.of_atoms(atoms, names, table.column_names), path)


def _with_its_preprocessing(table: Factorization, path: Path) -> Factorization:
    """Our own tables of atoms describe preprocessed data if the fit beside them does."""
    beside = path.with_name("factors.npz")
    if path.name not in _ATOM_TABLES or "feature_scales" not in stored_names(beside):
        return table
    fit = Factorization.load(beside)
    assert fit.feature_scales is not None
    scales, fault = fit.feature_scales, f"The fit in {beside} lacks features of {path.name}"
    if table.feature_names and fit.feature_names:
        if table.feature_names != fit.feature_names:
            scales = scales[positions(table.feature_names, fit.feature_names, fault)]
    elif len(scales) != len(table.dictionary):
        raise InputError(
            f"{path} has {len(table.dictionary):,} features, and the preprocessing in {beside} has "
            f"{len(scales):,}. Keep all the table's rows."
        )
    return replace(table, preprocess=fit.preprocess, feature_scales=scales)


def stored_names(path: Path) -> set[str]:
    """The arrays in an ``.npz`` file, or none if it is damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {name.removesuffix(".npy") for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile):
        return set()


def _read_companion(path: Path, **layout: Any) -> Matrix:
    try:
        return read_matrix(path, **layout)
    except InputError as error:
        fault, *advice = re.split(r"(?<=\.) (?=[A-Z])", str(error))
        kept = [line for line in advice if not re.search("|".join(_FIXES), line)]
        fixes = [fix for flags, fix in _FIXES.items() if fix and re.search(flags, " ".join(advice))]
        raise InputError(" ".join([fault, *kept, *fixes])) from error


def check_dictionary(saved: Factorization, path: Path, data: Samples) -> None:
    """Without names on both sides, the features must be as many."""
    features = data.values.shape[0]
    if not (saved.feature_names and data.feature_names) and len(saved.dictionary) != features:
        raise InputError(
            f"The atoms in {path} have {len(saved.dictionary):,} features, and a sample has "
            f"{features:,}. Check both files, and --samples."
        )


def in_dictionary_order(result: Factorization, saved: Factorization) -> Factorization:
    """A fit lists its features as the data does. The files list them as the dictionary did."""
    names, wanted = result.feature_names, saved.feature_names
    if not (names and wanted) or names == wanted:
        return result
    rows = np.argsort(positions(names, wanted, "The dictionary lacks features of the fit"))
    parts = {name: getattr(result, name) for name in _BY_FEATURE}
    moved = {name: part[rows] for name, part in parts.items() if part is not None}
    return replace(result, feature_names=[names[row] for row in rows], **moved)


def read_weights(arguments: argparse.Namespace, data: Samples, samples: str) -> Any:
    """Weights that lie the same way round as the data does in its file."""
    path = arguments.weights
    is_alike = path.suffixes[-1:] == arguments.file.suffixes[-1:]
    layout = {name: getattr(arguments, name) for name in ("header", "row_names") if is_alike}
    matrix = _read_companion(path, **layout)
    if matrix.values.ndim > 2:
        found = orient(matrix, samples, arguments.image)
    else:
        found = orient(matrix, "columns" if samples == "pixels" else samples)
    weights = found.values
    sides = (data.feature_names, found.feature_names), (data.sample_names, found.sample_names)
    for axis, (wanted, given) in enumerate(sides):
        if wanted and given and wanted != given and len(given) > 1:
            picks = positions(wanted, given, f"{path} lacks names that the data has")
            weights = weights[:, picks] if axis else weights[picks]
    try:
        return checked_weights(weights, data.values.shape)
    except InputError as error:
        raise InputError(f"{path}, as features x samples: {error}") from error
