import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from support import made_up
from support.reporting import Report, paper, words

from sparsenmf.files import write_tsv
from sparsenmf.report.estimates import Cells
from sparsenmf.report.tables import read_table
from sparsenmf.report.templating import environment_for

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# The page runs no script, so a frame around it does the looking.
PROBE = """<iframe style="width: {width}px; height: 800px; border: 0" srcdoc="{page}"></iframe>
<script>onload = () => {{
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const bottom = (one) => one.getBoundingClientRect().bottom;
  const height = (one) => one.getBoundingClientRect().height;
  const closed = {{
    firstScreen: Math.max(...all(".overview article").map(bottom)),
    tallestClaim: Math.max(...all(".claim").map(height)),
    words: page.body.innerText.split(/\\s+/).length,
  }};
  all("details").forEach((details) => (details.open = true));
  document.body.textContent = JSON.stringify({{
    closed,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    pictures: all("img").filter((image) => image.naturalWidth > 0 && image.alt).length,
    scripts: all("script").length,
    fetched: frames[0].performance.getEntriesByType("resource").length,
    deadLinks: all("a").filter((a) => !page.getElementById(a.getAttribute("href").slice(1))).length,
    verdicts: all(".claim summary .badge").map((badge) => badge.textContent),
    rowNames: all(".paper tbody th").map((cell) => cell.textContent),
  }});
}};</script>"""


@pytest.fixture(scope="module")
def extra_results(report, newcomer):
    counts = made_up.piano_counts({("hit", "joint", 88): 76, ("hit", "joint", 264): 74})
    varied = report.folder / "sensitivity_piano_counts.tsv"
    write_tsv(counts.assign(variant="hit.warmup=10"), varied)
    table, protocol = report.table("beyond_piano"), report.table("beyond_piano", ".txt")
    write_tsv(
        pd.DataFrame(
            {"method": [newcomer], "step": ["+ onsets"], "p": [2e-50], "f_test_pct": [77.5]}
        ),
        table,
    )
    protocol.write_text("Label-free transcription\nTuned on <b>other</b> pieces.\n", "utf-8")
    return [*report.sensitivity(varied), table, protocol]


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize("width", [340, 1366])
def test_the_page_in_a_browser(report, extra_results, newcomer, tmp_path, width):
    page, _ = report.page(report.figures, extra_results, run=newcomer)
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE.format(width=width, page=html.escape(page)), encoding="utf-8-sig")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))
    assert newcomer in seen.pop("rowNames")
    claims = read_table(report.table("claims")).sort_values(["paper", "timed"], kind="stable")
    assert seen.pop("verdicts") == claims["verdict"].tolist()
    closed = seen.pop("closed")
    assert closed["words"] < 1000
    if width == 1366:  # a laptop shows both findings and both plots at once, and a line a claim
        assert closed["firstScreen"] < 768 and closed["tallestClaim"] < 40
    assert seen == {"overflow": 0, "pictures": 13, "scripts": 0, "fetched": 0, "deadLinks": 0}


def test_the_overview_and_the_summary_follow_the_tables(report):
    page, summary = report.page([])
    for text in (words(page), summary):
        assert "own table does not bear out claim 12a" in text
        assert "These verdicts time ours" in text
    for text in (words(page), summary, report.headline):
        assert "Of 9 claims on results, 9 hold, 0 fail and 0 are inconclusive." in text
        assert "Of 5 claims on time, 5 hold, 0 fail and 0 are inconclusive." in text
        assert "Of 14 claims on results, 13 hold, 1 fails and 0 are inconclusive." in text
        assert "The one claim on time holds." in text
    assert len(re.findall(r"^\| \d+[ab]? \|.*\| \*\*(?:holds|fails)", summary, re.M)) == 29
    assert "<script>" not in page + summary
    assert "Not measured for the present settings" in page and "Beyond the papers" not in page


