"""The solvers as a scikit-learn transformer. Here, unlike elsewhere, samples are rows."""

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data
from tqdm.auto import tqdm

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.cuda.arrays import beside, to_host
from sparsenmf.backends.matrices import is_sparse
from sparsenmf.backends.sparse.layout import check_size, compressed
from sparsenmf.backends.streamed.registry import placed_like
from sparsenmf.core import advice, batches, scikit_learn_terms, streamed_encoding
from sparsenmf.core.checks import checked_array, checked_count, checked_matrix, checked_rank
from sparsenmf.core.devices import checked_device, watching_beside
from sparsenmf.core.encoding import encode_problem
from sparsenmf.core.fitting import fit
from sparsenmf.core.frames import (
    aligned_weights,
    header_of,
    in_order_of,
    is_annotated,
    matrix_of,
    names_of,
)
from sparsenmf.core.plan import (
    GENERAL_SOLVERS,
    Plan,
    encoding_options,
    plan_for,
    refuse_hidden_options,
    refuse_piano_solver,
)
from sparsenmf.core.preparing import described, prepared
from sparsenmf.core.preprocessing import Preprocessing
from sparsenmf.core.problem import Problem, checked_problem, checked_weights
from sparsenmf.core.request import Request
from sparsenmf.core.result import Factorization
from sparsenmf.core.starts import STARTS
from sparsenmf.core.streamed_problem import StreamedProblem, opened, refuse_unstreamed
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.objectives.costs import beta_name
from sparsenmf.solvers import find_solver, working_solvers

