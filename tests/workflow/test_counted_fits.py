"""A job's solver takes all its steps, whatever the library does for a user by default."""

import numpy as np
import pytest

from sparsenmf.pipeline.solving import logged, timed, traced
from sparsenmf.solvers import find_solver

SETTLES_AT_ONCE = np.outer(np.arange(1, 7), np.arange(1, 9)) + np.eye(6, 8) / 10


@pytest.mark.parametrize(("solver", "count"), [("multiplicative", "outer"), ("hals", "iterations")])
def test_a_job_runs_the_solvers_own_count(solver, count):
    costs = (
        logged(SETTLES_AT_ONCE, 1, solver).costs,
        timed(SETTLES_AT_ONCE, 1, solver=solver)[0].costs,
        traced(SETTLES_AT_ONCE, 1, lambda cost, *_: cost, solver=solver),
    )
    assert {len(each) for each in costs} == {find_solver(solver).options[count]}
