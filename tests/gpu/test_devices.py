"""Where arrays end up, and what is said when the device cuda cannot be used."""

import os
import subprocess
import sys
import tracemalloc
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from scipy.sparse import random_array
from support.plain_problems import problem, short_options

from sparsenmf import NMF, Factorization, InputError, factorize, select_rank, transcribe
from sparsenmf.backends.cuda import arrays, sides
from sparsenmf.backends.cuda.arrays import is_simulated, on_gpu, to_gpu, to_host
from sparsenmf.cli.main import main
from sparsenmf.core.devices import needed_bytes
from sparsenmf.core.plan import count_option
from sparsenmf.core.problem import checked_problem
from sparsenmf.solvers import find_solver, working_solvers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DATA = problem(12, 20, 3)[0].astype(np.float32)
ON_GPU = "beta, hals, hellinger, hit, hit_monotone, itakura_saito, kl, multiplicative, supervised"
CALLS = {
    "factorize": lambda: factorize(DATA, 2, "kl", device="cuda"),
    "a fixed dictionary": lambda: factorize(DATA, 2, "hals", dictionary=DATA[:, :2], device="cuda"),
    "NMF": lambda: NMF(2, device="cuda").fit(DATA),
    "select_rank": lambda: select_rank(DATA, device="cuda"),
    "transcribe": lambda: transcribe(np.zeros(16_000), 16_000, device="cuda"),
}


def python(code):
    environment = {key: value for key, value in os.environ.items() if "CUDASIM" not in key}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert not done.returncode, done.stderr.decode()


def test_data_on_the_gpu_gives_factors_there(tmp_path):
    seen = []
    how = {"device": "cuda", "iterations": 2, "callback": lambda *state: seen.extend(state[2:])}
    result = factorize(to_gpu(DATA), 2, "kl", **how)
    assert all(map(on_gpu, [result.dictionary, result.activations, *seen]))
    seen.clear()
    from_host = factorize(DATA, 2, "kl", **how)
    assert [type(factor) for factor in seen] == [np.ndarray] * 4
    result.save(tmp_path / "factors.npz")
    loaded = Factorization.load(tmp_path / "factors.npz")
    np.testing.assert_array_equal(loaded.activations, from_host.activations)
    assert factorize(DATA, 2, dictionary=result, device="cuda").activations.shape == (2, 20)


def test_the_estimator_follows_its_input():
    model, given = NMF(2, solver="kl", iterations=2, device="cuda"), to_gpu(DATA)
    codes = model.fit_transform(given)
    results = [codes, model.components_, model.transform(given), model.inverse_transform(codes)]
    assert all(map(on_gpu, results))
    np.testing.assert_array_equal(model.transform(DATA), to_host(codes))
    assert model.score(given) < 0


@pytest.mark.skipif(not is_simulated(), reason="counts the simulator's transfers")
@pytest.mark.parametrize("name", ["kl", "beta", "hit_monotone", "multiplicative"])
def test_no_matrix_is_sent_or_fetched_between_iterations(name):
    kind, counts = type(to_gpu(DATA)), []
    for length in (1, 4):
        with (
            patch.object(kind, "get", autospec=True, side_effect=kind.get) as fetched,
            patch.object(np, "array", wraps=np.array) as sent,
        ):
            options = {count_option(find_solver(name)): length}
            factorize(DATA, 2, name, device="cuda", **options)
        moved = [call.args[0] for call in fetched.call_args_list + sent.call_args_list]
        counts.append(sum(getattr(each, "ndim", 0) == 2 for each in moved))
    assert counts[0] == counts[1] >= 5


def test_arrays_of_the_two_devices_do_not_mix():
    with pytest.raises(TypeError):
        to_gpu(DATA) + DATA
    with pytest.raises(TypeError):
        np.asarray(to_gpu(DATA))
    with pytest.raises(InputError, match=r"device='cuda', or give data\.get"):
        factorize(to_gpu(DATA), 2)


def test_bad_data_gets_the_same_message_on_both():
    messages = set()
    for given, device in ((-DATA, "cpu"), (-DATA, "cuda"), (to_gpu(-DATA), "cuda")):
        with pytest.raises(InputError) as error:
            factorize(given, 2, device=device)
        messages.add(str(error.value))
    assert len(messages) == 1


def test_other_solvers_and_devices_are_refused():
    for solver in working_solvers():
        if solver.name not in ON_GPU.split(", "):
            with pytest.raises(InputError, match=f"{solver.name} runs only on the CPU.*{ON_GPU}"):
                factorize(DATA, 2, solver.name, device="cuda")
    with pytest.raises(InputError, match=r"device 'gpu'.*cuda"):
        factorize(DATA, 2, device="gpu")


