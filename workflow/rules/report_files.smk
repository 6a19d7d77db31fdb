# The files that the report's rules read and write, and that the targets ask for.

from pathlib import Path

from sparsenmf.report import extras, scope
from sparsenmf.report.papers import PAPER_EDITIONS

REPORT_TABLES = f"{OUT}/tables"
SENSITIVITY_TABLES = [f"{REPORT_TABLES}/sensitivity{part}.tsv" for part in ("", "_cells", "_gaps")]
# Each table beside a paper's Table 1, and the measurements file that it needs.
SIDE_TABLES = {"digits_controls": "digits_controls", "digits_times": "digits_timings"}
JUDGED = ("digits_runs", "digits_timings", "piano_counts", "piano_timings", "synthetic")


def measured(*stems):
    return [MEASURED[stem] for stem in stems if stem in MEASURED]


def published_tables(*papers):
    """A published figure may stand only beside a result on the paper's own data."""
    return [
        shipped(f"config/published/{paper}.tsv")
        for paper in papers
        if EDITIONS[paper] in PAPER_EDITIONS
    ]


def result_tables():
    return [f"{REPORT_TABLES}/{paper}.tsv" for paper in PAPERS]


def table_files(paper=None):
    if paper is None:
        judged = [f"{REPORT_TABLES}/{name}.tsv" for name in ("claims", "comparisons", "agreement")]
        return [path for name in PAPERS for path in table_files(name)] + judged
    if paper not in PAPERS:
        return []
    sides = [name for name, source in SIDE_TABLES.items() if source in MEASURED]
    return [f"{REPORT_TABLES}/{paper}.{suffix}" for suffix in ("tsv", "md", "tex")] + [
        f"{REPORT_TABLES}/{name}.tsv" for name in sides if name.startswith(paper)
    ]


def figure_files(paper=None, suffixes=("png", "pdf")):
    return [
        f"{OUT}/figures/{name}.{suffix}"
        for each in PAPERS
        if paper in (None, each)
        for name in scope.figure_names(each, SETTINGS, MEASURED, bool(published_tables(each)))
        for suffix in suffixes
    ]


def page_files():
    return [f"{OUT}/report.html", f"{OUT}/summary.md"]


def tsv_only(paths):
    return [path for path in paths if path.endswith(".tsv")]


def figure_sources(paper):
    stems = [stem for stem in MEASURED if stem.startswith("digits") == (paper == "digits")]
    return measured(*stems) + tsv_only(table_files(paper))


def figure_detail(paper):
    if paper == "digits":
        return scope.digit_figures(SETTINGS)
    return {name: PLAN.base.solvers[name].cost for name in PLAN.base.names[paper]}


def caption_name(path):
    """A file's caption in workflow/report. The digit figures share one."""
    stem = Path(path).stem
    return f"{'digits_figure' if stem.startswith('digits_figure') else stem}.rst"


def captioned(path, category):
    """Mark an output for `snakemake --report`, which shows each result in one format."""
    if Path(path).suffix not in (".png", ".tsv", ".html"):
        return path
    caption = f"../report/{caption_name(path)}"
    return report(path, caption=caption, category=category, labels={"file": Path(path).name})


def caption_files():
    return [
        shipped(f"workflow/report/{caption_name(path)}") for path in figure_files(None, ["png"])
    ]


def template_files():
    return sorted(str(path) for path in Path(ROOT, "src/sparsenmf/report/templates").glob("[!.]*"))


def reference_tables():
    names = [*PAPERS, "claims"] if published_tables(*PAPERS) else []
    paths = [shipped(f"results/reference/tables/{name}.tsv") for name in names]
    return [path for path in paths if Path(path).is_file()]


def seal_of(extra):
    return f"{OUT}/measurements/{extra}.seal"


def extra_tables(extra):
    if extra == "sensitivity":
        return SENSITIVITY_TABLES
    return [path for table in tsv_only(BEYOND_TABLES) for path in (table, f"{table[:-3]}txt")]


def extra_files(extra):
    return [seal_of(extra), *extra_tables(extra), *page_files()]


def requested_extras():
    return [extra for extra in extras.TARGETS if extra in workflow.dag_settings.targets]


def awaited_seals(wildcards):
    """The page waits for an extra target only when it is asked for, so `all` never runs one."""
    return [seal_of(extra) for extra in requested_extras()]


def shown_extras():
    return {
        extra: [seal_of(extra), *extra_tables(extra)]
        for extra in extras.TARGETS
        if extra in requested_extras() or extras.has_conditions(seal_of(extra), extra, SETTINGS)
    }
