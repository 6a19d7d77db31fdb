import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import made_up
from support.checkout import planned_run
from support.reporting import paper

from sparsenmf.files import write_tsv
from sparsenmf.report import agreement, layouts, reference
from sparsenmf.report.tables import read_table, read_tables


def table_of(name, measured, published, edition):
    owner = paper(name, edition=edition)
    return owner.beside_published(owner.tables({owner.measured: measured})[name], published)


def layout_of(name, table):
    return paper(name, edition=table["data"].iloc[0]).layout(table)


VALUES = made_up.true_values()
PUBLISHED = read_tables(made_up.PUBLISHED.iterdir())
RUNS = made_up.digit_runs(VALUES["errors"])
DIGITS = table_of("digits", RUNS, PUBLISHED["digits"], "usps")
PIANO = table_of("piano", made_up.piano_counts(VALUES["scores"]), PUBLISHED["piano"], "compact")
ODD_NAME = r"[a]_b|c & 100% $x$ #1 {\y}^~<i>"


def test_every_published_cell_stands_beside_its_result():
    assert (DIGITS["published_pct"].count(), PIANO["published_pct"].count()) == (96, 27)
    cell = "solver == 'lin_pg' and constraint == 0 and inner == 4 and per_digit == 8"
    row, errors = DIGITS.query(cell).iloc[0], RUNS.query(cell)["error_pct"]
    expected = [errors.mean(), *stats.ttest_1samp(errors, 0).confidence_interval(), 39.6, 6]
    columns = ["error_pct", "low_pct", "high_pct", "published_pct", "runs"]
    assert row[columns].tolist() == pytest.approx(expected, abs=1e-3)


def test_the_order_of_the_measurements_changes_nothing():
    shuffled = made_up.piano_counts(VALUES["scores"]).sample(frac=1, random_state=0)
    assert table_of("piano", shuffled, PUBLISHED["piano"], "compact").equals(PIANO)


def test_piano_scores_pool_pieces_and_average_seeds():
    # Piece a is best at -30 and piece b at -20, so each does badly at the other's threshold.
    counts = {
        ("a", -30): (9, 1, 1),
        ("a", -20): (2, 0, 8),
        ("b", -30): (6, 14, 0),
        ("b", -20): (6, 0, 0),
    }
    rows = [
        ("hit", "joint", 88, seed, labels, *where, *(tally if seed == 0 else (1, 0, 0)))
        for seed in (0, 1)
        for labels in ("own", "truth")
        for where, tally in counts.items()
    ]
    frame = pd.DataFrame(rows, columns=made_up.piano_counts({}).columns)
    frame.loc[frame["labels"] == "truth", ["fp", "fn"]] = 0
    row = table_of("piano", frame, None, "own").iloc[0]
    best, heldout = 100 * 16 / (16 + 8), 100 * 16 / (16 + 14 + 8)
    assert row["f_pct"] == pytest.approx((best + 100) / 2, abs=1e-3)
    assert row["f_heldout_pct"] == pytest.approx((heldout + 100) / 2, abs=1e-3)
    assert (row["f_ceiling_pct"], row["seeds"], row["pieces"]) == (100, 2, 2)
    assert np.isnan(row["published_pct"])


def test_one_run_or_one_piece_gives_a_table_with_no_interval():
    digits = table_of("digits", RUNS[RUNS["run"] == 0], None, "own")
    piano = table_of("piano", made_up.piano_counts(VALUES["scores"], pieces=1), None, "own")
    assert digits["error_pct"].notna().all() and digits["low_pct"].isna().all()
    assert piano["f_pct"].notna().all() and piano["f_heldout_pct"].isna().all()


def test_controls_are_paired_with_the_best_cell():
    best = RUNS.query("solver == 'psop' and constraint == 2 and inner == 5 and per_digit == 5")
    controls = best.assign(control="raw_pixels", error_pct=best["error_pct"] - 0.25)
    runs = pd.concat([best, RUNS[RUNS["solver"] == "opl"]])
    row = (
        paper("digits")
        .tables({"digits_runs": runs, "digits_controls": controls})["digits_controls"]
        .iloc[0]
    )
    assert row[["above_best_nmf", "above_low", "above_high"]].tolist() == [-0.25] * 3


