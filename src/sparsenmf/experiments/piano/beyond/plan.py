"""The rows of the three piano tables of `beyond`: each a cell's salience under one detector."""

from typing import TYPE_CHECKING

from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup

if TYPE_CHECKING:
    from sparsenmf.experiments.piano.plan import Plan

CANDIDATE = "self_trained"
VERSIONS = ("resampled", "reverberated", "detuned", "synthesised")
# The ablations, by the names under which jobs.py has them.
_DETECTORS = {
    "threshold": "the paper's threshold for the tracker",
    "no_damper": "no damper rule",
    "no_loudness": "thresholds that ignore local loudness",
    "no_pedal": "no pedal rule",
    "no_overtones": "no overtone rule",
}
_LEARNERS = {
    "untrained": "no self-training",
    "no_noise_atoms": "no noise atoms",
    "no_compression": "no compression",
    "no_inharmonicity": "no inharmonicity",
    "unwary": "every note teaches",
    "alone": "each piece learnt alone",
}

Rows = list[tuple[str, Settings]]  # a file of scores with its labels


class BeyondPlan:
    def __init__(self, piano: "Plan") -> None:
        self._piano, self.settings = piano, piano.run.settings["beyond"]["piano"]
        piano.run.methods.check_names(self.settings["candidates"])
        self.versions = {name: piano.altered(piano.base, name) for name in VERSIONS}
        stems = (
            f"{piano.run.out}/tables/beyond_piano{n}" for n in ("", "_ablation", "_robustness")
        )
        self.tables = [f"{stem}.{suffix}" for stem in stems for suffix in ("tsv", "txt")]
        piano.run.aliases |= {
            "beyond_piano_factorize": lambda _: self._cell_files(
                self.comparison(), "/piano/", "factors"
            ),
            "beyond_piano_ablate": lambda _: self._cell_files(
                self.ablation(), "/beyond/", "salience"
            ),
        }

    def _cell_files(self, rows: Rows, kind: str, stage: str) -> list[str]:
        return [f"{file.rpartition('/')[0]}/{stage}.npz" for file, _ in rows if kind in file]

    def _solver(self, setup: Setup, solver: str, seed: int, detector: str) -> str:
        cell = self._piano.joint_cell(solver, self.settings["atoms"], seed)
        return f"{setup.tree}/{cell.folder}/scores-{detector}.tsv"

    def _self_trained(self, setup: Setup, seed: int, detector: str, learner: str = "full") -> str:
        return f"{setup.tree}/beyond/{CANDIDATE}/{learner}/seed-{seed}/scores-{detector}.tsv"

    def comparison(self) -> Rows:
        base, seeds = self._piano.base, self.settings["seeds"]
        labels = {"method": CANDIDATE, "role": "candidate"}
        rows: Rows = [(self._self_trained(base, seed, "tracker"), labels) for seed in seeds]
        solvers = [(name, seeds) for name in ("hit", *self.settings["candidates"])]
        solvers += [("supervised", seeds[:1])] * bool(self._piano.recordings.isolated)
        for name, its_seeds in solvers:
            role = {"hit": "paper", "supervised": "control"}.get(name, "candidate")
            has_cost = self._piano.cost_name(name) == self._piano.cost_name("hit")
            for detector, labels in {
                "threshold": {"method": name, "role": role},
                # The tracker is in neither paper.
                "tracker": {
                    "method": f"{name} + tracker",
                    "role": role.replace("paper", "candidate"),
                },
            }.items():
                files = (self._solver(base, name, seed, detector) for seed in its_seeds)
                rows += [(file, {**labels, "has_cost": has_cost}) for file in files]
        return rows

    def ablation(self) -> Rows:
        base, seed = self._piano.base, self.settings["seeds"][0]
        changes = {self._self_trained(base, seed, "tracker"): "none"}
        changes |= {self._self_trained(base, seed, d): text for d, text in _DETECTORS.items()}
        changes |= {self._self_trained(base, seed, "tracker", n): t for n, t in _LEARNERS.items()}
        return [(file, {"change": text}) for file, text in changes.items()]

    def robustness(self) -> Rows:
        rows: Rows = []
        seed = self.settings["seeds"][0]
        for version, setup in {"original": self._piano.base, **self.versions}.items():
            detector = "tracker" if version == "original" else "fixed_tracker"
            files = {CANDIDATE: self._self_trained(setup, seed, detector)}
            files["hit"] = self._solver(setup, "hit", seed, "threshold")
            rows += [(file, {"version": version, "method": name}) for name, file in files.items()]
        return rows
