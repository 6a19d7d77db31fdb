"""Everything that the rules need to know about a run, from its config."""

import json
from dataclasses import dataclass
from pathlib import Path

from sparsenmf.data.fetch import Entry, is_url, read_manifest
from sparsenmf.errors import InputError
from sparsenmf.pipeline.plan import digits, piano
from sparsenmf.pipeline.plan.data import Images, Recordings, find_images, find_recordings
from sparsenmf.pipeline.plan.experiment import Experiment, variant_name, variants_of
from sparsenmf.pipeline.plan.fingerprint import Checksums, digest_of
from sparsenmf.pipeline.plan.settings import PAPERS, Settings, validate
from sparsenmf.pipeline.plan.solvers import Listed, configure, rule_solver_names, selected_names

SYNTHETIC_SOLVERS = ("multiplicative", "nmf_l0")
_LONGEST_FOLDER_NAME = 120
_RUNS_OF_BOTH_PAPERS = ("papers", "demo")


@dataclass
class Plan:
    base: Experiment
    variants: list[Experiment]
    papers: list[str]
    out: str  # where the measurements and all that follows go
    manifest: dict[str, Entry]
    images: Images
    recordings: Recordings
    checksums: Checksums
    notices: list[str]

    @property
    def editions(self) -> dict[str, str]:
        return {paper: self.base.settings[paper]["edition"] for paper in self.papers}

    @property
    def has_synthetic(self) -> bool:
        settings = self.base.settings
        wanted = set(SYNTHETIC_SOLVERS) <= set(settings["solvers"] or SYNTHETIC_SOLVERS)
        return "piano" in self.papers and settings["synthetic"]["seeds"] > 0 and wanted

    def idle_variants(self) -> list[str]:
        """The variants under `sensitivity` that change no cell of this run."""
        busy = {each.name for each in self.variants if digits.cells(each) or piano.cells(each)}
        entries = self.base.settings["sensitivity"]
        names = [variant_name(entry, value) for entry in entries for value in entry["values"]]
        return [name for name in names if name not in busy]

    def solver(self, name: str) -> Listed:
        return self.base.solvers.get(name) or configure(name, self.base.settings, ())

    def record(self) -> Settings:
        """What run.json says of the plan. It holds no path, so moving the data changes nothing."""
        # The order of the keys depends on what the command line sets.
        settings = json.loads(json.dumps({**self.base.settings, "mirror": None}, sort_keys=True))
        for paper in PAPERS:
            settings[paper] = {
                key: Path(value).name if value and key in ("path", "isolated") else value
                for key, value in settings[paper].items()
            }
        listed = [self.base.solvers[name] for names in self.base.names.values() for name in names]
        return {
            "run": settings["run"],
            "demo": "demo" in self.editions.values(),
            "editions": self.editions,
            "narrowed": settings["solvers"],
            "solvers": {
                each.name: {"summary": each.summary, "cost": each.cost, "options": each.options}
                for each in listed
            },
            "settings": settings,
            "data": {**self.images.checksums, **self.recordings.checksums},
        }


def _output_folder(run: str, settings: Settings) -> str:
    """A narrowed run shares its jobs with the full run, but has tables of its own."""
    narrowed = settings["solvers"] or []
    if settings["run"] in _RUNS_OF_BOTH_PAPERS and len(settings["papers"]) < len(PAPERS):
        narrowed = [*settings["papers"], *narrowed]
    if not narrowed:
        return run
    name = "+".join(narrowed)
    return f"{run}/only/{name if len(name) <= _LONGEST_FOLDER_NAME else digest_of(narrowed)}"


def make_plan(config: Settings, root: Path) -> Plan:
    """Check the config and the data that it names. ``root`` is the checkout."""
    schemas = root / "workflow" / "schemas"
    settings = validate(config, schemas)
    if settings["solvers"]:
        settings["solvers"] = sorted({name.lower() for name in settings["solvers"]})
    mirror = settings["mirror"]
    if mirror and not is_url(mirror) and not Path(mirror).expanduser().is_dir():
        raise InputError(f"The mirror {mirror} is neither a folder nor an http(s) address.")
    rules = rule_solver_names(root / "workflow" / "solvers")
    names = selected_names(settings, rules)
    run, notices = f"results/{settings['run']}", []

    manifest = read_manifest(root / "config" / "manifest.tsv")
    checksums = Checksums(Path(".snakemake", "sparsenmf-checksums.json"))
    images, recordings = Images([]), Recordings({}, {})
    if names.get("digits"):
        images = find_images(settings["digits"], manifest, checksums)
    if names.get("piano"):
        recordings = find_recordings(settings["piano"], run, manifest, checksums)
        if piano.SUPERVISED in names["piano"] and not recordings.isolated:
            names["piano"].remove(piano.SUPERVISED)
            notices.append("Leaving out the solver supervised, which needs piano.isolated.")

    needed = [*names.get("digits", []), *names.get("piano", []), piano.SUPERVISED]
    solvers = {name: configure(name, settings, rules) for name in dict.fromkeys(needed)}
    base = Experiment(run, settings, solvers, names, list(recordings.pieces))
    papers = [
        paper for paper, plan in zip(PAPERS, (digits, piano), strict=True) if plan.cells(base)
    ]
    if not papers:
        raise InputError("These settings leave nothing to run. List a solver and a setting for it.")
    if "digits" in papers:
        digits.check(base, images)
    if "piano" in papers:
        piano.check(base, recordings)
    variants = variants_of(base, schemas)
    out = _output_folder(run, settings)
    return Plan(base, variants, papers, out, manifest, images, recordings, checksums, notices)
