"""The README's figures, and the verdicts in docs/replication.md, are those of the stored tables."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support.reporting import paper

from sparsenmf.report.estimates import Cells
from sparsenmf.report.names import counted, listed

ROOT = Path(__file__).resolve().parents[1]
README = " ".join((ROOT / "README.md").read_text("utf-8").split())


def stored(name, folder="results/reference/tables"):
    return pd.read_csv(ROOT / folder / f"{name}.tsv", sep="\t")


def tally(verdicts):
    held, failed, still_open = (
        sum(verdicts == each) for each in ("holds", "fails", "inconclusive")
    )
    are = "is" if still_open == 1 else "are"
    return f"{held} hold, {failed} fail{'s' * (failed == 1)} and {still_open} {are} inconclusive"


def beside_published(rows, column):
    cells = [f"{row[column]:.1f} ({row.published_pct:.1f})" for _, row in rows.iterrows()]
    return f"{cells[0]} |" if cells else "|"


def running_time():
    usage = json.loads((ROOT / "results/reference/usage.json").read_bytes())
    machine = json.loads((ROOT / "results/reference/run.json").read_bytes())["machine"]
    yield f"On {min(usage['cores'], machine['cores'])} cores"
    yield f"the reproduction {usage['wall_s'] / 60:.0f}."


def main_findings():
    for name in ("digits", "piano"):
        owner = paper(name)
        main = stored("claims").set_index("number").loc[owner.main_claim]
        cells = stored(name).set_index(owner.keys)
        theirs, ours = (
            owner.finding(Cells.of_points(cells[column].to_dict()))
            for column in ("published_pct", owner.score)
        )
        assert main.verdict == "holds"  # as the README says of both
        flipped = stored("sensitivity").query("flips and number == @owner.main_claim").verdict
        assert set(flipped) <= {"inconclusive"}
        doubt = f", but {len(flipped)} variants leave it inconclusive" if len(flipped) else ""
        yield f"claim {owner.main_claim}: **{main.verdict}**{doubt} | {theirs} | {ours} |"


def claims():
    table = stored("claims")
    timed, others = table[table.timed].verdict, table[~table.timed].verdict
    yield f"{len(others)} claims on results: **{tally(others)}**"
    yield f"{len(timed)} claims on time concern the authors' code, and we time ours: {tally(timed)}"
    held = table[table.verdict == "holds"]
    yield f"Of those that hold, {listed(held[held.borderline].number)} are borderline"
    flipping = held[held.flips > 0].itertuples()
    flips = (f"{row.number} (under {counted(int(row.flips), 'variant')})" for row in flipping)
    yield f"unstated flip {listed(flips)}."
    pooled = stored("replication").query("corpus == 'pooled' and remark.isna()")
    yield f"Of the {len(pooled)} piano claims that can be pooled over all four, "
    yield f"**{tally(pooled.verdict)}**, with {pooled.borderline.sum()} of the verdicts borderline"
    hit = stored("replication_cells").query("solver == 'hit' and atoms == 264").f_pct
    yield f"`hit` at 264 atoms scores from {hit.min():.1f} to {hit.max():.1f}"


def digits():
    shown = stored("digits").query("inner == 5 and outer == 7 and per_digit == 5")
    for solver, rows in shown.groupby("solver"):
        cells = [beside_published(rows[rows.constraint == each], "error_pct") for each in (0, 2)]
        yield " ".join([f"| `{solver}` |", *cells])
    raw = stored("digits_controls").set_index("control").error_pct["raw_pixels"]
    yield f"with no NMF, errs on {raw:.1f}%"


def piano():
    table = stored("piano")
    for solver in ("hellinger", "nmf_l0", "hsc", "hit", "harmonic", "supervised"):
        rows = table[table.solver == solver]
        columns = [("joint", 88), ("joint", 264), ("piece", 88)]
        chosen = [rows[(rows.scope == scope) & (rows.atoms == atoms)] for scope, atoms in columns]
        yield " ".join([f"| `{solver}` |", *(beside_published(one, "f_pct") for one in chosen)])


def transcription():
    table = pd.concat([stored("transcription"), stored("transcribe_peers", "benchmarks/results")])
    labels = {
        "self_trained": "`sparsenmf transcribe`",
        "hit + tracker": "`hit`, with the same note tracker",
        "basic-pitch": "basic-pitch, a small trained network",
    }
    for method, label in labels.items():
        rows = table[table.method == method].set_index("corpus")
        mean, corpora, cells = rows.loc["mean"], rows.drop("mean"), [label]
        for measure in ("frame", "note"):
            score, low, high = (mean[f"{measure}_{part}_pct"] for part in ("f", "low", "high"))
            each = corpora[f"{measure}_f_pct"]
            cells += [f"{score} ({low} to {high})", f"{each.min()} to {each.max()}"]
        yield " | ".join(cells)
        yield f"of {mean.pieces} test pieces"


def standard_split():
    table = stored("beyond_digits_standard").set_index("method")
    ours, error = table.loc["pooled_nmf_parts"], table.error_pct
    yield f"**{ours.error_pct:.2f}%** ({ours.error_low_pct:.2f} to {ours.error_high_pct:.2f})"
    yield f"Raw pixels err on {error['raw_pixels']:.2f}%"
    yield f"preprocessing alone on {error['straightened_pixels']:.2f}%"
    yield f"Random parts err on {error['pooled_random_parts']:.2f}%"


def speed():
    table = stored("speed", "benchmarks/results")

    def times(part, work):
        return table[(table.table == part) & table.work.str.contains(work)].figure

    def span(ratios, digits=0):
        ends = dict.fromkeys(f"{end:.{digits}f}" for end in (ratios.min(), ratios.max()))
        return " to ".join(ends)

    yield f"is {span(times('costs', 'CBCL'))} times as fast on faces"
    yield f", {span(times('costs', 'Piano'))} times on a spectrogram"
    yield f"and {span(times('costs', 'Classic|Samson'))} times at ranks 3 and 4"
    yield f"word counts it is {span(times('costs', 'TDT2'))} times as fast"
    yield "fit then takes " + span(1 / times("defaults", r"rank \d+$"), 1) + " times as long"
    yield f"`kl` is {span(times('iterations', '^`kl` on TDT2'))} times as fast on sparse data"
    for atoms in (88, 264):
        ratio = times("iterations", f"^`kl`, {atoms} atoms").item()
        pace = f"{ratio:.3g} times as fast" if ratio >= 1 else f"{1 / ratio:.3g} times as slow"
        yield f"{pace} with {atoms} atoms"


def contest():
    folder = "results/reference/compare"
    places = stored("ranking", folder).set_index("solver").mean_place
    yield f"`{places.idxmin()}` has the best mean place on the error: {places.min():.1f}"
    yield f"against {places['sklearn_cd']:.1f} for scikit-learn's default"
    cells = stored("leaderboard", folder).query("dataset == 'classic' and metric == 'accuracy'")
    accuracy = cells.set_index("solver")["mean"]
    yield f"accuracy of {accuracy['sklearn_cd']:.2f} against {accuracy['hals_search']:.2f}"


@pytest.mark.parametrize(
    "phrases",
    [
        running_time,
        main_findings,
        claims,
        digits,
        piano,
        transcription,
        standard_split,
        speed,
        contest,
    ],
)
def test_the_readme_gives_the_stored_figures(phrases):
    expected = list(phrases())
    assert expected
    assert [phrase for phrase in expected if phrase not in README] == []


def test_the_table_of_four_pianos_gives_the_stored_verdicts():
    text = (ROOT / "docs/replication.md").read_text("utf-8").replace("**", "")
    shown = dict(re.findall(r"^\| (\d+[ab]?)\. [^|]+\| (.*) \|[^|]*\|$", text, re.MULTILINE))
    flips, expected = stored("claims").set_index("number").flips, {}
    for number, rows in stored("replication").groupby("number"):
        if rows.remark.isna().all():
            verdicts = rows.verdict.replace("inconclusive", "open")
            cells = list(verdicts + rows.borderline.map({True: "\N{DAGGER}", False: ""}))
            cells[0] += f" (flips: {flips[number]:.0f})" if flips[number] else ""
            expected[number] = " | ".join(cells)
    assert expected and shown == expected
