"""Everything that the rules need to know about a run: its settings, and each experiment's plan."""

import inspect
import json
import re
from collections.abc import Mapping
from pathlib import Path

from sparsenmf.errors import InputError
from sparsenmf.pipeline.experiment import Experiment, Reproduction
from sparsenmf.pipeline.run import Run
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup, variant, variant_name


class PlannedRun(Run):
    """Making one checks the config and the data that it names."""

    def __init__(self, config: Settings, root: Path, plans: Mapping[str, type[Experiment]]) -> None:
        papers = [name for name, plan in plans.items() if issubclass(plan, Reproduction)]
        schemas = [Path(inspect.getfile(plan)).with_name("schema.yaml") for plan in plans.values()]
        super().__init__(config, root, schemas, papers)
        self.experiments = {name: plan(name, self) for name, plan in plans.items()}
        self.papers = {
            name: each
            for name, each in self.experiments.items()
            if isinstance(each, Reproduction) and each.cells(self.base)
        }
        self.solvers = list(
            dict.fromkeys(s for paper in self.papers.values() for s in paper.solvers)
        )
        self.absent_papers = [name for name in papers if name not in self.papers]
        entered = {name for each in self.experiments.values() for name in each.solvers}
        if not (self.settings["solvers"] and entered >= {*self.settings["solvers"]}):
            self.check_papers_have_solvers()  # else only a paper's target needs to
        self._check_overridden_options()
        self._note_device()
        self._add_variants()

    @property
    def is_demo(self) -> bool:
        return any(paper.edition == "demo" for paper in self.papers.values())

    def check_papers_have_solvers(self) -> None:
        listed = {name: self.settings[name]["solvers"] for name in self.settings["papers"]}
        for name in self.settings["solvers"] or []:
            if not any(name in solvers for solvers in listed.values()):
                places = " or ".join(f"{paper}.solvers" for paper in listed)
                raise InputError(f"The solver {name!r} is not in this run. Add it to {places}.")
        if not self.papers:
            raise InputError("These settings leave nothing to run. List a solver and a setting.")

    def _check_overridden_options(self) -> None:
        for name in self.solvers:
            users = [paper for paper in self.papers.values() if name in paper.solvers]
            place = f"{'presets' if name in self.settings['presets'] else 'options'}.{name}"
            for paper in users:
                for option in paper.overridden(name):
                    text = (
                        f"{place}.{option} would have no effect on {paper.name}: each cell sets it."
                    )
                    # config.yaml gives many solvers iterations, and a rule needs `constraint`.
                    if (
                        len(users) == 1
                        and option != "iterations"
                        and not self.methods[name].is_rule
                    ):
                        raise InputError(f"{text} Set it in the {paper.name} section.")
                    self.notices.append(text)

    def _note_device(self) -> None:
        if self.settings["device"] == "cuda":
            staying = [name for name in self.solvers if not self.methods[name].on_gpu]
            work = ", ".join([*staying, "the timings"])
            self.notices.append(f"These stay on the CPU: {work} and the contest of compare.")

    def _add_variants(self) -> None:
        """Give each paper the variants under `sensitivity` that change a cell of it."""
        patterns = [e.variable for e in self.experiments.values() if isinstance(e, Reproduction)]
        self.idle_variants: list[str] = []
        names: set[str] = set()
        for entry in self.settings["sensitivity"]:
            if not re.fullmatch("|".join([r"options\.\w+\.\w+", *patterns]), entry["setting"]):
                raise InputError(
                    f"sensitivity cannot vary {entry['setting']}. Give options.SOLVER.OPTION, or "
                    "one of the settings that docs/configuration.md lists."
                )
            section, solver = entry["setting"].split(".")[:2]
            self.methods.check_names(entry.get("solvers", []) + [solver] * (section == "options"))
            is_used = solver in self.methods if section == "options" else section in self.papers
            for value in entry["values"]:
                if (name := variant_name(entry, value)) in names:
                    raise InputError(f"The sensitivity list tries {name} twice. Remove one.")
                names.add(name)
                if not (is_used and self._offer(variant(self.base, entry, value, self.validate))):
                    self.idle_variants.append(name)

    def _offer(self, setup: Setup) -> bool:
        changed = [paper for paper in self.papers.values() if paper.cells(setup)]
        for paper in changed:
            paper.variants.append(setup)
            paper.setups[setup.tree] = setup
        return bool(changed)

    def record(self) -> Settings:
        """What run.json says of the plan. It holds no path, so moving the data changes nothing."""
        # The order of the keys depends on what the command line sets.
        settings = json.loads(json.dumps({**self.settings, "mirror": None}, sort_keys=True))
        for name, each in self.experiments.items():
            if isinstance(each, Reproduction):
                settings[name] = _without_folders(settings[name])
            else:  # it keeps a record of its own
                del settings[name]
        methods = [self.methods[name] for name in self.solvers]
        return {
            "run": settings["run"],
            "demo": self.is_demo,
            "editions": {name: paper.edition for name, paper in self.papers.items()},
            "narrowed": settings["solvers"],
            "solvers": {
                each.name: {"summary": each.summary, "cost": each.cost, "options": each.options}
                for each in methods
            },
            "settings": settings,
        }


def _without_folders(section: Settings) -> Settings:
    return {
        key: Path(value).name if value and key in ("path", "isolated") else value
        for key, value in section.items()
    }
