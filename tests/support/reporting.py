"""Run the report's jobs on a folder of measurements, in the way that its rules do."""

import html
import json
import re

from support.checkout import planned_run
from support.made_up import PUBLISHED, ROOT

from sparsenmf.experiments import part_of, reporting


def paper(name, **scope):
    """A paper's part in the report of the default run, with changes to its scope."""
    return part_of(name, "report").Report(name, planned_run().papers[name].scope | scope)


def words(page):
    """A page's text, with single spaces."""
    text = re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.S)
    return " ".join(html.unescape(text).split())


class Report:
    def __init__(self, folder, measured, changes=None, labels=None):
        self.folder, self.measured, self.labels = folder, measured, labels or {}
        self.run = planned_run(changes)
        self.scopes = {name: dict(each.scope) for name, each in self.run.papers.items()}
        self.results = [self.table(name) for name in self.scopes]
        self.tables = []

    @property
    def sources(self):
        followed = [name for name, scope in self.scopes.items() if not scope["departure"]]
        return [*self.measured.values(), *(PUBLISHED / f"{n}.tsv" for n in [*followed, "effects"])]

    def table(self, name, suffix=".tsv"):
        return self.folder / "tables" / f"{name}{suffix}"

    def tabulate(self, reference=()):
        (self.folder / "tables").mkdir(exist_ok=True)
        for name, scope in self.scopes.items():
            tables = list(map(self.table, self.run.papers[name].tables))
            files = [*tables, self.table(name, ".md"), self.table(name, ".tex")]
            reporting.tabulate(self.sources, files, {name: scope}, self.labels)
            self.tables += tables
        self.tables += self.judge(reference=reference)
        if names := self.run.candidates:
            table = self.table("candidates")
            reporting.judge_candidates(self.sources, table, self.scopes, self.labels, names)
            self.tables.append(table)
        return self

    def judge(self, *sensitivity, reference=()):
        files = [self.table(name) for name in ("claims", "comparisons", "agreement")]
        results, about = [*self.results, *sensitivity], (self.scopes, self.labels)
        reporting.judge_claims(self.sources, results, list(reference), files, *about)
        return files

    def sensitivity(self, *varied):
        files = [self.table(f"sensitivity{part}") for part in ("", "_cells", "_gaps")]
        reporting.judge_sensitivity([*self.sources, *varied], files, self.scopes, self.labels)
        return files

    def draw(self):
        figures, sources = [], [*self.measured.values(), *self.tables]
        (self.folder / "figures").mkdir(exist_ok=True)
        for name, scope in self.scopes.items():
            names = self.run.papers[name].figures + [f"{name}_agreement"] * (not scope["departure"])
            files = [self.folder / "figures" / f"{each}.png" for each in names]
            reporting.draw(sources, files, {name: scope}, self.labels)
            figures += files
        return figures

    def record(self):
        record = self.run.record() | {"commit": None}
        for path in self.results:
            solvers = {line.partition("\t")[0] for line in path.read_text().splitlines()}
            record["solvers"] = {name: {"options": {}} for name in solvers} | record["solvers"]
        return record

    def page(self, figures, extras=(), reference=(), **record):
        """The text of the page and of the summary. The headline is kept as an attribute."""
        (self.folder / "run.json").write_text(json.dumps(self.record() | record))
        sources = [self.folder / "run.json", *self.tables, *figures, *extras]
        sources += [*(ROOT / "workflow" / "report").iterdir(), PUBLISHED / "causes.tsv"]
        files = [self.folder / name for name in ("report.html", "summary.md", "headline.txt")]
        about = self.scopes, self.labels, self.run.absent_papers, self.run.candidates
        reporting.write_page(sources, list(reference), files, *about)
        page, summary, headline = (path.read_text(encoding="utf-8") for path in files)
        self.headline = " ".join(headline.split())
        return page, summary
