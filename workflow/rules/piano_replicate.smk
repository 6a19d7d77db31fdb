# The paper's table and claims, and transcription, on four pianos: docs/replication.md.

CORPORA = PIANO.corpora
FIRST_SEED = PIANO.beyond.settings["seeds"][0]
# The self-trained saliences and the true notes of some corpora.
TEACHERS = lambda trees: {
    "saliences": expand(
        rules.beyond_piano_self_train.output.salience, tree=trees, learner="full", seed=FIRST_SEED
    ),
    "truths": expand(rules.beyond_piano_version.output.truth, tree=trees),
}


use rule piano_counts as replication_counts with:
    input:
        counts=lambda w: files_of(CORPORA.cells()),
    output:
        table=f"{OUT}/measurements/replication_counts.tsv",
    log:
        f"{OUT}/logs/collect/replication_counts.log",
    params:
        settings=lambda w: settings(cells=labels_of(CORPORA.cells())),


rule replication:
    """The verdict on each piano claim, for each corpus and for all together."""
    input:
        sources=lambda w: [
            *rules.replication_counts.output,
            *measured(PIANO),
            *published(PIANO),
            shipped("config/published/effects.tsv"),
        ],
    output:
        files=CORPORA.verdicts,
    log:
        f"{OUT}/logs/replication.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 20)),
    params:
        settings=lambda w: report_settings([PIANO]),
    shell:
        "sparsenmf-job experiments.piano.replicate.verdicts:judge --sources {input.sources:q} "
        "--files {output.files:q} --settings {params.settings:q} &> {log:q}"


rule transcription_weights:
    """Fit the weights of a strike's cues again, on every corpus's development pieces."""
    input:
        unpack(lambda w: TEACHERS(CORPORA.teachers())),
    output:
        table=f"{OUT}/tables/transcription_weights.tsv",
    log:
        f"{OUT}/logs/transcription_weights.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 5)),
    params:
        settings=lambda w: settings(development=CORPORA.all_development()),
    shell:
        "sparsenmf-job experiments.piano.replicate.weights:refit --saliences {input.saliences:q} "
        "--truths {input.truths:q} --table {output.table:q} --settings {params.settings:q} "
        "&> {log:q}"


rule transcription_held_out:
    """Transcribe one corpus with the settings that the others give."""
    input:
        unpack(lambda w: TEACHERS(CORPORA.teachers(held_out=w.tree))),
        matrix=PIANO_MATRIX,
        truth=PIANO_TRUTH,
    output:
        scores="{tree}/beyond/held_out.tsv",
    log:
        "{tree}/logs/beyond/held_out.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 6), (5, 0.1)),
    params:
        settings=lambda w: settings(development=CORPORA.all_development(), seed=FIRST_SEED),
    shell:
        "sparsenmf-job experiments.piano.replicate.weights:hold_out "
        "--saliences {input.saliences:q} --truths {input.truths:q} --matrix {input.matrix:q} "
        "--truth {input.truth:q} --scores {output.scores:q} --settings {params.settings:q} "
        "&> {log:q}"


rule transcription:
    """Frame and note F of each method on each corpus's test pieces."""
    input:
        rules.transcription_weights.output,
        scores=lambda w: files_of(CORPORA.scores()),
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
        settings=lambda w: settings(
            rows=labels_of(CORPORA.scores()), atoms=PIANO.beyond.settings["atoms"]
        ),
    shell:
        "sparsenmf-job experiments.piano.replicate.transcription:tabulate --scores {input.scores:q} "
        "--table {output.table:q} --protocol {output.protocol:q} --settings {params.settings:q} "
        "&> {log:q}"
