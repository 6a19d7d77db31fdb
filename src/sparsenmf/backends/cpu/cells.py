"""Kernels that apply any cost to flat runs of cells. ``w`` holds their weights, or is empty."""

import numpy as np

from sparsenmf.backends.cpu import vector_math
from sparsenmf.backends.cpu.jit import compile_methods, kernel, stands_for
from sparsenmf.objectives import maths
from sparsenmf.objectives.cost import Cost
from sparsenmf.objectives.maths import ZERO

RUN = 2048  # cells whose costs are summed in float32 before they join the float64 total
UNWEIGHTED = np.empty(0, np.float32)
UNWEIGHTED.flags.writeable = False

# With these, a kernel can take any cost as an argument and call its formulas.
compile_methods(Cost)
stands_for(maths.log, vector_math.logarithm)
stands_for(maths.exp, vector_math.exponential)
stands_for(maths.exprel, vector_math.exprel)
stands_for(maths.larger, vector_math.larger)
stands_for(maths.where, vector_math.where)


@kernel
def measure_cells(
    cost: Cost, s: np.ndarray, w: np.ndarray, z: np.ndarray, floor: np.float32
) -> float:
    total = 0.0
    for first in range(0, s.size, RUN):
        data, weights, model, run = s[first : first + RUN], w[first:], z[first:], ZERO
        if w.size:
            for m in range(data.size):
                value = cost.quick_value(cost.observed(data[m], floor), max(model[m], floor))
                run += weights[m] * value
        else:
            for m in range(data.size):
                run += cost.quick_value(cost.observed(data[m], floor), max(model[m], floor))
        total += float(run)
    return total


@kernel
def weigh_cells(
    cost: Cost, s: np.ndarray, z: np.ndarray, floor: np.float32, measure: bool
) -> float:
    """Turn the model z[0] into the numerator's weights, and put the denominator's in z[1] unless
    the cost is flat. With ``measure``, return the cost."""
    total = 0.0
    for first in range(0, s.size, RUN):
        data, above, below, run = s[first : first + RUN], z[0, first:], z[-1, first:], ZERO
        for m in range(data.size):
            seen, model = cost.observed(data[m], floor), max(above[m], floor)
            if measure:
                run += cost.quick_value(seen, model)
            above[m], weight = cost.terms(seen, model)
            if not cost.is_flat():
                below[m] = weight
        total += float(run)
    return total


@kernel
def sum_of_squares(cells: np.ndarray) -> float:
    total = 0.0
    for m in range(cells.size):
        total += np.float64(cells[m]) ** 2
    return total


def totals(rows: np.ndarray) -> np.ndarray:
    """The sums of the columns, as one row. NumPy's own lose precision down a row-major array."""
    if rows.flags.c_contiguous:
        return column_sums(rows).astype(np.float32)
    return rows.sum(axis=0, keepdims=True)


@kernel
def column_sums(rows: np.ndarray) -> np.ndarray:
    sums = np.zeros((1, rows.shape[1]))
    for n in range(len(rows)):
        for k in range(rows.shape[1]):
            sums[0, k] += rows[n, k]
    return sums
