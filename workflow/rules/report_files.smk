# The files that the report's rules read and write, and that the targets ask for.

PAPERS = list(RUN.papers.values())
PAGE = f"{OUT}/report.html"
VARIED = [
    paper.measurement(f"sensitivity_{paper.measured}.tsv") for paper in PAPERS if paper.variants
]
VERDICT_TABLES = [f"{OUT}/tables/{name}.tsv" for name in ("claims", "comparisons", "agreement")]
CANDIDATES_TABLE = f"{OUT}/tables/candidates.tsv"
CANDIDATES_TABLES = [CANDIDATES_TABLE] if RUN.candidates else []
SENSITIVITY_TABLES = [f"{OUT}/tables/sensitivity{part}.tsv" for part in ("", "_cells", "_gaps")]
REFERENCE_CELLS = [f"tables/{name}.tsv" for name in RUN.papers]
GATE.on_request = {"sensitivity": SENSITIVITY_TABLES} | {
    target: target_files(target) for target in ("beyond", "replicate", "readings")
}


def only(suffix, paths):
    return [path for path in paths if path.endswith(suffix)]


def measured(*papers):
    return only(".tsv", (file for paper in papers for file in paper.measurements.values()))


def published(*papers):
    """A published figure may stand only beside a result of the paper's own protocol."""
    followed = (paper.name for paper in papers if not paper.scope["departure"])
    return [shipped(f"config/published/{name}.tsv") for name in followed]


def table_files(*papers):
    files = []
    for paper in papers:
        files += [f"{OUT}/tables/{name}.tsv" for name in paper.tables]
        files += [f"{OUT}/tables/{paper.name}.{suffix}" for suffix in ("md", "tex")]
    return files


def figure_files(*papers):
    names = []
    for paper in papers:
        names += paper.figures + [f"{paper.name}_agreement"] * len(published(paper))
    return [f"{OUT}/figures/{name}.{suffix}" for name in names for suffix in ("png", "pdf")]


def caption_of(path):
    """A result's caption. Figures that differ only in a final number may share one."""
    names = (Path(path).stem, Path(path).stem.rstrip("0123456789"))
    captions = (ROOT / "workflow" / "report" / f"{name}.rst" for name in names)
    return next((caption for caption in captions if caption.is_file()), None)


def captioned(paths, category):
    """Mark outputs for `snakemake --report`, which shows each result in one format."""

    def marked(path):
        if Path(path).suffix not in (".png", ".tsv", ".html") or not caption_of(path):
            return path
        caption = f"../report/{caption_of(path).name}"
        return report(path, caption=caption, category=category, labels={"file": Path(path).name})

    return list(map(marked, paths))


def report_settings(papers, **more):
    presets = RUN.settings["presets"]
    labels = {name: presets[name].get("label", name) for name in RUN.solvers if name in presets}
    used = {name: labels[name] for paper in papers for name in paper.solvers if name in labels}
    return settings(papers={paper.name: paper.scope for paper in papers}, labels=used, **more)


def is_shown(target):
    """A target on request shows if it is asked for or still current, so `all` never runs one."""
    return target in GATE.current | GATE.targets


def judged_results(wildcards):
    """Each paper's Table 1, and the verdicts under the variants if the run has them."""
    names = [*RUN.papers, "sensitivity"] if is_shown("sensitivity") else RUN.papers
    return [f"{OUT}/tables/{name}.tsv" for name in names]


def page_sources(wildcards):
    on_request, pictures = GATE.on_request, only(".png", figure_files(*PAPERS))
    return [
        f"{OUT}/run.json",
        *only(".tsv", table_files(*PAPERS)),
        *VERDICT_TABLES,
        *CANDIDATES_TABLES,
        *(file for target in filter(is_shown, on_request) for file in on_request[target]),
        *pictures,
        *dict.fromkeys(str(caption) for caption in map(caption_of, pictures) if caption),
        shipped("config/published/causes.tsv"),
    ]


def template_files():
    package = ROOT / "src" / "sparsenmf"
    files = [*package.glob("report/templates/[!.]*"), *package.glob("experiments/*/controls.html")]
    return sorted(map(str, files))


def reference_files(*names):
    """Those of the reference results' files that exist, for a run that can be set beside them."""
    paths = (ROOT / "results" / "reference" / name for name in names)
    return [str(path) for path in paths if published(*PAPERS) and path.is_file()]
