"""Take pandas tables and AnnData by their labels and their storage, without importing either."""

from collections import Counter
from typing import Any

import numpy as np

from sparsenmf.core.checks import checked_array
from sparsenmf.core.spelling import usual_spelling
from sparsenmf.errors import InputError
from sparsenmf.files import as_text

Names = list[str] | None


def _is_frame(matrix: Any) -> bool:
    return hasattr(matrix, "columns") and hasattr(matrix, "index")


def is_annotated(data: Any) -> bool:
    return hasattr(type(data), "obs_names") and hasattr(type(data), "var_names")


def matrix_of(annotated: Any) -> Any:
    """An AnnData's samples, as rows."""
    if (matrix := annotated.X) is None:
        raise InputError("This AnnData has no X. Set it, as in adata.X = adata.layers['counts'].")
    return matrix.to_memory() if hasattr(matrix, "to_memory") else matrix


def header_of(annotated: Any) -> Any:
    """A table with its features as columns and no rows. A repeated name gets -1, -2 and so on."""
    names = annotated.var_names
    while not names.is_unique:
        repeats = names.to_series().groupby(level=0).cumcount().items()
        names = type(names)([f"{name}-{count}" if count else name for name, count in repeats])
    return type(annotated.var)(columns=names)


def _names(axis: Any) -> Names:
    is_default = hasattr(axis, "step") and (axis.start, axis.step) == (0, 1)  # it names nothing
    return None if is_default else [str(name) for name in axis]


def names_of(matrix: Any) -> tuple[Names, Names]:
    """The names of the rows and of the columns, where there are any."""
    if is_annotated(matrix):
        return _names(matrix.obs_names), _names(matrix.var_names)
    return (_names(matrix.index), _names(matrix.columns)) if _is_frame(matrix) else (None, None)


def positions(wanted: list[str], given: list[str], fault: str) -> np.ndarray:
    """Where each wanted name stands. One that our own tables wrote may have an apostrophe."""
    keys, known = ([str(as_text(name)) for name in names] for names in (wanted, given))
    if not set(keys) <= set(known):
        keys, known = ([usual_spelling(name) for name in names] for names in (keys, known))
    for names in (keys, known):
        if len(set(names)) < len(names):
            raise InputError(
                "The two tables list their names differently, and "
                f"{Counter(names).most_common(1)[0][0]!r} is there twice, so they cannot be "
                "matched. Put both in one order, or make the names distinct."
            )
    places = {name: place for place, name in enumerate(known)}
    if lost := [name for name, key in zip(wanted, keys, strict=True) if key not in places]:
        raise InputError(
            f"{fault}: {len(lost):,} of {len(wanted):,}, such as {lost[0]!r}. "
            "Add them, or check which way the samples lie."
        )
    return np.array([places[key] for key in keys])


def in_order_of(wanted: Names, atoms: Any, given: Names, what: str) -> Any:
    """Atoms (features x rank) in the order of the data's features, where both name theirs."""
    if not (wanted and given) or wanted == given:
        return atoms
    positions(given, wanted, f"The data lacks features of the {what}")
    order = positions(wanted, given, f"The {what} lacks features of the data")
    return checked_array(atoms, what)[order]


def kept_sparse(matrix: Any) -> Any:
    """A table of sparse columns that leave out their zeros becomes a SciPy matrix."""
    is_sparse = _is_frame(matrix) and hasattr(matrix, "sparse") and all(matrix.shape)
    if is_sparse and {kind.fill_value for kind in matrix.dtypes} == {0}:
        return matrix.sparse.to_coo()
    return matrix


def aligned_weights(weights: Any, data: Any) -> Any:
    """Where both have labels, the weights in the order of the data's."""
    if not (_is_frame(weights) and (_is_frame(data) or is_annotated(data))):
        return weights
    axes = (data.obs_names, data.var_names) if is_annotated(data) else data.axes
    for axis, (wanted, given) in enumerate(zip(axes, weights.axes, strict=True)):
        if len(given) == 1 or len(given) != len(wanted) or given.equals(wanted):
            continue
        if given.is_unique and wanted.is_unique and wanted.isin(given).all():
            weights = weights.reindex(wanted, axis=axis)
        elif _names(wanted) and _names(given) and _names(wanted) != _names(given):
            raise InputError(
                f"The {('rows', 'columns')[axis]} of the weights and of the data cannot be matched "
                "by their labels. Give both the same distinct labels, or pass weights.to_numpy() "
                "to match them by position."
            )
    return weights
