# Give the piano atoms their pitches.


rule piano_label:
    """Label each atom by the comb, and by the truth for a ceiling."""
    input:
        factors=earlier("factors"),
        refit=earlier("refit"),
        truth=prepared("truth"),
    output:
        pitches=f"{{tree}}/{PIANO_CELL}/pitches.npz",
    log:
        f"{{tree}}/logs/{PIANO_CELL}/label.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 8),
        runtime=minutes(2, 0.02),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_label:label", scope=w.scope, **recipe(w, "pitches")
        ),
        launch=launch,
    shell:
        RUN_JOB
