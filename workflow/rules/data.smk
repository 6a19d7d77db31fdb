# Downloads are kept in data/. A rule with a `checksum` runs only while its output lacks it.


rule fetch:
    """Download one file of the manifest, or copy it from the mirror."""
    output:
        target=f"{DOWNLOADS}/{{file}}",
    log:
        f"{DOWNLOADS}/logs/{{file}}.log",
    wildcard_constraints:
        file=any_of(RUN.manifest),
    localrule: True  # a cluster's nodes often have no network
    conda:
        ENVIRONMENT
    resources:
        **needs(time=(30, 0)),
    params:
        checksum=fetch_checksum,
        settings=fetch_settings,
    shell:
        "sparsenmf-job pipeline.download:fetch_file --target {output.target:q} "
        "--settings {params.settings:q} &> {log:q}"