_INITS = (*STARTS, "custom")
_FLOATS = [np.float64, np.float32]


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Non-negative matrix factorization, ``X ~ transform(X) @ components_``.

    It takes the parameters of ``sklearn.decomposition.NMF``, and minimises the same objective.

    Parameters
    ----------
    n_components : int or "auto", optional
        The number of atoms. By default that of ``dictionary`` or ``H``, else of the features.
    solver : str, optional
        Any that ``sparsenmf solvers`` lists, except the piano-only ones. It runs as in
        ``factorize``. None, "cd" and "mu" mean ``hals``, or ``beta`` under another ``beta_loss``.
    init : {"random", "nndsvd", "nndsvda", "nndsvdar", "spa", "custom"} or None
        With "custom", call ``fit(X, H=H)`` or ``fit(X, W=W, H=H)``. That start sets the atoms'
        scale and gets no search, and under "mu" its zeros stay. None is "nndsvda" where the rank
        allows it.
    beta_loss : {"frobenius", "kullback-leibler", "itakura-saito"} or float from 0 to 2, optional
        By default the solver's own cost.
    max_iter : int, optional
        The most iterations of a descent. Reaching it gives a ``ConvergenceWarning``, unless the
        cost has fallen to ``tol`` of its first value. By default 1000, or an l0 solver's own count.
    alpha_W, alpha_H, l1_ratio : float
        L1 and L2 penalties on the activations (W) and the atoms (H), scaled as in scikit-learn.
    n_init : int
        Fit this many times and keep the lowest cost. All starts but the first are random.
    missing : {"error", "ignore"}
        "ignore" leaves cells that hold NaN out. Masked cells are always left out.
    shuffle : bool
        Has no effect: it changes scikit-learn's path, and not the objective.
    device : {"cpu", "cuda"}
        "cuda" runs on an NVIDIA GPU, with the extra ``cuda``. CuPy input gives CuPy results.
    sample_mb : float, optional
        As in ``factorize``: how much of data on disk or in Dask may be held in memory.
    dictionary : array, atoms x n_features, optional
        Atoms to use as they are. If ``n_components`` is larger, they come first and ``fit`` learns
        the rest. Named columns are matched to X's.
    preprocess : {"tfidf", "log", "cells"}, optional
        As in ``factorize``. ``fit`` learns it and ``transform`` applies it. The components, the
        errors and ``inverse_transform`` describe the preprocessed data.
    tol : float, optional
        As ``tolerance`` in ``factorize``: a share of the current cost, below 1.
    search : bool
        Once converged, look for a lower minimum. ``search=False`` stops at the first.
    callback : callable, optional
        Called as ``callback(iteration, cost, W, H)`` for each entry of ``costs_``, from 1.
    verbose : bool
        Show a progress bar while fitting.
    random_state : int or numpy.random.RandomState, optional
        An integer gives the same atoms as that ``seed`` does in ``factorize``.
    **options
        The solver's own, such as ``iterations=10``. They are parameters like the others to
        ``set_params``, ``clone`` and ``GridSearchCV``. None stands for the option's default, and
        clears it before a change of solver.

    Attributes
    ----------
    components_ : array, n_components x n_features
    n_components_, n_iter_, n_features_in_, feature_names_in_
    n_samples_seen_ : int
    costs_ : array
        The cost after each iteration of the first descent, then after each move of the search.
    reconstruction_err_ : float
        The Frobenius norm of ``X - transform(X) @ components_`` on the training data. Given
        ``beta_loss``, the root of twice that divergence, as in scikit-learn.
    restart_costs_, stability_ : array or None
        With ``n_init``, each fit's last cost, and how alike each atom comes out of two halves of
        the samples.
    factorization_ : Factorization
        The fit to the training samples, for ``top_features``, ``usages``, ``clusters``,
        ``consensus`` and ``annotate``. It holds their activations and names.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 20))
    >>> NMF(4, solver="hit", iterations=10, random_state=0).fit_transform(X).shape
    (100, 4)
    """

    _preprocessing: Preprocessing | None = None
    _memory: batches.Memory | None = None
    components_: Any
    factorization_: Factorization

    def __init__(
        self,
        n_components: int | Literal["auto"] | None = None,
        *,
        solver: str | None = None,
        init: Literal["random", "nndsvd", "nndsvda", "nndsvdar", "spa", "custom"] | None = "random",
        beta_loss: Literal["frobenius", "kullback-leibler", "itakura-saito"] | float | None = None,
        max_iter: int | None = None,
        alpha_W: float = 0.0,
        alpha_H: float | Literal["same"] = "same",
        l1_ratio: float = 0.0,
        n_init: int = 1,
        missing: Literal["error", "ignore"] = "error",
        shuffle: bool = False,
        device: Literal["cpu", "cuda"] = "cpu",
        sample_mb: float | None = None,
        dictionary: Any = None,
        preprocess: Literal["tfidf", "log", "cells"] | None = None,
        tol: float | None = None,
        search: bool = True,
        callback: Callable[[int, float, np.ndarray, np.ndarray], object] | None = None,
        verbose: bool | int = False,
        random_state: int | np.random.RandomState | None = None,
        **options: Any,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.init = init
        self.beta_loss = beta_loss
        self.max_iter = max_iter
        self.alpha_W = alpha_W
        self.alpha_H = alpha_H
        self.l1_ratio = l1_ratio
        self.n_init = n_init
        self.missing = missing
        self.shuffle = shuffle
        self.device = device
        self.sample_mb = sample_mb
        self.dictionary = dictionary
        self.preprocess = preprocess
        self.tol = tol
        self.search = search
        self.callback = callback
        self.verbose = verbose
        self.random_state = random_state
        self._options = options

    # Solvers are files that anyone may add, so their options cannot stand in the signature.
    # These four methods make them behave as if they did.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, with every solver option that has been set."""
        return super().get_params(deep) | self._options

    def set_params(self, **params: Any) -> Self:
        """Set parameters or solver options. ``fit`` checks that the options suit the solver."""
        if new := params.keys() - self.get_params().keys():
            known = {option for solver in working_solvers() for option in solver.options}
            if unknown := new - known:
                raise unknown_name("parameter", min(unknown), known | self.get_params().keys())
            self._options = self._options | dict.fromkeys(new)
        return super().set_params(**params)

    def __getattr__(self, name: str) -> Any:
        options = vars(self).get("_options", {})
        return options[name] if name in options else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("_options", {}):
            self._options = self._options | {name: value}
        else:
            super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Open the pickles of earlier releases, which lack the later parameters."""
        options, parameters = dict(state["_options"]), inspect.signature(NMF).parameters.values()
        later = {
            each.name: options.pop(each.name, each.default)
            for each in parameters
            if each.name not in state and each.default is not each.empty
        }
        if "device" not in state and "constraint" in state.get("_encoder", ("", {}))[1]:
            # In 0.1.0 a constraint shaped the atoms, and played no part in an encoding.
            solver, encoding = state["_encoder"]
            state = state | {"_encoder": (solver, encoding | {"constraint": 0})}
        super().__setstate__(later | state | {"_options": options})

    def fit(
        self, X: Any, y: Any = None, W: Any = None, H: Any = None, *, weights: Any = None
    ) -> Self:
        """Learn atoms from ``X`` (n_samples x n_features), also sparse, masked or an AnnData.

        A memory map, an array of HDF5, Zarr or Dask, or a backed AnnData is streamed.
        ``weights`` say what each cell's cost counts for: X's shape, or one row or column.
        """
        self._fit(X, W, H, weights)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, W: Any = None, H: Any = None, *, weights: Any = None
    ) -> np.ndarray:
        """``fit(X).transform(X)`` within rounding, unless "mu" keeps zeros of a custom ``W``.

        For the activations that the fit itself ended with, call ``factorize``.
        """
        activations = self._fit(X, W, H, weights)
        advice.warn_of_dropped_constraint(self._encoder[1])
        return activations

    @available_if(lambda self: self.solver in (None, "cd", "mu", *GENERAL_SOLVERS))
    def partial_fit(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> Self:
        """Learn from one more batch of samples, on the CPU. It may follow ``fit``.

        The first batch is fitted in full, and sets the start and any preprocessing, so make it
        large and varied. Later batches count for more than early ones. Penalties weigh as in a fit
        to one batch. ``costs_``, ``reconstruction_err_`` and ``factorization_`` are the latest's.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, W=W, H=H)
        problem, _ = self._checked(X, None, reset=False)
        if isinstance(problem, StreamedProblem):
            problem = problem.whole("partial_fit")
        if not self._learns():
            return self
        atoms = to_host(self.components_)
        plan = self._plan(self._request(problem, None, atoms))
        if problem.weights or not plan.solver.streams:
            raise InputError(
                "partial_fit takes no missing cells, and no options of solvers other than hals and "
                "beta. Fill or leave out those, or call fit on all the samples."
            )
        held = 0 if self.dictionary is None else len(self.dictionary)
        seen = vars(self).get("n_samples_seen_", problem.data.shape[1])
        with using_threads(None):
            known = atoms.T, held, plan, self._memory, seen
            result, self._memory = batches.after_batch(replace(problem, device="cpu"), *known)
            self._measure(problem, plan, result.dictionary, result.activations)
        self.components_ = beside(X, result.dictionary.T.astype(atoms.dtype))
        self.costs_, self.n_samples_seen_ = result.costs, seen + problem.data.shape[1]
        names = self.factorization_.atom_names if held else None
        result = replace(result, options=plan.options, fixed_atoms=held, atom_names=names)
        self.factorization_ = described(result, problem)
        return self

    def transform(self, X: Any, *, weights: Any = None) -> np.ndarray:
        """Encode each sample on its own, under the solver's cost. Only float32 gives float32."""
        check_is_fitted(self)
        advice.warn_of_dropped_constraint(self._encoder[1])
        problem, dtype = self._checked(X, weights, reset=False)
        return _as_rows(self._encode(problem), X, dtype)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rebuild samples from their activations."""
        check_is_fitted(self)
        activations = check_array(to_host(X), accept_sparse="csr", dtype=_FLOATS)
        if activations.shape[1] != self.n_components_:
            raise InputError(
                f"X has {activations.shape[1]} columns. Give one for each of the "
                f"{self.n_components_} components."
            )
        return beside(X, activations @ to_host(self.components_))

    def score(self, X: Any, y: Any = None, *, weights: Any = None) -> float:
        """Minus the mean squared error of rebuilding ``X``, which compares across solvers.

        More atoms nearly always score better. Choose their number with ``select_rank``.
        """
        check_is_fitted(self)
        problem, _ = self._checked(X, weights, reset=False)
        squares = 2 * problem.cost("euclidean", to_host(self.components_).T, self._encode(problem))
        return -squares / (problem.total_weight() or 1)

    def _fit(self, X: Any, W: Any, H: Any, weights: Any) -> np.ndarray:
        self._check_start(W, H)
        problem, dtype = self._checked(X, weights, reset=True)
        request = self._request(problem, W, H)
        plan = self._plan(request)
        if self._learns():
            refuse_unstreamed(problem, plan.solver)
        problem = prepared(problem, request)
        self._preprocessing = problem.preprocessing
        if self._learns():
            result = self._learn(problem, request, plan, watching_beside(X, self.callback))
            self.components_, self.costs_ = result.dictionary.T.astype(dtype), result.costs
            self.restart_costs_, self.stability_ = result.restart_costs, result.stability
            guess = result.activations
        else:
            self.components_ = self._checked_atoms(
                problem, self.dictionary, "dictionary", self._rank()
            )
            self.costs_, self.restart_costs_, self.stability_, guess = np.empty(0), None, None, None
        self.n_components_ = self._n_features_out = len(self.components_)
        self.n_iter_ = len(self.costs_)
        self._encoder = plan.solver.name, encoding_options(plan.solver, plan.options, self.n_iter_)
        if self.max_iter and plan.solver.converges and "iterations" in plan.options:
            self._encoder[1]["iterations"] = None  # a limit on the fit is no count for an encoding
        # An encoding would lose the zeros that the user set in W.
        is_masked = request.keeps_zeros and W is not None and not request.start[1].all()
        activations = result.activations if is_masked else self._encode(problem, guess)
        self._measure(problem, plan, self.components_.T, activations)
        self._memory, self.n_samples_seen_ = None, problem.data.shape[1]
        if not self._learns():
            factors = self.components_.T.astype(np.float32), activations.astype(np.float32)
            result = Factorization(*factors, self.costs_, plan.solver.name, plan.options)
            names = names_of(self.dictionary)[0]
            result = replace(result, fixed_atoms=self.n_components_, atom_names=names)
        self.factorization_ = described(result, problem)
        self.components_ = beside(X, self.components_)
        return _as_rows(activations, X, dtype)

    def _measure(self, problem: Problem, plan: Plan, atoms: np.ndarray, activations: Any) -> None:
        cost = "euclidean" if self.beta_loss is None else plan.solver.cost_under(plan.options)
        self.reconstruction_err_ = math.sqrt(2 * max(problem.cost(cost, atoms, activations), 0))

    def _learns(self) -> bool:
        if self.dictionary is None:
            return True
        if isinstance(self.dictionary, Factorization):
            raise InputError(
                "NMF takes bare atoms as rows, as in dictionary=fit.dictionary.T. To apply a fit "
                "with its cost and preprocessing, call factorize(data, rank, dictionary=fit)."
            )
        return len(checked_array(self.dictionary, "dictionary")) < (self._rank() or 0)

    def _check_start(self, W: Any, H: Any) -> None:
        if not isinstance(self.init, str | None):
            raise InputError(
                "init takes a name. To start from arrays, set init='custom' and call "
                "fit(X, H=...). W may join H."
            )
        if self.init is not None and self.init not in _INITS:
            raise unknown_name("init", self.init, _INITS)
        if self.init == "custom" and H is None:
            raise InputError("init='custom' needs a start: call fit(X, H=...). W may join H.")
        if self.init != "custom" and not (W is None and H is None):
            message = "When init!='custom', provided W or H are ignored. Set init='custom'."
            advice.warn(message, RuntimeWarning)
        if not self._learns() and (H is not None or self.n_init != 1):
            raise InputError("dictionary fixes the atoms, so leave out H and n_init.")

    def _request(self, problem: Problem, W: Any, H: Any) -> Request:
        # An unset option of another solver is harmless, and lets one grid span several solvers.
        unset = [name for name, value in self._options.items() if value is None]
        NMF().set_params(**dict.fromkeys(unset))  # still refuses a misspelt one
        options = {name: value for name, value in self._options.items() if name not in unset}
        solver = scikit_learn_terms.solver_of(self.solver)
        if solver is not None:
            refuse_hidden_options(find_solver(solver), NMF)
        terms = self.beta_loss, self.alpha_W, self.alpha_H, self.l1_ratio
        options = scikit_learn_terms.options_for(solver, options, *terms, problem.data.shape[::-1])

        start: Any = self.init
        if start == "custom":
            H = self._checked_atoms(problem, H, "H", self._rank())
            start = H.T, None if W is None else _checked_activations(problem, W, len(H)).T
        elif start is None:
            is_low = (self._rank() or self.n_features_in_) <= min(problem.data.shape)
            start = "nndsvda" if is_low else "random"
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        most = None if self.max_iter is None else checked_count(self.max_iter, "max_iter", 1)
        known = None
        if self.dictionary is not None and self._learns():
            atoms = self._checked_atoms(problem, self.dictionary, "dictionary", None)
            known = Factorization.of_atoms(atoms.T, None, names_of(self.dictionary)[0])
        return Request(
            solver,
            options,
            most_iterations=most,
            tolerance=self.tol,
            search=self.search,
            start=start,
            keeps_zeros=self.solver == "mu" and self.init == "custom",
            dictionary=known,
            preprocess=self.preprocess,
            seed=seed,
            restarts=checked_count(self.n_init, "n_init", 1),
        )

    def _plan(self, request: Request) -> Plan:
        plan = plan_for(request)
        refuse_piano_solver(plan.solver)
        beta = None if self.beta_loss is None else scikit_learn_terms.beta_of(self.beta_loss)
        if beta is not None and plan.solver.cost_under(plan.options) != beta_name(beta):
            raise InputError(
                f"{plan.solver.name} lowers another cost than beta_loss={self.beta_loss!r}. "
                "Leave out one of the two."
            )
        return plan

    def _learn(
        self, problem: Problem, request: Request, plan: Plan, callback: Any
    ) -> Factorization:
        def turned(iteration: int, cost: float, atoms: np.ndarray, uses: np.ndarray) -> None:
            callback(iteration, cost, uses.T, atoms.T)

        rank = self._rank() or self.n_features_in_
        if not request.has_named_start:
            rank = request.start[0].shape[1]
        total = plan.steps(request.restarts)
        with tqdm(desc=plan.solver.name, total=total, disable=not self.verbose) as bar:
            request = replace(request, callback=callback and turned, progress=bar.update)
            return fit(problem, rank, request, plan)

    def _rank(self) -> int | None:
        if self.n_components in (None, "auto"):
            return None
        return checked_count(self.n_components, "n_components", 1)

    def _checked(self, X: Any, weights: Any, reset: bool) -> tuple[Problem, np.dtype]:
        """The problem, with samples as columns, and the type of the results."""
        found = opened(X, True, self.sample_mb, weights, self.missing, self.device)
        if isinstance(found, StreamedProblem):
            return self._streamed(found, X, reset)
        X = found
        (samples, names), header, mask = names_of(X), None, None
        if is_annotated(X):
            X, header, weights = matrix_of(X), header_of(X), aligned_weights(weights, X)
        device = checked_device(self.device, X)
        X, weights = to_host(X), aligned_weights(to_host(weights), X)
        if np.ma.isMaskedArray(X):  # scikit-learn's checks would drop the mask
            X, mask = X.filled(0), np.ma.getmaskarray(X)
        if is_sparse(X) and X.ndim == 2:  # before a conversion that may not fit in memory
            check_size(X, "data")
            checked_rank(self._rank() or 1, X.shape[::-1], is_fixed=True)
            if X.dtype.kind in "biu":  # scikit-learn would add repeated cells in their own type
                X = compressed(X.T, "data").T.astype(np.float64)
        form = {"accept_sparse": "csr", "dtype": _FLOATS, "ensure_all_finite": "allow-nan"}
        if header is None:
            X = validate_data(self, X, reset=reset, **form)
        else:
            X = check_array(X, **form)
            validate_data(self, header, reset=reset, skip_check_array=True)
        if self.missing == "error" and np.isnan((X.data if is_sparse(X) else X).min(initial=0)):
            raise InputError(
                "Input X contains NaN. Fill or remove those cells, or leave them out of the fit "
                "with NMF(missing='ignore')."
            )
        check_non_negative(X, "NMF (input X)")
        data = X.T if mask is None else np.ma.array(X.T, mask=mask.T)
        weights = None if weights is None else checked_weights(weights, X.shape).T
        problem = checked_problem(data, weights, self.missing, device)
        if self._preprocessing and not reset:
            problem = problem.preprocessed(self._preprocessing)
        return replace(problem, feature_names=names, sample_names=samples), X.dtype

    def _streamed(self, problem: StreamedProblem, X: Any, reset: bool) -> tuple[Problem, np.dtype]:
        header = header_of(X) if is_annotated(X) else np.empty((0, problem.data.shape[0]))
        validate_data(self, header, reset=reset, skip_check_array=True)
        if self._preprocessing and not reset:
            problem = problem.preprocessed(self._preprocessing)
        is_single = problem.data.stream.source.dtype == np.float32
        return problem, np.dtype(np.float32 if is_single else np.float64)

    def _checked_atoms(
        self, problem: Problem, given: Any, name: str, rank: int | None
    ) -> np.ndarray:
        atoms = checked_matrix(given, name)[0]
        atoms = in_order_of(problem.feature_names, atoms.T, names_of(given)[1], name).T
        count = rank or len(atoms)
        if atoms.shape != (count, self.n_features_in_):
            raise InputError(
                f"{name} has shape {atoms.shape}. Give one atom a row: (n_components, n_features) "
                f"is {(count, self.n_features_in_)}."
            )
        return check_array(atoms, dtype=_FLOATS, copy=True)

    def _encode(self, problem: Problem, guess: np.ndarray | None = None) -> np.ndarray:
        solver, options = self._encoder
        with using_threads(None):
            atoms, method = to_host(self.components_).T, find_solver(solver)
            if isinstance(problem, StreamedProblem):
                return streamed_encoding.encoded(problem, atoms, method, options, guess)[0]
            return encode_problem(problem, atoms, method, options, guess)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "reconstruction_err_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "ignore"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _as_rows(activations: Any, X: Any, dtype: np.dtype) -> Any:
    """Where X lies."""
    order = {"order": "C"} if isinstance(activations, np.ndarray) else {}
    return placed_like(X, beside(X, activations.T.astype(dtype, **order)))


def _checked_activations(problem: Problem, W: Any, rank: int) -> np.ndarray:
    W, shape = checked_matrix(W, "W")[0], (problem.data.shape[1], rank)
    if W.shape != shape:
        raise InputError(
            f"W has shape {W.shape}. Give (n_samples, n_components), which is {shape}."
        )
    return W


def non_negative_factorization(
    X: Any,
    W: Any = None,
    H: Any = None,
    n_components: int | Literal["auto"] | None = "auto",
    *,
    update_H: bool = True,
    **parameters: Any,
) -> tuple[np.ndarray, np.ndarray, int]:
    """``X ~ W @ H``, as scikit-learn's function of this name gives it.

    Parameters
    ----------
    X : array or SciPy sparse matrix, n_samples x n_features
    W, H : arrays, optional
        With ``init="custom"``, the start. They are never changed.
    update_H : bool
        If False, ``H`` is held fixed and each sample is encoded on its own.
    n_components, **parameters
        Those of ``NMF``, such as ``beta_loss=1`` or ``random_state=0``.

    Returns
    -------
    W, H, n_iter

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 20))
    >>> W, H, n_iter = non_negative_factorization(X, n_components=4, random_state=0)
    >>> non_negative_factorization(X[:3], H=H, update_H=False)[0].shape
    (3, 4)
    """
    if not update_H:
        if H is None:
            raise InputError("update_H=False holds H fixed, so give H.")
        if W is not None:
            message = "When update_H=False, the provided initial W is not used."
            advice.warn(message, RuntimeWarning)
        parameters, W, H = parameters | {"dictionary": H, "init": None}, None, None
    model = NMF(n_components, **parameters).set_output(transform="default")
    activations = model.fit_transform(X, W=W, H=H)
    return activations, model.components_, max(model.n_iter_, 1)
