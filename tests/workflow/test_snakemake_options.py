"""Snakemake's own options do what they say, though a run goes by stamps."""

import io
import json
import os
import shutil
import time

import pandas as pd
import pytest
from support.checkout import jobs_in, solvers_in

# Some rules of each stage. The first ones are forced with it, and whatever follows them runs too.
STAGES = {
    "preprocess": {"digits_images", "digits_split", "piano_spectrogram", "piano_truth"},
    "factorize": {"digits_factorize", "piano_factorize", "piano_supervised", "piano_refit"},
    "label": {"piano_label"},
    "evaluate": {"digits_classify", "digits_time", "piano_score", "synthetic_recovery"},
    "tables": {"tabulate_digits", "tabulate_piano", "judge_claims"},
    "figures": {"draw_digits", "draw_piano"},
}


def rules_of(stages):
    return {rule for stage in stages for rule in STAGES[stage]}


@pytest.mark.parametrize("stage", STAGES)
def test_forcing_a_stage_reruns_it_and_what_follows_and_nothing_earlier(finished, stage):
    jobs, place = finished.planned("--forcerun", stage), [*STAGES].index(stage)
    assert STAGES[stage] | {"draw_piano", "write_page"} <= jobs.keys()
    assert not ({"demo_piano"} | rules_of([*STAGES][:place])) & jobs.keys()


@pytest.mark.parametrize("option", [("--until", "label"), ("--omit-from", "evaluate")])
def test_a_run_stops_at_a_stage(untouched, option):
    jobs = untouched.planned(*option)
    assert rules_of([*STAGES][:3]) <= jobs.keys() and not rules_of([*STAGES][3:]) & jobs.keys()


def test_one_stage_of_one_solver_runs_again(done):
    jobs = done.ran("--forcerun", "factorize", "--until", "factorize", "--config", "solvers=hit")
    assert jobs.keys() == {"piano_factorize", "piano_refit", "target_record"}
    assert solvers_in(jobs["piano_factorize"] | jobs["piano_refit"]) == {"hit"}


def test_forcing_another_target_reruns_the_jobs_that_only_it_needs(done):
    jobs = done.planned("--forcerun", "digits")
    assert {"digits_images", "digits_factorize", "draw_digits"} <= jobs.keys()
    assert not [rule for rule in jobs if "piano" in rule]
    assert done.planned("--force").keys() == {"write_page", "job_resources"}

    variant = {"setting": "options.kl.iterations", "values": [6]}
    done.configure({"sensitivity": [variant]})
    done.run("sensitivity")
    jobs = done.planned("--forcerun", "sensitivity")
    assert jobs["piano_factorize"] == {
        "variants/kl.iterations-6/piano/kl/joint-16/seed-0/factors.npz"
    }
    assert "tabulate_piano" not in jobs
    # Its section stays on the page when a later stage is forced.
    assert "tables/sensitivity.tsv" in done.run("--dry-run", "--forcerun", "figures")


def test_forcing_compare_reruns_the_contest_alone(done):
    contest = {"solvers": ["hals", "multiplicative"], "datasets": ["demo_spectra"], "seeds": 1}
    done.configure({"compare": contest | {"budget": {"iterations": 2}}})
    done.run("compare", "--config", "solvers=hals")
    assert set(done.table("only/hals/compare/leaderboard.tsv")["solver"]) == {"hals"}
    assert len(done.planned("compare")["compare_race"]) == 1
    jobs = done.planned("--forcerun", "compare")
    assert len(jobs["compare_race"]) == 2 and all(rule.startswith("compare") for rule in jobs)
    jobs = done.planned("compare", "--forcerun", "compare", "--config", "solvers=hals")
    assert [file.split("/")[1] for file in jobs["compare_race"]] == ["hals"]
    assert "Add it to digits.solvers" in done.run("--config", "solvers=hals", succeeds=False)


def test_forcing_data_reads_every_file_again(done):
    output = done.run("--dry-run", "--forcerun", "data")
    assert "Checksums hold for 6 of 6" in output and jobs_in(output) == {}
    # A disk that rots changes a file's bytes, and nothing else about it.
    (stamp_file,) = done.results.glob("data/**/.stamps/*.json")
    stamp = json.loads(stamp_file.read_text())
    rotten = done.root / stamp["outputs"][0][0]
    rotten.write_bytes(rotten.read_bytes()[::-1])
    now = rotten.stat()
    stamp["outputs"][0][3] = [now.st_size, now.st_mtime_ns, now.st_ctime_ns, now.st_ino]
    stamp_file.write_text(json.dumps(stamp))
    assert done.planned("data") == {}
    assert "demo_piano" in done.planned("data", "--forcerun", "data")


def test_the_readings_say_so_if_the_run_cannot_have_them(untouched):
    assert "need the USPS images" in untouched.run("readings", "--dry-run", succeeds=False)


def summary_of(checkout):
    output = checkout.run("--summary")
    rows = "\n".join(line for line in output.splitlines() if "\t" in line)
    return pd.read_csv(io.StringIO(rows), sep="\t", index_col=0)


def test_questions_about_the_plan_agree_with_a_run_or_name_what_to_use(done):
    done.configure({"options": {"hit": {"delta": 0.03}}})
    done.append("src/sparsenmf/solvers/kl.py")
    summary, planned = summary_of(done), done.planned()
    pending = summary[summary["plan"] == "update pending"]
    assert set(pending["rule"]) == planned.keys()
    assert set(summary.drop(pending.index)["status"]) == {"ok"}
    status = summary["status"].filter(like="joint-16/seed-0/factors.npz")
    assert status.filter(like="/hit/").item() == "changed settings: delta"
    assert status.filter(like="/kl/").item() == "changed code: src/sparsenmf/solvers/kl.py"

    for option in (["--list-changes", "code"], ["--rerun-triggers", "mtime"], ["--touch"]):
        error = done.run(*option, succeeds=False).splitlines()[-1]
        assert error.startswith(f"Error: {option[0]} ") and "--dry-run" in error
    assert done.planned() == planned


def test_a_run_works_with_no_home_and_with_files_from_the_future(done):
    for path in done.root.rglob("*"):
        os.utime(path, (time.time() + 10**7,) * 2)
    shutil.rmtree(done.results / "figures")
    homeless = {key: value for key, value in os.environ.items() if not key.endswith("HOME")}
    done.run_afresh(env=homeless | {"HOME": os.devnull})  # where not even root can write
    jobs = jobs_in(done.log())
    assert jobs.keys() == {"draw_digits", "draw_piano", "write_page", "job_resources"}
    assert "Nothing to be done" in done.run_afresh("--dry-run", env=homeless)
