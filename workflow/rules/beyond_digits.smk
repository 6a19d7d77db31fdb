# Digit features that are in neither paper, and the choice of rank: docs/beyond-digits.md.

BEYOND_DIGITS = SETTINGS["beyond"]["digits"]
BEST_CELL_OPTIONS = {key: SETTINGS["digits"][key] for key in ("dictionary_sparseness", "normalize")}

if "digits" in PAPERS:
    BEYOND_TABLES += [
        f"{OUT}/tables/beyond_{name}.tsv" for name in ("digits", "digits_ablation", "rank")
    ]


rule beyond_digits:
    """The test error of pooled sparse NMF parts, the paper's best method and the controls."""
    input:
        images=IMAGES,
        splits=SPLITS,
    output:
        table=f"{OUT}/tables/beyond_digits.tsv",
        protocol=f"{OUT}/tables/beyond_digits.txt",
    log:
        f"{OUT}/logs/beyond_digits.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, 40),
        runtime=minutes(5, SETTINGS["digits"]["runs"] / 20),
    params:
        job=job(
            "pipeline.beyond_digits:compare",
            uses=["solvers.nmf_l0", "solvers.multiplicative"],
            method=BEYOND_DIGITS["method"],
            paper_rank=BEYOND_DIGITS["paper_rank"],
            paper_options=BEST_CELL_OPTIONS,
            blur_sigma=SETTINGS["digits"]["controls"]["blur_sigma"],
        ),
        launch=launch,
    shell:
        RUN_JOB


rule beyond_digits_ablation:
    """What each step contributes, measured within the first run's training images."""
    input:
        images=IMAGES,
        splits=SPLITS,
    output:
        table=f"{OUT}/tables/beyond_digits_ablation.tsv",
        protocol=f"{OUT}/tables/beyond_digits_ablation.txt",
    log:
        f"{OUT}/logs/beyond_digits_ablation.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, 40),
        runtime=minutes(5, 0.5),
    params:
        job=job(
            "pipeline.beyond_digits:ablate",
            uses=["solvers.nmf_l0", "solvers.multiplicative"],
            method=BEYOND_DIGITS["method"],
        ),
        launch=launch,
    shell:
        RUN_JOB


rule beyond_rank:
    """The rank that select_rank chooses, and the error at every candidate rank."""
    input:
        images=IMAGES,
        splits=SPLITS,
    output:
        table=f"{OUT}/tables/beyond_rank.tsv",
        protocol=f"{OUT}/tables/beyond_rank.txt",
    log:
        f"{OUT}/logs/beyond_rank.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(600, 20),
        runtime=minutes(5, BEYOND_DIGITS["rank_runs"] / 5),
    params:
        job=job(
            "pipeline.beyond_digits_rank:compare_ranks",
            uses=["solvers.multiplicative"],
            ranks=BEYOND_DIGITS["ranks"],
            runs=BEYOND_DIGITS["rank_runs"],
            paper_options=BEST_CELL_OPTIONS,
        ),
        launch=launch,
    shell:
        RUN_JOB
