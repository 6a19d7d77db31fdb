"""The rows of the three piano tables of `beyond`: each a cell's salience under one detector."""

from sparsenmf.experiments.piano.cells import Rows
from sparsenmf.experiments.piano.paper_plan import PaperPlan
from sparsenmf.pipeline.setups import Setup

CANDIDATE = "self_trained"
VERSIONS = ("original", "resampled", "reverberated", "detuned", "synthesised")
# The ablations, by the names under which detection.py and learning.py have them.
_DETECTORS = {
    "threshold": "the paper's threshold for the tracker",
    "no_attack": "attacks from the level alone",
}
_LEARNERS = {
    "untrained": "no self-training",
    "no_noise_atoms": "no noise atoms",
    "no_compression": "no compression",
    "no_inharmonicity": "no inharmonicity",
    "unwary": "every note teaches",
    "alone": "each piece learnt alone",
}


class BeyondPlan:
    def __init__(self, piano: PaperPlan) -> None:
        self._piano, self.settings = piano, piano.run.settings["beyond"]["piano"]
        piano.run.methods.check_names(self.settings["candidates"])
        self.versions = {name: piano.altered(piano.base, name) for name in VERSIONS}
        self._heard = self.versions["original"]
        stems = (
            f"{piano.run.out}/tables/beyond_piano{n}" for n in ("", "_ablation", "_robustness")
        )
        self.tables = [f"{stem}.{suffix}" for stem in stems for suffix in ("tsv", "txt")]

    def solver(self, setup: Setup, solver: str, seed: int, detector: str) -> str:
        cell = self._piano.joint_cell(solver, self.settings["atoms"], seed)
        return f"{setup.tree}/{cell.folder}/scores-{detector}.tsv"

    def self_trained(self, setup: Setup, seed: int, detector: str, learner: str = "full") -> str:
        return f"{setup.tree}/beyond/{CANDIDATE}/{learner}/seed-{seed}/scores-{detector}.tsv"

    def comparison(self) -> Rows:
        base, seeds = self._heard, self.settings["seeds"]
        labels = {"method": CANDIDATE, "role": "candidate"}
        rows: Rows = [(self.self_trained(base, seed, "tracker"), labels) for seed in seeds]
        solvers = [(name, seeds) for name in ("hit", *self.settings["candidates"])]
        if self._piano.recordings.isolated:
            solvers.append(("supervised", seeds[:1]))
        for name, its_seeds in solvers:
            role = {"hit": "paper", "supervised": "control"}.get(name, "candidate")
            # A supervised dictionary comes from untuned notes, so it gets the untuned pieces.
            # They need no scaling either, as a fixed dictionary fits any scale alike.
            setup = self._piano.base if name in self._piano.supervised else base
            has_cost = self._piano.cost_name(name) == self._piano.cost_name("hit")
            for detector, labels in {
                "threshold": {"method": name, "role": role},
                # The tracker is in neither paper, so with it the paper's solver is a candidate.
                "tracker": {
                    "method": f"{name} + tracker",
                    "role": role.replace("paper", "candidate"),
                },
            }.items():
                files = (self.solver(setup, name, seed, detector) for seed in its_seeds)
                rows += [(file, {**labels, "has_cost": has_cost}) for file in files]
        return rows

    def ablation(self) -> Rows:
        base, seed = self._heard, self.settings["seeds"][0]
        changes = {self.self_trained(base, seed, "tracker"): "none"}
        changes |= {self.self_trained(base, seed, d): text for d, text in _DETECTORS.items()}
        changes |= {self.self_trained(base, seed, "tracker", n): t for n, t in _LEARNERS.items()}
        return [(file, {"change": text}) for file, text in changes.items()]

    def robustness(self) -> Rows:
        rows: Rows = []
        seed = self.settings["seeds"][0]
        for version, setup in self.versions.items():
            detector = "tracker" if version == "original" else "fixed_tracker"
            files = {CANDIDATE: self.self_trained(setup, seed, detector)}
            files["hit"] = self.solver(setup, "hit", seed, "threshold")
            rows += [(file, {"version": version, "method": name}) for name, file in files.items()]
        return rows
