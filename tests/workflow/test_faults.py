"""Kills, failing solvers, bad settings and bad downloads, on the real Snakefile."""

import hashlib
import os
import re
import shutil
import signal
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

TABLES = [f"results/demo/tables/{paper}.tsv" for paper in ("digits", "piano")]


def kill_during(checkout, rule, how):
    """Signal the whole run during its second job of ``rule``; return the jobs that finished."""
    # A shell's background job ignores Ctrl-C, and its children inherit that.
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = checkout.start(*TABLES, "--printshellcmds", cores=1, preexec_fn=heed_interrupts)
    seen = ""
    for line in process.stdout:
        seen += line
        if seen.count(f"localrule {rule}:") == 2 and line.startswith("    resources"):
            # Snakemake can miss a Ctrl-C that lands while it dispatches, so let the job begin.
            log = checkout.root / re.findall(r"    log: (.+)", seen)[-1]
            while not log.exists() and process.poll() is None:
                time.sleep(0.01)
            os.killpg(process.pid, how)
            break
    process.communicate(timeout=120)
    assert process.returncode != 0
    started = re.findall(
        r"    output: results/demo/([^,\n]+).*\n    log: .*\n    jobid: (\d+)", seen
    )
    finished = {file for file, number in started if f"Finished jobid: {number} " in seen}
    assert finished
    return finished


def test_a_run_on_one_core_killed_twice_resumes_to_the_tables_of_two_cores(finished, fresh):
    before = kill_during(fresh, "piano_factorize", signal.SIGINT)
    between = kill_during(fresh, "piano_refit", signal.SIGKILL)
    stray = fresh.results / "piano" / ".partial-0123456789ab.npz"
    stray.write_bytes(b"half")

    fresh.run("--unlock")
    after = {file for files in fresh.ran(*TABLES, cores=1).values() for file in files}
    assert not before & between and not (before | between) & after
    assert not list(fresh.results.rglob(".partial-*"))
    for table in (*TABLES, "results/demo/measurements/piano_counts.tsv"):
        assert (fresh.root / table).read_text() == (finished.root / table).read_text()


def test_a_failing_solver_is_named_and_leaves_the_others_usable(done):
    (done.root / "src/sparsenmf/solvers/broken.py").write_text(
        "COST = 'euclidean'\n\n"
        "def solve(data, dictionary, activations):\n    dictionary[0, 0] = -1\n    yield\n"
    )
    solvers = ["broken", "gpsr_bb", "opl"]
    done.configure({"papers": ["digits"], "digits": {"solvers": solvers, "timing": {"repeats": 0}}})
    ending = done.run("tables", succeeds=False, cores=1)
    assert len(ending.splitlines()) < 50
    assert "Error: Solver broken left negative" in ending and "Traceback" not in ending
    assert not list(done.results.glob("digits/broken/*/*.npz"))

    hint = re.search(r"--config (solvers=\S+)", ending)[1]
    assert hint == "solvers=gpsr_bb,opl"
    jobs = done.ran("results/demo/only/digits+gpsr_bb+opl/tables/digits.tsv", "--config", hint)
    assert "digits_factorize" not in jobs
    assert set(done.table("only/digits+gpsr_bb+opl/tables/digits.tsv")["solver"]) == {
        "gpsr_bb",
        "opl",
    }


def test_a_solver_with_a_syntax_error_is_named_and_harms_no_other(done):
    (done.root / "src/sparsenmf/solvers/typo.py").write_text("COST = 'kl'\ndef solve(:\n")
    assert done.planned() == {}
    done.configure({"piano": {"solvers": ["hit", "typo"]}})
    output = done.run(succeeds=False)
    assert re.search(r"^Error: .*typo\.py.*\b2\b", output, re.M) and "Traceback" not in output
    assert "tabulate_piano" in done.planned("--config", "solvers=hit")


def test_a_misspelt_setting_gets_one_line_and_starts_nothing(fresh):
    output = fresh.run("--config", "solver=hit", succeeds=False)
    assert output.splitlines()[-1].startswith("Error: Unknown setting 'solver'. Did you mean")
    assert "Traceback" not in output and not fresh.results.exists()


