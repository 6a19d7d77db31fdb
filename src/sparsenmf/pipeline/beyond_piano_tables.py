"""Gather the piano scores into the three tables of the `beyond` target, each with its protocol."""

from pathlib import Path

import pandas as pd

from sparsenmf.beyond import piano_versions
from sparsenmf.beyond.piano_protocol import split
from sparsenmf.files import atomic_path, write_tsv

_COMPARISON = """\
Piano: transcription without labels

self_trained starts from the spectra of stiff strings, relearns them from the notes that it \
finds, and tracks each note from hammer to damper. It uses no labels, isolated notes or \
pretrained model. The other methods learn {atoms} atoms jointly, except supervised, which has one \
a key from isolated notes. They use the paper's threshold, or that same tracker (+ tracker).

In name order every third piece from the first is for development ({development}), and the \
others are for testing ({test}). Learning hears all the audio. Each row's threshold is chosen on \
the development pieces, and so were the other settings of self_trained, on the compact edition. \
Those of the tracker were not chosen again for the other dictionaries.

F is by frame, pooled over pieces, and offsets include the sustain pedal. note_f_test_pct asks \
for the pitch and an onset within 50 ms; under the paper's threshold a note is a run of frames. \
Figures are means over the seeds ({seeds}), and spread_pct is the highest test F less the lowest. \
A seed only stirs the starting activations of self_trained, and supervised has none. final_cost \
is the solver's own cost after its last iteration: equation 4 for hit and hit_monotone.
"""
_ABLATION = """\
Piano: what each step contributes

Each row changes one thing in self_trained, at the first seed, and chooses the threshold again on \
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
that version's development pieces.
"""


def compare(
    scores: list[Path], table: Path, protocol: Path, roles: list[str], pieces: list[str], atoms: int
) -> None:
    """``roles`` has the role of each file's first row."""
    frames = []
    for path, role in zip(scores, roles, strict=True):
        frame = _read(path).assign(role=role)
        if role == "paper":
            frame.loc[1:, "role"] = "candidate"  # the tracker is in neither paper
        frames.append(frame)
    methods = pd.concat(frames).groupby(["method", "role"], sort=False)
    means, test_f = methods.mean(), methods["f_test_pct"]
    means.insert(1, "spread_pct", test_f.max() - test_f.min())
    development, test = map(len, split(pieces))
    text = _COMPARISON.format(
        atoms=atoms, development=development, test=test, seeds=methods.size().max()
    )
    _publish(means.reset_index(), table, text, protocol)


def ablation(scores: Path, table: Path, protocol: Path) -> None:
    frame = _read(scores).rename(columns={"method": "change"})
    frame.insert(2, "change_pct", frame["f_test_pct"] - frame["f_test_pct"][0])
    _publish(frame, table, _ABLATION, protocol)


def robustness(
    originals: list[Path],
    scores: list[Path],
    table: Path,
    protocol: Path,
    versions: list[str],
    atoms: int,
) -> None:
    frames = {"original": pd.concat(_read(path)[:1] for path in originals).dropna(axis=1)}
    frames |= dict(zip(versions, map(_read, scores), strict=True))
    text = _ROBUSTNESS.format(
        rate=piano_versions.LOW_RATE,
        tail=piano_versions.REVERBERATION_SECONDS,
        cents=-piano_versions.DETUNING_CENTS,
        atoms=atoms,
    )
    _publish(pd.concat(frames, names=["version"]).reset_index("version"), table, text, protocol)


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t")


def _publish(frame: pd.DataFrame, table: Path, text: str, protocol: Path) -> None:
    write_tsv(frame.round(1), table)
    with atomic_path(protocol) as partial:
        partial.write_text(text, encoding="utf-8")
