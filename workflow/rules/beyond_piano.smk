# Transcription without labels, beside the paper's methods: docs/beyond-piano.md.


include: "piano_comparison.smk"


rule beyond_piano_factorize:
    """A joint dictionary that the comparison needs and the run itself does not learn."""
    input:
        matrix=MATRIX,
    output:
        factors=f"{BEYOND_PIANO}/{{method}}/seed-{{seed}}/factors.npz",
    log:
        f"{RUN}/logs/beyond/piano/{{method}}/seed-{{seed}}/factorize.log",
    wildcard_constraints:
        method=any_of(BEYOND_SOLVERS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 12),
        runtime=minutes(5, 0.3),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_factorize:learn",
            uses=[f"solvers.{w.method}"],
            options=solver_options(w.method),
            **beyond_cell(w.method, w.seed)._asdict(),
        ),
        launch=launch,
    shell:
        RUN_JOB


rule beyond_piano_solver:
    """Score one solver's dictionary under the paper's threshold and under the tracker."""
    input:
        matrix=MATRIX,
        labels=made_by_rules(BEYOND_LABELS),
        factors=beyond_factors,
    output:
        scores=beyond_scores("{method}", "{seed}"),
    log:
        f"{RUN}/logs/beyond/piano/{{method}}/seed-{{seed}}/score.log",
    wildcard_constraints:
        method=any_of([*BEYOND_SOLVERS, piano_plan.SUPERVISED]),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 8),
        runtime=minutes(5, 0.1),
    params:
        job=lambda w: job(
            "pipeline.beyond_piano:score_solver",
            pieces=BEYOND_PIECES,
            checksum=own_checksum(BEYOND_LABELS),
            uses=["solvers.supervised"],
            solver=w.method,
            refit=solver_options(piano_plan.SUPERVISED),
            comb=None if PLAN.solver(w.method).labelled else SETTINGS["piano"]["comb"],
        ),
        launch=launch_with(labels=BEYOND_LABELS),
    shell:
        RUN_JOB


rule beyond_piano_self_train:
    """Learn and score the self-trained atoms at one seed."""
    input:
        matrix=MATRIX,
        labels=made_by_rules(BEYOND_LABELS),
    output:
        scores=beyond_scores("self_trained", "{seed}"),
    log:
        f"{RUN}/logs/beyond/piano/self_trained/seed-{{seed}}/score.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 10),
        runtime=minutes(5, 0.1),
    params:
        job=lambda w: job(
            "pipeline.beyond_piano:score_candidate",
            pieces=BEYOND_PIECES,
            checksum=own_checksum(BEYOND_LABELS),
            uses=["solvers.supervised"],
            seed=int(w.seed),
        ),
        launch=launch_with(labels=BEYOND_LABELS),
    shell:
        RUN_JOB


rule beyond_piano_ablate:
    """Score the method with one step left out at a time."""
    input:
        matrix=MATRIX,
        labels=made_by_rules(BEYOND_LABELS),
    output:
        scores=f"{BEYOND_PIANO}/ablations.tsv",
    log:
        f"{RUN}/logs/beyond/piano/ablations.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 10),
        runtime=minutes(5, 0.5),
    params:
        job=job(
            "pipeline.beyond_piano:ablate",
            pieces=BEYOND_PIECES,
            checksum=own_checksum(BEYOND_LABELS),
            uses=["solvers.supervised"],
            seed=BEYOND_SEEDS[0],
        ),
        launch=launch_with(labels=BEYOND_LABELS),
    shell:
        RUN_JOB


rule beyond_piano_version:
    """Score the method and hit on one altered version of the recordings."""
    input:
        audio=made_by_rules(BEYOND_AUDIO),
        labels=made_by_rules(BEYOND_LABELS),
    output:
        scores=f"{BEYOND_PIANO}/versions/{{version}}.tsv",
    log:
        f"{RUN}/logs/beyond/piano/versions/{{version}}.log",
    wildcard_constraints:
        version=any_of(BEYOND_VERSIONS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000, 2),
        runtime=minutes(10, 0.1),
    params:
        job=lambda w: job(
            "pipeline.beyond_piano:score_version",
            pieces=BEYOND_PIECES,
            checksum=own_checksum([*BEYOND_AUDIO, *BEYOND_LABELS]),
            uses=["solvers.supervised", "solvers.hit"],
            seconds=SETTINGS["piano"]["seconds"],
            version=w.version,
            seed=BEYOND_SEEDS[0],
            atoms=BEYOND_ATOMS,
            options=solver_options("hit"),
            refit=solver_options(piano_plan.SUPERVISED),
            comb=SETTINGS["piano"]["comb"],
        ),
        launch=launch_with(audio=BEYOND_AUDIO, labels=BEYOND_LABELS),
    shell:
        RUN_JOB


rule beyond_piano:
    """Test F of each method, with its spread over the seeds."""
    input:
        scores=list(beyond_roles()),
    output:
        table=f"{OUT}/tables/beyond_piano.tsv",
        protocol=f"{OUT}/tables/beyond_piano.txt",
    log:
        f"{OUT}/logs/beyond_piano.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(400, 0),
        runtime=minutes(2, 0),
    params:
        job=job(
            "pipeline.beyond_piano_tables:compare",
            roles=list(beyond_roles().values()),
            pieces=BEYOND_PIECES,
            atoms=BEYOND_ATOMS,
        ),
        launch=launch,
    shell:
        RUN_JOB


rule beyond_piano_ablation:
    """What each step contributes."""
    input:
        scores=rules.beyond_piano_ablate.output.scores,
    output:
        table=f"{OUT}/tables/beyond_piano_ablation.tsv",
        protocol=f"{OUT}/tables/beyond_piano_ablation.txt",
    log:
        f"{OUT}/logs/beyond_piano_ablation.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(400, 0),
        runtime=minutes(2, 0),
    params:
        job=job("pipeline.beyond_piano_tables:ablation"),
        launch=launch,
    shell:
        RUN_JOB


rule beyond_piano_robustness:
    """The method beside hit at another rate, room, tuning and instrument."""
    input:
        originals=[beyond_scores("self_trained"), beyond_scores("hit")],
        scores=expand(rules.beyond_piano_version.output.scores, version=BEYOND_VERSIONS),
    output:
        table=f"{OUT}/tables/beyond_piano_robustness.tsv",
        protocol=f"{OUT}/tables/beyond_piano_robustness.txt",
    log:
        f"{OUT}/logs/beyond_piano_robustness.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(400, 0),
        runtime=minutes(2, 0),
    params:
        job=job(
            "pipeline.beyond_piano_tables:robustness",
            versions=BEYOND_VERSIONS,
            atoms=BEYOND_ATOMS,
        ),
        launch=launch,
    shell:
        RUN_JOB
