"""The solvers as a scikit-learn transformer. Here, unlike elsewhere, samples are rows."""

import inspect
import math
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data
from tqdm.auto import tqdm

from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.cuda.arrays import beside, to_host
from sparsenmf.backends.matrices import is_sparse
from sparsenmf.core import advice, scikit_learn_terms
from sparsenmf.core.checks import checked_count, checked_matrix
from sparsenmf.core.defaults import Choice, choose_solver, encoding_options
from sparsenmf.core.devices import checked_device, watching_beside
from sparsenmf.core.encoding import encode_problem
from sparsenmf.core.frames import aligned_weights
from sparsenmf.core.problem import Problem, checked_problem, checked_weights
from sparsenmf.core.result import Factorization
from sparsenmf.core.starts import STARTS, flat_activations
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.objectives.costs import beta_name
from sparsenmf.solvers import find_solver, solver_names, working_solvers

_INITS = (*STARTS, "custom")
_FLOATS = [np.float64, np.float32]
# Release 0.1.0 lacked these, so they may be absent from a pickle, or options of a user's solver.
_LATER = (
    "beta_loss",
    "max_iter",
    "alpha_W",
    "alpha_H",
    "l1_ratio",
    "n_init",
    "missing",
    "shuffle",
    "device",
)


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Non-negative matrix factorization, ``X ~ transform(X) @ components_``.

    It takes the parameters of ``sklearn.decomposition.NMF``, and minimises the same objective.

    Parameters
    ----------
    n_components : int or "auto", optional
        The number of atoms. By default that of ``dictionary`` or ``H``, else of the features.
    solver : str, optional
        Any that ``sparsenmf solvers`` lists, except the piano-only ones. It runs as in
        ``factorize``. None, "cd" and "mu" run ``hals``, or ``beta`` under another ``beta_loss``,
        until it converges.
    init : {"random", "nndsvd", "nndsvda", "nndsvdar", "custom"} or None
        With "custom", pass ``H`` and optionally ``W`` to ``fit``. None is "nndsvda" where the
        rank allows it.
    beta_loss : {"frobenius", "kullback-leibler", "itakura-saito"} or float from 0 to 2, optional
        By default the solver's own cost.
    max_iter : int, optional
        By default 300, or a named solver's own number.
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
    dictionary : array, n_components x n_features, optional
        Atoms to use as they are; ``fit`` then learns nothing.
    tol : float, optional
        Stop once an iteration changes the cost by less than this share of it.
        By default 1e-4, or 0 for a solver that ``sparsenmf solvers`` lists.
    callback : callable, optional
        Called as ``callback(iteration, cost, W, H)`` after each iteration, counting from 1.
    verbose : bool
        Show a progress bar while fitting.
    random_state : int or numpy.random.RandomState, optional
        An integer gives the same atoms as that ``seed`` does in ``factorize``.
    **options
        The solver's own, such as ``iterations=10``. They are parameters like the others to
        ``set_params``, ``clone`` and ``GridSearchCV``. None stands for the option's default.

    Attributes
    ----------
    components_ : array, n_components x n_features
    n_components_, n_iter_, n_features_in_, feature_names_in_
    costs_ : array
        The solver's cost after each iteration.
    reconstruction_err_ : float
        The Frobenius norm of ``X - transform(X) @ components_`` on the training data. Given
        ``beta_loss``, the root of twice that divergence, as in scikit-learn.
    restart_costs_, stability_ : array or None
        With ``n_init``, each fit's last cost, and each atom's mean cosine with its partners in
        the other fits.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 20))
    >>> NMF(4, solver="hit", iterations=10, random_state=0).fit_transform(X).shape
    (100, 4)
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] | None = None,
        *,
        solver: str | None = None,
        init: Literal["random", "nndsvd", "nndsvda", "nndsvdar", "custom"] | None = "random",
        beta_loss: Literal["frobenius", "kullback-leibler", "itakura-saito"] | float | None = None,
        max_iter: int | None = None,
        alpha_W: float = 0.0,
        alpha_H: float | Literal["same"] = "same",
        l1_ratio: float = 0.0,
        n_init: int = 1,
        missing: Literal["error", "ignore"] = "error",
        shuffle: bool = False,
        device: Literal["cpu", "cuda"] = "cpu",
        dictionary: Any = None,
        tol: float | None = None,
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
        self.dictionary = dictionary
        self.tol = tol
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
        options = dict(state["_options"])
        later = {name: options.pop(name, default) for name, default in _later_defaults().items()}
        super().__setstate__(later | state | {"_options": options})

    def fit(
        self, X: Any, y: Any = None, W: Any = None, H: Any = None, *, weights: Any = None
    ) -> Self:
        """Learn atoms from ``X`` (n_samples x n_features), which may be sparse or masked.

        ``weights`` say what each cell's cost counts for: X's shape, or one row or column.
        """
        self._fit(X, W, H, weights)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, W: Any = None, H: Any = None, *, weights: Any = None
    ) -> np.ndarray:
        """The same as ``fit(X).transform(X)``."""
        activations = self._fit(X, W, H, weights)
        advice.warn_of_dropped_constraint(self._encoder[1])
        return activations

    def transform(self, X: Any, *, weights: Any = None) -> np.ndarray:
        """Encode each sample on its own, under the solver's cost."""
        check_is_fitted(self)
        advice.warn_of_dropped_constraint(self._encoder[1])
        problem, dtype = self._checked(X, weights, reset=False)
        return beside(X, self._encode(problem).T.astype(dtype, order="C"))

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
        """Minus the mean squared error of rebuilding ``X``, which compares across solvers."""
        check_is_fitted(self)
        problem, _ = self._checked(X, weights, reset=False)
        squares = 2 * problem.cost("euclidean", to_host(self.components_).T, self._encode(problem))
        return -squares / (problem.total_weight() or 1)

    def _fit(self, X: Any, W: Any, H: Any, weights: Any) -> np.ndarray:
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
            message = "W and H are ignored. Set init='custom' to start from them."
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if self.dictionary is not None and (H is not None or self._setting("n_init") != 1):
            raise InputError("dictionary fixes the atoms, so leave out H and n_init.")
        problem, dtype = self._checked(X, weights, reset=True)
        choice = self._choice(problem)
        options = choice.options
        if self.dictionary is None:
            result = self._learn(problem, choice, W, H, watching_beside(X, self.callback))
            self.components_, self.costs_ = result.dictionary.T.astype(dtype), result.costs
            self.restart_costs_, self.stability_ = result.restart_costs, result.stability
        else:
            self.components_ = self._checked_atoms(self.dictionary, "dictionary")
            self.costs_, self.restart_costs_, self.stability_ = np.empty(0), None, None
        self.n_components_ = self._n_features_out = len(self.components_)
        self.n_iter_ = len(self.costs_)
        if choice.tolerance:
            options = encoding_options(choice.solver, options, self.n_iter_)
        self._encoder = choice.solver.name, options
        activations = self._encode(problem)
        cost = choice.solver.cost_under(options) if self._beta() is not None else "euclidean"
        self.reconstruction_err_ = math.sqrt(
            2 * max(problem.cost(cost, self.components_.T, activations), 0)
        )
        self.components_ = beside(X, self.components_)
        return beside(X, activations.T.astype(dtype, order="C"))

    def _solver_name(self) -> str | None:
        is_alias = self.solver in scikit_learn_terms.SOLVERS and self.solver not in solver_names()
        return None if is_alias else self.solver

    def _own_options(self) -> set[str]:
        """A solver's own option comes before a parameter of the same name."""
        name = self._solver_name()
        return find_solver(name).options.keys() & set(_LATER) if name else set()

    def _setting(self, name: str) -> Any:
        return _later_defaults()[name] if name in self._own_options() else getattr(self, name)

    def _beta(self) -> float | None:
        beta_loss = self._setting("beta_loss")
        return None if beta_loss is None else scikit_learn_terms.beta_of(beta_loss)

    def _choice(self, problem: Problem) -> Choice:
        # An unset option of another solver is harmless, and lets one grid span several solvers.
        unset = [name for name, value in self._options.items() if value is None]
        NMF().set_params(**dict.fromkeys(unset))  # still refuses a misspelt one
        options = {name: value for name, value in self._options.items() if name not in unset}
        for name in self._own_options():
            if getattr(self, name) not in (None, _later_defaults()[name]):
                options[name] = getattr(self, name)

        solver, beta = self._solver_name(), self._beta()
        strengths = {name: self._setting(name) for name in ("alpha_W", "alpha_H", "l1_ratio")}
        implied = scikit_learn_terms.penalties(**strengths, shape=problem.data.shape[::-1])
        method = find_solver(solver) if solver else None
        if method and implied.keys() - method.options.keys():
            raise InputError(f"{solver} takes no alpha_W or alpha_H. Use the solver hals or beta.")
        if beta is not None and ("beta" in method.options if method else beta != 2):
            implied["beta"] = beta
        if twice := implied.keys() & options.keys():
            raise InputError(
                f"The option {min(twice)} is also set by beta_loss, alpha_W or alpha_H. "
                "Give only one of them."
            )
        if (most := self._setting("max_iter")) is not None:
            most = checked_count(most, "max_iter", 1)
        choice = choose_solver(solver, options | implied, self.tol, most)
        if beta is not None and choice.solver.cost_under(choice.options) != beta_name(beta):
            raise InputError(
                f"{choice.solver.name} lowers another cost than beta_loss={self.beta_loss!r}. "
                "Leave out one of the two."
            )
        return choice

    def _learn(
        self, problem: Problem, choice: Choice, W: Any, H: Any, callback: Any
    ) -> Factorization:
        start: Any = self.init
        if start == "custom":
            H = self._checked_atoms(H, "H")
            rank, start = len(H), (H.T, _starting_activations(problem, W, H))
        else:
            rank = self._rank() or self.n_features_in_
            start = start or ("nndsvda" if rank <= min(problem.data.shape) else "random")
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        restarts = checked_count(self._setting("n_init"), "n_init", 1)
        total = choice.iterations and choice.iterations * restarts

        with tqdm(desc=choice.solver.name, total=total, disable=not self.verbose) as bar:

            def report(iteration: int, cost: float, atoms: np.ndarray, uses: np.ndarray) -> None:
                bar.update()
                if callback is not None:
                    callback(iteration, cost, uses.T, atoms.T)

            watcher = report if self.verbose or self.callback else None
            result = choice.fit(
                problem, rank, seed, start=start, callback=watcher, restarts=restarts
            )
        choice.warn_if_unconverged(result.costs.tolist(), ConvergenceWarning, "max_iter")
        return result

    def _rank(self) -> int | None:
        if self.n_components in (None, "auto"):
            return None
        return checked_count(self.n_components, "n_components", 1)

    def _checked(self, X: Any, weights: Any, reset: bool) -> tuple[Problem, np.dtype]:
        """The problem, with samples as columns, and the type of the results."""
        missing, mask = self._setting("missing"), None
        device = checked_device(self._setting("device"), X)
        X, weights = to_host(X), aligned_weights(to_host(weights), X)
        if np.ma.isMaskedArray(X):  # scikit-learn's checks would drop the mask
            X, mask = X.filled(0), np.ma.getmaskarray(X)
        X = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=_FLOATS, ensure_all_finite="allow-nan"
        )
        if missing == "error" and np.isnan((X.data if is_sparse(X) else X).min(initial=0)):
            raise InputError(
                "Input X contains NaN. Fill or remove those cells, or leave them out of the fit "
                "with NMF(missing='ignore')."
            )
        check_non_negative(X, "NMF (input X)")
        data = X.T if mask is None else np.ma.array(X.T, mask=mask.T)
        weights = None if weights is None else checked_weights(weights, X.shape).T
        return checked_problem(data, weights, missing, device), X.dtype

    def _checked_atoms(self, given: Any, name: str) -> np.ndarray:
        atoms = check_array(checked_matrix(given, name)[0], dtype=_FLOATS, copy=True)
        count = self._rank() or len(atoms)
        if atoms.shape != (count, self.n_features_in_):
            raise InputError(
                f"{name} has shape {atoms.shape}. Give one atom a row: (n_components, n_features) "
                f"is {(count, self.n_features_in_)}."
            )
        return atoms

    def _encode(self, problem: Problem) -> np.ndarray:
        solver, options = self._encoder
        with using_threads(None):
            atoms = to_host(self.components_).T
            return encode_problem(problem, atoms, find_solver(solver), options)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "reconstruction_err_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "ignore"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _later_defaults() -> dict[str, Any]:
    parameters = inspect.signature(NMF.__init__).parameters
    return {name: parameters[name].default for name in _LATER}


def _starting_activations(problem: Problem, W: Any, H: np.ndarray) -> np.ndarray:
    """``W`` checked and turned, or else equal activations that give each sample its own sum."""
    shape = problem.data.shape[1], len(H)
    if W is None:
        return flat_activations(problem.data, H.T) * np.float64(problem.unit)
    W = checked_matrix(W, "W")[0]
    if W.shape != shape:
        raise InputError(
            f"W has shape {W.shape}. Give (n_samples, n_components), which is {shape}."
        )
    return W.T
