# From the measurements to tables, verdicts, figures and the page.


include: "report_files.smk"


for name, paper in RUN.papers.items():

    rule:
        name:
            f"tabulate_{name}"
        input:
            sources=[*measured(paper), *published(paper)],
        output:
            files=captioned(table_files(paper), name.capitalize()),
        log:
            f"{OUT}/logs/tabulate_{name}.log",
        conda:
            ENVIRONMENT
        resources:
            **needs(),
        params:
            settings=report_settings([paper]),
        shell:
            "sparsenmf-job experiments.reporting:tabulate --sources {input.sources:q} "
            "--files {output.files:q} --settings {params.settings:q} &> {log:q}"

    rule:
        name:
            f"draw_{name}"
        input:
            sources=[*paper.measurements.values(), *only(".tsv", table_files(paper))],
        output:
            files=captioned(figure_files(paper), name.capitalize()),
        log:
            f"{OUT}/logs/draw_{name}.log",
        conda:
            ENVIRONMENT
        resources:
            **needs((600, 10), (4, 0.05)),
        params:
            settings=report_settings([paper]),
        shell:
            "sparsenmf-job experiments.reporting:draw --sources {input.sources:q} "
            "--files {output.files:q} --settings {params.settings:q} &> {log:q}"


rule judge_claims:
    """The verdict on each claim with the variants that flip it, and the agreement with the published tables."""
    input:
        sources=[*measured(*PAPERS), *published(*PAPERS), shipped("config/published/effects.tsv")],
        results=judged_results,
        reference=reference_files("tables/claims.tsv", "tables/sensitivity.tsv"),
    output:
        files=captioned(VERDICT_TABLES, "Verdicts"),
    log:
        f"{OUT}/logs/judge_claims.log",
    localrule: True  # only the main Snakemake knows whether `sensitivity` was asked for
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=report_settings(PAPERS),
    shell:
        "sparsenmf-job experiments.reporting:judge_claims --sources {input.sources:q} "
        "--results {input.results:q} --reference {input.reference:q} --files {output.files:q} "
        "--settings {params.settings:q} &> {log:q}"


rule judge_candidates:
    """Each of compare.candidates against the other solvers of each paper."""
    input:
        sources=measured(*PAPERS),
    output:
        table=CANDIDATES_TABLE,
    log:
        f"{OUT}/logs/judge_candidates.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=report_settings(PAPERS, candidates=RUN.candidates),
    shell:
        "sparsenmf-job experiments.reporting:judge_candidates --sources {input.sources:q} "
        "--table {output.table:q} --settings {params.settings:q} &> {log:q}"


rule judge_sensitivity:
    """The verdicts again, under each variant."""
    input:
        sources=[*measured(*PAPERS), *published(*PAPERS), *VARIED],
    output:
        files=SENSITIVITY_TABLES,
    log:
        f"{OUT}/logs/judge_sensitivity.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=report_settings(PAPERS),
    shell:
        "sparsenmf-job experiments.reporting:judge_sensitivity --sources {input.sources:q} "
        "--files {output.files:q} --settings {params.settings:q} &> {log:q}"


rule write_page:
    """The page, its summary in Markdown, and the lines that a run ends with."""
    input:
        sources=page_sources,
        reference=reference_files("run.json", "tables/claims.tsv", *REFERENCE_CELLS),
        templates=template_files(),
    output:
        files=[*captioned([PAGE], "Verdicts"), f"{OUT}/summary.md", f"{OUT}/headline.txt"],
    log:
        f"{OUT}/logs/write_page.log",
    localrule: True  # only the main Snakemake knows which targets were asked for
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=report_settings(PAPERS, absent=RUN.absent_papers, candidates=RUN.candidates),
    shell:
        "sparsenmf-job experiments.reporting:write_page --sources {input.sources:q} "
        "--reference {input.reference:q} --files {output.files:q} --settings {params.settings:q} "
        "&> {log:q}"


rule job_resources:
    """Each job's time and peak memory."""
    input:
        PAGE,
    output:
        table=f"{OUT}/resources.tsv",
    log:
        f"{OUT}/logs/collect/resources.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 0)),
    params:
        settings=settings(logs=BASE),
    shell:
        "sparsenmf-job pipeline.provenance:resources --table {output.table:q} "
        "--settings {params.settings:q} &> {log:q}"
