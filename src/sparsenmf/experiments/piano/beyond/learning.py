"""The jobs that give each key's level and attack, by self-training or from a solver's cell."""

from pathlib import Path

import numpy as np

from sparsenmf import erb
from sparsenmf.experiments.piano.scoring import Fitted
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.piano.attacks import attack_salience
from sparsenmf.piano.self_training import Learner
from sparsenmf.piano.strikes import Saliences
from sparsenmf.piano.tracking import Tracker
from sparsenmf.pipeline.measures import atom_sums
from sparsenmf.pipeline.stamps import Output

_BINS = erb.bin_count(16_000)  # all that `sparsenmf transcribe` listens to
_LEARNERS = {
    "untrained": Learner(rounds=0),
    "no_noise_atoms": Learner(noise_atoms=False),
    "no_compression": Learner(exponent=1),
    "no_inharmonicity": Learner(stiff=False),
    "unwary": Learner(teacher=Tracker()),
}


def spectrograms(matrix: Path) -> list[np.ndarray]:
    stored = load_arrays(matrix, "data", "bounds")
    return np.hsplit(stored["data"], stored["bounds"][1:-1])


def learn_saliences(group: list[np.ndarray], learner: Learner, seed: int) -> list[Saliences]:
    heard = [piece[:_BINS] for piece in group]
    atoms = learner.learn(heard, seed, lambda _: None)
    return [learner.saliences(piece, atoms, lambda _: None) for piece in heard]


def self_train(matrix: Path, salience: Output, learner: str, seed: int) -> None:
    """``learner`` is "full" for the method itself, or else names the step to leave out."""
    pieces, method = spectrograms(matrix), _LEARNERS.get(learner, Learner())
    groups = [[piece] for piece in pieces] if learner == "alone" else [pieces]
    found = [each for group in groups for each in learn_saliences(group, method, seed)]
    level, attack = np.concatenate(found, axis=2)
    save_arrays(salience, salience=level, attack=attack, final_cost=np.nan)


def store_salience(matrix: Path, cell: list[Path], truth: Path, salience: Output) -> None:
    """A joint cell's saliences, with the solver's last cost."""
    fitted = Fitted(cell, truth, "joint")
    ((_, dictionary, pitches),) = fitted.parts("own")
    atoms = (dictionary / atom_sums(dictionary)).astype(np.float32)
    attack = np.hstack([attack_salience(piece, atoms, pitches) for piece in spectrograms(matrix)])
    cost = fitted.learnt.get("costs", [np.nan])[-1]
    save_arrays(salience, salience=fitted.salience("own"), attack=attack, final_cost=cost)
