"""Run the report's jobs on a folder of measurements, in the way that its rules do."""

from support.made_up import PUBLISHED, ROOT, write_record

from sparsenmf.pipeline.report import write_paper_tables
from sparsenmf.pipeline.report_claims import judge_claims, judge_sensitivity
from sparsenmf.pipeline.report_figures import draw_figures
from sparsenmf.pipeline.report_page import write_page
from sparsenmf.report import scope
from sparsenmf.report.papers import PAPER_EDITIONS

COSTS = {"kl": "kl", "kl_cd": "kl"} | dict.fromkeys(
    ["hellinger", "hellinger_cd", "hit"], "hellinger"
)


class Report:
    def __init__(self, folder, measured, config):
        self.folder, self.measured, self.config = folder, measured, config
        self.editions = {paper: config[paper]["edition"] for paper in config["papers"]}
        self.published = [
            PUBLISHED / f"{paper}.tsv"
            for paper, edition in self.editions.items()
            if edition in PAPER_EDITIONS
        ]
        self.results = [self.table(paper) for paper in self.editions]
        self.tables = []

    def table(self, name, suffix=".tsv"):
        return self.folder / "tables" / f"{name}{suffix}"

    def tabulate(self):
        measured = list(self.measured.values())
        for paper, edition in self.editions.items():
            names = [paper, *(["digits_controls", "digits_times"] if paper == "digits" else [])]
            self.tables += map(self.table, names)
            files = [*map(self.table, names), self.table(paper, ".md"), self.table(paper, ".tex")]
            write_paper_tables(paper, edition, measured, files, self.published)
        judged = [self.table(name) for name in ("claims", "comparisons", "agreement")]
        rules, effects = scope.judging_rules(self.config), PUBLISHED / "effects.tsv"
        judge_claims(measured, self.results, effects, rules, *judged, self.published)
        self.tables += judged
        return self

    def sensitivity(self, *varied):
        files = [self.table(f"sensitivity{part}") for part in ("", "_cells", "_gaps")]
        rules = scope.judging_rules(self.config)
        judge_sensitivity([*self.measured.values(), *varied], rules, files, self.published)
        return files

    def draw(self):
        figures, sources = [], [*self.measured.values(), *self.tables]
        for paper, edition in self.editions.items():
            names = scope.figure_names(paper, self.config, self.measured, bool(self.published))
            files = [self.folder / "figures" / f"{name}.png" for name in names]
            detail = scope.digit_figures(self.config) if paper == "digits" else COSTS
            draw_figures(paper, edition, detail, sources, files)
            figures += files
        return figures

    def page(self, figures, extras=None, reference=()):
        """The text of the page and of the summary."""
        names = [path.stem.rstrip("12") if "digits" in path.stem else path.stem for path in figures]
        captions = [ROOT / "workflow" / "report" / f"{name}.rst" for name in names]
        record = write_record(self.folder / "run.json", self.config)
        files = self.folder / "report.html", self.folder / "summary.md"
        causes = PUBLISHED / "causes.tsv"
        write_page(record, self.tables, figures, captions, causes, extras or {}, *files, reference)
        return [path.read_text(encoding="utf-8") for path in files]
