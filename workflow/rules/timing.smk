# Time the solvers on one thread, with no other job running.


rule digits_time:
    """Time one solver at one figure setting, under each constraint."""
    input:
        images=IMAGES,
        splits=SPLITS,
    output:
        timings=f"{RUN}/digits/{{solver}}/timed-{SETTING}/timings.npz",
    log:
        f"{RUN}/logs/digits/{{solver}}/timed-{SETTING}/time.log",
    wildcard_constraints:
        solver=any_of(FILE_SOLVERS),
    conda:
        ENVIRONMENT
    threads: all_cores
    resources:
        mem_mb=memory(400, 10),
        runtime=minutes(5, 0.1, digits_effort),
    params:
        job=lambda w: job(
            "pipeline.stages.digits_time:time_runs",
            uses=[f"solvers.{w.solver}"],
            solver=w.solver,
            options=[cell.options(BASE) for cell in timed_digits(w)],
            per_digit=int(w.per_digit),
            **SETTINGS["digits"]["timing"],
        ),
        launch=launch_with(one_thread=True),
    shell:
        RUN_JOB


rule digits_classify_trace:
    """The error after each iteration of a timed run."""
    input:
        images=IMAGES,
        splits=SPLITS,
        timings=f"{RUN}/digits/{{solver}}/timed-{SETTING}/timings.npz",
    output:
        errors=f"{RUN}/digits/{{solver}}/timed-{SETTING}/errors.npz",
    log:
        f"{RUN}/logs/digits/{{solver}}/timed-{SETTING}/classify.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 5),
        runtime=minutes(2, 0.05),
    params:
        job=job("pipeline.stages.digits_classify:classify_trace"),
        launch=launch,
    shell:
        RUN_JOB


rule piano_time:
    """Time one solver on the first frames."""
    input:
        matrix=MATRIX,
    output:
        timings=f"{RUN}/piano/{{solver}}/timings.npz",
    log:
        f"{RUN}/logs/piano/{{solver}}/time.log",
    conda:
        ENVIRONMENT
    threads: all_cores
    resources:
        mem_mb=memory(500, 3),
        runtime=minutes(10, 0.05),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_time:time_runs",
            uses=[f"solvers.{w.solver}"],
            solver=w.solver,
            options=solver_options(w.solver),
            atoms=TIMED_PIANO[w.solver].atoms,
            frames=SETTINGS["piano"]["timing"]["frames"],
            repeats=SETTINGS["piano"]["timing"]["repeats"],
        ),
        launch=launch_with(one_thread=True),
    shell:
        RUN_JOB
