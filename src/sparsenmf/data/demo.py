"""Stand-in data for the demo: scikit-learn's small digits and a synthesised piano."""

from pathlib import Path

import numpy as np
import soundfile

from sparsenmf.data.notes import Notes, write_notes
from sparsenmf.erb import KEYS
from sparsenmf.files import atomic_path

RATE = 16_000

_PARTIALS = 12
_RELEASE_SECONDS = 0.04
_MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


def demo_digits() -> tuple[np.ndarray, np.ndarray]:
    """The 1,797 images of 8 x 8 pixels that ship with scikit-learn, in [0, 1], and their digits."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    return (digits.images / 16).astype(np.float32), digits.target


def write_demo_piano(folder: str | Path, pieces: int, seconds: float, seed: int) -> None:
    """Write ``demo_01.flac`` and ``demo_01.tsv`` onwards, and every key alone as ``scale``."""
    scale = [(0.1 + 0.2 * step, 0.25 + 0.2 * step, key, 80) for step, key in enumerate(KEYS)]
    recordings = {"scale": (Notes.from_rows(scale), 0.2 * len(KEYS) + 0.1)}
    for piece in range(1, pieces + 1):
        notes = compose(seconds, np.random.default_rng([seed, piece]))
        recordings[f"demo_{piece:02d}"] = notes, seconds
    for name, (notes, length) in recordings.items():
        with atomic_path(Path(folder) / f"{name}.flac") as partial:
            soundfile.write(partial, synthesise(notes, length), RATE)
        write_notes(notes, Path(folder) / f"{name}.tsv")


def compose(seconds: float, random: np.random.Generator) -> Notes:
    """Three voices that wander through one major key, each in its own register and pace."""
    tonic = random.integers(12)
    scale = KEYS[np.isin((KEYS - tonic) % 12, _MAJOR_SCALE)]
    rows = []
    for low, high, beat in ((40, 54, 0.8), (54, 67, 0.5), (67, 85, 0.25)):
        keys = scale[(scale >= low) & (scale < high)]
        step = random.integers(len(keys))
        onset = random.uniform(0.05, 0.3)
        while onset < seconds - 0.2:
            length = beat * random.choice([1, 1, 2])
            step = (step + random.choice([-2, -1, 1, 2])) % len(keys)
            offset = min(onset + 0.9 * length, seconds - 0.05)
            rows.append((onset, offset, keys[step], random.integers(55, 100)))
            onset += length
    return Notes.from_rows(rows)


def synthesise(notes: Notes, seconds: float, rate: int = RATE, tuning: float = 440.0) -> np.ndarray:
    """Mono audio of stiff strings whose upper partials fade first, over faint noise."""
    audio = np.random.default_rng(0).normal(0, 1e-4, round(seconds * rate))
    for onset, offset, pitch, velocity in notes.rows():
        span = audio[round(onset * rate) : round((offset + _RELEASE_SECONDS) * rate)]
        time = np.arange(len(span), dtype=np.float32) / rate
        ranks = np.arange(1, _PARTIALS + 1)
        stiffness = 3e-4 * 2 ** ((pitch - 60) / 10)
        hertz = tuning * 2 ** ((pitch - 69) / 12) * ranks * np.sqrt(1 + stiffness * (ranks**2 - 1))
        # Each key has a timbre of its own, the same in every piece.
        levels = np.random.default_rng(pitch).uniform(0.6, 1, _PARTIALS) / ranks**1.2
        decays = 0.8 + hertz / 1000
        partials = np.column_stack([levels, hertz, decays])[hertz < 0.48 * rate].tolist()
        tone = sum(
            level * np.exp(-decay * time) * np.sin(2 * np.pi * frequency * time)
            for level, frequency, decay in partials
        )
        attack = time / 0.004
        release = 1 - (time - (offset - onset)) / _RELEASE_SECONDS
        span += 0.2 * (velocity / 127) ** 2 * np.minimum(attack, release).clip(0, 1) * tone
    return audio.astype(np.float32)
