"""The benchmark runs on tiny made-up data, compares equal work and publishes what it measured."""

import importlib
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from scipy.sparse import csc_array
from support.contest import Played, planned
from support.plain_problems import problem

from sparsenmf.core.starts import random_start

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    names = (
        "contest",
        "time_to_cost",
        "inputs",
        "limit",
        "publish",
        "scale",
        "suite",
        "timing",
        "peers",
        "sparse_rows",
    )
    modules = SimpleNamespace(**{n: importlib.import_module(f"benchmarks.{n}") for n in names})
    monkeypatch.setattr(modules.limit, "SQUARE_SIDES", (64,))
    monkeypatch.setattr(modules.scale, "SOLVERS", {"hellinger": {"iterations": 1}})
    monkeypatch.setattr(modules.sparse_rows, "SETTINGS", {"default": {}})
    return modules


@pytest.fixture
def inputs(bench, tmp_path):
    data = np.asfortranarray(problem(40, 300, 6)[0], np.float32)
    audio = tmp_path / "noise.wav"
    soundfile.write(audio, np.random.default_rng(0).uniform(-0.5, 0.5, 4000), 4000)
    matrices = {"text": (csc_array(data * (data > 0.1)), 3), "faces": (data, 3)}
    sizes = (4,), (7,), 3, 2, 4, (1000, 200)
    return bench.inputs.Inputs(data, data, [audio], audio, tmp_path, 1, matrices, *sizes)


def test_rivals_reach_the_same_cost_and_the_page_is_rewritten(bench, inputs, tmp_path):
    names = set(bench.suite.NAMES) - {
        "commands",
        "start_up",
        *bench.suite.CONTESTS,
    }  # slow on any data
    rows, curves = bench.suite.measure(inputs, names)
    assert set(rows.group) == names
    checked = rows[rows.cost_gap.notna()]
    assert set(checked.group) >= {"kl", "itakura_saito", "refit", "multiplicative", "scwa"}
    assert set(checked.group) >= {"opl", "gpsr_bb", "psop", "hsc", "nmf_l0", "threads", "sparse_kl"}
    assert checked.cost_gap.max() < 2e-3
    assert (curves.peak_mb >= curves.interpreter_mb).all()

    page = Path(shutil.copy(ROOT / "docs" / "speed.md", tmp_path))
    before = page.read_text(encoding="utf-8")
    bench.publish.publish(rows, curves, bench.publish.machine(1), tmp_path / "results", page)
    after = page.read_text(encoding="utf-8")
    assert "`kl`, 7 atoms" in after
    assert all(f"| {work} |" in after for work in rows.work)
    assert after.endswith(before.rpartition("<!-- end of table -->")[2])
    assert (tmp_path / "results" / "speed.png").stat().st_size > 10_000

    again = rows[rows.group == "opl"].assign(figure=123.0)
    merged = bench.suite.with_stored(again, tmp_path / "results" / "speed.tsv")
    assert merged.work.tolist() == rows.work.tolist()
    assert set(merged.figure[merged.group == "opl"]) == {123}


def test_a_rival_that_does_less_work_is_caught(bench, inputs):
    start = random_start(inputs.digits, 6, 0)
    contest = bench.contest.Contest("kl", inputs.digits, start)
    lazy = bench.timing.Side("lazy", lambda iterations: contest.solve(iterations // 2))
    rows = pd.DataFrame(contest.rows("kl", [lazy], 1, 20))
    assert "costs differ" in bench.publish.table_lines(rows)[0]


def test_the_time_to_a_cost_comes_from_a_contest(bench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("piano.npy", np.random.default_rng(0).random((90, 90)) + 1)
    for name in reversed(bench.suite.CONTESTS):
        config = yaml.safe_load((ROOT / f"benchmarks/contests/{name}.yaml").read_text())
        section, presets = config["compare"], config["presets"]
        about = planned(section, presets=presets).contest()
        assert config["run"] == f"speed-{name}"
        assert {its["cost"] for its in about["solvers"].values()} == {about["cost"]}

    presets["ours"]["iterations"] = 1
    section |= {"datasets": ["demo_spectra"], "seeds": 2}
    contest = Played(tmp_path, section, presets=presets).contest
    (row,) = bench.time_to_cost.rows(contest)
    assert (row.figure, row.note) == (0, "2 of 2 starts did not get there")
    (results,) = contest.results.values()
    halved = [replace(one, points=one.points * [1, 0.5, 1]) for one in results["theirs"].traces]
    results["ours"] = replace(results["ours"], traces=halved)
    (row,) = bench.time_to_cost.rows(contest)
    assert (row.work, row.figure) == ("Demo_spectra, rank 3", pytest.approx(2))


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(("solver", "beta"), [("kl", 1), ("multiplicative", 2)])
def test_a_peer_is_checked_in_either_orientation(
    bench, inputs, monkeypatch, solver, beta, transpose
):
    monkeypatch.setattr(bench.contest, "_prefers_transpose", lambda *_: transpose)
    options = {"iterations": 4} if solver == "kl" else {"inner": 2, "outer": 2}
    start = random_start(inputs.digits, 4, 0)
    contest = bench.contest.Contest(solver, inputs.digits, start, lambda _: options)
    rivals = contest.peer("scikit-learn", bench.peers.scikit_learn, beta=beta)
    (row,) = contest.rows(solver, rivals, 1, 4)
    assert row.cost_gap < 1e-5


def test_a_race_subtracts_set_up_and_repeats_only_close_rivals(bench):
    laps = []

    def work(name, set_up, each, iterations):
        laps.append((name, set_up + each * iterations))

    def clock():
        return sum(seconds for _, seconds in laps)

    times = [("a", 500, 4), ("b", 7, 5), ("c", 0, 9)]
    sides = [bench.timing.Side(entry[0], partial(work, *entry)) for entry in times]
    timings = bench.timing.race(sides, 2, 5, per_iteration=True, rivals="abc", clock=clock)
    assert [timing.seconds for timing in timings.values()] == [4, 5, 9]
    assert "".join(name for name, _ in laps) == "abc" + "aabbcc" + "aabb"
