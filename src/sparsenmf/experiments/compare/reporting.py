"""The jobs that turn scores into tables, figures and the page. ``plan`` is Plan.contest()."""

import json
from pathlib import Path
from typing import Any

from sparsenmf.experiments.compare.contest import Contest
from sparsenmf.pipeline.stamps import Output


def tabulate(results: list[Path], files: list[Output], plan: dict[str, Any]) -> None:
    """Write each of ``files``; its name says what it holds."""
    from sparsenmf.experiments.compare.sheets import Sheets
    from sparsenmf.experiments.compare.tables import all_tables
    from sparsenmf.files import write_tsv
    from sparsenmf.report.latex import as_latex
    from sparsenmf.report.tables import significant

    contest = Contest(plan, results)
    tables = {name: significant(table) for name, table in all_tables(contest).items()}
    sheets = Sheets(contest, tables)
    floats = {"leaderboard": sheets.leaderboard(), "ranking": [sheets.ranking()]}
    floats |= {f"pairs_{name}": sheets.pairs(name) for name in plan["candidates"]}
    floats |= {f"set_{name}": sheets.of_section(name) for name in plan["sections"]}
    for path in files:
        if path.suffix == ".tsv":
            write_tsv(tables[path.stem], path)
        else:
            path.write_text("\n".join(map(as_latex, floats[path.stem])), encoding="utf-8")


def draw(
    results: list[Path],
    datasets: list[Path],
    tables: list[Path],
    files: list[Output],
    plan: dict[str, Any],
) -> None:
    """Draw the pictures that ``files`` name, each as PNG and PDF."""
    import matplotlib.style

    from sparsenmf.experiments.compare import figures, rank_figures, sweep_figures
    from sparsenmf.experiments.compare.atom_figures import atoms_of
    from sparsenmf.report import looks, style
    from sparsenmf.report.tables import read_tables

    contest, found = Contest(plan, results), read_tables(tables)
    stored = dict(zip(contest.datasets, datasets, strict=True))
    drawings = {
        "ranks": lambda _: rank_figures.standing(contest, found),
        "sweep": lambda name: sweep_figures.sweep(contest, name, found["leaderboard"]),
        "profile": lambda _: figures.profile(contest),
        "cost": lambda name: figures.cost_against_time(contest, name),
        "atoms": lambda name: atoms_of(contest, name, stored[name]),
        "tune": lambda name: figures.tuning_grid(contest, name),
    }
    looks.use_solvers(contest.solvers)
    with matplotlib.style.context(["default", style.RC]):  # a user's matplotlibrc changes nothing
        for png in (path for path in files if path.suffix == ".png"):
            print(f"drawing {png.stem}")
            kind, _, name = png.stem.partition("_")
            is_of_one = kind in ("cost", "atoms", "sweep")
            notice = contest.notice(plan["sections"][name] if is_of_one else contest.datasets)
            style.save(drawings[kind](name), notice, png, png.with_suffix(".pdf"))


def write_page(results: list[Path], sources: list[Path], files: list[Output]) -> None:
    """``sources`` has run.json, the tables and the pictures."""
    from sparsenmf.experiments.compare.page import render
    from sparsenmf.report.tables import read_tables

    record = json.loads(next(path for path in sources if path.suffix == ".json").read_bytes())
    pictures = {path.stem: path.read_bytes() for path in sources if path.suffix == ".png"}
    contest, tables = Contest(record["contest"], results), read_tables(sources)
    for path in files:
        path.write_text(render(path.name, contest, tables, pictures, record), encoding="utf-8")
