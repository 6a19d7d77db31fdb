# Paths, wildcards and settings of the cells: one solver at one setting.
#
# The wildcard `tree` is the run's folder, or that of a sensitivity variant inside it.

from urllib.parse import unquote

from sparsenmf.pipeline.plan import data as data_plan
from sparsenmf.pipeline.plan import digits as digits_plan
from sparsenmf.pipeline.plan import piano as piano_plan
from sparsenmf.pipeline.plan.fingerprint import digest_of
from sparsenmf.pipeline.plan.run import SYNTHETIC_SOLVERS

BASE = PLAN.base
TREES = {each.tree: each for each in (BASE, *PLAN.variants)}
RULE_SOLVERS = [name for name, solver in BASE.solvers.items() if solver.is_rule]
FILE_SOLVERS = [name for name, solver in BASE.solvers.items() if not solver.is_rule]
LEARNERS = [name for name in FILE_SOLVERS if name != piano_plan.SUPERVISED]

IMAGES = f"{RUN}/digits/images.npz"
SPLITS = f"{RUN}/digits/splits.npz"
MATRIX = f"{RUN}/piano/matrix.npz"
TRUTH = f"{RUN}/piano/truth.npz"
SETTING = "i{inner}-o{outer}-j{per_digit}"
DIGITS_CELL = f"digits/{{solver}}/c{{constraint}}-{SETTING}"
PIANO_CELL = "piano/{solver}/{scope}-{atoms}/seed-{seed}"

DIGITS_CELLS = digits_plan.cells(BASE)
PIANO_CELLS = piano_plan.cells(BASE)
FIGURE_CELLS = digits_plan.grid(BASE, "figures")
FIRST_FIGURE_CELLS = [cell for cell in FIGURE_CELLS if cell.setting == FIGURE_CELLS[0].setting]
TIMED_DIGITS = digits_plan.timed(BASE)
TRACED_DIGITS = {
    name: cells for name, cells in TIMED_DIGITS.items() if cells[0] in FIRST_FIGURE_CELLS
}
TIMED_PIANO = {cell.solver: cell for cell in piano_plan.timed(BASE)}
DIGITS_ROWS = {
    "digits_runs": digits_plan.rows([BASE]),
    "sensitivity_digits_runs": digits_plan.rows(PLAN.variants),
}
PIANO_ROWS = {
    "piano_counts": piano_plan.rows([BASE]),
    "sensitivity_piano_counts": piano_plan.rows(PLAN.variants),
}

RECORDING_FILES = [file for each in (*RECORDINGS.values(), *ISOLATED.values()) for file in each]
# A user's folder or archive is followed by its checksum, so it may be touched or moved.
IMAGES_PLACE = {"folder": SETTINGS["digits"]["path"]} if EDITIONS.get("digits") == "own" else {}
ARCHIVE_PLACE = {"archive": SETTINGS["piano"]["path"]} if SETTINGS["piano"]["path"] else {}
ARCHIVE_INPUT = {} if ARCHIVE_PLACE else {"archive": ancient(data_plan.ARCHIVE)}
ARCHIVE_CHECKSUM = digest_of(PLAN.recordings.checksums)


def measurement_files(**made):
    arrays = ("digits_bases", "piano_example", "synthetic_example")
    return {
        name: f"{OUT}/measurements/{name}.{'npz' if name in arrays else 'tsv'}"
        for name, is_made in made.items()
        if is_made
    }


MEASURED = measurement_files(
    digits_runs=DIGITS_CELLS,
    digits_controls=DIGITS_CELLS,
    digits_timings=TIMED_DIGITS,
    digits_traces=TIMED_DIGITS,
    digits_bases=FIGURE_CELLS,
    piano_counts=PIANO_CELLS,
    piano_timings=TIMED_PIANO,
    piano_example=PIANO_CELLS,
    synthetic=PLAN.has_synthetic,
    synthetic_example=PLAN.has_synthetic,
)
SENSITIVITY = measurement_files(
    sensitivity_digits_runs=DIGITS_ROWS["sensitivity_digits_runs"],
    sensitivity_piano_counts=PIANO_ROWS["sensitivity_piano_counts"],
)


wildcard_constraints:
    tree=any_of(TREES),
    solver=any_of(BASE.solvers),
    scope="joint|piece",
    constraint="[0-3]",
    inner="[0-9]+",
    outer="[0-9]+",
    per_digit="[0-9]+",
    atoms="[0-9]+",
    seed="[0-9]+",
    run="[0-9]+",
    part="[0-9]+",


def cell_of(wildcards):
    if "scope" in wildcards.keys():
        numbers = int(wildcards["atoms"]), int(wildcards["seed"])
        return piano_plan.PianoCell(wildcards["solver"], wildcards["scope"], *numbers)
    numbers = (int(wildcards[name]) for name in digits_plan.DigitsCell._fields[1:])
    return digits_plan.DigitsCell(wildcards["solver"], *numbers)


