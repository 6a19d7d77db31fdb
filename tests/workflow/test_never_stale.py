"""After every run that exits 0, the tables are those of a clean run."""

import os
import random
import shutil
import signal
import time
from functools import cache

import psutil
import pytest
from support.checkout import Checkout
from support.mishaps import FACTORS, STATES, Lab, wait_until

MORE_STEPS = int(os.environ.get("SPARSENMF_TEST_STEPS", "0"))
SEED = int(os.environ.get("SPARSENMF_TEST_SEED", "0"))


@pytest.fixture(scope="module")
def clean(untouched, tmp_path_factory):
    """A run from nothing in a given state."""

    @cache
    def run_in(*values):
        root = tmp_path_factory.mktemp("clean") / "checkout"
        lab = Lab.set_up(untouched, root, **dict(zip(STATES, values, strict=True)))
        lab.run()
        return lab

    return lambda **state: run_in(*(state.get(name, 0) for name in STATES))


@pytest.fixture
def lab(clean, tmp_path):
    return Lab(clean().copy(tmp_path / "checkout").root)


def has_ended(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_job_that_failed_runs_again(lab, clean):
    lab.append(lab.solver, "        1 / 0\n")
    assert "ZeroDivisionError" in lab.run(succeeds=False)
    assert "ZeroDivisionError" in lab.run(succeeds=False)
    lab.set("code", 0)
    lab.toggle("option")
    assert "No space left" in lab.run(mishap="fail", succeeds=False)
    lab.run()
    assert lab.outcome() == clean(option=1).outcome() != clean().outcome()


def test_jobs_end_with_their_run_and_a_late_file_is_never_used(lab, clean):
    lab.toggle("option")
    process = lab.start_and_hold()
    process.kill()
    wait_until(lambda: has_ended(lab.worker()))
    lab.release(process)
    lab.run("--unlock")
    lab.toggle("option")
    lab.run()
    assert lab.start_orphan().wait() == 0
    assert f"reason: changed outputs: {FACTORS}" in lab.run("--dry-run")


def test_a_deleted_file_is_remade_and_snakemakes_records_do_not_count(lab):
    shutil.rmtree(lab.root / ".snakemake")
    assert lab.planned() == {}
    lab.toggle("sweep")
    assert "reason: changed settings: step_db" in lab.run("--dry-run")
    (lab.root / FACTORS).unlink()
    assert {"piano_factorize", "piano_refit"} <= lab.planned("factorize").keys()


def test_an_edit_during_the_run_is_never_scored_even_if_it_is_undone(lab, clean):
    shutil.rmtree(lab.results / "piano")  # so the edit lands before the solver is loaded
    process = lab.start_and_hold(once_planned=lambda: lab.toggle("code"))
    lab.toggle("code")
    ending = lab.release(process)[-400:]
    assert process.returncode and "changed code: src/sparsenmf/solvers/plain.py" in ending

    # Now the job loads the code that was planned, and the edit stays.
    process = lab.start_and_hold()
    lab.toggle("code")
    ending = lab.release(process)[-400:]
    assert process.returncode and "already out of date (changed code" in ending
    assert "piano_factorize" in lab.planned()


def test_a_linked_solver_runs_and_an_edit_to_its_own_module_counts(lab, tmp_path, monkeypatch):
    (helper := tmp_path / "helper.py").write_text("POWER = 2\n")
    (linked := tmp_path / "mine.py").write_text("import helper\n" + lab.solver.read_text())
    lab.solver.unlink()
    lab.solver.symlink_to(linked)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    process = lab.start_and_hold()
    helper.write_text("POWER = 30\n")
    ending = lab.release(process)[-600:]
    assert process.returncode and f"changed code: {helper}" in ending
    assert "piano_factorize" in lab.ran()


def test_all_that_a_solver_takes_from_elsewhere_counts(lab):
    reasons = {
        "helper": "changed code: lab-packages/lab_helper.py",
        "by_path": "changed code: lab/loose.py",
        "search_path": "changed import: lab_either is now path-1/lab_either.py",
        "data_file": "changed file: lab/more.txt",
    }
    for name, reason in reasons.items():
        lab.toggle(name)
        assert f"reason: {reason}" in lab.run("--dry-run")
        lab.toggle(name)
    assert lab.planned() == {}  # though the checkout has moved
    lab.append("src/sparsenmf/pipeline/__main__.py")
    assert {"piano_spectrogram", "piano_factorize", "tabulate_piano"} <= lab.planned().keys()


def test_a_second_run_in_the_folder_leaves_the_first_unharmed(lab, clean):
    lab.toggle("option")
    first = lab.start_and_hold()
    partial = list(lab.results.rglob(".partial-*"))
    other = FACTORS.replace("joint-6", "joint-5")
    Checkout(lab.root).start(other, config="mine.json", env=lab.environment()).communicate()
    assert (lab.root / other).is_file() and partial and all(path.exists() for path in partial)
    lab.release(first)
    assert first.returncode == 0 and lab.outcome() == clean(option=1).outcome()


def results_of(lab):
    return sorted(p for p in lab.results.rglob("*") if p.is_file() and "logs" not in p.parts)


def edit(lab, rng):
    lab.toggle(rng.choice(STATES[:4]))


def changing(name):
    """The step that changes one thing that the solver takes from elsewhere, and runs."""

    def step(lab, rng):
        lab.toggle(name)
        return run(lab, rng)

    step.__name__ = f"change_{name}"
    return step


def edit_runner(lab, rng):
    """An edit that shows only in what runs again."""
    lab.append("src/sparsenmf/pipeline/logs.py")
    assert "piano_factorize" in lab.ran()
    return True


def delete(lab, rng):
    rng.choice(results_of(lab)).unlink()


def cut(lab, rng):
    file = rng.choice(results_of(lab))
    os.truncate(file, file.stat().st_size // 2)


def forget(lab, rng):
    shutil.rmtree(lab.root / ".snakemake", ignore_errors=True)


def orphan(lab, rng):
    lab.start_orphan().wait()


def run(lab, rng):
    lab.run()
    return True


def fail(lab, rng):
    lab.toggle(rng.choice(STATES[:3]))
    process = lab.start(mishap="fail")
    lab.release(process)
    return process.returncode == 0  # an edit may undo another, and leave nothing to solve


def kill(lab, rng):
    lab.toggle(rng.choice(STATES[:3]))
    process = lab.start_and_hold()
    if rng.random() < 0.5:  # let it get somewhat further
        lab.flag.unlink(missing_ok=True)
        time.sleep(rng.uniform(0, 3))
    if process.poll() is None:
        rng.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
    lab.release(process)
    lab.unlock()
    return process.returncode == 0


def edit_and_undo(lab, rng):
    name = rng.choice(["code", "recording"])
    shutil.rmtree(lab.results / "piano/pieces", ignore_errors=True)
    process = lab.start_and_hold(once_planned=lambda: lab.toggle(name))
    lab.toggle(name)
    lab.release(process)
    return process.returncode == 0


def orphan_during_run(lab, rng):
    lab.toggle("option")
    process = lab.start_and_hold()
    lab.flag.unlink(missing_ok=True)
    time.sleep(rng.uniform(0, 2))
    late = lab.start_orphan()
    lab.release(process)
    late.wait()
    return process.returncode == 0


# A step returns true if it ran Snakemake to exit status 0.
WEIGHTS = {run: 6, edit: 4, delete: 2, cut: 2, forget: 1, orphan: 1}
WEIGHTS |= {fail: 1, kill: 1, edit_and_undo: 1, orphan_during_run: 1, edit_runner: 1}
WEIGHTS |= {changing(name): 1 for name in STATES[4:]}


def test_a_random_sequence_of_mishaps_leaves_no_stale_number(lab, clean):
    """Each step once, in a random order, and then as many more as SPARSENMF_TEST_STEPS says."""
    rng = random.Random(SEED)
    steps = rng.sample([*WEIGHTS], len(WEIGHTS))
    steps += rng.choices([*WEIGHTS], WEIGHTS.values(), k=MORE_STEPS)
    for number, step in enumerate([*steps, run]):
        print(number, step.__name__, lab.state)
        if step(lab, rng):
            assert lab.outcome() == clean(**lab.state).outcome()
