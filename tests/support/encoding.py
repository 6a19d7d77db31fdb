"""A solver's encoding in float64, which ``factorize`` rounds to float32."""

import numpy as np

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.core.encoding import encode_problem
from sparsenmf.core.plan import plan_for
from sparsenmf.core.problem import checked_problem
from sparsenmf.core.request import Request


def encode(data, dictionary, solver, threads=None, device="cpu", **options):
    plan, problem = plan_for(Request(solver, options)), checked_problem(data, device=device)
    with using_threads(threads):
        return encode_problem(problem, np.asarray(dictionary), plan.solver, plan.options)