def recipe(wildcards, stage):
    """The settings that this stage of the cell uses, and no others."""
    return cell_of(wildcards).recipes(TREES[wildcards.tree])[stage]


def earlier(stage):
    """The cell's file from an earlier stage. A variant reuses the run's while they are the same."""
    return lambda wildcards: TREES[wildcards.tree].file(cell_of(wildcards), stage)


def prepared(name):
    """The matrix or the truth. A variant has its own only if it changes the pieces."""
    return lambda wildcards: f"{piano_plan.folder(TREES[wildcards.tree])}/{name}.npz"


def pieces_of(wildcards):
    return piano_plan.pieces(TREES[wildcards.tree])


def stage_files(cells, stage):
    return [BASE.file(cell, stage) for cell in cells]


def example_file(stage):
    return lambda wildcards: BASE.file(piano_plan.example(BASE), stage)


def audio_of(recordings):
    return [Path(each.audio) for each in recordings]


def labels_of(recordings):
    return [Path(each.labels) for each in recordings]


def image_files(wildcards):
    return [*PLAN.images.files, *PLAN.images.own_files]


def piece_audio(wildcards):
    return audio_of([RECORDINGS[wildcards.piece]])


def isolated_audio(wildcards):
    return audio_of(ISOLATED.values())


def recordings_of(wildcards):
    return [RECORDINGS[piece] for piece in pieces_of(wildcards)]


def made_by_rules(files):
    """A user's own files are no rule's input: Snakemake would read {x} in a name as a wildcard."""
    return [] if EDITIONS.get("piano") == "own" else list(map(str, files))


def own_checksum(files):
    """What stands for a user's own files among the params, so they may be touched or moved."""
    return digest_of(PLAN.checksums.of(files)) if EDITIONS.get("piano") == "own" else None


def timed_digits(wildcards):
    """The figure cells that one timing job runs: one solver and setting, every constraint."""
    return TIMED_DIGITS[wildcards.solver, SETTING.format(**wildcards)]


def digits_effort(wildcards):
    """Work relative to 20 runs of 35 steps at J = 5."""
    steps = int(wildcards.inner) * int(wildcards.outer)
    return SETTINGS["digits"]["runs"] * steps * int(wildcards.per_digit) / (20 * 35 * 5)


def piano_effort(wildcards):
    """Work relative to 100 iterations at 88 atoms."""
    iterations = recipe(wildcards, "factors").get("iterations", 100)
    return max(iterations, 100) * int(wildcards.atoms) / (100 * 88)


def all_cores(wildcards):
    """Timing jobs hold every core of a local run, so that no other job runs beside them."""
    return 1 if workflow.non_local_exec or workflow.remote_exec else workflow.cores


def record_job(wildcards):
    """run.json is written again when a setting, the data or the code of a measurement changes."""
    stages = sorted(Path(SOURCE, "sparsenmf", "pipeline", "stages").glob("[a-z]*.py"))
    modules = [f"pipeline.stages.{path.stem}" for path in stages]
    modules += [module for solver in BASE.solvers.values() for module in solver.modules]
    return job("pipeline.stages.provenance:record", uses=modules, plan=json.dumps(PLAN.record()))


def timed_files(groups, name):
    return [f"{RUN}/digits/{solver}/timed-{setting}/{name}.npz" for solver, setting in groups]


def as_dicts(cells):
    return [cell._asdict() for cell in cells]


def download_job(entry, **settings):
    """A download's checksum says all there is to know, so its job carries no fingerprint."""
    return {"entry": f"pipeline.stages.{entry}", "settings": settings}


def paper_files(paper):
    if paper not in PAPERS:
        sys.exit(
            f"{job_logs.ERROR_MARK}This run has no {paper} cell. Check `papers` and `solvers`."
        )
    return [*table_files(paper), *figure_files(paper)]


def prepared_files():
    supervised = piano_plan.SUPERVISED in BASE.names.get("piano", [])
    files = {SPLITS: DIGITS_CELLS, TRUTH: PIANO_CELLS, f"{RUN}/piano/isolated.npz": supervised}
    return [file for file, is_needed in files.items() if is_needed]


# These targets leave some measurements as they were, so each has a record of its own, and
# run.json goes on describing the measurements beside it.
PARTIAL_TARGETS = {
    "preprocess": prepared_files,
    "factorize": lambda: stage_files(DIGITS_CELLS, "factors") + stage_files(PIANO_CELLS, "refit"),
    "label": lambda: stage_files(PIANO_CELLS, "pitches"),
    "digits": lambda: paper_files("digits"),
    "piano": lambda: paper_files("piano"),
}


def record_of(target):
    return f"{OUT}/records/{target}.json"


def recorded(target):
    return lambda wildcards: [*PARTIAL_TARGETS[target](), record_of(target)]
