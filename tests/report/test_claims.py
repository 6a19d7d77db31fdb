from copy import copy

import numpy as np
import pytest
from support import made_up
from support.checkout import planned_run
from support.reporting import paper

from sparsenmf.report import claims
from sparsenmf.report.estimates import Cells, estimate_mean
from sparsenmf.report.tables import read_table, read_tables
from sparsenmf.report.verdicts import TIME, AtLeast, Comparison, Evidence, positive

PAPERS = [paper("digits"), paper("piano")]
CLAIMS = {claim.number: claim for each in PAPERS for claim in each.claims}
PUBLISHED = read_tables(made_up.PUBLISHED.iterdir())
ANY = ...
SMALL = {"settings": [{"inner": 1, "outer": 1, "per_digit": 1}]}

# Ways to break each claim: the field, the cells (ANY matches all) and the factor on their values.
BREAKS = [
    ("1", "errors", [("opl", 2), ("scwa", 2)], 3),
    ("2", "errors", [("opl", 1), ("scwa", 1)], 2),
    ("3", "errors", [(ANY, 1)], 0.5),
    ("4", "errors", [("multiplicative", 1, 5, 7, 7)], 0.4),
    ("5", "errors", [("opl", 2, ANY, ANY, 8)], 2),
    ("6", "errors", [("psop", 0, ANY, ANY, 8)], 3),
    ("7a", "times", [("psop",)], 0.3),
    ("7b", "times", [("gpsr_bb",)], 0.3),  # fastest is not second fastest
    ("7b", "times", [("gpsr_bb",)], 1.65),
    ("8", "times", [("multiplicative",)], 0.3),
    ("8", "errors", [("multiplicative",)], 0.5),  # no solver is as accurate
    ("9a", "times", [(ANY, 2)], 1.2),
    ("9b", "times", [(ANY, 1)], 0.65),
    ("10", "errors", [(ANY, ANY, 10, 12, 8)], 0.5),
    ("11a", "errors", [("gpsr_bb", 3, 6, 8, 8)], 1.5),
    ("11b", "errors", [("gpsr_bb", 3, 6, 8, 5)], 0.5),
    ("12a", "scores", [("kl", "joint", 176)], 0.9),
    ("12b", "scores", [("kl_cd",)], 1.1),
    ("13b", "scores", [("kl", "joint", 264)], 1.1),
    ("13a", "scores", [("kl", "piece")], 0.95),
    ("14", "scores", [("nmf_l0", "joint", 88)], 0.94),
    ("15", "scores", [("nmf_l0", "piece")], 1.05),
    ("16a", "scores", [("hit", "joint", 264)], 0.94),
    ("16a", "scores", [("hsc", "piece")], 1.06),
    ("16b", "scores", [("nmf_l0", "joint", 264)], 1.05),
    ("17", "scores", [("hsc", "joint", 176)], 1.05),
    ("18", "scores", [("harmonic", "piece")], 1.1),
    ("18", "scores", [("harmonic", "piece")], 0.9),
    ("19", "scores", [("harmonic", "joint")], 1.1),
    ("19", "scores", [("hit", "joint", 264)], 1.1),
    ("20", "scores", [("supervised",)], 1.05),
    ("21a", "angles", [("nmf_l0",)], 15),
    ("21b", "edges", [("multiplicative",)], -1),
    ("22", "iteration_times", [("kl_cd",)], 0.2),
]


def evidence(field=None, patterns=(), factor=1.0, doubt=0.0, units=8):
    """The made-up cells, with those that match scaled and given a spread over the units."""
    swing = np.resize([1.0, -1.0], units)

    def cell(name, key, value):
        bent = name == field and any(
            all(part in (ANY, own) for part, own in zip(pattern, key, strict=False))
            for pattern in patterns
        )
        return estimate_mean(value * (factor + doubt * swing if bent else np.ones(units)))

    return {
        name: Cells({key: cell(name, key, value) for key, value in values.items()})
        for name, values in made_up.true_values().items()
    }


def whole(number):
    return int(number.rstrip("ab"))


def judge(number, cells, published=None, scopes=None):
    """Judge one claim, with the cells in the place of a run's measurements."""
    owner = copy(PAPERS[whole(number) > 11])
    owner.scope, owner.claims = (scopes or {}).get(owner.name, owner.scope), [CLAIMS[number]]
    scores = cells.get("scores" if owner.name == "piano" else "errors", Cells())
    owner.evidence = lambda frames: Evidence(owner.scope, scores, cells)
    return claims.judge_paper(owner, published or {})[0]


def test_every_claim_is_here_and_has_a_way_to_break():
    assert set(CLAIMS) == {case[0] for case in BREAKS}
    assert list(dict.fromkeys(map(whole, CLAIMS))) == list(range(1, 23))


@pytest.mark.parametrize("case", [case for case in BREAKS if not case[0].isdigit()])
def test_one_part_of_a_compound_claim_fails_without_the_other(case):
    number, *change = case
    other = number[:-1] + "ba"["ab".index(number[-1])]
    assert judge(other, evidence(*change)).verdict == "holds"


def test_the_claims_that_rest_on_a_time_are_marked():
    table = claims.claims_table([judge(number, evidence()) for number in CLAIMS])
    assert table.loc[table["timed"], "number"].tolist() == ["7a", "7b", "8", "9a", "9b", "22"]


def test_every_claim_can_hold():
    sound = evidence()
    assert {judge(number, sound).verdict for number in CLAIMS} == {"holds"}


