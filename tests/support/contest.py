"""Run a contest's jobs in this process, in the way that its rules do."""

import html
import json
import re
from contextlib import chdir, contextmanager
from pathlib import Path

from support.checkout import REPOSITORY, merged_config

from sparsenmf import solvers
from sparsenmf.experiments import experiment_names, part_of
from sparsenmf.experiments.compare import reporting, scoring, solving, sources, tuning
from sparsenmf.experiments.compare.contest import Contest
from sparsenmf.experiments.compare.metrics import metric_names
from sparsenmf.experiments.compare.page import render
from sparsenmf.pipeline.planned import PlannedRun
from sparsenmf.report.tables import read_table, read_tables


def planned(compare, **more):
    """The checked plan of the demo, with this `compare` section."""
    plans = {name: part_of(name, "plan").Plan for name in experiment_names()}
    run = PlannedRun(merged_config({"compare": compare, **more}), REPOSITORY, plans)
    run.experiments["compare"].check()
    return run.experiments["compare"]


@contextmanager
def own_solvers(folder, sources):
    """Least-squares solver files, found as those of the package are."""
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(f"import numpy as np\nCOST = 'euclidean'\n{source}")
    solvers.__path__.append(str(folder))
    try:
        yield
    finally:
        solvers.__path__.remove(str(folder))


def words_of(page):
    assert "<script" not in page
    text = re.sub(r"<head>.*?</head>|<[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def _make(plan, file):
    solver, cell = str(file.parent.relative_to(plan.out)).split("/", 1)
    if file.name == "choice.json":
        dataset, rank = cell.split("/rank-")
        scores = [
            _make(plan, Path(path)) for path in plan.tuning_scores(solver, dataset, int(rank))
        ]
        tuning.choose(scores, file, **plan.choosing(solver, dataset))
        return file
    cell, factors = plan.parse_cell(solver, cell), file.with_name("factors.npz")
    dataset, choice = Path(plan.stored(cell.dataset)), list(map(Path, plan.choice_for(cell)))
    name = plan.run.methods.solver_of[solver]
    solving.race_seeds(dataset, choice, factors, name, cell.options, **plan.race(cell))
    scoring.score(dataset, factors, file, cell.labels, metric_names())
    return file


class Played:
    def __init__(self, folder, compare, **more):
        folder.mkdir(exist_ok=True)
        with chdir(folder):
            self.plan = plan = planned(compare, **more)
            self.stored = [folder / plan.stored(name) for name in plan.datasets]
            for name, path in zip(plan.datasets, self.stored, strict=True):
                sources.store(list(map(Path, plan.files(name))), path, **plan.reading(name))
            self.results = [folder / _make(plan, Path(file)) for file in plan.results()]
        self.folder, self.out = folder, folder / plan.out
        self.about = json.loads(json.dumps(plan.contest()))
        self.contest = Contest(self.about, self.results)
        self.tables = [folder / file for file in plan.table_files]
        (self.out / "latex").mkdir()
        reporting.tabulate(self.results, self.tables, self.about)

    def table(self, name):
        return read_table(self.out / f"{name}.tsv")

    def latex(self, name):
        return (self.out / f"latex/{name}.tex").read_text("utf-8")

    def words(self):
        """The page's text. Drawing is slow, so its pictures are empty."""
        names = (Path(file).stem for file in self.plan.figure_files)
        contest, pictures = Contest(self.about, self.results), dict.fromkeys(names, b"")
        tables = read_tables(self.tables)
        return words_of(render("report.html", contest, tables, pictures, {"commit": None}))

    def page(self):
        pictures = [self.folder / file for file in self.plan.figure_files]
        (self.out / "figures").mkdir()
        reporting.draw(self.results, self.stored, self.tables, pictures, self.about)
        record, page = self.out / "run.json", self.out / "report.html"
        record.write_text(json.dumps({"contest": self.about, "commit": None}))
        files = [page, page.with_name("headline.txt")]
        reporting.write_page(self.results, [record, *self.tables, *pictures], files)
        return page.read_text("utf-8")
