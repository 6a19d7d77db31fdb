# Learn dictionaries: one job for each solver and setting.


rule digits_factorize:
    """Every run of one solver at one setting."""
    input:
        images=IMAGES,
        splits=SPLITS,
    output:
        factors=f"{{tree}}/{DIGITS_CELL}/factors.npz",
    log:
        f"{{tree}}/logs/{DIGITS_CELL}/factorize.log",
    wildcard_constraints:
        solver=any_of(FILE_SOLVERS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(400, 10),
        runtime=minutes(5, 0.1, digits_effort),
    params:
        job=lambda w: job(
            "pipeline.stages.digits_factorize:factorize_runs",
            uses=[f"solvers.{w.solver}"],
            solver=w.solver,
            options=recipe(w, "factors"),
            per_digit=int(w.per_digit),
            runs=digits_plan.run_count(TREES[w.tree]),
        ),
        launch=launch,
    shell:
        RUN_JOB


rule piano_factorize:
    """One dictionary for all pieces, or one for each."""
    input:
        matrix=prepared("matrix"),
    output:
        factors=f"{{tree}}/{PIANO_CELL}/factors.npz",
    log:
        f"{{tree}}/logs/{PIANO_CELL}/factorize.log",
    wildcard_constraints:
        solver=any_of(LEARNERS),
    priority: 1  # the longest jobs start first
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 12),
        runtime=minutes(5, 0.1, piano_effort),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_factorize:learn",
            uses=[f"solvers.{w.solver}"],
            options=recipe(w, "factors"),
            **cell_of(w)._asdict(),
        ),
        launch=launch,
    shell:
        RUN_JOB


rule piano_supervised:
    """The isolated notes' dictionary, in the place of a learnt one."""
    input:
        matrix=prepared("matrix"),
        isolated=rules.piano_isolated.output.isolated,
    output:
        factors=f"{{tree}}/{PIANO_CELL}/factors.npz",
    log:
        f"{{tree}}/logs/{PIANO_CELL}/factorize.log",
    wildcard_constraints:
        solver=piano_plan.SUPERVISED,
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 2),
        runtime=minutes(2, 0.01),
    params:
        job=job("pipeline.stages.piano_isolated:crop"),
        launch=launch,
    shell:
        RUN_JOB


rule piano_refit:
    """Refit the activations to the dictionary, in the same way for every solver."""
    input:
        matrix=prepared("matrix"),
        factors=earlier("factors"),
    output:
        refit=f"{{tree}}/{PIANO_CELL}/refit.npz",
    log:
        f"{{tree}}/logs/{PIANO_CELL}/refit.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(400, 8),
        runtime=minutes(5, 0.05, piano_effort),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_refit:refit",
            uses=["solvers.supervised"],
            options=recipe(w, "refit"),
            scope=w.scope,
        ),
        launch=launch,
    shell:
        RUN_JOB
