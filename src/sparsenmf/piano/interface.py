"""`sparsenmf.transcribe` and `sparsenmf.score`: the two commands, for files or arrays."""

import os
import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, overload

import numpy as np
import pandas as pd
import soundfile

from sparsenmf.data.notes import Notes, read_notes
from sparsenmf.errors import InputError
from sparsenmf.piano import transcription
from sparsenmf.piano.comparison import all_counts
from sparsenmf.piano.erbt import checked_audio
from sparsenmf.piano.limits import (
    CONFIDENCE,
    CONFIDENCES,
    RATES,
    TEMPOS,
    TUNINGS,
    check_recordings,
)
from sparsenmf.piano.tempo import with_beat

File = str | os.PathLike[str]
Audio = File | np.ndarray


@overload
def transcribe(audio: Audio, rate: int | None = None, **options: Any) -> Notes: ...
@overload
def transcribe(audio: Sequence[Audio], rate: int | None = None, **options: Any) -> list[Notes]: ...
def transcribe(  # type: ignore[misc]
    audio: Audio | Sequence[Audio],
    rate: int | None = None,
    *,
    confidence: float = CONFIDENCE,
    tuning: float | None = None,
    dictionary: File | None = None,
    save_dictionary: File | None = None,
    seed: int = 0,
    device: str = "cpu",
    tempo: float | None = None,
) -> Notes | list[Notes]:
    """Transcribe solo piano, with atoms learnt from the recordings themselves.

    Parameters
    ----------
    audio
        A file, an array shaped ``(samples,)`` or ``(channels, samples)``, or a list of these.
        The recordings of a list should be of one piano, since they share their atoms.
    rate
        The sample rate of arrays, in Hz.
    confidence
        The least chance that makes a strike a note. Lower finds more notes, and more false ones.
    tuning
        A4 in Hz. By default it is estimated for each recording.
    dictionary, save_dictionary
        A file of atoms to use in place of learning, and one in which to keep the learnt atoms.
    seed
        Stirs the start of learning.
    device
        As in ``factorize``.
    tempo
        Beats a minute, for the bars of a MIDI file. By default it is found for each recording.

    Returns
    -------
    Notes, or a list of them for a list
        With the arrays ``onsets``, ``offsets`` (seconds), ``pitches`` and ``velocities`` (MIDI),
        the ``tempo``, the ``first_beat`` in seconds, and ``save(path)``, which writes MIDI or a
        note list.

    Warns
    -----
    UserWarning
        If a recording is clipped, does not sound like a piano, or may be a semitone out.
    """
    _check_number("confidence", confidence, CONFIDENCES)
    if tuning is not None:
        _check_number("tuning", tuning, TUNINGS)
    if tempo is not None:
        _check_number("tempo", tempo, TEMPOS)
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed is {seed!r}. Give a whole number from 0.")
    if dictionary and save_dictionary:
        raise InputError("With dictionary nothing is learnt. Leave out save_dictionary.")
    learner = transcription.learner_on(device)
    atoms = transcription.load_atoms(Path(dictionary)) if dictionary else None
    is_one = isinstance(audio, str | os.PathLike | np.ndarray) or not hasattr(audio, "__iter__")
    given: Any = [audio] if is_one else audio
    with TemporaryDirectory() as folder:
        paths = [_as_file(each, rate, Path(folder, f"{n}.wav")) for n, each in enumerate(given)]
        if save_dictionary:
            _check_target(Path(save_dictionary), paths)
        check_recordings(paths)
        recordings = [transcription.listen(path, tuning) for path in paths]
    for number, (path, recording) in enumerate(zip(paths, recordings, strict=True)):
        name = f"Array {number}" if path.parent == Path(folder) else path
        for doubt in recording.doubts:
            warnings.warn(f"{name}: {doubt}", stacklevel=2)
    atoms = atoms or transcription.learn_atoms(recordings, seed, _quiet, learner)
    if save_dictionary:
        transcription.save_atoms(atoms, Path(save_dictionary))
    found = [
        transcription.transcribe(each, atoms, confidence, _quiet, learner) for each in recordings
    ]
    found = [with_beat(notes, tempo) for notes in found]
    return found[0] if is_one else found


def score(
    reference: File | Notes | np.ndarray, estimate: File | Notes | np.ndarray, *, pedal: bool = True
) -> pd.DataFrame:
    """Compare a transcription with the notes that were played.

    Parameters
    ----------
    reference, estimate
        A MIDI file, a note list, what ``transcribe`` returns, or an array with a row for each
        note: onset and offset in seconds, MIDI pitch and, if you like, velocity.
    pedal
        Whether the sustain pedal holds the notes of a MIDI file.

    Returns
    -------
    DataFrame
        The rows ``frame``, ``note`` and ``note+end``, and the columns ``precision``, ``recall``
        and ``f``, in percent. If the reference's velocities differ, ``note+velocity`` and
        ``note+end+velocity`` follow, as in ``mir_eval.transcription_velocity``.
    """
    counts = all_counts(_notes(reference, "reference", pedal), _notes(estimate, "estimate", pedal))
    rows = {name: each.percentages() for name, each in counts.items()}
    return pd.DataFrame.from_dict(rows, "index", columns=["precision", "recall", "f"])


def _quiet(share: float) -> None:
    """Takes reports of progress."""


def _check_number(name: str, value: object, limits: tuple[float, float]) -> None:
    if not isinstance(value, Real) or not limits[0] <= float(value) <= limits[1]:
        raise InputError(f"{name} is {value!r}. Give a number from {limits[0]:,} to {limits[1]:,}.")


def _check_target(target: Path, recordings: list[Path]) -> None:
    if target.is_dir() or target.resolve() in map(Path.resolve, recordings):
        raise InputError(f"{target} is a folder or a recording. Save the dictionary elsewhere.")


def _as_file(audio: Any, rate: Any, spare: Path) -> Path:
    if isinstance(audio, str | os.PathLike):
        return Path(audio)
    samples = checked_audio(audio).astype(np.float32, copy=False)
    _check_number("With an array, rate", rate, RATES)
    if not np.isfinite(samples).all():
        raise InputError("The audio holds NaN or infinite samples. Replace or remove them.")
    soundfile.write(spare, samples.T, round(rate), "FLOAT", format="RF64")
    return spare


def _notes(source: Any, role: str, pedal: bool) -> Notes:
    if isinstance(source, Notes):
        return source
    if isinstance(source, str | os.PathLike):
        return read_notes(Path(source), pedal=pedal)
    layout = f"Give the {role} as rows of onset and offset in seconds, then MIDI pitch."
    try:
        rows = np.asarray(source, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {role} is not a table of numbers. {layout}") from error
    if not rows.size:
        return Notes.from_rows([])
    if rows.ndim != 2 or rows.shape[1] not in (3, 4):
        raise InputError(f"The {role} has the shape {rows.shape}. {layout}")
    onsets, offsets, pitches = rows.T[:3]
    is_note = (onsets >= 0) & (onsets <= offsets) & np.isfinite(offsets)
    velocities = rows[:, 3] if rows.shape[1] == 4 else np.ones(len(rows))
    is_note &= np.isin(pitches, range(128)) & np.isfinite(velocities)
    if not is_note.all():
        raise InputError(f"Row {is_note.argmin()} of the {role} is no note. {layout}")
    return Notes(onsets, offsets, pitches.astype(int), velocities)
