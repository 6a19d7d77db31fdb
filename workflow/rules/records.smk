# What made a run.


include: "record_files.smk"


rule run_record:
    """The settings, data checksums, package versions, commit and machine."""
    input:
        all_measurements,
    output:
        record=f"{OUT}/run.json",
    log:
        f"{OUT}/logs/collect/run.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((300, 0), (10, 0)),
    params:
        own=own_data,
        settings=settings(plan=RUN.record(), data=KNOWN_CHECKSUMS),
    shell:
        "sparsenmf-job pipeline.provenance:record --own {params.own:q} --record {output.record:q} "
        "--settings {params.settings:q} &> {log:q}"


use rule run_record as target_record with:
    input:
        files_to_record,
    output:
        record=f"{OUT}/records/{{target}}.json",
    log:
        f"{OUT}/logs/collect/run-{{target}}.log",
