# Pooled parts and the choice of rank: docs/beyond-digits.md.


rule beyond_digits:
    """The test error of pooled sparse NMF parts, the paper's best cell and the controls."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
        paper=DIGITS.paper_errors,
    output:
        table=f"{OUT}/tables/beyond_digits.tsv",
        protocol=f"{OUT}/tables/beyond_digits.txt",
    log:
        f"{OUT}/logs/beyond_digits.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((600, 40), (5, DIGITS.settings["runs"] / 20)),
    params:
        settings=settings(
            method=RUN.settings["beyond"]["digits"]["method"],
            paper_rank=DIGITS.paper_rank,
            blur_sigma=DIGITS.settings["controls"]["blur_sigma"],
        ),
    shell:
        "sparsenmf-job experiments.digits.beyond.jobs:compare --images {input.images:q} "
        "--splits {input.splits:q} --paper {input.paper:q} --table {output.table:q} "
        "--protocol {output.protocol:q} --settings {params.settings:q} &> {log:q}"


rule beyond_digits_ablation:
    """What each step contributes, measured within the first run's training images."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
    output:
        table=f"{OUT}/tables/beyond_digits_ablation.tsv",
        protocol=f"{OUT}/tables/beyond_digits_ablation.txt",
    log:
        f"{OUT}/logs/beyond_digits_ablation.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((600, 40), (5, 0.5)),
    params:
        settings=settings(method=RUN.settings["beyond"]["digits"]["method"]),
    shell:
        "sparsenmf-job experiments.digits.beyond.jobs:ablate --images {input.images:q} "
        "--splits {input.splits:q} --table {output.table:q} --protocol {output.protocol:q} "
        "--settings {params.settings:q} &> {log:q}"


rule beyond_rank:
    """The rank that select_rank chooses, and the error at every candidate rank."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
        errors=list(DIGITS.rank_errors.values()),
    output:
        table=f"{OUT}/tables/beyond_rank.tsv",
        protocol=f"{OUT}/tables/beyond_rank.txt",
    log:
        f"{OUT}/logs/beyond_rank.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((600, 20), (5, 0.5)),
    params:
        settings=settings(ranks=list(DIGITS.rank_errors)),
    shell:
        "sparsenmf-job experiments.digits.beyond.rank:compare_ranks --images {input.images:q} "
        "--splits {input.splits:q} --errors {input.errors:q} --table {output.table:q} "
        "--protocol {output.protocol:q} --settings {params.settings:q} &> {log:q}"


rule beyond_digits_standard:
    """The method and its controls on the standard split, which chose none of their settings."""
    input:
        sources=expand(rules.fetch.output.target, file=DIGITS.standard_split),
    output:
        table=f"{OUT}/tables/beyond_digits_standard.tsv",
        protocol=f"{OUT}/tables/beyond_digits_standard.txt",
    log:
        f"{OUT}/logs/beyond_digits_standard.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((800, 0), (10, 0)),
    params:
        settings=settings(
            method=RUN.settings["beyond"]["digits"]["method"],
            blur_sigma=DIGITS.settings["controls"]["blur_sigma"],
            seed=DIGITS.settings["seed"],
        ),
    shell:
        "sparsenmf-job experiments.digits.beyond.standard:compare --sources {input.sources:q} "
        "--table {output.table:q} --protocol {output.protocol:q} --settings {params.settings:q} "
        "&> {log:q}"
