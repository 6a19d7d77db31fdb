"""The library's function for a fit, on features x samples."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsenmf.backends.cuda.arrays import beside
from sparsenmf.backends.matrices import Matrix
from sparsenmf.backends.streamed.registry import placed_like
from sparsenmf.core.devices import watching_beside
from sparsenmf.core.fitting import fit
from sparsenmf.core.plan import plan_for, refuse_hidden_options
from sparsenmf.core.request import Callback, Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.starts import random_start
from sparsenmf.core.streamed_problem import problem_for
from sparsenmf.solvers import find_solver


def factorize(
    data: ArrayLike | Matrix,
    rank: int,
    solver: str | None = None,
    seed: int | None = 0,
    *,
    start: str | tuple[ArrayLike, ArrayLike] = "random",
    dictionary: ArrayLike | Factorization | None = None,
    preprocess: str | None = None,
    tolerance: float | None = None,
    search: bool = True,
    callback: Callback | None = None,
    threads: int | None = None,
    weights: ArrayLike | Matrix | None = None,
    missing: str = "error",
    restarts: int = 1,
    device: str = "cpu",
    sample_mb: float | None = None,
    **options: Any,
) -> Factorization:
    """Approximate non-negative ``data`` (features x samples) by two non-negative factors.

    Parameters
    ----------
    data
        An array of any real type, a pandas table or a SciPy sparse matrix, whose largest value
        lies from 1e-30 to 1e30. It is never changed. Sparse data stays sparse, and masked cells
        are left out. float32 in Fortran order is the fastest form; others are copied to float32.
        An ``AnnData`` gives its ``X``, whose rows are the samples. A memory map, an array of HDF5,
        Zarr or Dask, or a backed ``AnnData`` is streamed. Dask data gives Dask activations.
    rank
        The number of atoms, from 1 to the longer side of the data, or more for a fixed
        dictionary. The two factors may hold 500 million cells between them.
    solver
        ``sparsenmf solvers`` lists them. By default ``hals``; ``beta`` given ``beta=``; and
        ``scwa`` with ``warm=True`` given an option of the digits paper, such as ``constraint=2``.
    seed
        Fixes the start and the search, and so the result. ``None`` draws a fresh one.
    start
        ``"random"``, ``"nndsvd"``, ``"nndsvda"``, ``"nndsvdar"``, ``"spa"`` (the purest
        samples, by successive projection), or a pair, as in
        ``start=(fit.dictionary, fit.activations)``. A pair sets the atoms' scale, and gets no
        search.
    dictionary
        Atoms (features x atoms) to hold fixed. If they are fewer than ``rank``, they come first
        and the rest are learnt. Else each sample is encoded on its own, in one step with one
        cost, which has no l0 term. A ``Factorization`` brings its preprocessing, and the solver
        and options that learnt it, unless others are given. Named features are matched by name.
    preprocess
        ``"tfidf"`` for text: counts times ln((1 + samples) / (1 + samples with the term)) + 1,
        then each sample at unit length. ``"cells"`` for single cells: the 2,000 most overdispersed
        genes of those seen in 3 cells, each at unit variance, and zeros for the others. ``"log"``:
        ln(1 + x). The factors, and a start or bare dictionary, describe the preprocessed data.
    tolerance
        By default a fit has converged once three iterations in a row each change the cost by
        under 1e-4 of it. A number, such as ``tolerance=1e-3``, stops it at the first iteration
        that changes the cost by less than that share. 0 runs the solver's count in full.
    search
        Once ``hals`` or ``beta`` has converged, look for a lower minimum by exchanging atoms.
        ``search=False`` stops at the first minimum.
    callback
        Called as ``callback(iteration, cost, dictionary, activations)`` for each entry of
        ``costs``, counting from 1, and anew for each restart. Copy the arrays to keep them.
    threads
        By default as many as BLAS would use. The result does not depend on it.
    weights
        What each cell's cost counts for: the data's shape, or one row or column, as in
        ``weights=1 / data.var(axis=1, keepdims=True)``. Under sparse weights, only their stored
        cells count. Masked weights are zero, and a pandas table is matched by its labels.
    missing
        ``"ignore"`` leaves cells that hold NaN out of the fit.
    restarts
        Fit this many times and keep the lowest cost. All starts but the first are random. Up to
        five pairs of further fits, to halves of the samples, give the atoms' ``stability``.
    device
        ``"cuda"`` runs on an NVIDIA GPU, with the extra ``cuda``. CuPy data gives CuPy factors.
    sample_mb
        How many megabytes of data on disk or in Dask may be held in memory; 128 by default. Data
        that is no larger is read whole. Of larger data, a sample gets the start, the search and
        the restarts, and each iteration is then a pass over all of it.
    **options
        The solver's own, such as ``beta=1`` or ``activation_l1=0.1``. Its count is ``outer`` for
        the digits paper's solvers, and ``iterations`` for the others. ``hals`` and ``beta`` take
        a count as a limit; the others run it in full, unless ``tolerance`` is given.

    Returns
    -------
    Factorization
        With float32 ``dictionary`` (features x rank) and ``activations`` (rank x samples). Most
        of the papers' solvers rescale their atoms, whatever the start.

    Raises
    ------
    InputError
        For negative or non-finite data, an impossible rank, or an unknown solver or option.

    Examples
    --------
    >>> data = np.random.default_rng(0).random((20, 100))
    >>> factorize(data, 4).dictionary.shape
    (20, 4)
    >>> len(factorize(data, 4, solver="kl", iterations=30).costs)
    30
    """
    if solver is not None:
        refuse_hidden_options(find_solver(solver), factorize)
    request = Request(
        solver,
        options,
        tolerance=tolerance,
        search=search,
        start=start,
        dictionary=dictionary,
        preprocess=preprocess,
        seed=seed,
        restarts=restarts,
        threads=threads,
        callback=watching_beside(data, callback),
    )
    plan = plan_for(request)
    result = fit(problem_for(data, sample_mb, weights, missing, device), rank, request, plan)
    return replace(
        result,
        dictionary=beside(data, result.dictionary),
        activations=placed_like(data, beside(data, result.activations)),
    )


def load_kernels(solver: str) -> None:
    """Load or compile a solver's kernels, so that a timing leaves that out."""
    data = np.random.default_rng(0).random((64, 16), np.float32).T
    known = find_solver(solver).options
    short = {"iterations": 1, "warmup": 1, "outer": 1, "constraint": 1}
    options: dict[str, Any] = {name: value for name, value in short.items() if name in known}
    with warnings.catch_warnings(action="ignore"):  # so short a fit is a poor one
        factorize(data, 5, solver, start=random_start(data, 5, 0), threads=1, **options)
