# A contest between solvers: docs/compare.md.
#
# The run goes on past a failed job that has the wildcard `paper` (pipeline/failures.py).

from sparsenmf.experiments.compare.cells import CELL as CONTEST_CELL
from sparsenmf.experiments.compare.metrics import metric_names

COMPARE = RUN.experiments["compare"]
RACED = f"{{tree}}/{{paper,compare}}/{{solver}}/{{cell,{CONTEST_CELL}}}"
PROBLEMS = f"{COMPARE.out}/problems/{{dataset,{any_of(COMPARE.datasets)}}}"
COMPARE_LOGS = f"{BASE}/logs/compare"
CELL_OF = lambda w: COMPARE.parse_cell(w.solver, w.cell)
DATASET_OF = lambda w: COMPARE.stored(CELL_OF(w).dataset)
# For `snakemake --report`, which shows each result in one format.
IN_REPORT = lambda path: report(path, category="Compare") if path[-3:] in ("png", "tsv") else path


rule compare_dataset:
    """Read one data set, with its labels or true atoms."""
    input:
        lambda w: COMPARE.downloads(w.dataset),
    output:
        dataset=f"{PROBLEMS}/dataset.npz",
    log:
        f"{COMPARE_LOGS}/problems/{{dataset}}/read.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda w, attempt: attempt * ceil(600 + 30 * size_mb(COMPARE.files(w.dataset))),
        runtime=20,
    params:
        files=lambda w: COMPARE.files(w.dataset),
        settings=lambda w: settings(**COMPARE.reading(w.dataset)),
    shell:
        "sparsenmf-job experiments.compare.sources:store --files {params.files:q} "
        "--dataset {output.dataset:q} --settings {params.settings:q} &> {log:q}"


rule compare_race:
    """One solver file from several starts, each until the budget is spent."""
    input:
        dataset=DATASET_OF,
        choice=lambda w: COMPARE.choice_for(CELL_OF(w)),
    output:
        factors=f"{RACED}/factors.npz",
    log:
        "{tree}/logs/{paper}/{solver}/{cell}/race.log",
    wildcard_constraints:
        solver=FILE_METHODS,
    conda:
        ENVIRONMENT
    threads: all_cores if COMPARE.settings["alone"] else 1
    resources:
        mem_mb=memory(1500, 10),
        runtime=lambda w, attempt: attempt * COMPARE.minutes(CELL_OF(w)),
    params:
        settings=lambda w: solver_settings(COMPARE, w, **COMPARE.race(CELL_OF(w))),
    shell:
        "sparsenmf-job experiments.compare.solving:race_seeds --dataset {input.dataset:q} "
        "--choice {input.choice:q} --factors {output.factors:q} --settings {params.settings:q} "
        "--threads 1 &> {log:q}"


rule compare_data:
    """A data set's matrix, for another program."""
    input:
        dataset=rules.compare_dataset.output.dataset,
    output:
        data=f"{PROBLEMS}/{PROBLEM_FILES[0]}",
    log:
        f"{COMPARE_LOGS}/problems/{{dataset}}/export.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(1000, 4)),
    shell:
        "sparsenmf-job experiments.compare.external:export_data --dataset {input.dataset:q} "
        "--data {output.data:q} &> {log:q}"


rule compare_start:
    """One start, for another program."""
    input:
        dataset=rules.compare_dataset.output.dataset,
    output:
        start=[f"{PROBLEMS}/rank-{{rank}}/seed-{{seed}}/{file}" for file in PROBLEM_FILES[1:]],
    log:
        f"{COMPARE_LOGS}/problems/{{dataset}}/rank-{{rank}}/seed-{{seed}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 4)),
    params:
        settings=lambda w: settings(rank=int(w.rank), seed=int(w.seed)),
    shell:
        "sparsenmf-job experiments.compare.external:export_start --dataset {input.dataset:q} "
        "--start {output.start:q} --settings {params.settings:q} &> {log:q}"


rule compare_answers:
    """Check a program's factors from several starts, and store them."""
    input:
        dataset=DATASET_OF,
        files=lambda w: answers_of(COMPARE, w),
    output:
        factors=f"{RACED}/factors.npz",
    log:
        "{tree}/logs/{paper}/{solver}/{cell}/answers.log",
    wildcard_constraints:
        solver=RULE_METHODS,
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(400, 5)),
    params:
        settings=lambda w: settings(**COMPARE.race(CELL_OF(w))),
    shell:
        "sparsenmf-job experiments.compare.external:store_answers --dataset {input.dataset:q} "
        "--files {input.files:q} --factors {output.factors:q} --settings {params.settings:q} "
        "&> {log:q}"


