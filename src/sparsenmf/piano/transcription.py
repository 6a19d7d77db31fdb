"""From audio files to notes: what any method needs around it, whatever the recordings are like."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparsenmf import erb
from sparsenmf.core.devices import check_device, checked_device
from sparsenmf.data.notes import Notes
from sparsenmf.errors import InputError
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano import method
from sparsenmf.piano.erbt import FLOOR, erbt_file
from sparsenmf.piano.method import Atoms, Learner, Report
from sparsenmf.piano.survey import survey
from sparsenmf.piano.tones import tonal_frames
from sparsenmf.solvers import find_solver

# A piano has little above 7.8 kHz, and there MP3 and OGG files stop at differing heights.
_BINS = erb.bin_count(16_000)
_FEWEST_BINS = erb.bin_count(8_000)
_RUMBLE_BINS = 8  # under 20 Hz


class Recording(NamedTuple):
    spectrogram: np.ndarray  # as if tuned to A = 440 Hz, with a peak of 1
    tuning: float
    is_silent: bool
    doubts: list[str]  # why its notes may be wrong


def listen(path: Path, tuning: float | None = None) -> Recording:
    """A file's spectrogram at the given tuning, or else at its own."""
    found = survey(path)
    doubts = found.doubts(is_tuning_given=bool(tuning))
    tuning = tuning or found.tuning
    spectrogram, _ = erbt_file(path, bins=_BINS, tuning=tuning)
    spectrogram[:_RUMBLE_BINS] = FLOOR
    is_silent = not tonal_frames(spectrogram).any()
    if not is_silent:
        spectrogram /= spectrogram.max()
    return Recording(spectrogram, tuning, is_silent, [] if is_silent else doubts)


def learner_on(device: str) -> Learner:
    check_device(checked_device(device), find_solver("supervised"))
    return Learner(device=device)


def learn_atoms(
    recordings: Sequence[Recording], seed: int, report: Report, learner: Learner
) -> Atoms | None:
    """Atoms of all the recordings together, on the bins that they share; None if all are silent."""
    spectrograms = [recording.spectrogram for recording in recordings if not recording.is_silent]
    if not spectrograms:
        return None
    bins = min(map(len, spectrograms))
    return method.learn([spectrogram[:bins] for spectrogram in spectrograms], seed, report, learner)


def transcribe(
    recording: Recording, atoms: Atoms | None, confidence: float, report: Report, learner: Learner
) -> Notes:
    if recording.is_silent or atoms is None:
        return Notes.from_rows([])
    bins = min(len(recording.spectrogram), len(atoms.dictionary))
    shared = atoms._replace(dictionary=atoms.dictionary[:bins])
    return method.find_notes(recording.spectrogram[:bins], shared, confidence, report, learner)


def save_atoms(atoms: Atoms | None, path: Path) -> int:
    """Return how many were saved."""
    if atoms is None:
        raise InputError(
            "The audio holds no tones, so there are no atoms to save. Give a recording with "
            "notes, or save no dictionary."
        )
    save_arrays(path, **atoms._asdict())
    return len(atoms.pitches)


def load_atoms(path: Path) -> Atoms:
    arrays = load_arrays(path)
    dictionary, pitches = (arrays.get(name, np.empty(0)) for name in ("dictionary", "pitches"))
    is_usable = (
        dictionary.dtype.kind == "f"
        and pitches.dtype.kind in "iu"
        and dictionary.ndim == 2
        and pitches.shape == dictionary.shape[1:]
        and _FEWEST_BINS <= len(dictionary) <= erb.BINS
        and np.all(np.isfinite(dictionary) & (dictionary >= 0))
        and dictionary[:_FEWEST_BINS, np.isin(pitches, erb.KEYS)].any()
    )
    if not is_usable:
        raise InputError(
            f"{path} holds no piano atoms with their pitches. Give a file written by "
            "'sparsenmf transcribe --save-dictionary'."
        )
    return Atoms(dictionary, pitches)
