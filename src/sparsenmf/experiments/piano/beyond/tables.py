"""Gather the piano scores into the three tables of the `beyond` target, each with its protocol."""

from pathlib import Path

import pandas as pd

from sparsenmf.experiments.piano.beyond import versions
from sparsenmf.experiments.piano.beyond.protocol import COUNTS
from sparsenmf.files import write_tsv
from sparsenmf.piano.scoring import f_measure
from sparsenmf.pipeline.stamps import Output

_COMPARISON = """\
Piano: transcription without labels

self_trained starts from the spectra of stiff strings, relearns them from the notes that it \
finds, and tracks each note from hammer to damper. It uses no labels, isolated notes or \
pretrained model. The other methods learn {atoms} atoms jointly, except supervised, which has one \
a key from isolated notes. They use the paper's threshold, or that same tracker (+ tracker).

In name order every third piece from the first is for development ({development}), and the \
others are for testing ({test}). Learning hears all the audio, each piece tuned and scaled to a \
peak of 1. Each row's threshold or confidence is chosen on the development pieces. The tracker's \
other settings come from four MAPS corpora, and were not chosen again for other dictionaries.

F is by frame, pooled over pieces, and offsets include the sustain pedal. note_f_test_pct asks \
for the pitch and an onset within 50 ms; under the paper's threshold a note is a run of frames. \
Figures are means over the seeds ({seeds}), and spread_pct is the highest test F less the lowest. \
A seed only stirs the starting activations of self_trained, and supervised has none. final_cost \
is equation 4 after the last iteration, for the solvers that lower it with hit's delta.
"""
_ABLATION = """\
Piano: what each step contributes

Each row changes one thing in self_trained, at the first seed, and chooses the confidence again on \
the development pieces. change_pct is what that does to the frame F on the test pieces. Choose \
settings by f_development_pct alone.
"""
_ROBUSTNESS = """\
Piano: another rate, room, tuning and instrument

The same excerpts, resampled to {rate:,} Hz; with a reverberant tail of {tail} s as strong as the \
direct sound; played slower, so {cents} cents flat; and played on the demo's synthesised piano. \
Both methods learn afresh from each version, at the first seed, from the same spectrograms, whose \
tuning is estimated from the audio. The original rows are the comparison's first seed.

Scores are on the test pieces. On altered audio self_trained keeps every setting of `sparsenmf \
transcribe`, while hit ({atoms} atoms, the paper's threshold) has its threshold chosen again on \
that version's development pieces. The tracker was fitted to development pieces in other rooms and \
on the demo's piano too, so neither kind of sound is new to it.
"""


def compare(
    scores: list[Path],
    table: Output,
    protocol: Output,
    rows: list[dict],
    atoms: int,
) -> None:
    frame = _gathered(scores, rows)
    frame["final_cost"] = frame["final_cost"].where(frame.pop("has_cost").eq(True))
    methods = frame.groupby(["method", "role"], sort=False)
    means, test_f = methods.mean(), methods["f_test_pct"]
    means.insert(1, "spread_pct", test_f.max() - test_f.min())
    is_test = pd.read_csv(scores[0], sep="\t")["is_test"]
    development, test = sum(~is_test), sum(is_test)
    text = _COMPARISON.format(
        atoms=atoms, development=development, test=test, seeds=methods.size().max()
    )
    _publish(means.reset_index(), table, text, protocol)


def ablation(scores: list[Path], table: Output, protocol: Output, rows: list[dict]) -> None:
    frame = _gathered(scores, rows).drop(columns="final_cost")
    frame.insert(2, "change_pct", frame["f_test_pct"] - frame["f_test_pct"][0])
    _publish(frame, table, _ABLATION, protocol)


def robustness(
    scores: list[Path], table: Output, protocol: Output, rows: list[dict], atoms: int
) -> None:
    text = _ROBUSTNESS.format(
        rate=versions.LOW_RATE,
        tail=versions.REVERBERATION_SECONDS,
        cents=-versions.DETUNING_CENTS,
        atoms=atoms,
    )
    _publish(_gathered(scores, rows).drop(columns="final_cost"), table, text, protocol)


def _pooled(path: Path) -> dict[str, float]:
    pieces = pd.read_csv(path, sep="\t")
    test, development = pieces[pieces["is_test"]], pieces[~pieces["is_test"]]
    counts = {
        "f_test_pct": test[COUNTS["frame"]],
        "f_development_pct": development[COUNTS["frame"]],
        "note_f_test_pct": test[COUNTS["note"]],
    }
    same = pieces.iloc[0].reindex(["threshold_db", "confidence", "final_cost"]).astype(float)
    return {name: float(f_measure(each.sum())) for name, each in counts.items()} | dict(same)


def _gathered(scores: list[Path], rows: list[dict]) -> pd.DataFrame:
    """A row for each file, after its labels."""
    return pd.DataFrame(rows).join(pd.DataFrame(map(_pooled, scores)))


def _publish(frame: pd.DataFrame, table: Path, text: str, protocol: Path) -> None:
    write_tsv(frame.round(1), table)
    protocol.write_text(text, encoding="utf-8")
