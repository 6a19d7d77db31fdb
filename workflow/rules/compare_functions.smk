# What the contest's jobs read, and the settings and resources that each one gets.

from sparsenmf.experiments.compare.cells import CELL as CONTEST_CELL
from sparsenmf.experiments.compare.metrics import metric_names

COMPARE = RUN.experiments["compare"]
COMPARE_LOGS = f"{BASE}/logs/compare"
RACED = f"{{tree}}/{{paper,compare}}/{{solver}}/{{cell,{CONTEST_CELL}}}"
CONTEST_PROBLEMS = f"{COMPARE.out}/problems/{{dataset,{any_of(COMPARE.datasets)}}}"
CONTEST_DATA = (
    f"{CONTEST_PROBLEMS}/{{array,data|side[.][^/.]+}}{{of_seed,(-[0-9]+)?}}.{{form,f32|csc}}"
)
CONTEST_START = [
    f"{CONTEST_PROBLEMS}/rank-{{rank}}/{{start}}/seed-{{seed}}/{file}" for file in PROBLEM_FILES[1:]
]


# One data set


def dataset_downloads(wildcards):
    return COMPARE.downloads(wildcards.dataset)


def dataset_files(wildcards):
    return COMPARE.files(wildcards.dataset)


def dataset_memory(wildcards, attempt):
    return attempt * ceil(600 + 30 * size_mb(dataset_files(wildcards)))


def dataset_settings(wildcards):
    return settings(**COMPARE.reading(wildcards.dataset))


def contest_array_settings(wildcards):
    return settings(name=wildcards.array, seed=int(wildcards.of_seed[1:] or 0))


def contest_start_settings(wildcards):
    return settings(rank=int(wildcards.rank), name=wildcards.start, seed=int(wildcards.seed))


# One cell


def contest_cell(wildcards):
    return COMPARE.parse_cell(wildcards.solver, wildcards.cell)


def contest_dataset(wildcards):
    return COMPARE.stored(contest_cell(wildcards).dataset)


def tuned_choice(wildcards):
    return COMPARE.choice_for(contest_cell(wildcards))


def race_threads(wildcards):
    return all_cores(wildcards) if COMPARE.settings["alone"] else 1


def race_minutes(wildcards, attempt):
    return attempt * COMPARE.minutes(contest_cell(wildcards))


def race_settings(wildcards):
    return solver_settings(COMPARE, wildcards, **COMPARE.race(contest_cell(wildcards)))


def contest_answer_files(wildcards):
    return answers_of(COMPARE, wildcards)


def contest_answer_settings(wildcards):
    return settings(**COMPARE.task(contest_cell(wildcards)))


def contest_score_settings(wildcards):
    return settings(cell=contest_cell(wildcards).labels, metrics=metric_names())


def tuning_scores(wildcards):
    return COMPARE.tuning_scores(wildcards.solver, wildcards.dataset, int(wildcards.rank))


def tuning_settings(wildcards):
    return settings(**COMPARE.choosing(wildcards.solver, wildcards.dataset))


# The summaries


def contest_results(wildcards):
    """This reads the data sets of a user, so it runs only when the contest is asked for."""
    return COMPARE.results()


def contest_settings(wildcards):
    return settings(plan=COMPARE.contest())


def contest_record_settings(wildcards):
    return settings(plan={"contest": COMPARE.contest()}, data=COMPARE.checksums())


def contest_datasets(wildcards):
    return [COMPARE.stored(name) for name in COMPARE.datasets]


def own_dataset_files(wildcards):
    return COMPARE.own_files()


def contest_tables(wildcards):
    return [file for file in COMPARE.table_files if file.endswith(".tsv")]


def contest_page_sources(wildcards):
    pictures = [file for file in COMPARE.figure_files if file.endswith(".png")]
    return [*rules.compare_record.output, *contest_tables(wildcards), *pictures]


def contest_templates(wildcards):
    folders = (shipped(f"src/sparsenmf/{name}") for name in ("report", "experiments/compare"))
    return sorted(str(file) for folder in folders for file in Path(folder).glob("templates/[!.]*"))


def in_contest_report(paths):
    """Mark outputs for `snakemake --report`, which shows each result in one format."""
    shown = (".png", ".tsv")
    return [report(path, category="Compare") if path.endswith(shown) else path for path in paths]
