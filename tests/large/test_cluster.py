"""Worker processes, on loopback and with no dashboard."""

import os
import signal

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster, futures_of, wait
from support.stored import RANK, SAMPLE_MB, X, in_dask

from sparsenmf import Factorization, factorize
from sparsenmf.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore:The data looks like raw counts")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    folder = tmp_path_factory.mktemp("workers")
    with LocalCluster(n_workers=2, local_directory=folder, **local) as started:
        yield started


def test_a_killed_worker_changes_nothing(cluster):
    settings = {"sample_mb": SAMPLE_MB, "iterations": 5, "tolerance": 0}
    unbroken = factorize(in_dask(X).T, RANK, **settings)
    expected, killed = unbroken.activations.compute(), []

    def kill_one(iteration, cost, atoms, activations):
        if iteration == 2:
            holders = client.who_has(futures_of(activations))
            killed.append(next(iter(holders.values()))[0])
            os.kill(client.run(os.getpid)[killed[0]], signal.SIGKILL)

    with Client(cluster) as client, dask.config.set(scheduler="dask.distributed"):
        data = in_dask(X).T.persist()
        fit = factorize(data, RANK, callback=kill_one, **settings)
        wait(fit.activations)
        assert killed[0] not in client.nthreads()
        np.testing.assert_array_equal(fit.activations.compute(), expected)
    np.testing.assert_array_equal(fit.dictionary, unbroken.dictionary)
    np.testing.assert_array_equal(fit.costs, unbroken.costs)


def test_the_command_on_a_scheduler(cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)  # which is not the workers' folder
    np.save("x.npy", X)
    words = f"factorize x.npy --samples rows --rank {RANK} --sample-mb 0.1 --out out --scheduler"
    assert main([*words.split(), cluster.scheduler_address]) == 0
    assert f"Workers at {cluster.scheduler_address}" in capsys.readouterr().out
    fit = Factorization.load("out/factors.npz")
    cost = np.sum((X.T - fit.dictionary @ fit.activations) ** 2) / 2
    assert cost == pytest.approx(factorize(X.T, RANK).costs[-1], rel=0.002)
    assert any("on_file" in name for name in cluster.scheduler.task_prefixes)
    assert main([*words.split(), cluster.scheduler_address, "--force", "--missing", "ignore"]) == 1
    assert "Leave out --scheduler" in capsys.readouterr().err
