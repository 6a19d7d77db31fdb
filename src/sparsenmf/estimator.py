"""The solvers as a scikit-learn transformer. Here, unlike elsewhere, samples are rows."""

import math
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data
from tqdm.auto import tqdm

from sparsenmf.core.checks import checked_count, checked_matrix
from sparsenmf.core.defaults import Choice, choose_solver
from sparsenmf.core.encoding import encode
from sparsenmf.core.factorization import factorize
from sparsenmf.errors import InputError, unknown_name
from sparsenmf.solvers import working_solvers

_INITS = ("random", "nndsvd", "custom")
_FLOATS = [np.float64, np.float32]
_BATCH_CELLS = 2**23


class NMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Non-negative matrix factorization, ``X ~ transform(X) @ components_``.

    Parameters
    ----------
    n_components : int, optional
        The number of atoms. By default that of ``dictionary`` or ``H``, else of the features.
    solver : str, optional
        Any that ``sparsenmf solvers`` lists, except the piano-only ones. It runs as in
        ``factorize``. The default is least squares (warm ``scwa``) run until it converges.
    init : {"random", "nndsvd", "custom"}
        With "custom", pass ``H`` and optionally ``W`` to ``fit``.
    dictionary : array, n_components x n_features, optional
        Atoms to use as they are; ``fit`` then learns nothing.
    tol : float, optional
        Stop once an iteration changes the cost by less than this share of it.
        By default 0 for a named solver, else 1e-4.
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
        The Frobenius norm of ``X - transform(X) @ components_`` on the training data.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((100, 20))
    >>> NMF(4, solver="hit", iterations=10, random_state=0).fit_transform(X).shape
    (100, 4)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        solver: str | None = None,
        init: str = "random",
        dictionary: Any = None,
        tol: float | None = None,
        callback: Callable[[int, float, np.ndarray, np.ndarray], object] | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = None,
        **options: Any,
    ) -> None:
        self.n_components = n_components
        self.solver = solver
        self.init = init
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

    def fit(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> Self:
        """Learn atoms from ``X`` (n_samples x n_features). Sparse input is made dense."""
        self._fit(X, W, H)
        return self

    def fit_transform(self, X: Any, y: Any = None, W: Any = None, H: Any = None) -> np.ndarray:
        """The same as ``fit(X).transform(X)``."""
        return self._fit(X, W, H)

    def transform(self, X: Any) -> np.ndarray:
        """Encode each sample on its own, under the solver's cost."""
        check_is_fitted(self)
        return self._encode(self._checked(X, reset=False))

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rebuild samples from their activations."""
        check_is_fitted(self)
        activations = check_array(X, accept_sparse="csr", dtype=_FLOATS)
        if activations.shape[1] != self.n_components_:
            raise InputError(
                f"X has {activations.shape[1]} columns. Give one for each of the "
                f"{self.n_components_} components."
            )
        return activations @ self.components_

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean squared error of rebuilding ``X``, which compares across solvers."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        return -self._squared_error(X, self._encode(X)) / math.prod(X.shape)

    def _fit(self, X: Any, W: Any, H: Any) -> np.ndarray:
        choice = self._choice()
        if self.init not in _INITS:
            raise unknown_name("init", self.init, _INITS)
        if (self.init == "custom") != (H is not None) or (W is not None and H is None):
            raise InputError(
                "A custom start needs both init='custom' and fit(X, H=...); W may join H."
            )
        if H is not None and self.dictionary is not None:
            raise InputError(
                "dictionary fixes the atoms and H only starts them. Give one of the two."
            )
        X = self._checked(X, reset=True)
        if self.dictionary is None:
            self.components_, self.costs_ = self._learn(X, choice, W, H)
        else:
            self.components_ = self._checked_atoms(self.dictionary, "dictionary")
            self.costs_ = np.empty(0)
        self.n_components_ = self._n_features_out = len(self.components_)
        self.n_iter_ = len(self.costs_)
        self._encoder = choice.solver.name, choice.encoding_options(self.n_iter_)
        activations = self._encode(X)
        self.reconstruction_err_ = math.sqrt(self._squared_error(X, activations))
        return activations

    def _choice(self) -> Choice:
        # An unset option of another solver is harmless, and lets one grid span several solvers.
        unset = [name for name, value in self._options.items() if value is None]
        NMF().set_params(**dict.fromkeys(unset))  # still refuses a misspelt one
        options = {name: value for name, value in self._options.items() if name not in unset}
        return choose_solver(self.solver, options, self.tol)

    def _learn(self, X: Any, choice: Choice, W: Any, H: Any) -> tuple[np.ndarray, np.ndarray]:
        start: Any = self.init
        if H is not None:
            H = self._checked_atoms(H, "H")
            rank, start = len(H), (H.T, _starting_activations(X, W, H).T)
        elif self.n_components is None:
            rank = X.shape[1]
        else:
            rank = checked_count(self.n_components, "n_components", 1)
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)

        with tqdm(
            desc=choice.solver.name, total=choice.iterations, disable=not self.verbose
        ) as bar:

            def report(iteration: int, cost: float, atoms: np.ndarray, uses: np.ndarray) -> None:
                bar.update()
                if self.callback is not None:
                    self.callback(iteration, cost, uses.T, atoms.T)

            result = factorize(
                X.T,
                rank,
                choice.solver.name,
                seed,
                start=start,
                tolerance=choice.tolerance,
                callback=report,
                **choice.options,
            )
        choice.warn_if_unconverged(result.costs.tolist(), ConvergenceWarning)
        return result.dictionary.T.astype(X.dtype), result.costs

    def _checked(self, X: Any, reset: bool) -> Any:
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=_FLOATS)
        check_non_negative(X, "NMF (input X)")
        return X

    def _checked_atoms(self, given: Any, name: str) -> np.ndarray:
        atoms = check_array(checked_matrix(given, name)[0], dtype=_FLOATS, copy=True)
        count = len(atoms) if self.n_components is None else self.n_components
        if atoms.shape != (count, self.n_features_in_):
            raise InputError(
                f"{name} has shape {atoms.shape}. Give one atom a row: (n_components, n_features) "
                f"is {(count, self.n_features_in_)}."
            )
        return atoms

    def _encode(self, X: Any) -> np.ndarray:
        solver, options = self._encoder
        activations = np.empty((X.shape[0], self.n_components_), X.dtype)
        for rows, batch in _dense_batches(X):
            activations[rows] = encode(batch.T, self.components_.T, solver, **options).T
        return activations

    def _squared_error(self, X: Any, activations: np.ndarray) -> float:
        atoms = self.components_.astype(np.float64)
        residuals = (batch - activations[rows] @ atoms for rows, batch in _dense_batches(X))
        return float(sum(np.vdot(residual, residual) for residual in residuals))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "reconstruction_err_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _dense_batches(X: Any) -> Iterator[tuple[slice, np.ndarray]]:
    step = max(1, _BATCH_CELLS // X.shape[1])
    for first in range(0, X.shape[0], step):
        rows = slice(first, first + step)
        yield rows, X[rows].toarray() if scipy.sparse.issparse(X) else X[rows]


def _starting_activations(X: Any, W: Any, H: np.ndarray) -> np.ndarray:
    """``W`` checked, or else equal activations that give each sample its own sum."""
    shape = X.shape[0], len(H)
    if W is None:
        return np.broadcast_to(np.asarray(X.sum(axis=1)).reshape(-1, 1) / (H.sum() or 1), shape)
    W = checked_matrix(W, "W")[0]
    if W.shape != shape:
        raise InputError(
            f"W has shape {W.shape}. Give (n_samples, n_components), which is {shape}."
        )
    return W
