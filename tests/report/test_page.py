import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
from support import made_up
from support.reporting import Report

from sparsenmf.files import write_tsv
from sparsenmf.report.tables import read_table

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

# The page runs no script, so a frame around it does the looking.
PROBE = """<iframe style="width: {width}px; height: 800px; border: 0" srcdoc="{page}"></iframe>
<script>onload = () => {{
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  all("details").forEach((details) => (details.open = true));
  document.body.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    pictures: all("img").filter((image) => image.naturalWidth > 0 && image.alt).length,
    scripts: all("script").length,
    fetched: frames[0].performance.getEntriesByType("resource").length,
    deadLinks: all("a").filter((a) => !page.getElementById(a.getAttribute("href").slice(1))).length,
    verdicts: all(".claim summary .badge").map((badge) => badge.textContent),
    rowNames: all(".paper tbody th").map((cell) => cell.textContent),
  }});
}};</script>"""


def words(page):
    return " ".join(
        html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.S)).split()
    )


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
@pytest.mark.parametrize("width", [340, 1200])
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
    assert seen.pop("verdicts") == read_table(report.table("claims"))["verdict"].tolist()
    assert seen == {"overflow": 0, "pictures": 13, "scripts": 0, "fetched": 0, "deadLinks": 0}


def test_the_overview_and_the_summary_follow_the_tables(report):
    page, summary = report.page([])
    for text in (words(page), summary):
        assert "Of 11 claims, 11 hold, 0 fail and 0 are inconclusive." in text
        assert "Of 11 claims, 10 hold, 1 fails and 0 are inconclusive." in text
        assert "own table does not bear out claim 12" in text
        assert "Verdicts on time describe this implementation" in text
    assert len(re.findall(r"^\| \d+ \|", summary, re.M)) == 22
    assert "<script>" not in page + summary
    assert "Not measured for the present settings" in page and "Beyond the papers" not in page


def test_flips_and_beyond_tables_show_as_text(report, extra_results):
    page, summary = report.page([], extra_results)
    assert "Flips to “fails” with hit.warmup=10." in words(page)
    assert "claim 16 flips: fails with hit.warmup=10." in summary
    assert "Tuned on <b>other</b> pieces." in words(page)
    assert "+ onsets2.0e-5077.5" in words(page) and "'+" not in words(page)


def test_the_page_says_where_it_leaves_the_reference(report, tmp_path):
    digits, claims = (read_table(report.table(name)) for name in ("digits", "claims"))
    digits.loc[0, "error_pct"] += 0.6
    write_tsv(digits, tmp_path / "digits.tsv")
    write_tsv(claims.assign(verdict="holds"), tmp_path / "claims.tsv")
    (tmp_path / "run.json").write_text(json.dumps(report.record()))
    files = [*tmp_path.iterdir(), report.table("piano")]
    text = words(report.page([], reference=files)[0])
    assert f"Does not match the reference results: 1 of {len(digits)} cells" in text
    assert "Matches the reference results: 33 of their 33 cells" in text
    assert "The verdict on claim 20 is “fails” here and “holds” in the reference" in text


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
    assert words(page).count("Not compared with the reference results") == 4
    assert ("Demo data" in page) == ("Demo data" in summary) == (changes is DEMO)


def test_a_narrowed_run_of_one_paper_judges_only_what_it_ran(tmp_path):
    scores = {k: v for k, v in made_up.true_values()["scores"].items() if k[0] in ("hit", "hsc")}
    counts = tmp_path / "piano_counts.tsv"
    write_tsv(made_up.piano_counts(scores, seeds=(0, 1)), counts)
    config = {"papers": ["piano"], "solvers": ["hit", "hsc"]}
    text = words(Report(tmp_path, {"piano_counts": counts}, config).tabulate().page([])[0])
    assert "1 holds, 0 fail and 0 are inconclusive; this run cannot judge the other 10." in text
    assert "narrowed to hit, hsc" in text and "Not in this run: Digits" in text
    assert "rest on 2 seeds" in text


def test_the_page_opens_with_what_reproduced_and_plots_every_comparison(report):
    page, summary = report.page(report.figures)
    opening = page[page.index('id="findings"') : page.index('class="overview"')]
    claims = pd.read_csv(report.table("claims"), sep="\t").set_index("number")
    reproduced, failed = opening.split("Not reproduced")[-2:]
    assert f"{claims['claim'][17][:-1]} (17)" in reproduced and "(20)" in failed
    assert "Not reproduced: Joint HIT" in summary and "ICASSP" in page and "ISSPIT" in page
    assert page.count('<td class="forest">') == len(
        pd.read_csv(report.table("comparisons"), sep="\t")
    )


def test_the_reference_does_not_say_that_it_matches_itself(report):
    itself = [report.folder / "run.json", *report.results, report.table("claims")]
    page, _ = report.page(report.figures, reference=itself, commit="abc")
    assert "These are the reference results" in page and "Matches the reference" not in page
