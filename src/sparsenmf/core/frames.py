"""Take pandas tables by their labels and their storage, without importing pandas."""

from typing import Any

from sparsenmf.errors import InputError


def _is_frame(matrix: Any) -> bool:
    return hasattr(matrix, "columns") and hasattr(matrix, "index")


def _names(axis: Any) -> list[str] | None:
    return None if hasattr(axis, "step") else [str(name) for name in axis]  # a range names nothing


def names_of(matrix: Any) -> tuple[list[str] | None, list[str] | None]:
    """The names of the rows and of the columns, where there are any."""
    return (_names(matrix.index), _names(matrix.columns)) if _is_frame(matrix) else (None, None)


def kept_sparse(matrix: Any) -> Any:
    """A table of sparse columns that leave out their zeros becomes a SciPy matrix."""
    is_sparse = _is_frame(matrix) and hasattr(matrix, "sparse") and all(matrix.shape)
    if is_sparse and {kind.fill_value for kind in matrix.dtypes} == {0}:
        return matrix.sparse.to_coo()
    return matrix


def aligned_weights(weights: Any, data: Any) -> Any:
    """Where both are tables, the weights in the order of the data's labels."""
    if not (_is_frame(weights) and _is_frame(data)):
        return weights
    for axis, (wanted, given) in enumerate(zip(data.axes, weights.axes, strict=True)):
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