def test_variants_and_beyond_tables_show_as_text(report, extra_results):
    page, _ = report.page([], extra_results)
    assert "16a: holds → fails" in words(page)
    assert "Tuned on <b>other</b> pieces." in words(page)
    assert "+ onsets2.0e-5077.5" in words(page) and "'+" not in words(page)


DEMO = {"run": "demo", "digits": {"edition": "demo"}, "piano": {"edition": "demo"}}
DEMO["digits"] |= {name: {"constraints": []} for name in ("table", "extra")}
DEMO["digits"]["figures"] = {"settings": [{"inner": 5, "outer": 7, "per_digit": 5}]}


@pytest.mark.parametrize(
    "changes",
    [DEMO, {"digits": {"train": 200}, "piano": {"pieces": 3, "seconds": 10}}],
    ids=["demo", "cut down"],
)
def test_another_protocol_is_compared_with_neither_paper_nor_reference(report, tmp_path, changes):
    other = Report(tmp_path, report.measured, changes).tabulate()
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/run.json").write_text(json.dumps(report.record()))
    page, summary = other.page([], reference=[*report.tables, tmp_path / "theirs/run.json"])
    claims = read_table(other.table("claims"))
    assert claims[["published_effect", "published_verdict"]].isna().all(axis=None)
    assert all(read_table(path)["published_pct"].isna().all() for path in other.results)
    assert read_table(other.table("agreement")).empty
    assert not re.search(r"published \d|Published|own table|atch(es)? the reference", words(page))
    assert words(page).count("Not compared with the reference results") == 2
    assert "This run: A sparse basis lowers" in other.headline
    assert "The paper:" not in other.headline + summary and "<dt>The paper" not in page
    assert "Claim 1: not judged" in other.headline and "flips" not in other.headline
    assert ("Demo data" in page) == ("Demo data" in summary) == (changes is DEMO)


def test_a_narrowed_run_of_one_paper_judges_only_what_it_ran(tmp_path):
    scores = {k: v for k, v in made_up.true_values()["scores"].items() if k[0] in ("hit", "hsc")}
    counts = tmp_path / "piano_counts.tsv"
    write_tsv(made_up.piano_counts(scores, seeds=(0, 1)), counts)
    config = {"papers": ["piano"], "solvers": ["hit", "hsc"]}
    text = words(Report(tmp_path, {"piano_counts": counts}, config).tabulate().page([])[0])
    assert "2 hold, 0 fail and 0 are inconclusive; this run cannot judge the other 12." in text
    assert "narrowed to hit, hsc" in text and "Not in this run: Digits" in text
    assert "rest on 2 seeds" in text and "The one claim on time is not judged." in text
    assert "The paper, on this run\N{RIGHT SINGLE QUOTATION MARK}s cells" in text
    assert "HIT-NMF gains 7.2 points of F and HSC-NMF gains 6.9." in text


def test_the_page_opens_with_each_main_finding_and_plots_every_comparison(report):
    page, summary = report.page(report.figures)
    opening = page[page.index('class="overview"') : page.index('id="claims"')]
    assert re.findall(r'<img id="(\w+)"', opening) == ["digits_agreement", "piano_agreement"]
    digits = read_table(report.table("digits")).dropna(subset="published_pct")
    plain, sparse = digits.groupby("constraint")["error_pct"].mean()
    piano = read_table(report.table("piano")).set_index(made_up.KEYS["piano"])["f_pct"]
    gain = piano["hit", "joint", 264] - piano["hit", "piece", 88]
    for text in (words(opening), summary, report.headline):
        # The papers' sentences follow from their tables: 74.7 - 67.5 is 7.2, for one.
        assert "lowers the mean error from 14.0% to 7.5%, and helps 6 of 6 solvers." in text
        assert "gains 7.2 points of F, HSC-NMF gains 6.9 and plain H-NMF loses 7.0." in text
        assert f"from {plain:.1f}% to {sparse:.1f}%" in text
        assert f"HIT-NMF gains {gain:.1f} points" in text
    assert "ICASSP" in page and "ISSPIT" in page
    assert page.count('<td class="forest">') == len(read_table(report.table("comparisons")))


