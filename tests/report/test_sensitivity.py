import pandas as pd
import pytest
from support import made_up
from support.reporting import paper

from sparsenmf.report.sensitivity import sensitivity_tables

VALUES = made_up.true_values()
FRAMES = made_up.frames(VALUES)
SMALL, LARGE = ("hit", "joint", 88), ("hit", "joint", 264)


def judged(stem, variants, withheld=None):
    rows = pd.concat(frame.assign(variant=name) for name, frame in variants.items())
    frames = FRAMES | {f"sensitivity_{stem}": rows}
    papers = [paper(name, withheld=withheld or {}) for name in ("digits", "piano")]
    verdicts, *others = sensitivity_tables(papers, frames)
    return verdicts.set_index("number"), *others


def flips(verdicts):
    return verdicts.loc[verdicts["flips"], "verdict"].to_dict()


def test_a_sparseness_target_that_reverses_a_claim_is_marked():
    better = {key: error / 2 for key, error in VALUES["errors"].items() if key[1] == 1}
    variant = {"digits.activation_sparseness=0.3": made_up.digit_runs(better, runs=4)}
    verdicts, cells, _ = judged("digits_runs", variant)
    assert flips(verdicts) == {"3": "fails"}
    assert "1" not in verdicts.index  # it needs no cell under constraint 1
    assert (cells["pairs"] == 4).all()
    assert cells["change"].tolist() == pytest.approx((-cells["varied"]).tolist(), rel=0.05)


def test_cells_under_different_values_of_a_setting_are_never_compared():
    # Beside the default's 74 at 264 atoms, 78 at 88 would make the larger dictionary a loss.
    verdicts, _, gaps = judged(
        "piano_counts", {"hit.delta=0.01": made_up.piano_counts({SMALL: 78})}
    )
    assert flips(verdicts) == {}
    assert list(verdicts.index) == ["14", "15", "17"]
    assert set(gaps["variant"]) == {"default"}


def test_a_variant_with_both_sizes_can_flip_the_gain():
    variant = {"hit.warmup=10": made_up.piano_counts({SMALL: 76, LARGE: 74})}
    verdicts, _, gaps = judged("piano_counts", variant)
    assert flips(verdicts) == {"16a": "fails"}
    assert gaps.iloc[-1]["measured"] == pytest.approx(-2, abs=0.3)
    assert flips(judged("piano_counts", variant, {"data": "Demo."})[0]) == {}


def test_a_verdict_lost_only_to_fewer_pieces_has_not_flipped():
    variant = {"piano.pieces=2": made_up.piano_counts({SMALL: 71, LARGE: 74}, pieces=2)}
    verdicts, *_ = judged("piano_counts", variant)
    assert verdicts.loc["16a", ["default_verdict", "verdict"]].tolist() == ["holds", "inconclusive"]
    assert flips(verdicts) == {}


def test_a_variant_is_compared_with_its_own_baseline_where_it_has_one():
    variants = {
        "piano.pieces=4": made_up.piano_counts({SMALL: 60}, pieces=4),
        "piano.pieces=4:baseline": made_up.piano_counts({SMALL: 65}, pieces=4),
    }
    _, cells, _ = judged("piano_counts", variants)
    assert cells[["variant", "change"]].to_numpy().tolist() == [["piano.pieces=4", -5]]
