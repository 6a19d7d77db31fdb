"""Fit string templates to a piano, by relearning each key's atom from the notes that it finds.

An atom may hold energy only on its key's partials, and sound only during its key's notes. That
mask makes the factorization sparse, and no atom needs labelling afterwards.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sparsenmf import erb
from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.blocks import using_threads
from sparsenmf.backends.cuda.arrays import to_host
from sparsenmf.backends.registry import backend_for
from sparsenmf.core.factorization import factorize
from sparsenmf.core.starts import flat_activations
from sparsenmf.data.notes import Notes
from sparsenmf.loops.divergence import Updates
from sparsenmf.objectives.costs import find_cost
from sparsenmf.piano.attacks import attack_salience
from sparsenmf.piano.salience import salience
from sparsenmf.piano.strikes import Saliences
from sparsenmf.piano.templates import key_templates, noise_bands
from sparsenmf.piano.tones import tonal_frames
from sparsenmf.piano.tracking import Tracker
from sparsenmf.piano.truth import piano_roll

Report = Callable[[float], object]  # takes the share of the work that is done

NO_PITCH = 0

_LOWEST_BIN = 8  # 20 Hz
_REFIT_FRAMES = 8_192
_REFIT_UPDATES = 40
_ROUND_FIT_UPDATES = 20
_ROUND_UPDATES = 8
_RINGING_SECONDS = (0.05, 0.1)  # how long a note shows before its onset and after its end
_TEMPLATE_FRAMES = 10  # a template weighs as much as this many frames of its key
# Only sure notes teach. A false note on a lower key's partial would keep that partial out
# of the lower key's atom, and so be found again in every round.
WARY = Tracker(confidence=0.8)


class Atoms(NamedTuple):
    dictionary: np.ndarray  # bins x atoms, of magnitudes raised to the learner's exponent
    pitches: np.ndarray  # MIDI pitch of each atom, or NO_PITCH


@dataclass(frozen=True)
class Learner:
    rounds: int = 3
    exponent: float = 0.75  # compresses the spectrogram, so that faint partials count for more
    stiff: bool = True
    noise_atoms: bool = True
    teacher: Tracker = WARY
    device: str = "cpu"

    def learn(self, spectrograms: Sequence[np.ndarray], seed: int, report: Report) -> Atoms:
        """Atoms for ERBTs of one piano, tuned to A = 440 Hz and scaled to a peak of 1."""
        data = self._compressed(np.vstack([part.T for part in spectrograms]).T)
        templates, masks = (
            part[_LOWEST_BIN:] for part in key_templates(len(spectrograms[0]), self.stiff)
        )
        templates = _unit_sums(templates**self.exponent)
        noise = _unit_sums(noise_bands(len(data))) if self.noise_atoms else templates[:, :0]
        dictionary = np.asfortranarray(np.hstack([templates, noise]), np.float32)
        pitches = np.append(erb.KEYS, np.full(noise.shape[1], NO_PITCH))
        is_tonal = np.concatenate([tonal_frames(part) for part in spectrograms])
        bounds = np.cumsum([part.shape[1] for part in spectrograms])[:-1]
        random = np.random.default_rng(seed)
        for done in range(self.rounds):
            activations = flat_activations(data, dictionary)
            activations *= 0.5 + random.random(activations.shape, np.float32)
            activations = self._fit(data, dictionary, activations, _ROUND_FIT_UPDATES)
            strengths = self._strengths(data, Atoms(dictionary, pitches), activations) * is_tonal
            parts = np.split(strengths, bounds, axis=2)
            roll = np.hstack([self._sure_roll(Saliences(*part)) for part in parts])
            backend = backend_for(data, device=self.device)
            arrays = dictionary, activations, roll, templates, masks
            dictionary = to_host(_relearnt(backend, *map(backend.placed, arrays)))
            report((done + 1) / self.rounds)
        return Atoms(np.pad(dictionary, [(_LOWEST_BIN, 0), (0, 0)]), pitches)

    def saliences(self, spectrogram: np.ndarray, atoms: Atoms, report: Report) -> Saliences:
        """On the scale of magnitudes; zero in silence and noise."""
        dictionary = atoms.dictionary[_LOWEST_BIN:]
        frames = spectrogram.shape[1]
        strengths = np.empty((2, len(erb.KEYS), frames), np.float32)
        for start in range(0, frames, _REFIT_FRAMES):
            stop, lead = start + _REFIT_FRAMES, min(start, 1)  # an attack needs both neighbours
            data = self._compressed(spectrogram[:, start - lead : stop + 1])
            activations = self._fit(
                data, dictionary, flat_activations(data, dictionary), _REFIT_UPDATES
            )
            block = self._strengths(data, Atoms(dictionary, atoms.pitches), activations)
            strengths[..., start:stop] = block[..., lead : lead + _REFIT_FRAMES]
            report(min(stop / frames, 1))
        strengths *= tonal_frames(spectrogram)
        return Saliences(*strengths)

    def _fit(
        self, data: np.ndarray, dictionary: np.ndarray, start: np.ndarray, updates: int
    ) -> np.ndarray:
        how: dict[str, Any] = {"start": (dictionary, start), "tolerance": 0, "device": self.device}
        return factorize(data, len(start), "supervised", iterations=updates, **how).activations

    def _strengths(self, data: np.ndarray, atoms: Atoms, activations: np.ndarray) -> np.ndarray:
        """The level and the attack, stacked."""
        level = salience(atoms.dictionary, activations, atoms.pitches)
        return np.stack([level, attack_salience(data, *atoms, self.device)]) ** (1 / self.exponent)

    def _compressed(self, spectrogram: np.ndarray) -> np.ndarray:
        return np.power(spectrogram[_LOWEST_BIN:], self.exponent, dtype=np.float32, order="F")

    def _sure_roll(self, saliences: Saliences) -> np.ndarray:
        """Where each key may sound while atoms are relearnt."""
        rows = np.array(self.teacher.notes(saliences).rows(), float).reshape(-1, 4)
        rows[:, :2] += np.multiply(_RINGING_SECONDS, [-1, 1])
        return piano_roll(Notes.from_rows(rows), saliences.level.shape[1])


def _unit_sums(atoms: np.ndarray) -> np.ndarray:
    """The top keys have no partial in a recording of a low rate, and stay zero."""
    return atoms / np.maximum(atoms.sum(axis=0), 1e-12)


def _relearnt(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    roll: np.ndarray,
    templates: np.ndarray,
    masks: np.ndarray,
) -> np.ndarray:
    """The dictionary after beta 0.5 updates of both factors, which hold the keys' atoms first."""
    keys, heard = dictionary[:, : len(roll)], roll.sum(axis=1)
    activations += 1e-3 * backend.data.sum(axis=0)  # multiplicative updates are slow to leave zero
    activations[: len(roll)] *= roll
    keys += 1e-6 * masks
    with using_threads(None):
        updates = Updates(backend, find_cost("beta_half"), dictionary, activations)
        for _ in range(_ROUND_UPDATES):
            terms = updates.dictionary_terms(step_activations=True, measure=False)
            updates.step_dictionary(terms)
            keys *= masks
            keys[:] = np.where(heard == 0, templates, keys)
    dictionary[:] = _unit_sums(dictionary)
    keys += (templates - keys) * (_TEMPLATE_FRAMES / (_TEMPLATE_FRAMES + heard))
    return dictionary
