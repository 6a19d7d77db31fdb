"""`device: cuda`, on a card if there is one, and else in the simulator."""

import re

import numpy as np

from sparsenmf.files import load_arrays

ON_GPU = ("--config", "device=cuda")


def test_jobs_that_can_use_a_gpu_ask_for_one(fresh):
    output = fresh.run("-n", "-p", *ON_GPU)
    jobs = re.split(r"^(?=(?:local)?rule \w+:)", output, flags=re.MULTILINE)[1:]
    asking = [job for job in jobs if "gpu=1" in job]
    assert asking == [job for job in jobs if re.search(r'"options": [^}]*"device": "cuda"', job)]
    rules = {re.search(r"rule (\w+):", job)[1] for job in asking}
    assert rules == {"digits_factorize", "piano_factorize", "piano_refit"}
    assert re.search(r"stay on the CPU: .*gpsr_bb.*the timings", output)


def test_a_fit_on_the_gpu_replaces_that_of_the_cpu(fresh):
    target = "results/demo/digits/multiplicative/c0-i2-o3-j2/factors.npz"
    fresh.run(target)
    on_cpu = load_arrays(fresh.root / target)
    fresh.run(target, *ON_GPU)
    on_gpu = load_arrays(fresh.root / target)
    np.testing.assert_allclose(on_gpu["costs"], on_cpu["costs"], rtol=1e-3)
    assert np.isnan(on_gpu["seconds"]).all() and np.isfinite(on_cpu["seconds"]).all()


def test_a_missing_card_stops_the_run_before_any_job(fresh, monkeypatch):
    monkeypatch.delenv("NUMBA_ENABLE_CUDASIM", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    output = fresh.run(*ON_GPU, succeeds=False)
    assert "or use the device cpu" in output and "Traceback" not in output
    assert not list(fresh.root.glob("results/*/logs"))
    assert "digits_factorize" in fresh.planned(*ON_GPU)  # as on a cluster's submitting host
