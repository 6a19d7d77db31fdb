# Hand problems to solvers that are rules, and check and store their answers.


rule digits_problem:
    """One run's training images and start, for another program."""
    input:
        images=IMAGES,
        splits=SPLITS,
    output:
        **{
            name: f"{RUN}/digits/problems/j{{per_digit}}/run-{{run}}/{name}.f32"
            for name in PROBLEM_FILES
        },
    log:
        f"{RUN}/logs/digits/problems/j{{per_digit}}/run-{{run}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 5),
        runtime=minutes(2, 0.01),
    params:
        job=lambda w: job(
            "pipeline.stages.exchange:export_digits", run=int(w.run), per_digit=int(w.per_digit)
        ),
        launch=launch,
    shell:
        RUN_JOB


rule piano_problem:
    """The matrix or one piece of it, and the start, for another program."""
    input:
        matrix="{tree}/piano/matrix.npz",
    output:
        **{
            name: f"{{tree}}/piano/problems/{{scope}}-{{atoms}}/seed-{{seed}}/part-{{part}}/{name}.f32"
            for name in PROBLEM_FILES
        },
    log:
        "{tree}/logs/piano/problems/{scope}-{atoms}/seed-{seed}/part-{part}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 4),
        runtime=minutes(2, 0.01),
    params:
        job=lambda w: job(
            "pipeline.stages.exchange:export_piano",
            scope=w.scope,
            atoms=int(w.atoms),
            seed=int(w.seed),
            part=int(w.part),
        ),
        launch=launch,
    shell:
        RUN_JOB


rule digits_answers:
    """Check a program's factors for every run of one cell, and store them."""
    input:
        unpack(cell_answers),
    output:
        factors=f"{{tree}}/{DIGITS_CELL}/factors.npz",
    log:
        f"{{tree}}/logs/{DIGITS_CELL}/answers.log",
    wildcard_constraints:
        solver=any_of(RULE_SOLVERS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 1),
        runtime=minutes(2, 0.01),
    params:
        job=lambda w: job("pipeline.stages.exchange:store_answers", solver=w.solver, single=False),
        launch=launch,
    shell:
        RUN_JOB


rule piano_answers:
    """Check a program's factors for every part of one cell, and store them."""
    input:
        unpack(cell_answers),
    output:
        factors=f"{{tree}}/{PIANO_CELL}/factors.npz",
    log:
        f"{{tree}}/logs/{PIANO_CELL}/answers.log",
    wildcard_constraints:
        solver=any_of(RULE_SOLVERS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 5),
        runtime=minutes(2, 0.01),
    params:
        job=lambda w: job(
            "pipeline.stages.exchange:store_answers", solver=w.solver, single=w.scope == "joint"
        ),
        launch=launch,
    shell:
        RUN_JOB


rule digits_answer_times:
    """The times that a program reported, in the place of timed runs."""
    input:
        factors=lambda w: stage_files(timed_digits(w), "factors"),
    output:
        timings=f"{RUN}/digits/{{solver}}/timed-{SETTING}/timings.npz",
    log:
        f"{RUN}/logs/digits/{{solver}}/timed-{SETTING}/time.log",
    wildcard_constraints:
        solver=any_of(RULE_SOLVERS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 3),
        runtime=minutes(2, 0.01),
    params:
        job=job("pipeline.stages.exchange:store_times", **SETTINGS["digits"]["timing"]),
        launch=launch,
    shell:
        RUN_JOB
