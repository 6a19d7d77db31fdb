# The paper's table and claims, and transcription, on four pianos: docs/replication.md.


use rule piano_counts as replication_counts with:
    input:
        counts=corpus_count_files,
    output:
        table=f"{OUT}/measurements/replication_counts.tsv",
    log:
        f"{OUT}/logs/collect/replication_counts.log",
    params:
        settings=corpus_count_settings,


rule replication:
    """The verdict on each piano claim, for each corpus and for all together."""
    input:
        sources=replication_sources,
    output:
        files=PIANO.corpora.verdicts,
    log:
        f"{OUT}/logs/replication.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 20)),
    params:
        settings=replication_settings,
    shell:
        "sparsenmf-job experiments.piano.replicate.verdicts:judge --sources {input.sources:q} "
        "--files {output.files:q} --settings {params.settings:q} &> {log:q}"


rule transcription_weights:
    """Fit the weights of a strike's cues again, on every corpus's development pieces."""
    input:
        unpack(teaching_corpora),
    output:
        table=f"{OUT}/tables/transcription_weights.tsv",
    log:
        f"{OUT}/logs/transcription_weights.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 5)),
    params:
        settings=strike_weight_settings,
    shell:
        "sparsenmf-job experiments.piano.replicate.weights:refit --saliences {input.saliences:q} "
        "--truths {input.truths:q} --table {output.table:q} --settings {params.settings:q} "
        "&> {log:q}"


rule transcription_held_out:
    """Transcribe one corpus with the settings that the others give."""
    input:
        unpack(other_teaching_corpora),
        matrix=piano_matrix_file,
        truth=piano_truth_file,
    output:
        scores="{tree}/beyond/held_out.tsv",
    log:
        "{tree}/logs/beyond/held_out.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 6), (5, 0.1)),
    params:
        settings=held_out_corpus_settings,
    shell:
        "sparsenmf-job experiments.piano.replicate.weights:hold_out "
        "--saliences {input.saliences:q} --truths {input.truths:q} --matrix {input.matrix:q} "
        "--truth {input.truth:q} --scores {output.scores:q} --settings {params.settings:q} "
        "&> {log:q}"


rule transcription:
    """Frame and note F of each method on each corpus's test pieces."""
    input:
        rules.transcription_weights.output,
        scores=transcription_scores,
    output:
        table=f"{OUT}/tables/transcription.tsv",
        protocol=f"{OUT}/tables/transcription.txt",
    log:
        f"{OUT}/logs/transcription.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(400, 0)),
    params:
        settings=transcription_settings,
    shell:
        "sparsenmf-job experiments.piano.replicate.transcription:tabulate --scores {input.scores:q} "
        "--table {output.table:q} --protocol {output.protocol:q} --settings {params.settings:q} "
        "&> {log:q}"
