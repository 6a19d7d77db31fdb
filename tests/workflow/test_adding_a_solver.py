"""Follow docs/adding-a-solver.md, command by command."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.checkout import REPOSITORY, jobs_in, solvers_in

from sparsenmf import InputError, factorize
from sparsenmf.files import load_arrays
from sparsenmf.pipeline.exchange import read_matrix, store_answers, write_matrix

GUIDE = (REPOSITORY / "docs/adding-a-solver.md").read_text()
_, AS_A_FILE, AS_A_RULE = re.findall(r"```sh\n(.*?)```", GUIDE, flags=re.DOTALL)


def assert_only_it_ran_and_shows_everywhere(name, checkout):
    jobs = jobs_in(checkout.log())
    assert solvers_in(jobs["digits_classify"] | jobs["piano_refit"]) == {name}
    assert {"draw_digits", "draw_piano"} <= jobs.keys()
    for table in ("digits", "digits_times", "piano"):
        assert name in set(checkout.table(f"tables/{table}.tsv")["solver"])
    assert name in set(checkout.table("measurements/digits_traces.tsv")["solver"])
    assert f"{name}.0" in load_arrays(checkout.results / "measurements/digits_bases.npz")
    page = (checkout.results / "report.html").read_text()
    paper_tables = re.findall(r'<table class="paper">.*?</table>', page, flags=re.DOTALL)
    assert len(paper_tables) == 2 and all(name in table for table in paper_tables)


def test_a_solver_as_a_file(done):
    output = done.follow(AS_A_FILE)
    assert_only_it_ran_and_shows_everywhere("sklearn_nmf", done)
    assert re.search(r"\b\d+ passed", output)
    factors = load_arrays(done.results / "digits/sklearn_nmf/c0-i2-o3-j2/factors.npz")
    assert factors["costs"].shape == (2, 2 * 3)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript")
def test_a_solver_as_a_rule(done):
    done.follow(AS_A_RULE)
    assert_only_it_ran_and_shows_everywhere("r_nmf", done)

    # The script is the multiplicative solver, so the same problems must give the same answers.
    runs = done.table("measurements/digits_runs.tsv").set_index(["solver", "run"])
    np.testing.assert_allclose(runs.loc["r_nmf", "cost"], runs.loc["multiplicative", "cost"], 1e-3)
    data = load_arrays(done.results / "piano/matrix.npz")["data"]
    expected = factorize(data, 16, "multiplicative", inner=20, outer=1, normalize=False).dictionary
    learnt = load_arrays(done.results / "piano/r_nmf/joint-16/seed-0/factors.npz")["dictionary"]
    np.testing.assert_allclose(learnt, expected, atol=1e-2 * expected.max())

    # Its jobs are stamped too, and it can stand as a preset or as a candidate of `beyond`.
    config = ("--config", "digits={solvers: [r_nmf]}", "piano={solvers: [r_nmf]}")
    shutil.rmtree(done.root / ".snakemake")
    for iterations, expected in ((20, set()), (21, {"piano"})):
        jobs = done.planned(
            "factorize", *config, f"options={{r_nmf: {{iterations: {iterations}}}}}"
        )
        assert {file.split("/")[0] for file in jobs.get("r_nmf", ())} == expected
    more = (
        "presets={short: {solver: r_nmf, iterations: 2}}",
        "beyond={piano: {candidates: [short]}}",
    )
    assert solvers_in(done.planned("beyond_piano", "--config", *more)["r_nmf"]) == {"short"}

    # An option counts even where the rule's params leave it out, and so does a missing script.
    assert done.planned("factorize", *config, "options={r_nmf: {iterations: 20, k: 4}}")["r_nmf"]
    (done.root / "workflow/solvers/r_nmf.R").unlink()
    assert "r_nmf.R" in done.run("factorize", *config, succeeds=False)


def test_the_matrix_format_is_as_the_guide_says(tmp_path):
    write_matrix(tmp_path / "m.f32", np.array([[1, 2, 3], [4, 5, 6]]))
    expected = np.array([2, 3], "<i4").tobytes() + np.array([1, 4, 2, 5, 3, 6], "<f4").tobytes()
    assert (tmp_path / "m.f32").read_bytes() == expected
    assert read_matrix(tmp_path / "m.f32").tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("dictionary", np.ones((2, 4)), "is 2 x 4. It must be 4 x 2"),
        ("dictionary", -np.ones((4, 2)), "8 negative values"),
        ("activations", np.full((2, 5), np.nan), "10 NaN or infinite values"),
        ("activations", b"1 2 3\n4 5 6\n", "32-bit"),
        ("dictionary", b"", "has 0 bytes"),
        ("start_dictionary", np.ones((4, 2)), "is the start itself"),
        ("seconds", b"soon", "one number"),
    ],
)
def test_a_wrong_answer_names_the_solver(tmp_path, name, content, message):
    good = {"data": (4, 5), "start_dictionary": (4, 2), "dictionary": (4, 2), "activations": (2, 5)}
    files = {key: np.ones(shape) for key, shape in good.items()} | {"seconds": b"0.5\n"}
    files["start_dictionary"] /= 2
    for key, value in (files | {name: content}).items():
        (Path.write_bytes if isinstance(value, bytes) else write_matrix)(tmp_path / key, value)
    with pytest.raises(InputError, match=f"The solver mine .*{message}"):
        store_answers([tmp_path / key for key in files], tmp_path / "factors.npz", "mine", True)
    assert not (tmp_path / "factors.npz").exists()
