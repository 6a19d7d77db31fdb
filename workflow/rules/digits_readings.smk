# The default reading of the digits paper beside the one fitted to its table: docs/differences.md.


use rule digits_runs as digits_reading_runs with:
    input:
        errors=files_of(DIGITS.reading_rows),
    output:
        table=f"{OUT}/measurements/readings_digits_runs.tsv",
    log:
        f"{OUT}/logs/collect/readings_digits_runs.log",
    params:
        settings=settings(cells=labels_of(DIGITS.reading_rows)),


rule digits_readings:
    """How near each reading comes to each half of the published table, and the verdicts."""
    input:
        runs=rules.digits_reading_runs.output.table,
        published=[shipped("config/published/digits.tsv"), shipped("config/published/effects.tsv")],
    output:
        halves=f"{OUT}/tables/digits_readings.tsv",
        cells=f"{OUT}/tables/digits_readings_cells.tsv",
        claims=f"{OUT}/tables/digits_readings_claims.tsv",
        protocol=f"{OUT}/tables/digits_readings.txt",
    log:
        f"{OUT}/logs/digits_readings.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=settings(scope=DIGITS.scope, **DIGITS.reading_labels),
    shell:
        "sparsenmf-job experiments.digits.reading_tables:compare_readings --runs {input.runs:q} "
        "--published {input.published:q} --halves {output.halves:q} --cells {output.cells:q} "
        "--claims {output.claims:q} --protocol {output.protocol:q} --settings {params.settings:q} "
        "&> {log:q}"