@pytest.mark.parametrize("name", ["null", "NA", "007"])
def test_a_solver_keeps_a_name_that_looks_like_a_number_or_a_blank(tmp_path, name):
    write_tsv(RUNS[RUNS["solver"] == "opl"].assign(solver=name), tmp_path / "runs.tsv")
    assert set(table_of("digits", read_table(tmp_path / "runs.tsv"), None, "own").solver) == {name}


def test_markdown_has_the_papers_layout():
    lines = layouts.as_markdown(layout_of("digits", DIGITS)).splitlines()
    assert len(lines) == 4 + 12
    assert lines[2].startswith("| Solver | i:4 o:6 J:5 | i:5 o:7 J:5 |")
    assert lines[4].startswith(f"| GPSR-BB 0 | {DIGITS['error_pct'][0]:.1f} (9.9) | ")
    piano = layouts.as_markdown(layout_of("piano", PIANO)).splitlines()
    assert piano[2].endswith("| Joint 264 atoms | Each piece 88 atoms |")
    assert piano[-1].endswith("(74.4) |  |  |  |")


def test_a_demo_table_says_so_and_a_name_stays_text():
    demo = table_of("digits", RUNS.replace("opl", ODD_NAME), None, "demo")
    text = layouts.as_markdown(layout_of("digits", demo))
    assert "Demo data" in text and "Published" not in text and "(" not in text.split("\n", 1)[1]
    assert r"| \[a\]\_b\|c \& 100% \$x\$ #1 {\\y}^\~\<i\> 0 |" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page(tmp_path):
    shown = [("digits", DIGITS), ("piano", PIANO.replace("hsc", ODD_NAME))]
    floats = "".join(layouts.as_latex(layout_of(*one)) for one in shown)
    document = rf"\documentclass[twocolumn]{{article}}\begin{{document}}{floats}\end{{document}}"
    (tmp_path / "tables.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "tables.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0 and "Overfull" not in run.stdout, run.stdout


def test_agreement_matches_scipy():
    cells = DIGITS.dropna(subset="published_pct")
    row = agreement.agreement_table([paper("digits")], {"digits": DIGITS, "piano": PIANO}).iloc[0]
    gap = np.abs(cells["error_pct"] - cells["published_pct"]).mean()
    correlation = stats.spearmanr(cells["error_pct"], cells["published_pct"]).statistic
    found = row[["cells", "mean_absolute_difference", "rank_correlation"]].tolist()
    assert found == pytest.approx([96, gap, correlation], abs=1e-3)


def test_a_cause_is_given_only_for_a_difference_in_its_own_direction():
    causes = pd.DataFrame(
        [("digits", "lin_pg", "lower", "suspected", "Its line search.")],
        columns=["paper", "solver", "measured_is", "status", "cause"],
    )
    found = agreement.largest_differences(paper("digits"), DIGITS, causes, count=96)
    assert found["cell"][0] == "Lin-PG, constraint 0, inner 4, outer 6, J = 8"
    fits = found["cell"].str.startswith("Lin-PG") & (found["difference"] < 0)
    assert found["status"].tolist() == np.where(fits, "suspected", "unknown").tolist()


def match(table, changes=None, **scope):
    own = planned_run(changes).record()
    return reference.match_cells(
        paper("piano", **scope), (table, PIANO), own, planned_run().record()
    )


def test_the_match_with_the_reference_names_each_cell_past_the_tolerance():
    moved = PIANO.copy()
    moved.loc[[0, 1], "f_pct"] += [1.0, -1.01]
    found = match(moved.head(5))
    assert (found.compared, found.available) == (5, 29)
    assert [cell[0] for cell in found.outside] == ["H-NMF, joint, 176 atoms"]


def test_only_cells_of_the_references_settings_are_compared_with_it():
    moved = PIANO.assign(f_pct=PIANO["f_pct"] + 5 * (PIANO["solver"] == "hit"))
    found = match(moved, {"options": {"hit": {"delta": 0.04}}})
    assert (found.compared, found.outside, found.has_other_options) == (25, (), True)
    assert "piano.comb" in match(PIANO, {"piano": {"comb": {"partials": 5}}}).obstacle
    assert "official" in match(PIANO, edition="official").obstacle
    assert "no reference" in reference.match_cells(paper("piano"), (PIANO, None), {}, None).obstacle


def test_a_greek_letter_in_a_label_is_mathematics_in_latex():
    table = layout_of("piano", PIANO.replace("hsc", "HIT, \N{GREEK SMALL LETTER DELTA} = 0.04"))
    assert r"HIT, $\delta$ = 0.04 &" in layouts.as_latex(table)
