"""The jobs that only `beyond` has: altered audio, self-training, and scoring by a detector."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from sparsenmf import erb
from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.experiments.piano.beyond.protocol import PAPER_RULE, score, tracked
from sparsenmf.experiments.piano.parts import save_matrix
from sparsenmf.files import load_arrays, save_arrays, write_tsv
from sparsenmf.piano.tracking import Tracker
from sparsenmf.pipeline.stamps import Output

_BINS = erb.bin_count(16_000)  # all that `sparsenmf transcribe` listens to
_DETECTORS = {
    "threshold": PAPER_RULE,
    "tracker": tracked(Tracker()),
    "fixed_tracker": tracked(Tracker(), [Tracker.strike_db]),
    "no_damper": tracked(Tracker(damping_db=1e3)),
    "no_loudness": tracked(Tracker(follow=0), range(-40, -21, 2)),
    "no_pedal": tracked(Tracker(pedal=False)),
    "no_overtones": tracked(Tracker(overtone_db=-np.inf)),
}


def alter(
    audio: list[Path],
    labels: list[Path],
    matrix: Output,
    truth: Output,
    pieces: list[str],
    seconds: float | None,
    version: str,
) -> None:
    """The matrix and truth of altered recordings, as `sparsenmf transcribe` would hear them."""
    import soundfile

    from sparsenmf.data.audio import read_audio
    from sparsenmf.experiments.piano.beyond.versions import VERSIONS, Take
    from sparsenmf.experiments.piano.truth import save_truth
    from sparsenmf.piano.transcription import listen

    played, spectrograms = [], []
    with TemporaryDirectory() as folder:
        altered = Path(folder, "altered.wav")
        for path, notes in zip(audio, map(read_notes, labels), strict=True):
            take = VERSIONS[version](Take(*read_audio(path, seconds), notes))
            soundfile.write(altered, take.audio.T, take.rate, "FLOAT")
            spectrograms.append(listen(altered).spectrogram)
            played.append(take.notes)
    save_matrix(matrix, spectrograms, pieces)
    save_truth(truth, played, matrix)


def self_train(matrix: Path, salience: Output, learner: str, seed: int) -> None:
    """``learner`` is "full" for the method itself, or else names the step to leave out."""
    from sparsenmf.piano.self_training import Learner

    method = {
        "untrained": Learner(rounds=0),
        "no_noise_atoms": Learner(noise_atoms=False),
        "no_compression": Learner(exponent=1),
        "no_inharmonicity": Learner(stiff=False),
        "unwary": Learner(teacher=Tracker()),
    }.get(learner, Learner())
    stored = load_arrays(matrix, "data", "bounds")
    pieces = [
        each / each.max() for each in np.hsplit(stored["data"][:_BINS], stored["bounds"][1:-1])
    ]
    saliences = []
    for group in [[piece] for piece in pieces] if learner == "alone" else [pieces]:
        atoms = method.learn(group, seed, lambda _: None)
        saliences += [method.salience(piece, atoms, lambda _: None) for piece in group]
    save_arrays(salience, salience=np.hstack(saliences), final_cost=np.nan)


def detect(salience: Path, truth: Path, scores: Output, detector: str) -> None:
    stored = load_arrays(salience, "salience", "final_cost")
    known = load_arrays(truth, "notes", "bounds", "pieces")
    played = {
        str(name): Notes.from_rows(known["notes"][known["notes"][:, 0] == piece, 1:])
        for piece, name in enumerate(known["pieces"])
    }
    found = score(
        np.hsplit(stored["salience"], known["bounds"][1:-1]), played, _DETECTORS[detector]
    )
    print(found)
    write_tsv(pd.DataFrame([found._asdict() | {"final_cost": float(stored["final_cost"])}]), scores)