def test_a_download_is_checked_kept_and_checked_again(fresh, tmp_path):
    served = tmp_path / "mirror" / "usps" / "usps_all.mat"
    served.parent.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=served.parents[1])
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    (fresh.root / "config/manifest.tsv").write_text(
        "file\tbytes\tsha256\turl\n"
        f"usps/usps_all.mat\t4\t{hashlib.sha256(b'good').hexdigest()}\t{url}/usps/usps_all.mat\n"
    )
    fresh.configure({"run": "papers", "papers": ["digits"], "digits": {"edition": "usps"}})
    kept = fresh.root / "data/usps/usps_all.mat"
    try:
        served.write_bytes(b"evil")
        assert "wrong checksum" in fresh.run("data", succeeds=False)[-1000:]
        assert not list(fresh.root.glob("data/usps/*"))
        served.write_bytes(b"good")
        fresh.run("data", "--config", f"mirror={url}")
    finally:
        server.shutdown()
        server.server_close()
    assert kept.read_bytes() == b"good"

    fresh.append("src/sparsenmf/data/fetch.py")
    assert fresh.planned("data", "--config", f"mirror={served.parents[1]}") == {}
    kept.write_bytes(b"goo")
    assert "reason: wrong checksum" in fresh.run("data", "--dry-run")
    kept.write_bytes(b"good")
    shutil.rmtree(kept.with_name(".stamps"))
    assert fresh.planned("data") == {}


def test_a_broken_candidate_is_named_and_braces_in_a_label_are_text(fresh):
    (fresh.root / "src/sparsenmf/solvers/typo.py").write_text("def solve(:\n")
    presets = {"tight": {"solver": "hit", "label": r"HIT $\ell_{0}$"}}
    fresh.configure({"presets": presets, "piano": {"solvers": ["tight"]}})
    fresh.configure({"beyond": {"piano": {"candidates": ["typo"]}}})
    assert "tabulate_piano" in fresh.planned()
    ending = fresh.run("beyond", "--dry-run", succeeds=False)
    assert "typo.py" in ending and "Traceback" not in ending


BUILT_SOLVER = """\
include: "_flags.smk"

POWER = 1

rule build_mine:
    output:
        "build/mine",
    shell:
        "{BUILD}"

rule mine:
    input:
        unpack(problem_files),
        program=rules.build_mine.output,
    output:
        **answer_files("mine"),
    run:
        for file in output:
            Path(file).write_text(str(POWER))
"""


def test_a_solver_rule_names_its_failed_build_and_follows_its_files(done):
    folder = done.root / "workflow/solvers"
    (folder / "mine.smk").write_text(BUILT_SOLVER)
    done.configure({"digits": {"solvers": ["gpsr_bb", "mine"]}})
    answer = "results/demo/digits/mine/c0-i2-o3-j2/part-0/seconds.txt"
    for command, cause in (("false", "It has no log"), ("true", "It did not write mine.")):
        (folder / "_flags.smk").write_text(f"BUILD = {command!r}\n")
        ending = done.run(answer, "--latency-wait", "0", succeeds=False)[-400:]
        assert f"The rule build_mine failed. {cause}" in ending
        assert "--config solvers=gpsr_bb,hit,kl,supervised" in ending

    (folder / "_flags.smk").write_text("BUILD = 'touch build/mine'\n")
    done.run(answer)
    (folder / "_its.smk").write_text("LEVEL = 1\n")
    (folder / "another.smk").write_text('include: "_its.smk"\n')
    assert done.planned(answer) == {}
    (folder / "mine.smk").write_text(BUILT_SOLVER.replace("POWER = 1", "POWER = 2"))
    assert "reason: changed code: workflow/solvers/mine.smk" in done.run(answer, "--dry-run")
    (folder / "mine.smk").write_text(BUILT_SOLVER)
    done.append("workflow/solvers/_flags.smk")
    assert "reason: changed code: workflow/solvers/_flags.smk" in done.run(answer, "--dry-run")
