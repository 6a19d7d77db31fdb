# Note F, which stands beside frame F where the run has a candidate.


rule piano_onsets:
    """Count right, extra and missed notes in each piece, at the threshold of the best frame F."""
    input:
        cell=[*rules.piano_factorize.output, *rules.piano_refit.output, *rules.piano_label.output],
        counts=rules.piano_score.output.counts,
        truth=piano_truth_file,
    output:
        table=f"{{tree}}/{PIANO_CELL}/notes.tsv",
    log:
        "{tree}/logs/piano/{solver}/{cell}/onsets.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 10)),
    params:
        settings=piano_onset_settings,
    shell:
        "sparsenmf-job experiments.piano.onsets:count_notes --cell {input.cell:q} "
        "--counts {input.counts:q} --truth {input.truth:q} --table {output.table:q} "
        "--settings {params.settings:q} &> {log:q}"


rule piano_notes:
    """Every cell's counts of notes."""
    input:
        tables=piano_note_tables,
    output:
        table=PIANO.measurement("piano_notes.tsv"),
    log:
        f"{OUT}/logs/collect/piano_notes.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    shell:
        "sparsenmf-job experiments.piano.onsets:collect_notes --tables {input.tables:q} "
        "--table {output.table:q} &> {log:q}"
