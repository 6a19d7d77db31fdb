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


rule transcription_lessons:
    """The saliences of a corpus's development pieces, as recorded and altered."""
    input:
        made_development_files,
    output:
        lessons="{tree}/beyond/lessons.npz",
    log:
        "{tree}/logs/beyond/lessons.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((1000, 10), (10, 0.1)),
    params:
        audio=development_audio,
        labels=development_labels,
        settings=lesson_settings,
    shell:
        "sparsenmf-job experiments.piano.replicate.lessons:prepare --audio {params.audio:q} "
        "--labels {params.labels:q} --lessons {output.lessons:q} --settings {params.settings:q} "
        "&> {log:q}"


rule transcription_weights:
    """Fit the tracker's networks again. To ship them, copy the table to piano/weights.tsv."""
    input:
        lessons=all_lessons,
    output:
        table=f"{OUT}/tables/transcription_weights.tsv",
    log:
        f"{OUT}/logs/transcription_weights.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((1500, 5)),
    shell:
        "sparsenmf-job experiments.piano.replicate.weights:refit --lessons {input.lessons:q} "
        "--table {output.table:q} &> {log:q}"


rule transcription_held_out:
    """Transcribe one corpus with the networks that the others give."""
    input:
        lessons=lessons_of_other_corpora,
        matrix=piano_matrix_file,
        truth=piano_truth_file,
    output:
        scores="{tree}/beyond/held_out.tsv",
    log:
        "{tree}/logs/beyond/held_out.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((1500, 6), (5, 0.1)),
    params:
        settings=held_out_corpus_settings,
    shell:
        "sparsenmf-job experiments.piano.replicate.weights:hold_out "
        "--lessons {input.lessons:q} --matrix {input.matrix:q} "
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
