"""What all experiments of a run share: the checked settings, the methods and the folders."""

import hashlib
import json
from pathlib import Path

from sparsenmf.data.fetch import is_url, read_manifest
from sparsenmf.errors import InputError
from sparsenmf.pipeline.methods import Methods, rule_solver_names
from sparsenmf.pipeline.settings import Settings, load_schema, validate
from sparsenmf.pipeline.setups import Setup

DOWNLOADS = "data"
_LONGEST_FOLDER_NAME = 120
_RUNS_OF_ALL_PAPERS = ("papers", "demo")


class Run:
    """``root`` is the checkout. Each experiment brings a schema, and some reproduce ``papers``."""

    def __init__(
        self, config: Settings, root: Path, schemas: list[Path], papers: list[str]
    ) -> None:
        self._schema = load_schema([root / "workflow" / "schemas" / "config.schema.yaml", *schemas])
        self._schema["properties"]["papers"]["items"] = {"enum": papers}
        self.settings = settings = self.validate(config)
        if settings["run"].lower() == "reference":
            raise InputError(
                "results/reference holds the committed results. Give run another name."
            )
        if settings["solvers"]:
            settings["solvers"] = sorted({name.lower() for name in settings["solvers"]})
        mirror = settings["mirror"]
        if mirror and not is_url(mirror) and not Path(mirror).expanduser().is_dir():
            raise InputError(f"The mirror {mirror} is neither a folder nor an http(s) address.")

        self.root = root
        self.notices: list[str] = []
        self.candidates: list[str] = []  # the solvers that every report tests against the others
        self.manifest = read_manifest(root / "config" / "manifest.tsv")
        self.methods = Methods(settings, rule_solver_names(root / "workflow" / "solvers"))
        self.methods.check_names([*(settings["solvers"] or []), *settings["options"]])
        self.base = Setup(f"results/{settings['run']}", settings, self.methods)
        self.out = self._output_folder(len(settings["papers"]) < len(papers))
        self._check_editions()

    def validate(self, config: Settings) -> Settings:
        return validate(config, self._schema)

    def _output_folder(self, lacks_a_paper: bool) -> str:
        """A narrowed run shares its jobs with the full run, but has tables of its own."""
        narrowed = self.settings["solvers"] or []
        if self.settings["run"] in _RUNS_OF_ALL_PAPERS and lacks_a_paper:
            narrowed = [*self.settings["papers"], *narrowed]
        name = "+".join(narrowed)
        if len(name) > _LONGEST_FOLDER_NAME:
            name = hashlib.sha256(json.dumps(narrowed).encode()).hexdigest()[:16]
        return f"{self.base.tree}/only/{name}" if name else self.base.tree

    def _check_editions(self) -> None:
        listed = {name: self.settings[name] for name in self.settings["papers"]}
        is_mixed = len({section["edition"] == "demo" for section in listed.values()}) > 1
        if is_mixed and self.settings["run"].lower() not in _RUNS_OF_ALL_PAPERS:
            raise InputError(
                "One run cannot mix demo data with real data. Set every edition to demo, or "
                "leave a paper out of `papers`."
            )
