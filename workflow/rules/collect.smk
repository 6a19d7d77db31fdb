# Gather the jobs' results into measurements/, the only folder that tables and figures read.


rule digits_runs:
    """Every run's error, for the run or for its variants."""
    input:
        errors=lambda w: [file for file, _ in DIGITS_ROWS[w.name]],
    output:
        table=f"{OUT}/measurements/{{name}}.tsv",
    log:
        f"{OUT}/logs/collect/{{name}}.log",
    wildcard_constraints:
        name=any_of(DIGITS_ROWS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 10),
        runtime=minutes(2, 0.05),
    params:
        job=lambda w: job(
            "pipeline.stages.digits_collect:collect_runs",
            cells=[row for _, row in DIGITS_ROWS[w.name]],
        ),
        launch=launch,
    shell:
        RUN_JOB


rule digits_timings:
    """The digit solvers' times."""
    input:
        timings=timed_files(TIMED_DIGITS, "timings"),
    output:
        table=f"{OUT}/measurements/digits_timings.tsv",
    log:
        f"{OUT}/logs/collect/digits_timings.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 10),
        runtime=minutes(2, 0.05),
    params:
        job=job(
            "pipeline.stages.digits_collect:collect_timings",
            cells=[as_dicts(cells) for cells in TIMED_DIGITS.values()],
        ),
        launch=launch,
    shell:
        RUN_JOB


rule digits_traces:
    """Cost and error against time."""
    input:
        timings=timed_files(TRACED_DIGITS, "timings"),
        errors=timed_files(TRACED_DIGITS, "errors"),
    output:
        table=f"{OUT}/measurements/digits_traces.tsv",
    log:
        f"{OUT}/logs/collect/digits_traces.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 10),
        runtime=minutes(2, 0.05),
    params:
        job=job(
            "pipeline.stages.digits_collect:collect_traces",
            cells=[as_dicts(cells) for cells in TRACED_DIGITS.values()],
        ),
        launch=launch,
    shell:
        RUN_JOB


rule digits_bases:
    """The first run's atoms, as images."""
    input:
        images=IMAGES,
        factors=stage_files(FIRST_FIGURE_CELLS, "factors"),
    output:
        bases=f"{OUT}/measurements/digits_bases.npz",
    log:
        f"{OUT}/logs/collect/digits_bases.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 2),
        runtime=minutes(2, 0.05),
    params:
        job=job("pipeline.stages.digits_collect:collect_bases", cells=as_dicts(FIRST_FIGURE_CELLS)),
        launch=launch,
    shell:
        RUN_JOB


rule piano_counts:
    """Every piece's counts at every threshold, for the run or for its variants."""
    input:
        counts=lambda w: [file for file, _ in PIANO_ROWS[w.name]],
    output:
        table=f"{OUT}/measurements/{{name}}.tsv",
    log:
        f"{OUT}/logs/collect/{{name}}.log",
    wildcard_constraints:
        name=any_of(PIANO_ROWS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 40),
        runtime=minutes(2, 0.1),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_collect:collect_counts",
            cells=[row for _, row in PIANO_ROWS[w.name]],
        ),
        launch=launch,
    shell:
        RUN_JOB


rule piano_timings:
    """The piano solvers' costs against time."""
    input:
        timings=[f"{RUN}/piano/{solver}/timings.npz" for solver in TIMED_PIANO],
    output:
        table=f"{OUT}/measurements/piano_timings.tsv",
    log:
        f"{OUT}/logs/collect/piano_timings.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 10),
        runtime=minutes(2, 0.05),
    params:
        job=job("pipeline.stages.piano_collect:collect_timings", solvers=list(TIMED_PIANO)),
        launch=launch,
    shell:
        RUN_JOB


rule piano_example:
    """One cell's atoms, salience and truth, for the pictures."""
    input:
        factors=example_file("factors"),
        refit=example_file("refit"),
        pitches=example_file("pitches"),
        truth=TRUTH,
    output:
        example=f"{OUT}/measurements/piano_example.npz",
    log:
        f"{OUT}/logs/collect/piano_example.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 3),
        runtime=minutes(2, 0.01),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_score:show_first_piece",
            scope=piano_plan.example(BASE).scope,
            maximum=SETTINGS["piano"]["sweep"]["maximum"],
        ),
        launch=launch,
    shell:
        RUN_JOB


rule run_record:
    """The settings, data checksums, package versions, commit and machine."""
    input:
        MEASURED.values(),
    output:
        record=RUN_JSON,
    log:
        f"{OUT}/logs/collect/run.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 0),
        runtime=minutes(2, 0),
    params:
        job=record_job,
        launch=launch_with(root=ROOT),
    shell:
        RUN_JOB


use rule run_record as target_record with:
    input:
        lambda w: PARTIAL_TARGETS[w.target](),
    output:
        record=record_of("{target}"),
    log:
        f"{OUT}/logs/collect/run-{{target}}.log",
    wildcard_constraints:
        target=any_of(PARTIAL_TARGETS),


rule job_resources:
    """Each job's time and peak memory."""
    input:
        measurements=list(MEASURED.values()),
    output:
        table=RESOURCES,
    log:
        f"{OUT}/logs/collect/resources.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 0),
        runtime=minutes(2, 0),
    params:
        job=job("pipeline.stages.provenance:resources", logs=f"{RUN}/logs"),
        launch=launch,
    shell:
        RUN_JOB
