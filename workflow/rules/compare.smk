# A contest between solvers: docs/compare.md.
#
# The run goes on past a failed job that has the wildcard `paper` (pipeline/failures.py).


include: "compare_functions.smk"


rule compare_dataset:
    """Read one data set, with its labels or true atoms."""
    input:
        dataset_downloads,
    output:
        dataset=f"{CONTEST_PROBLEMS}/dataset.npz",
    log:
        f"{COMPARE_LOGS}/problems/{{dataset}}/read.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=dataset_memory,
        runtime=20,
    params:
        files=dataset_files,
        settings=dataset_settings,
    shell:
        "sparsenmf-job experiments.compare.sources:store --files {params.files:q} "
        "--dataset {output.dataset:q} --settings {params.settings:q} &> {log:q}"


rule compare_race:
    """One solver file from several starts, each until the budget is spent."""
    input:
        dataset=contest_dataset,
        choice=tuned_choice,
    output:
        factors=f"{RACED}/factors.npz",
    log:
        "{tree}/logs/{paper}/{solver}/{cell}/race.log",
    wildcard_constraints:
        solver=FILE_METHODS,
    conda:
        ENVIRONMENT
    threads: race_threads
    resources:
        mem_mb=memory(1500, 10),
        runtime=race_minutes,
    params:
        settings=race_settings,
    shell:
        "sparsenmf-job experiments.compare.solving:race_seeds --dataset {input.dataset:q} "
        "--choice {input.choice:q} --factors {output.factors:q} --settings {params.settings:q} "
        "--threads 1 &> {log:q}"


rule compare_data:
    """A data set's matrix or side array, for another program."""
    input:
        dataset=rules.compare_dataset.output.dataset,
    output:
        data=CONTEST_DATA,
    log:
        f"{COMPARE_LOGS}/problems/{{dataset}}/{{array}}{{of_seed}}.{{form}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(1000, 4)),
    params:
        settings=contest_array_settings,
    shell:
        "sparsenmf-job experiments.compare.posing:export_array --dataset {input.dataset:q} "
        "--data {output.data:q} --settings {params.settings:q} &> {log:q}"


rule compare_start:
    """One start, for another program."""
    input:
        dataset=rules.compare_dataset.output.dataset,
    output:
        start=CONTEST_START,
    log:
        f"{COMPARE_LOGS}/problems/{{dataset}}/rank-{{rank}}/{{start}}/seed-{{seed}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 4)),
    params:
        settings=contest_start_settings,
    shell:
        "sparsenmf-job experiments.compare.posing:export_start --dataset {input.dataset:q} "
        "--start {output.start:q} --settings {params.settings:q} &> {log:q}"


rule compare_answers:
    """Check a program's factors from several starts, and store them."""
    input:
        dataset=contest_dataset,
        files=contest_answer_files,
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
        settings=contest_answer_settings,
    shell:
        "sparsenmf-job experiments.compare.answers:store_answers --dataset {input.dataset:q} "
        "--files {input.files:q} --factors {output.factors:q} --settings {params.settings:q} "
        "&> {log:q}"


rule compare_score:
    """Every metric, from the factors."""
    input:
        dataset=contest_dataset,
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
        settings=contest_score_settings,
    shell:
        "sparsenmf-job experiments.compare.scoring:score --dataset {input.dataset:q} "
        "--factors {input.factors:q} --scores {output.scores:q} --settings {params.settings:q} "
        "&> {log:q}"


rule compare_choose:
    """The best point of a solver's grid on one problem."""
    input:
        scores=tuning_scores,
    output:
        choice=COMPARE.choice("{solver}", "{dataset,[^/]+}", "{rank,[0-9]+}"),
    log:
        f"{COMPARE_LOGS}/{{solver}}/{{dataset}}/rank-{{rank}}/choose.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 0)),
    params:
        settings=tuning_settings,
    shell:
        "sparsenmf-job experiments.compare.tuning:choose --scores {input.scores:q} "
        "--choice {output.choice:q} --settings {params.settings:q} &> {log:q}"


rule compare_tables:
    """The leaderboard and the paired tests, as TSV and LaTeX."""
    input:
        results=contest_results,
    output:
        files=in_contest_report(COMPARE.table_files),
    log:
        f"{COMPARE.summary_logs}/tables.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 0), (10, 0)),
    params:
        settings=contest_settings,
    shell:
        "sparsenmf-job experiments.compare.reporting:tabulate --results {input.results:q} "
        "--files {output.files:q} --settings {params.settings:q} &> {log:q}"


rule compare_figures:
    """The ranks, the profile, the curves, the sweeps, the atoms and the grids, as PNG and PDF."""
    input:
        results=contest_results,
        datasets=contest_datasets,
        tables=contest_tables,
    output:
        files=in_contest_report(COMPARE.figure_files),
    log:
        f"{COMPARE.summary_logs}/figures.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((1000, 0), (15, 0)),
    params:
        settings=contest_settings,
    shell:
        "sparsenmf-job experiments.compare.reporting:draw --results {input.results:q} "
        "--datasets {input.datasets:q} --tables {input.tables:q} --files {output.files:q} "
        "--settings {params.settings:q} &> {log:q}"


rule compare_record:
    """The contest's settings, data checksums, package versions, commit and machine."""
    input:
        contest_results,
    output:
        record=f"{COMPARE.summaries}/run.json",
    log:
        f"{COMPARE.summary_logs}/record.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((300, 0), (10, 0)),
    params:
        own=own_dataset_files,
        settings=contest_record_settings,
    shell:
        "sparsenmf-job pipeline.provenance:record --own {params.own:q} --record {output.record:q} "
        "--settings {params.settings:q} &> {log:q}"


rule compare_page:
    """The page, and the lines that a run ends with."""
    input:
        results=contest_results,
        sources=contest_page_sources,
        templates=contest_templates,
    output:
        files=[f"{COMPARE.summaries}/report.html", f"{COMPARE.summaries}/headline.txt"],
    log:
        f"{COMPARE.summary_logs}/page.log",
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
        table=f"{COMPARE.summaries}/resources.tsv",
    log:
        f"{COMPARE.summary_logs}/resources.log",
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