rule compare_score:
    """Every metric, from the factors."""
    input:
        dataset=DATASET_OF,
        factors="{tree}/compare/{solver}/{cell}/factors.npz",
    output:
        scores=f"{{tree}}/compare/{{solver}}/{{cell,{CONTEST_CELL}}}/scores.npz",
    log:
        "{tree}/logs/compare/{solver}/{cell}/score.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 6), (5, 0.1)),
    params:
        settings=lambda w: settings(cell=CELL_OF(w).labels, metrics=metric_names()),
    shell:
        "sparsenmf-job experiments.compare.scoring:score --dataset {input.dataset:q} "
        "--factors {input.factors:q} --scores {output.scores:q} --settings {params.settings:q} "
        "&> {log:q}"


rule compare_choose:
    """The best point of a solver's grid on one problem."""
    input:
        scores=lambda w: COMPARE.tuning_scores(w.solver, w.dataset, int(w.rank)),
    output:
        choice=COMPARE.choice("{solver}", "{dataset,[^/]+}", "{rank,[0-9]+}"),
    log:
        f"{COMPARE_LOGS}/{{solver}}/{{dataset}}/rank-{{rank}}/choose.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 0)),
    params:
        settings=lambda w: settings(**COMPARE.choosing(w.solver, w.dataset)),
    shell:
        "sparsenmf-job experiments.compare.tuning:choose --scores {input.scores:q} "
        "--choice {output.choice:q} --settings {params.settings:q} &> {log:q}"


rule compare_tables:
    """The leaderboard and the paired tests, as TSV and LaTeX."""
    input:
        results=lambda w: COMPARE.results(),
    output:
        files=list(map(IN_REPORT, COMPARE.table_files)),
    log:
        f"{COMPARE_LOGS}/tables.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 0), (10, 0)),
    params:
        settings=lambda w: settings(plan=COMPARE.contest()),
    shell:
        "sparsenmf-job experiments.compare.reporting:tabulate --results {input.results:q} "
        "--files {output.files:q} --settings {params.settings:q} &> {log:q}"


rule compare_figures:
    """The profile, the curves, the atoms and the grids, as PNG and PDF."""
    input:
        results=lambda w: COMPARE.results(),
        datasets=list(map(COMPARE.stored, COMPARE.datasets)),
    output:
        files=list(map(IN_REPORT, COMPARE.figure_files)),
    log:
        f"{COMPARE_LOGS}/figures.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((1000, 0), (15, 0)),
    params:
        settings=lambda w: settings(plan=COMPARE.contest()),
    shell:
        "sparsenmf-job experiments.compare.reporting:draw --results {input.results:q} "
        "--datasets {input.datasets:q} --files {output.files:q} --settings {params.settings:q} "
        "&> {log:q}"


rule compare_record:
    """The contest's settings, data checksums, package versions, commit and machine."""
    input:
        lambda w: COMPARE.results(),
    output:
        record=f"{COMPARE.out}/run.json",
    log:
        f"{COMPARE_LOGS}/record.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((300, 0), (10, 0)),
    params:
        own=lambda w: COMPARE.own_files(),
        settings=lambda w: settings(plan={"contest": COMPARE.contest()}, data=COMPARE.checksums()),
    shell:
        "sparsenmf-job pipeline.provenance:record --own {params.own:q} --record {output.record:q} "
        "--settings {params.settings:q} &> {log:q}"


rule compare_page:
    """The page, and the lines that a run ends with."""
    input:
        results=lambda w: COMPARE.results(),
        sources=[
            *rules.compare_record.output,
            *(file for file in COMPARE.table_files if file.endswith(".tsv")),
            *(file for file in COMPARE.figure_files if file.endswith(".png")),
        ],
        templates=COMPARE.template_files(),
    output:
        files=[f"{COMPARE.out}/report.html", f"{COMPARE.out}/headline.txt"],
    log:
        f"{COMPARE_LOGS}/page.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 0), (10, 0)),
    shell:
        "sparsenmf-job experiments.compare.reporting:write_page --results {input.results:q} "
        "--sources {input.sources:q} --files {output.files:q} &> {log:q}"


rule compare_resources:
    """Each job's time and peak memory."""
    input:
        rules.compare_page.output,
    output:
        table=f"{COMPARE.out}/resources.tsv",
    log:
        f"{COMPARE_LOGS}/resources.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 0)),
    params:
        settings=settings(logs=COMPARE_LOGS),
    shell:
        "sparsenmf-job pipeline.provenance:resources --table {output.table:q} "
        "--settings {params.settings:q} &> {log:q}"


rule compare:
    """Rank solvers on standard data or your own, and test the candidates against the others."""
    input:
        rules.compare_resources.output,
