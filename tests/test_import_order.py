"""Imports run down the list in docs/architecture.md, and no files import each other."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = [
    ["cli"],
    ["experiments"],
    ["pipeline", "report"],
    ["piano", "estimator"],
    ["data"],
    ["core"],
    ["solvers"],
    ["loops"],
    ["backends"],
    ["objectives"],
]
DEPTHS = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imported_by(path):
    """Our modules that a file names anywhere, even inside a function or only for its types."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


IMPORTS = {name: set(imported_by(path)) & FILES.keys() - {name} for name, path in FILES.items()}


def depth_of(module):
    return DEPTHS.get(f"{module}.".split(".")[1])


def test_no_import_runs_up_the_list():
    layered = [
        (source, target)
        for source, targets in IMPORTS.items()
        for target in targets
        if depth_of(source) is not None and depth_of(target) is not None
    ]
    assert len(layered) > 300
    assert [pair for pair in layered if depth_of(pair[0]) > depth_of(pair[1])] == []


def test_no_files_import_each_other():
    TopologicalSorter(IMPORTS).prepare()  # raises an error that lists the circle


def test_solvers_and_loops_do_not_ask_where_the_data_lies():
    for name, path in FILES.items():
        if name.startswith(("sparsenmf.solvers.", "sparsenmf.loops.")):
            tree = ast.parse(path.read_text(encoding="utf-8"))
            names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            assert not names & {"on_gpu", "is_sparse"}, name
