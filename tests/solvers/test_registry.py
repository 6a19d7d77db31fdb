"""Solver files as users add them: broken ones, and ones with shared files beside them."""

import subprocess
import sys
from importlib import invalidate_caches

import numpy as np
import pytest

from sparsenmf import NMF, InputError, factorize, solvers
from sparsenmf.solvers import _registry, find_solver


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    """Write files that the registry takes for part of its folder."""
    monkeypatch.setattr(solvers, "__path__", [*solvers.__path__, str(tmp_path)])
    before = set(sys.modules)

    def add(name, text):
        (tmp_path / name).write_text(text)
        invalidate_caches()

    yield add
    _registry._load.cache_clear()
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("COST = 'kl'\ndef solve(:\n", r"mine\.py, line 2: SyntaxError"),
        ("\n\nimport no_such_package\n", r"mine\.py, line 3: .*no_such_package"),
        ("from sparsenmf.solvers import _mine\n", r"_mine\.py, line 2: ZeroDivisionError"),
    ],
)
def test_a_broken_file_is_named_and_breaks_no_other(add_file, text, message):
    add_file("mine.py", text)
    add_file("_mine.py", "\n1 / 0\n")
    with pytest.raises(InputError, match=message):
        find_solver("mine")
    assert NMF(2).set_params(solver="kl", iterations=2).fit(np.eye(3)).n_iter_ == 2


def test_a_solver_may_share_a_file_beside_it(add_file):
    add_file("_level.py", "from sparsenmf.solvers import kernel\nget = kernel(lambda: 3)")
    add_file(
        "mine.py",
        "from sparsenmf.solvers import Count, _level\nCOST = 'kl'\n"
        "def solve(data, dictionary, activations, *, times: Count = 1):\n"
        "    dictionary[:] = times * _level.get()\n    yield\n",
    )
    assert (factorize(np.eye(3), 2, "mine", times=2).dictionary == 6).all()
    assert "_level" not in solvers.solver_names()


def test_an_option_named_like_an_argument_is_refused_by_name(add_file):
    add_file(
        "mu.py",
        "COST = 'euclidean'\n"
        "def solve(data, dictionary, activations, *, max_iter: int = 1, restarts: int = 1):\n"
        "    for _ in range(max_iter * restarts):\n        yield\n",
    )
    with pytest.raises(InputError, match=r"of factorize: restarts\. Rename them in .*mu\.py"):
        factorize(np.ones((3, 3)), 2, "mu", restarts=3)
    with pytest.raises(InputError, match="of NMF: max_iter"):
        NMF(2, solver="mu").fit(np.ones((3, 3)))
    released = {"solver": "mu", "_options": {"max_iter": 4, "restarts": 2}}  # as it was pickled
    model = NMF.__new__(NMF)
    model.__setstate__(released)
    assert (model.max_iter, model.restarts, model.alpha_H) == (4, 2, "same")


def test_listing_loads_no_numba_and_a_solver_loads_no_other():
    code = (
        "import sys; from sparsenmf.solvers import find_solver, solver_names;"
        "names = solver_names(); print('numba' in sys.modules); find_solver('hit');"
        "print(*[name for name in names if f'sparsenmf.solvers.{name}' in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"False", b"hit"]
