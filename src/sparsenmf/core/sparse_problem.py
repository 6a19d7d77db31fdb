"""Check SciPy sparse data and weights, in time and memory that follow their stored cells."""

from typing import Any

import numpy as np

from sparsenmf.backends.matrices import Matrix
from sparsenmf.backends.sparse.layout import compressed, holding
from sparsenmf.core.checks import checked_form, checked_peak, in_units, working_unit
from sparsenmf.objectives.weights import Weights


def sparse_problem(
    data: Any, weights: Any, missing: str
) -> tuple[Matrix, Weights | None, float, float]:
    """The fields of a ``Problem``. Under sparse weights, only their stored cells count."""
    checked_form(data, "data")
    data = compressed(data, "data")
    values, counts, weight_unit = data.data, None, 1.0
    if weights is not None:
        weights = compressed(weights, "matrix of weights")
        weight_unit = working_unit(checked_peak(weights, "matrix of weights"))
        values = data[weights.tocoo().coords] if weights.nnz else weights.data
        data, counts = weights, in_units(weights.data, weight_unit, "C")
    if missing == "ignore" and (gaps := np.isnan(values)).any():
        counts = np.where(gaps, 0, 1 if counts is None else counts).astype(np.float32)
    if counts is not None:
        values = np.where(counts > 0, values, 0)
    unit = working_unit(checked_peak(holding(values, data), "data"))
    if unit != 1 or values.dtype != np.float32:
        values = in_units(values, unit, "C")
    stored = None if counts is None else Weights(holding(counts, data), float(weights is None))
    return holding(values, data), stored, unit, weight_unit
