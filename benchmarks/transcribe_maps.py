"""Run `sparsenmf transcribe` on whole MAPS pieces, and print its scores, time and peak memory.

    python benchmarks/transcribe_maps.py MIRROR [--piece NAME] [--runs joint single]

MIRROR is a folder laid out like the manifest. Scores pool the counts of all pieces. Every third
piece in name order, from the first, served to choose settings; `test` rows leave those out.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sparsenmf.data.audio import check_audio
from sparsenmf.data.notes import read_notes
from sparsenmf.piano.comparison import frame_counts, note_counts
from sparsenmf.piano.scoring import f_measure


def transcribe(pieces: list[Path], out: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB of the command."""
    command = [sys.executable, "-m", "sparsenmf", "transcribe", *map(str, pieces), "--out", out]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    process = os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet)
    _, status, usage = os.wait4(process, 0)
    if status:
        sys.exit("sparsenmf transcribe failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def scores(pieces: list[Path], out: str) -> np.ndarray:
    """Pooled frame F and note-onset F."""
    counts = []
    for piece in pieces:
        pair = read_notes(piece.with_suffix(".tsv")), read_notes(Path(out, f"{piece.stem}.tsv"))
        counts.append([frame_counts(*pair), note_counts(*pair)])
    return f_measure(np.sum(counts, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--piece", default="bk_xmas4", help="the piece to transcribe alone")
    parser.add_argument("--runs", nargs="+", choices=("joint", "single"))
    arguments = parser.parse_args()
    pieces = sorted(arguments.mirror.glob("maps/MAPS_MUS-*.flac"))
    single = [piece for piece in pieces if f"-{arguments.piece}_ENSTDkCl" in piece.name]
    if not single:
        parser.error(f"{arguments.mirror / 'maps'} holds no piece {arguments.piece}")
    test = [piece for index, piece in enumerate(pieces) if index % 3]
    runs = {
        "joint": (pieces, {"all": pieces, "test": test, arguments.piece: single}),
        "single": (single, {arguments.piece: single}),
    }

    print("run\tminutes\twall_s\tcpu_s\tpeak_mb\tscored\tpieces\tframe_f\tnote_f")
    for run in arguments.runs or runs:
        heard, subsets = runs[run]
        minutes = sum(check_audio(piece).seconds for piece in heard) / 60
        with TemporaryDirectory() as out:
            cost = "\t".join(f"{value:.0f}" for value in transcribe(heard, out))
            for name, scored in subsets.items():
                frame, note = scores(scored, out)
                print(
                    f"{run}\t{minutes:.1f}\t{cost}\t{name}\t{len(scored)}\t{frame:.1f}\t{note:.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
