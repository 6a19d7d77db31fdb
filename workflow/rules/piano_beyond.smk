# Transcription with no labels, beside the paper's solvers: docs/beyond-piano.md.


rule beyond_piano_version:
    """The matrix and truth of one altered version of the recordings."""
    input:
        made_piano_audio,
        made_piano_labels,
    output:
        matrix="{tree}/piano/matrix.npz",
        truth="{tree}/piano/truth.npz",
    log:
        "{tree}/logs/piano/matrix.log",
    wildcard_constraints:
        tree=any_of(PIANO.versions),
    conda:
        ENVIRONMENT
    resources:
        **needs((1000, 2), (10, 0.1)),
    params:
        audio=piano_audio,
        labels=piano_labels,
        settings=piano_version_settings,
    shell:
        "sparsenmf-job experiments.piano.beyond.altering:alter --audio {params.audio:q} "
        "--labels {params.labels:q} --matrix {output.matrix:q} --truth {output.truth:q} "
        "--settings {params.settings:q} &> {log:q}"


rule beyond_piano_self_train:
    """The salience of the self-trained atoms, or of the method with one step left out."""
    input:
        matrix=piano_matrix_file,
    output:
        salience="{tree}/beyond/self_trained/{learner,[a-z_]+}/seed-{seed,[0-9]+}/salience.npz",
    log:
        "{tree}/logs/beyond/self_trained/{learner}/seed-{seed}/learn.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 10), (5, 0.1)),
    params:
        settings=self_training_settings,
    shell:
        "sparsenmf-job experiments.piano.beyond.learning:self_train --matrix {input.matrix:q} "
        "--salience {output.salience:q} --settings {params.settings:q} &> {log:q}"


rule beyond_piano_solver:
    """The salience of a solver's cell."""
    input:
        matrix=piano_matrix_file,
        factors=earlier(PIANO, rules.piano_factorize.output.factors),
        refit=earlier(PIANO, rules.piano_refit.output.refit),
        pitches=earlier(PIANO, rules.piano_label.output.pitches),
        truth=piano_truth_file,
    output:
        salience=f"{{tree}}/{PIANO_CELL}/salience.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/salience.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    shell:
        "sparsenmf-job experiments.piano.beyond.learning:store_salience --matrix {input.matrix:q} "
        "--cell {input.factors:q} {input.refit:q} {input.pitches:q} --truth {input.truth:q} "
        "--salience {output.salience:q} &> {log:q}"


rule piano_detect:
    """Find notes in a salience, and score them with the development pieces' best threshold."""
    input:
        salience="{tree}/{place}/salience.npz",
        truth=piano_truth_file,
    output:
        scores="{tree}/{place,(piano|beyond)/.+}/scores-{detector}.tsv",
    log:
        "{tree}/logs/{place}/scores-{detector}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 10), (5, 0.1)),
    params:
        settings=piano_detector_settings,
    shell:
        "sparsenmf-job experiments.piano.beyond.detection:detect --salience {input.salience:q} "
        "--truth {input.truth:q} --scores {output.scores:q} --settings {params.settings:q} "
        "&> {log:q}"


rule beyond_piano:
    """Test F of each method, with its spread over the seeds."""
    input:
        scores=piano_comparison_scores,
    output:
        table=f"{OUT}/tables/beyond_piano.tsv",
        protocol=f"{OUT}/tables/beyond_piano.txt",
    log:
        f"{OUT}/logs/beyond_piano.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(400, 0)),
    params:
        settings=piano_comparison_settings,
    shell:
        "sparsenmf-job experiments.piano.beyond.tables:compare --scores {input.scores:q} "
        "--table {output.table:q} --protocol {output.protocol:q} --settings {params.settings:q} "
        "&> {log:q}"


rule beyond_piano_ablation:
    """What each step contributes."""
    input:
        scores=piano_ablation_scores,
    output:
        table=f"{OUT}/tables/beyond_piano_ablation.tsv",
        protocol=f"{OUT}/tables/beyond_piano_ablation.txt",
    log:
        f"{OUT}/logs/beyond_piano_ablation.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(400, 0)),
    params:
        settings=piano_ablation_settings,
    shell:
        "sparsenmf-job experiments.piano.beyond.tables:ablation --scores {input.scores:q} "
        "--table {output.table:q} --protocol {output.protocol:q} --settings {params.settings:q} "
        "&> {log:q}"


rule beyond_piano_robustness:
    """The method beside hit at another rate, room, tuning and instrument."""
    input:
        scores=piano_robustness_scores,
    output:
        table=f"{OUT}/tables/beyond_piano_robustness.tsv",
        protocol=f"{OUT}/tables/beyond_piano_robustness.txt",
    log:
        f"{OUT}/logs/beyond_piano_robustness.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(400, 0)),
    params:
        settings=piano_robustness_settings,
    shell:
        "sparsenmf-job experiments.piano.beyond.tables:robustness --scores {input.scores:q} "
        "--table {output.table:q} --protocol {output.protocol:q} --settings {params.settings:q} "
        "&> {log:q}"
