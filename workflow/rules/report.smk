# From the measurements to tables, verdicts, figures and the page.


include: "report_files.smk"


for paper in PAPERS:

    rule:
        name:
            f"tabulate_{paper}"
        input:
            measured=(
                measured("digits_runs", *SIDE_TABLES.values())
                if paper == "digits"
                else measured("piano_counts")
            ),
            published=published_tables(paper),
        output:
            files=[captioned(path, paper.capitalize()) for path in table_files(paper)],
        log:
            f"{OUT}/logs/tabulate_{paper}.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(300, 10),
            runtime=minutes(2, 0.05),
        params:
            job=job("pipeline.report:write_paper_tables", paper=paper, edition=EDITIONS[paper]),
            launch=launch,
        shell:
            RUN_JOB

    rule:
        name:
            f"draw_{paper}"
        input:
            sources=figure_sources(paper),
        output:
            files=[captioned(path, paper.capitalize()) for path in figure_files(paper)],
        log:
            f"{OUT}/logs/draw_{paper}.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(600, 10),
            runtime=minutes(4, 0.05),
        params:
            job=job(
                "pipeline.report_figures:draw_figures",
                paper=paper,
                edition=EDITIONS[paper],
                detail=figure_detail(paper),
            ),
            launch=launch,
        shell:
            RUN_JOB


rule judge_claims:
    input:
        measured=measured(*JUDGED),
        results=result_tables(),
        published=published_tables(*PAPERS),
        effects=shipped("config/published/effects.tsv"),
    output:
        verdicts=captioned(f"{REPORT_TABLES}/claims.tsv", "Verdicts"),
        comparisons=captioned(f"{REPORT_TABLES}/comparisons.tsv", "Verdicts"),
        agreement=captioned(f"{REPORT_TABLES}/agreement.tsv", "Verdicts"),
    log:
        f"{OUT}/logs/judge_claims.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 10),
        runtime=minutes(2, 0.05),
    params:
        job=job("pipeline.report_claims:judge_claims", rules=scope.judging_rules(SETTINGS)),
        launch=launch,
    shell:
        RUN_JOB


rule judge_sensitivity:
    input:
        measured=[*measured(*JUDGED), *SENSITIVITY.values()],
        published=published_tables(*PAPERS),
    output:
        files=SENSITIVITY_TABLES,
    log:
        f"{OUT}/logs/judge_sensitivity.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 10),
        runtime=minutes(2, 0.05),
    params:
        job=job("pipeline.report_claims:judge_sensitivity", rules=scope.judging_rules(SETTINGS)),
        launch=launch,
    shell:
        RUN_JOB


rule seal_extra:
    input:
        results=result_tables(),
        sealed=lambda wildcards: extra_tables(wildcards.extra),
    output:
        seal=seal_of("{extra,sensitivity|beyond}"),
    log:
        f"{OUT}/logs/seal_{{extra}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(100, 1),
        runtime=minutes(1, 0.01),
    params:
        job=lambda wildcards: job(
            "report.extras:write_seal", digest=extras.conditions(wildcards.extra, SETTINGS)
        ),
        launch=launch,
    shell:
        RUN_JOB


rule write_page:
    input:
        record=RUN_JSON,
        tables=tsv_only(table_files()),
        figures=figure_files(None, ["png"]),
        captions=caption_files(),
        causes=shipped("config/published/causes.tsv"),
        reference=reference_tables(),
        templates=template_files(),
        seals=awaited_seals,
    output:
        page=captioned(page_files()[0], "Verdicts"),
        summary=page_files()[1],
    log:
        f"{OUT}/logs/write_page.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 10),
        runtime=minutes(2, 0.05),
    params:
        job=lambda wildcards: job("pipeline.report_page:write_page", extras=shown_extras()),
        launch=launch,
    shell:
        RUN_JOB
