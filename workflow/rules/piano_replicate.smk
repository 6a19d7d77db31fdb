# The paper's table and claims, and transcription, on four pianos: docs/replication.md.

from sparsenmf.experiments.piano.corpora import table_rows


use rule piano_counts as replication_counts with:
    input:
        counts=lambda w: files_of(table_rows(PIANO)),
    output:
        table=f"{OUT}/measurements/replication_counts.tsv",
    log:
        f"{OUT}/logs/collect/replication_counts.log",
    params:
        settings=lambda w: settings(cells=labels_of(table_rows(PIANO))),