@pytest.mark.parametrize(
    ("name", "cells", "sentence"),
    [
        (
            "digits",
            {("opl", 0, 1, 1, 1): 5, ("opl", 2, 1, 1, 1): 6, ("mine", 0, 1, 1, 1): 9},
            "A sparse basis raises the mean error from 5.0% to 6.0%, and helps 0 of 1 solver.",
        ),
        (
            "digits",
            {("opl", 0, 5, 7, 5): 5, ("opl", 2, 5, 7, 5): 5},
            "A sparse basis leaves the mean error at 5.0%, and helps 0 of 1 solver.",
        ),
        ("digits", {("opl", 0, 5, 7, 5): 5, ("psop", 2, 5, 7, 5): 4}, ""),
        (
            "piano",
            {("hit", "piece", 8): 60, ("hit", "joint", 8): 70, ("hit", "joint", 16): 58},
            "From single pieces to all pieces with 16 atoms, HIT-NMF loses 2.0 points of F.",
        ),
        ("piano", {("hit", "joint", 264): 70, ("kl", "piece", 88): 60}, ""),
    ],
)
def test_a_finding_says_what_the_cells_show_or_nothing(name, cells, sentence):
    assert paper(name).finding(Cells.of_points(cells)) == sentence


def test_own_data_is_judged_without_the_papers_figures(report, tmp_path):
    own = Report(tmp_path, report.measured)
    for scope in own.scopes.values():
        scope |= {"edition": "own", "departure": "this run uses own data"}
    page, _ = own.tabulate().page([])
    assert "Your own data" in page and "<dt>The paper" not in page
    assert "Claim 16a: holds. This run: From single pieces" in own.headline


def test_an_interval_that_ends_near_its_limit_shows_on_which_side():
    phrase = environment_for("x.txt", []).get_template("phrases.txt").module.effect
    row = {"measured_effect": 0.1, "low": 1, "unit": "F", "needs": "at most 2.5"}
    assert phrase(row | {"high": 2.452}) == "0.10 (1.00 to 2.45)"
    assert phrase(row | {"high": 2.2}) == "0.1 (1.0 to 2.2)"


def test_a_name_is_escaped_once_in_the_summary(tmp_path):
    counts = tmp_path / "piano_counts.tsv"
    write_tsv(made_up.piano_counts({("my_nmf", "joint", 88): 70}), counts)
    config = {"papers": ["piano"], "solvers": ["hit"]}
    _, summary = Report(tmp_path, {"piano_counts": counts}, config).tabulate().page([])
    assert r"(my\_nmf, joint" in summary and "It lacks the cells to test this." in summary


def test_a_fitted_reading_lies_behind_a_click_and_is_labelled(report, tmp_path):
    halves = pd.DataFrame(
        {"reading": ["default", "closest"], "half": "held_out", "cells": 48}
        | {"mean_distance": [2.9, 1.4], "rank_correlation": [0.7, 0.9], "fitted": [False, True]}
    )
    claims = read_table(report.table("claims")).head(1).assign(verdict="fails")
    write_tsv(halves, tmp_path / "digits_readings.tsv")
    write_tsv(claims, tmp_path / "digits_readings_claims.tsv")
    (tmp_path / "digits_readings.txt").write_text("A reading\nThe start is <i>flat</i>.\n")
    page, summary = report.page([], list(tmp_path.iterdir()))
    folded = words(re.search(r'<section id="digits_readings">.*?</section>', page, re.S)[0])
    assert "1.4 points for the fitted reading" in folded and "<i>flat</i>" in folded
    assert "| holds | fails |" in summary and "1.4 points for the fitted reading" in summary
    assert "Beyond the papers" not in page and "fitted" not in report.headline