@pytest.mark.parametrize(("number", "field", "patterns", "factor"), BREAKS)
def test_every_claim_can_fail_or_be_inconclusive(number, field, patterns, factor):
    failed = judge(number, evidence(field, patterns, factor))
    assert (failed.verdict, failed.rule.decider.verdict) == ("fails", "fails")
    # Somewhere between the sound and the broken value, a noisy interval straddles the bound.
    noisy = (
        judge(number, evidence(field, patterns, between, doubt=0.3 * abs(factor - 1)))
        for between in np.linspace(1, factor, 6)
    )
    unsure = next(one for one in noisy if one.verdict == "inconclusive")
    assert (unsure.note, unsure.rule.decider.verdict) == ("", "inconclusive")


def test_almost_all_allows_one_exception():
    assert judge("1", evidence("errors", [("lin_pg", 2)], 3)).verdict == "holds"


def test_a_tie_does_not_beat_but_lies_within_a_margin():
    tie = np.zeros(5)
    assert positive("", tie, "").verdict == "fails"
    assert Comparison("", tie, "", least=0).verdict == "holds"
    assert Comparison("", np.array([64.4 - 61.9]), "", most=2.5, exact=True).verdict == "holds"


def test_a_time_effect_is_a_percentage():
    assert positive("", np.log(np.full(4, 1.5)), TIME).figures == pytest.approx((50, 50, 50))


def test_a_counted_rule_is_open_while_undecided_parts_could_still_carry_it():
    holds, fails = (positive("", np.full(4, value), "") for value in (1.0, -1.0))
    unsure = positive("", estimate_mean(np.array([-1.0, 1, 0])), "")
    verdicts = [AtLeast(count, [fails, holds, unsure]).verdict for count in (1, 2, 3)]
    assert verdicts == ["holds", "inconclusive", "fails"]


def test_a_missing_solver_or_too_few_runs_gives_no_verdict():
    whole = evidence()
    narrowed = Cells(
        {key: cell for key, cell in whole["scores"].items() if key[0] in ("hit", "hsc")}
    )
    partial = {"scores": narrowed}
    judged = {number: judge(number, partial) for number in CLAIMS}
    assert [number for number, one in judged.items() if one.verdict != "inconclusive"] == [
        "16a",
        "17",
    ]
    assert judged["16b"].note == "This run did not measure it."
    assert len(claims.claims_table(list(judged.values()))) == 29
    del narrowed["hsc", "joint", 264]
    assert judge("16a", partial).note == "This run lacks 1 of its 4 comparisons."
    assert "needs 3" in judge("1", evidence(units=2)).note


@pytest.mark.parametrize(
    ("name", "change", "unjudged"),
    [
        (
            "digits",
            {"edition": "demo", "table": SMALL, "figures": SMALL, "extra": SMALL},
            set(range(1, 12)),
        ),
        ("digits", {"train": 100}, set(range(1, 12))),
        ("piano", {"edition": "demo"}, set(range(12, 23))),
        ("piano", {"pieces": 3}, set(range(12, 23)) - {21}),
        ("piano", {"pieces": ["alb_se2"]}, set(range(12, 23)) - {21}),
        ("piano", {"seconds": 5}, set(range(12, 23)) - {21}),
        ("piano", {"seconds": None}, set()),
    ],
)
def test_demo_or_cut_down_data_gives_no_verdict(name, change, unjudged):
    scopes = {name: planned_run({"run": "x", "papers": [name], name: change}).papers[name].scope}
    judged = [judge(number, evidence(), scopes=scopes) for number in CLAIMS]
    assert {whole(one.claim.number) for one in judged if one.verdict != "holds"} == unjudged
    table = claims.comparisons_table(judged)
    assert (table.loc[table["number"].map(whole).isin(unjudged), "verdict"] == "inconclusive").all()


def test_the_rules_on_the_published_tables():
    judged = [judge(number, evidence(), PUBLISHED) for number in CLAIMS]
    table = claims.claims_table(judged).set_index("number")
    by_verdict = table.groupby("published_verdict").groups
    assert list(by_verdict["fails"]) == ["12a"]
    assert "4.1 points" in table.loc["12a", "published_note"]  # 57.8 - 53.7
    assert "lowest in 2 of the table's 8 columns" in table.loc["4", "published_note"]
    assert " ".join(by_verdict[""]) == "2 3 7a 7b 8 9a 9b 11a 11b 12b 21a 21b 22"
    effects = claims.comparisons_table(judged).set_index("comparison")["published_effect"]
    # The papers' prose gives both: standard deviations of 5.5 and 1.2, and a lead of 7.
    spread = effects["Fall in the spread of OPL over the settings, with a sparse basis"]
    assert spread == pytest.approx(5.5 - 1.2, abs=0.1)
    assert table.loc["19", "published_effect"] == 7


def test_each_effect_stated_in_prose_belongs_to_a_comparison():
    labels = {one.label for number in CLAIMS for one in judge(number, {}).rule.comparisons()}
    assert set(read_table(made_up.PUBLISHED / "effects.tsv")["comparison"]) <= labels


def test_the_row_shows_the_comparison_that_breaks_the_claim():
    broken = evidence("scores", [("hsc", "joint", 176)], 75 / 71)
    row = claims.claims_table([judge("17", broken, PUBLISHED)]).iloc[0]
    assert "176 atoms" in row["comparison"]
    assert (row["measured_effect"], row["published_effect"]) == (-2, 1.7)


def test_a_claim_on_time_shows_a_time():
    assert judge("8", evidence()).rule.decider.unit == TIME
