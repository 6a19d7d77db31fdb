"""Read the files that go with a matrix, a dictionary or weights, and match them to it by name."""

import argparse
import re
import warnings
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
    "--variable": "Save the matrix that you want in a file of its own.",
    "in --label-columns": "Replace it, or remove its row or column.",
    "--header|--row-names|Add --label-columns": (
        "Give the table a row of headings and one column of names, first and headed id, or save "
        "its numbers alone as .npy."
    ),
    "--missing": "",
}


def read_dictionary(path: Path) -> tuple[Factorization, list[str] | None]:
    """A saved fit or a table with an atom in each column, and the atoms' names if it has them."""
    if path.is_dir():
        path = path / "factors.npz"
    if path.suffix.lower() == ".npz" and _is_saved_fit(path):
        return Factorization.load(path), None
    table = _read_companion(path)
    atoms = checked_matrix(table.values, f"dictionary in {path}")[0]
    empty = np.empty((atoms.shape[1], 0)), np.empty(0)
    is_numbered = table.row_names == [str(row + 1) for row in range(len(atoms))]  # as ours may be
    names = None if is_numbered else table.row_names
    return Factorization(atoms, *empty, "", feature_names=names), table.column_names


def _is_saved_fit(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {"dictionary.npy", "activations.npy", "solver.npy"} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False  # the matrix reader names the fault


def _read_companion(path: Path, **layout: Any) -> Matrix:
    try:
        return read_matrix(path, **layout)
    except InputError as error:
        fault, *advice = re.split(r"(?<=\.) (?=[A-Z])", str(error))
        kept = [line for line in advice if not re.search("|".join(_FIXES), line)]
        fixes = [fix for flags, fix in _FIXES.items() if fix and re.search(flags, " ".join(advice))]
        raise InputError(" ".join([fault, *kept, *fixes])) from error


def matched_to_dictionary(
    data: Samples, weights: Any, saved: Factorization, path: Path
) -> tuple[Samples, Any]:
    """The data and its weights, with the dictionary's features in the dictionary's order."""
    wanted, given = saved.feature_names, data.feature_names
    if wanted and given and wanted != given:
        rows = positions(wanted, given, f"The data lacks features of {path}")
        if extra := len(given) - len(rows):
            warnings.warn(
                f"Left out the features that {path} does not have: {extra:,}.", stacklevel=1
            )
        if weights is not None and weights.shape[0] > 1:
            weights = weights[rows]
        return replace(data, values=data.values[rows], feature_names=wanted), weights
    if len(saved.dictionary) != data.values.shape[0]:
        raise InputError(
            f"The atoms in {path} have {len(saved.dictionary):,} features, and a sample has "
            f"{data.values.shape[0]:,}. Check both files, and --samples."
        )
    return replace(data, feature_names=given or wanted), weights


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
