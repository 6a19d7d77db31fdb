"""The jobs that turn measurements into tables, verdicts, figures and the page.

``papers`` has the scope of each paper that a job concerns, and ``labels`` the presets' labels.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sparsenmf.experiments import part_of
from sparsenmf.files import load_arrays, write_tsv
from sparsenmf.pipeline.stamps import Output
from sparsenmf.report import claims, layouts, names
from sparsenmf.report.agreement import agreement_table
from sparsenmf.report.candidates import candidates_table
from sparsenmf.report.flips import with_flips
from sparsenmf.report.paper import Paper
from sparsenmf.report.sensitivity import sensitivity_tables
from sparsenmf.report.tables import read_tables, significant

Scopes = dict[str, dict[str, Any]]


def _papers(papers: Scopes, labels: dict[str, str]) -> list[Paper]:
    names.LABELS.update(labels)
    return [part_of(name, "report").Report(name, scope) for name, scope in papers.items()]


def tabulate(sources: list[Path], files: list[Output], papers: Scopes, labels: dict) -> None:
    """Write each of ``files``; its name says what it holds."""
    (paper,), frames = _papers(papers, labels), read_tables(sources)
    made = paper.tables(frames)
    made[paper.name] = paper.beside_published(made[paper.name], frames.get(paper.name))
    layout = paper.layout(made[paper.name])
    texts = {".md": layouts.as_markdown(layout), ".tex": layouts.as_latex(layout)}
    for path in files:
        if path.suffix == ".tsv":
            write_tsv(made[path.stem], path)
        else:
            path.write_text(texts[path.suffix], encoding="utf-8")


def judge_claims(
    sources: list[Path],
    results: list[Path],
    reference: list[Path],
    files: list[Output],
    papers: Scopes,
    labels: dict,
) -> None:
    """``sources`` has the published tables of only those papers whose figures the run may show.

    ``results`` has each paper's Table 1, and the table `sensitivity` if the run has variants.
    """
    shown, frames = _papers(papers, labels), read_tables(sources)
    judged = [one for paper in shown for one in claims.judge_paper(paper, frames)]
    verdicts, comparisons, agreement = files
    tables = read_tables(results)
    table = with_flips(claims.claims_table(judged), shown, tables, read_tables(reference))
    write_tsv(table, verdicts)
    write_tsv(claims.comparisons_table(judged), comparisons)
    write_tsv(agreement_table(shown, tables), agreement)


def judge_candidates(
    sources: list[Path], table: Output, papers: Scopes, labels: dict, candidates: list[str]
) -> None:
    pairs = candidates_table(_papers(papers, labels), read_tables(sources), candidates)
    write_tsv(significant(pairs, 5), table)


def judge_sensitivity(
    sources: list[Path], files: list[Output], papers: Scopes, labels: dict
) -> None:
    tables = sensitivity_tables(_papers(papers, labels), read_tables(sources))
    for table, path in zip(tables, files, strict=True):
        write_tsv(table, path)


def draw(sources: list[Path], files: list[Output], papers: Scopes, labels: dict) -> None:
    """Draw the pictures that ``files`` name, each as PNG and PDF."""
    import matplotlib.style

    from sparsenmf.report import looks, style

    (paper,) = _papers(papers, labels)
    arrays = {path.stem: load_arrays(path) for path in sources if path.suffix == ".npz"}
    frames = read_tables(sources)
    looks.use_solvers(names.in_table_order(frames[paper.name]["solver"]))
    drawings = part_of(paper.name, "figures").drawings(paper, frames | arrays)
    with matplotlib.style.context(["default", style.RC]):  # a user's matplotlibrc changes nothing
        for png in (path for path in files if path.suffix == ".png"):
            print(f"drawing {png.stem}")
            figure = drawings[png.stem]()
            is_on_data = figure.get_gid() != style.NOT_ON_DATA or paper.edition == "demo"
            style.save(figure, paper.notice if is_on_data else "", png, png.with_suffix(".pdf"))


def write_page(
    sources: list[Path],
    reference: list[Path],
    files: list[Output],
    papers: Scopes,
    labels: dict,
    absent: list[str],
    candidates: Sequence[str] = (),
) -> None:
    """``sources`` has run.json, tables and their protocols, pictures and their captions."""
    from sparsenmf.report.page import Material, render

    def texts(suffix: str) -> dict[str, str]:
        return {path.stem: path.read_text("utf-8") for path in sources if path.suffix == suffix}

    theirs = [json.loads(path.read_bytes()) for path in reference if path.suffix == ".json"]
    material = Material(
        record=json.loads(texts(".json")["run"]),
        papers=_papers(papers, labels),
        absent=_papers({name: {"edition": ""} for name in absent}, {}),
        tables=read_tables(sources),
        figures={path.stem: path.read_bytes() for path in sources if path.suffix == ".png"},
        captions=texts(".rst"),
        protocols=texts(".txt"),
        reference=read_tables(reference),
        reference_record=theirs[0] if theirs else None,
        candidates=candidates,
    )
    for path in files:
        path.write_text(render(path.name, material), encoding="utf-8")
