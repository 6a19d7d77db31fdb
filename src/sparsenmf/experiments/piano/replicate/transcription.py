"""The table of transcription on each piano, with intervals over its test pieces."""

from pathlib import Path

import pandas as pd

from sparsenmf.experiments.piano.beyond.protocol import COUNTS
from sparsenmf.files import write_tsv
from sparsenmf.piano.scoring import f_measure
from sparsenmf.pipeline.stamps import Output
from sparsenmf.report.estimates import Estimate, interval, leave_one_out_totals, mean_of_groups

MEAN = "mean"
_PROTOCOL = """\
Piano: transcription on each piano

Every method learns from all the pieces of one corpus, without labels, each tuned and scaled to a \
peak of 1. Only the test pieces are scored. A piece that recurs in several corpora is a test piece \
in all or in none. Offsets include the sustain pedal.

self_trained has the defaults of `sparsenmf transcribe`, whose settings come from the development \
pieces of four MAPS corpora. With the corpus held out, the tracker's networks are \
fitted again on the other corpora, and the remaining settings stay. ENSTDkCl and ENSTDkAm are one \
piano. hit has {atoms} atoms, and its threshold or confidence is chosen on each corpus's own \
development pieces. Its tracker keeps the weights that were fitted for self_trained.

F is pooled over a corpus's pieces, and each 95% interval is a jackknife over them. The mean is \
over the corpora. A note is right if it has the pitch and starts within 50 ms. For the aligned \
note F, each piece's labels are first moved by the median lag of that method's notes. For \
note_end, a note must also end within 50 ms, or within 20% of its true length.
"""


def summarise(counts: pd.DataFrame) -> pd.DataFrame:
    """``counts`` has a row for each corpus, method and test piece."""
    rows = []
    for method, own in counts.groupby("method", sort=False):
        corpora = dict(list(own.groupby("corpus", sort=False)))
        pieces = {name: list(part["piece"]) for name, part in corpora.items()}
        columns: dict[str, dict[str, Estimate]] = {}
        for measure, names in COUNTS.items():
            totals = (leave_one_out_totals(part[names].to_numpy()) for part in corpora.values())
            scores = dict(zip(corpora, map(f_measure, totals), strict=True))
            columns[measure] = scores | {MEAN: mean_of_groups(scores, pieces)}
        for corpus, names in (pieces | {MEAN: list(set(own["piece"]))}).items():
            row = {"corpus": corpus, "method": method, "pieces": len(names)}
            for measure, scores in columns.items():
                headings = (f"{measure}_{part}_pct" for part in ("f", "low", "high"))
                row |= zip(headings, (scores[corpus][0], *interval(scores[corpus])), strict=True)
            rows.append(row)
    return pd.DataFrame(rows).round(1)


def tabulate(
    scores: list[Path], table: Output, protocol: Output, rows: list[dict], atoms: int
) -> None:
    counts = pd.concat(
        pd.read_csv(path, sep="\t", converters={"piece": str}).assign(**labels)
        for path, labels in zip(scores, rows, strict=True)
    )
    write_tsv(summarise(counts[counts["is_test"]]), table)
    protocol.write_text(_PROTOCOL.format(atoms=atoms), encoding="utf-8")
