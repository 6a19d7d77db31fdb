"""What a run takes from the reference results: their verdicts, and the variants that flip them."""

import json
import re

import pandas as pd
import pytest
from support import made_up
from support.reporting import Report, paper, words

from sparsenmf.experiments.piano.replicate.verdicts import replication_tables
from sparsenmf.files import write_tsv
from sparsenmf.report.tables import read_table, read_tables

VARIED = pd.DataFrame(
    [
        ("hit.warmup=10", "19", "holds", "inconclusive", True),
        ("hit.delta=0.01", "19", "holds", "fails", True),
        ("hit.delta=0.04", "19", "holds", "holds", False),
        ("hit.delta=0.04", "16", "fails", "holds", True),  # as release 0.2.0 numbered it
    ],
    columns=["variant", "number", "default_verdict", "verdict", "flips"],
)


@pytest.fixture
def run(report, tmp_path):
    """A piano run whose tables a test may rewrite."""
    return Report(tmp_path, report.measured, {"papers": ["piano"]}).tabulate()


def reference_of(run, verdicts=None, **tables):
    """The run's own results as a reference, with some verdicts and tables replaced."""
    folder, made = run.folder / "reference", read_tables([*run.results, run.table("claims")])
    claims = made["claims"]
    for number, verdict in (verdicts or {}).items():
        claims.loc[claims["number"] == number, "verdict"] = verdict
    for name, table in (made | tables).items():
        write_tsv(table, folder / f"{name}.tsv")
    (folder / "run.json").write_text(json.dumps(run.record()))
    return list(folder.iterdir())


def texts(run, reference=(), extras=(), **record):
    page, summary = run.page([], extras, reference, **record)
    return words(page), summary, run.headline


def test_equal_cells_and_verdicts_match(run):
    for text in texts(run, reference_of(run)):
        assert "Matches the reference results: 33 of their 33 cells" in text
        assert "14 verdicts agree" in text
    assert (
        "These are the reference results"
        in texts(run, [run.folder / "run.json", *run.tables], commit="abc")[0]
    )


def test_a_cell_past_the_promise_does_not_match(run):
    moved = read_table(run.table("piano"))
    moved.loc[0, "f_pct"] += 1.1
    page, *_ = texts(run, reference_of(run, piano=moved))
    assert "Does not match the reference results: 1 of 33 cells" in page


def test_another_verdict_is_no_match_though_every_cell_is(run):
    for text in texts(run, reference_of(run, {"20": "holds"})):
        assert "Does not match the reference results: claim 20 fails here and holds there." in text
        assert "Matches" not in text


def test_a_verdict_that_is_borderline_in_either_run_differs_within_the_promise(run):
    claims = read_table(run.table("claims"))
    claims.loc[claims["number"] == "19", ["verdict", "borderline"]] = "inconclusive", True
    for text in texts(run, reference_of(run, claims=claims)):
        assert "in borderline verdicts only: claim 19 holds here and is inconclusive there" in text
        assert "Matches" not in text and "Does not match" not in text


def test_a_verdict_on_time_is_named_but_spoils_no_match(run):
    for text in texts(run, reference_of(run, {"22": "fails"})):
        assert "Matches the reference results" in text
        assert "depends on the machine, claim 22 holds here and fails there." in text


def test_verdicts_under_other_settings_are_not_compared(run):
    reference, settings = reference_of(run, {"21a": "fails"}), run.record()["settings"]
    settings["synthetic"]["seeds"] += 1
    page, *_ = texts(run, reference, settings=settings)
    assert "No verdict is compared, since this run has other settings for synthetic." in page


def test_a_reference_of_an_older_release_speaks_only_for_claims_of_the_same_number(run):
    claims = read_table(run.table("claims"))[["number", "paper", "verdict", "note"]]
    old = claims.assign(number=claims["number"].str.rstrip("ab")).drop_duplicates("number")
    reference = reference_of(run, claims=old, sensitivity=VARIED)
    table = read_table(run.judge(reference=reference)[0]).set_index("number")
    assert table.loc[["17", "19"], "flips"].tolist() == [0, 2]
    assert table.loc[["16a", "16b"], "flips"].isna().all()
    for text in texts(run, reference):
        assert "6 verdicts agree. The reference has no verdict on claims 12a, 12b, 13a" in text
        assert "reference results, which lack claims 12a, 12b, 13a" in text


def test_a_run_with_no_variants_quotes_the_references_and_says_so(run):
    row = read_table(run.judge(reference=reference_of(run, sensitivity=VARIED))[0])
    found = row.set_index("number").loc["19", ["flips", "variants", "variants_from", "flipped"]]
    ends = "from holds to fails with hit.delta=0.01; to inconclusive with hit.warmup=10"
    assert found.tolist() == [2, 3, "reference", ends]
    page, summary, headline = texts(run)
    assert "about 7 points. holds flips under 2 reference variants" in page
    assert "about 7 points. | **holds** (flips under 2 reference variants) |" in summary
    assert "A variant flips 19." in headline
    for text in (page, summary, headline):
        assert "This run has no variants, so the flips are quoted from the reference" in text


def test_the_runs_own_flips_stand_beside_the_verdict_wherever_it_is_quoted(run):
    counts = made_up.piano_counts({("hit", "joint", 88): 76, ("hit", "joint", 264): 74})
    varied = run.folder / "sensitivity_piano_counts.tsv"
    write_tsv(counts.assign(variant="hit.warmup=10"), varied)
    extras = run.sensitivity(varied)
    run.judge(extras[0], reference=reference_of(run, sensitivity=VARIED))
    frames = read_tables(run.sources)
    frames["replication_counts"] = frames["piano_counts"].assign(corpus="one")
    names = ("replication", "replication_comparisons")
    for name, table in zip(names, replication_tables(paper("piano"), frames), strict=False):
        write_tsv(table, run.table(name))
    page, summary, headline = texts(run, extras=[*extras, *map(run.table, names)])
    beside = r"larger dictionaries\. ?holds (?:borderline )?flips under 1 variant"
    assert len(re.findall(beside, page)) == 3  # the main finding, its line, and the replication
    assert summary.count("flips under 1 variant") == 2
    assert re.search(r"Claim 16a: holds \(.*?flips under 1 variant\)", headline)
    assert "reference variant" not in page + summary and "no variants" not in headline


@pytest.mark.parametrize(
    "scope", [{"departure": "this run uses own data"}, {"fitted": "Fitted to the table."}]
)
def test_the_reference_says_nothing_about_other_data_or_fitted_settings(run, scope):
    reference = reference_of(run, sensitivity=VARIED)
    run.scopes["piano"] |= scope
    assert read_table(run.judge(reference=reference)[0])["flips"].isna().all()
    for text in texts(run, reference):
        assert "Not compared with the reference results" in text and "no flip is known" in text
        assert ("Fitted to the table." in text) == ("fitted" in scope)
