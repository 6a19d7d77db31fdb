"""Score basic-pitch, with its defaults, on the test pieces of tables/transcription.tsv.

    pip install --no-deps basic-pitch==0.4.0 && pip install onnxruntime pretty_midi resampy
    python benchmarks/transcribe_peers.py MIRROR > benchmarks/results/transcribe_peers.tsv

MIRROR is a folder laid out like the manifest. basic-pitch's wheel holds its ONNX model.
"""

import argparse
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import soundfile

from sparsenmf.data.audio import read_audio
from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.experiments.piano.beyond.protocol import Piece, count
from sparsenmf.experiments.piano.recordings import MAPS_CORPORA
from sparsenmf.experiments.piano.replicate.plan import development_pieces
from sparsenmf.experiments.piano.replicate.transcription import summarise
from sparsenmf.piano.erbt import frame_count
from sparsenmf.piano.strikes import Saliences

SECONDS = 30


def basic_pitch(recording: Path) -> Notes:
    from basic_pitch.inference import predict

    audio, rate = read_audio(recording, SECONDS)
    with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        soundfile.write(excerpt := Path(folder, "excerpt.wav"), audio.T, rate, "FLOAT")
        *_, events = predict(excerpt)
    return Notes.from_rows([(*event[:3], 1) for event in events])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mirror", type=Path)
    mirror = parser.parse_args().mirror
    recordings: dict[str, dict[str, Path]] = defaultdict(dict)
    for corpus in MAPS_CORPORA:
        for path in sorted(mirror.rglob(f"MAPS_MUS-*_{corpus}.flac")):
            recordings[corpus][path.stem.removeprefix("MAPS_MUS-").rpartition("_")[0]] = path
    if len(recordings) < len(MAPS_CORPORA):
        parser.error(f"{mirror} lacks a corpus. `snakemake transcription` fetches them into data/.")
    development, rows = development_pieces(recordings.values()), []
    no_salience = Saliences(*np.empty((2, 0, frame_count(SECONDS))))  # only its length is read
    for corpus, pieces in recordings.items():
        for name, path in ((n, path) for n, path in pieces.items() if n not in development):
            played = [
                row for row in read_notes(path.with_suffix(".tsv")).rows() if row[0] < SECONDS
            ]
            counts = count(Piece(no_salience, Notes.from_rows(played)), basic_pitch(path))
            rows.append({"corpus": corpus, "method": "basic-pitch", "piece": name} | counts)
    summarise(pd.DataFrame(rows)).to_csv(sys.stdout, sep="\t", index=False)


if __name__ == "__main__":
    main()
