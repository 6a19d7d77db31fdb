"""After one change to a finished run, exactly the jobs that it bears on run again."""

import json
import os
import time

import numpy as np
from support.checkout import SETTING, jobs_in, solvers_in

from sparsenmf.files import load_arrays

SOLVERS = "src/sparsenmf/solvers"
SOLVING = {"digits_factorize", "digits_time", "piano_factorize", "piano_time", "piano_refit"}
PREPARING = {"digits_images", "digits_split", "demo_piano", "piano_spectrogram", "piano_matrix"}
PER_CELL = (*SOLVING, "digits_classify", "piano_supervised", "piano_label", "piano_score")


def solvers_rerun(jobs):
    assert not PREPARING & jobs.keys()
    return solvers_in(file for rule in PER_CELL for file in jobs.get(rule, ()))


def test_touching_every_file_and_moving_the_checkout_reruns_nothing(done):
    # In the order of the stages reversed, so that each input ends up newer than its output.
    files = [path for path in done.root.rglob("*") if ".snakemake" not in path.parts]
    for step, path in enumerate(sorted(files, key=lambda path: -path.stat().st_mtime_ns)):
        os.utime(path, (time.time() - 1000 + step / 100,) * 2)
    (done.root / "mirror").mkdir()
    assert "Nothing to be done" in done.run("--dry-run", "--config", "mirror=mirror")


def test_the_sweep_reruns_scoring_and_what_follows(done):
    done.configure({"piano": {"sweep": {"step_db": 1}}})
    jobs = done.planned()
    assert len(jobs["piano_score"]) == 4
    assert {"piano_counts", "tabulate_piano", "draw_piano", "write_page"} <= jobs.keys()
    assert not {*SOLVING, *PREPARING, "piano_label", "digits_classify", "draw_digits"} & jobs.keys()


def test_the_comb_reruns_labelling_and_what_follows(done):
    done.configure({"piano": {"comb": {"partials": 5}}})
    jobs = done.planned()
    assert solvers_in(jobs["piano_label"]) == solvers_in(jobs["piano_score"]) == {"hit", "kl"}
    assert "tabulate_piano" in jobs
    assert not {*SOLVING, *PREPARING, "digits_classify"} & jobs.keys()


def test_an_option_of_hit_reruns_only_hit(done):
    # Spelling out another solver's default, or 2.0 for 2, is no change.
    options = {"hit": {"delta": 0.03}, "multiplicative": {"normalize": True}}
    done.configure({"options": options, "piano": {"seconds": 2.0}})
    jobs = done.planned()
    assert solvers_rerun(jobs) == {"hit"}
    assert len(jobs["piano_factorize"]) == len(jobs["piano_score"]) == 2
    assert "tabulate_digits" not in jobs


def test_an_early_target_leaves_the_record_of_the_tables_alone(done):
    done.configure({"options": {"hit": {"delta": 0.03}}})
    before = (done.results / "run.json").read_text()
    assert done.ran("preprocess") == {"target_record": {"records/preprocess.json"}}
    assert (done.results / "run.json").read_text() == before
    record = json.loads((done.results / "records/preprocess.json").read_text())
    assert record["solvers"]["hit"]["options"]["delta"] == 0.03


def test_the_source_of_hit_reruns_only_hit(done):
    done.append(f"{SOLVERS}/hit.py")
    jobs = done.planned()
    assert solvers_rerun(jobs) == {"hit"}
    assert {"piano_factorize", "piano_time", "piano_score", "tabulate_piano"} <= jobs.keys()


def test_a_shared_loop_reruns_the_solvers_that_share_it(done):
    done.append("src/sparsenmf/loops/hoyer.py")
    assert solvers_rerun(done.planned()) == {"gpsr_bb", "multiplicative"}


def test_a_sparseness_target_reruns_only_constrained_cells(done):
    done.configure({"digits": {"dictionary_sparseness": 0.7, "activation_sparseness": 0.4}})
    jobs = done.planned()
    assert jobs["digits_factorize"] == {"digits/gpsr_bb/c2-i2-o3-j2/factors.npz"}
    assert solvers_rerun(jobs) == {"gpsr_bb"}


def test_the_source_of_a_figure_reruns_only_figures(done):
    done.append("src/sparsenmf/experiments/piano/figures.py")
    jobs = done.planned()
    assert "draw_piano" in jobs
    assert jobs.keys() == {"draw_piano", "write_page", "job_resources"}


def test_an_added_solver_and_setting_run_only_their_own_jobs(done):
    (done.root / SOLVERS / "twin.py").write_text((done.root / SOLVERS / "kl.py").read_text())
    table = {"settings": [SETTING, {**SETTING, "outer": 4}]}
    solvers = ["twin", "hit", "kl", "supervised"]
    done.configure({"piano": {"solvers": solvers}, "digits": {"table": table}})
    jobs = done.planned()
    assert solvers_in(jobs["piano_factorize"] | jobs["piano_refit"] | jobs["piano_time"]) == {
        "twin"
    }
    assert {file.split("/")[2] for file in jobs["digits_factorize"]} == {"c0-i2-o4-j2"}
    assert not {*PREPARING, "digits_time", "digits_controls", "synthetic_recovery"} & jobs.keys()
    assert {"tabulate_digits", "tabulate_piano", "draw_digits", "draw_piano"} <= jobs.keys()


def test_a_narrowed_run_has_its_own_tables_and_destroys_nothing(done):
    jobs = done.ran("piano", "--until", "tabulate_piano", "--config", "solvers=kl,hit")
    assert all(file.startswith("only/hit+kl/") for files in jobs.values() for file in files)
    assert set(done.table("only/hit+kl/tables/piano.tsv")["solver"]) == {"hit", "kl"}
    assert set(done.table("tables/piano.tsv")["solver"]) == {"hit", "kl", "supervised"}
    assert "Nothing to be done" in done.run("--dry-run")


def test_an_edited_shared_kernel_reaches_the_results_through_the_disk_cache(done):
    solvers = done.root / SOLVERS
    shared = "from sparsenmf.solvers import kernel\n\n@kernel\ndef level():\n    return {}\n"
    (solvers / "flat.py").write_text(
        "from sparsenmf.solvers import kernel\n"
        "from sparsenmf.solvers._level import level\n\n"
        "COST = 'euclidean'\n\n"
        "@kernel\ndef fill(dictionary):\n    dictionary[0, 0] = level()\n\n"
        "def solve(data, dictionary, activations):\n    fill(dictionary)\n    yield\n"
    )
    done.configure({"piano": {"solvers": ["flat"]}})
    factors = done.results / "piano/flat/joint-16/seed-0/factors.npz"
    levels = []
    for level in ("2.0", "3.25"):
        (solvers / "_level.py").write_text(shared.format(level))
        done.run(str(factors.relative_to(done.root)))
        assert list(solvers.glob("__pycache__/flat.fill-*.nbc"))
        levels.append(load_arrays(factors)["dictionary"][0, 0])
    np.testing.assert_array_equal(levels, [2, 3.25])


def test_an_upgraded_package_reruns_the_jobs_that_import_it(done, tmp_path):
    record = tmp_path / "upgraded" / "matplotlib-99.0.dist-info" / "METADATA"
    record.parent.mkdir(parents=True)
    record.write_text("Metadata-Version: 2.1\nName: matplotlib\nVersion: 99.0\n")
    output = done.run("--dry-run", env={**os.environ, "PYTHONPATH": str(record.parents[1])})
    assert jobs_in(output).keys() == {"draw_digits", "draw_piano", "write_page", "job_resources"}
    assert "reason: changed package: matplotlib" in output