@pytest.mark.parametrize("call", CALLS)
def test_a_missing_extra_or_card_is_named(call, monkeypatch):
    def no_driver():
        raise RuntimeError("cudaErrorInsufficientDriver")

    monkeypatch.delenv("NUMBA_ENABLE_CUDASIM", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(InputError, match=r"pip install '\.\[cuda\]'"):
        CALLS[call]()
    cuda = SimpleNamespace(runtime=SimpleNamespace(memGetInfo=no_driver))
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda))
    monkeypatch.setitem(sys.modules, "numba_cuda", SimpleNamespace())
    with pytest.raises(InputError, match=r"InsufficientDriver.*nvidia-smi"):
        CALLS[call]()


@pytest.mark.parametrize("call", ["factorize", "NMF", "select_rank"])
def test_data_too_large_for_the_card_is_refused_with_the_sizes(call, monkeypatch):
    monkeypatch.setattr(arrays, "free_bytes", lambda: 1000)
    with pytest.raises(InputError, match=r"\d+ x \d+ data at rank \d+ needs up to .* is free"):
        CALLS[call]()


@pytest.mark.skipif(not is_simulated(), reason="traces NumPy's memory")
@pytest.mark.parametrize(
    ("name", "form"),
    [
        *product(["kl", "beta", "multiplicative"], ["dense", "sparse"]),
        ("beta", "weighted"),
        ("hit_monotone", "dense"),
    ],
)
def test_a_fit_stays_within_the_room_that_it_asks_for(name, form, monkeypatch):
    monkeypatch.setattr(sides, "TILE_CELLS", 2**15)
    monkeypatch.setattr(sides, "LEAST_DENSE_COLUMNS", 32)
    data = random_array((300, 2000), density=0.3, rng=0)
    data, solver = data if form == "sparse" else data.toarray(), find_solver(name)
    weights = data + 1 if form == "weighted" else None
    options = solver.check_options(short_options(name))
    given = checked_problem(data, weights, device="cuda").for_solver(solver, options)
    start = np.ones((300, 4), "f4", order="F"), np.ones((4, 2000), "f4")
    tracemalloc.start()
    try:
        list(solver.steps(given.backend, *map(to_gpu, start), options))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < needed_bytes(given.data, 4, weights is not None)


def test_the_command(tmp_path, capsys):
    np.save(tmp_path / "data.npy", DATA)
    command = ["factorize", str(tmp_path / "data.npy"), "--rank", "2", "--device", "cuda"]
    assert main([*command, "--solver", "opl", "--out", str(tmp_path / "refused")])
    assert ON_GPU in " ".join(capsys.readouterr().err.split())
    assert not main([*command, "--solver", "kl", "--out", str(tmp_path / "out")])
    written = Factorization.load(tmp_path / "out" / "factors.npz")
    expected = factorize(DATA, 2, "kl", device="cuda")
    np.testing.assert_allclose(written.dictionary, expected.dictionary, rtol=1e-3)


def test_the_cpu_imports_nothing_of_the_extra():
    python(
        "import sys, numpy, sparsenmf\n"
        "sparsenmf.factorize(numpy.ones((4, 5)), 2, 'kl')\n"
        "assert not {'cupy', 'numba.cuda'} & sys.modules.keys()"
    )


@pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the extra cuda, though no card")
def test_the_kernels_compile_in_float32():
    python(
        "from numba import cuda, float32 as f, int32, int64\n"
        "from sparsenmf.backends.cuda import kernels\n"
        "class Card: compute_capability = 9, 0\n"
        "cuda.dispatcher.get_current_device = Card\n"
        "rows = f[:, ::1]\n"
        "for kernel, types in (\n"
        "    (kernels._least_squares, (f[:, :, ::1], int32[::1], rows, rows, int64, int64)),\n"
        "    (kernels._newton, (rows, rows, rows, rows, int64[::1], int32[::1], f[::1], f)),\n"
        "):\n"
        "    code, _ = cuda.compile_ptx(kernel.py_func, types, fastmath=True, cc=(9, 0))\n"
        "    assert '.f32' in code and '.f64' not in code"
    )


def test_the_benchmark_runs(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from benchmarks.gpu import rows

    (row,) = rows(np.asfortranarray(DATA), (("kl", 2, 3),), repeats=1)
    assert row["cost_gap"] < 1e-4 and row["seconds"] > 0
