# Score the dictionaries, and run the controls and the synthetic problem.


rule digits_classify:
    """The nearest-neighbour error of every run of one cell."""
    input:
        images=IMAGES,
        splits=SPLITS,
        factors=earlier("factors"),
    output:
        errors=f"{{tree}}/{DIGITS_CELL}/errors.npz",
    log:
        f"{{tree}}/logs/{DIGITS_CELL}/classify.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 5),
        runtime=minutes(2, 0.05),
    params:
        job=job("pipeline.stages.digits_classify:classify"),
        launch=launch,
    shell:
        RUN_JOB


rule digits_controls:
    """The same classifier on pixels, blurred pixels and principal components."""
    input:
        images=IMAGES,
        splits=SPLITS,
    output:
        table=f"{OUT}/measurements/digits_controls.tsv",
    log:
        f"{OUT}/logs/digits/controls.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 12),
        runtime=minutes(2, 0.2),
    params:
        job=job("pipeline.stages.digits_controls:classify", **SETTINGS["digits"]["controls"]),
        launch=launch,
    shell:
        RUN_JOB


rule piano_score:
    """Sweep the threshold, and count hits and errors in each piece."""
    input:
        factors=earlier("factors"),
        refit=earlier("refit"),
        pitches=earlier("pitches"),
        truth=prepared("truth"),
    output:
        counts=f"{{tree}}/{PIANO_CELL}/counts.npz",
    log:
        f"{{tree}}/logs/{PIANO_CELL}/score.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 6),
        runtime=minutes(2, 0.02),
    params:
        job=lambda w: job("pipeline.stages.piano_score:score", scope=w.scope, **recipe(w, "counts")),
        launch=launch,
    shell:
        RUN_JOB


rule synthetic_recovery:
    """Recover known atoms with plain and with 1-sparse NMF."""
    output:
        table=f"{OUT}/measurements/synthetic.tsv",
        example=f"{OUT}/measurements/synthetic_example.npz",
    log:
        f"{OUT}/logs/synthetic.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, 0),
        runtime=minutes(5 + SETTINGS["synthetic"]["seeds"] / 20, 0),
    params:
        job=job(
            "pipeline.stages.synthetic:recover",
            uses=[f"solvers.{name}" for name in SYNTHETIC_SOLVERS],
            **SETTINGS["synthetic"],
        ),
        launch=launch,
    shell:
        RUN_JOB
