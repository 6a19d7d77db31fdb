"""Worker processes, on loopback and with no dashboard."""

import os
import signal

import dask
import numpy as np
import pytest
from dask.utils import key_split
from distributed import Client, LocalCluster, futures_of, wait
from support.stored import RANK, SAMPLE_MB, X, in_dask

from sparsenmf import Factorization, factorize
from sparsenmf.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore:The data looks like raw counts")
LOCAL = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    with LocalCluster(local_directory=folder, **LOCAL) as started:
        yield started


def test_chunks_and_activations_stay_where_they_lie(tmp_path):
    """All lie on one worker, so the other is idle and tempts the scheduler."""
    with (
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        LocalCluster(processes=False, protocol="tcp://", local_directory=tmp_path, **LOCAL) as near,
        Client(near) as client,
        dask.config.set(scheduler="dask.distributed"),
    ):
        data = dask.array.from_array(X, (100, -1)) + 0
        with dask.annotate(workers=[min(client.nthreads())]):
            data = data + 0
        wait(data := data.persist(optimize_graph=False))
        for worker in near.workers.values():
            worker.transfer_incoming_log.clear()
        factorize(data.T, RANK, sample_mb=SAMPLE_MB, iterations=3, tolerance=0)
        logs = [list(worker.transfer_incoming_log) for worker in near.workers.values()]
    moved = {key_split(key) for log in logs for each in log for key in each["keys"]}
    assert moved <= {"getitem", "reduce"}  # the atoms and the sums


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
