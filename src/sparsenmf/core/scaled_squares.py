"""Near a good fit, KL is least squares weighted by 1 / model, and that is far quicker to lower.

The model of rank 1, row mean x column mean, gives weights that are a scaling of the data.
"""

import math

import numpy as np

from sparsenmf.backends.matrices import frozen, is_sparse
from sparsenmf.core.descent import Descent
from sparsenmf.core.problem import Problem
from sparsenmf.core.starts import Factors
from sparsenmf.loops.scaling import normalize_atoms
from sparsenmf.solvers import find_solver

_LIFT = 0.003


def suits_squares(descent: Descent) -> bool:
    """By the data's values, so that sparse and dense forms of one matrix get one fit."""
    problem = descent.problem
    is_well_filled = 4 * problem.nonzero_cells() > math.prod(problem.data.shape)
    return is_well_filled and not problem.weights and not descent.held


class ScaledSquares:
    """``descent`` lowers the squared error of the scaled data."""

    def __init__(self, problem: Problem) -> None:
        data, (features, samples) = problem.data, problem.data.shape
        self._means = data.sum(axis=1) / samples, data.sum(axis=0) / features
        self._scales = [np.sqrt(np.where(means > 0, means, 1)) for means in self._means]
        rows, columns = self._scales
        if is_sparse(data):
            values = data.data / rows[data.indices]
            values /= np.repeat(columns, np.diff(data.indptr))
            scaled = frozen(type(data)((values, data.indices, data.indptr), shape=data.shape))
        else:
            scaled = np.divide(data, rows[:, None], order="F")
            scaled /= columns
            scaled.flags.writeable = False
        hals = find_solver("hals")
        self.descent = Descent(
            Problem(scaled, None, 1.0, device=problem.device), hals, hals.options
        )

    def start_from(self, fitted: Factors) -> Factors:
        """A start for KL on the data itself, from factors of the scaled data."""
        (by_row, by_column), (rows, columns) = self._means, self._scales
        atoms, activations = fitted[0].copy(order="K"), fitted[1].copy()
        atoms *= rows[:, None]
        activations *= columns
        normalize_atoms(atoms, activations)
        # A little of the model of rank 1 lifts the zeros, where KL may be infinite.
        atoms += (_LIFT * by_row / by_row.sum())[:, None]
        activations += _LIFT * by_column * len(atoms) / len(activations)
        return atoms, activations
