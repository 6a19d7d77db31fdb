# Transcribe piano by NMF: docs/methods.md.
#
# Recordings are params, since Snakemake would read a {x} in a user's file name as a wildcard.
# Where rules make the recordings, a `made_` function lists them as input too.


include: "piano_functions.smk"
include: "piano_sources.smk"


rule piano_spectrogram:
    """The ERBT of one piece."""
    input:
        made_piece_audio,
    output:
        spectrogram="{tree}/piano/pieces/{piece}.npz",
    log:
        "{tree}/logs/piano/pieces/{piece}.log",
    wildcard_constraints:
        piece=any_of(PIANO.every_piece),
    conda:
        ENVIRONMENT
    resources:
        **needs((500 + 3 * PIANO.largest_own_mb, 3), (3 + PIANO.largest_own_mb / 10, 0.1)),
    params:
        audio=piece_audio,
        settings=settings(seconds=PIANO.settings["seconds"]),
    shell:
        "sparsenmf-job experiments.piano.spectrograms:transform --audio {params.audio:q} "
        "--spectrogram {output.spectrogram:q} --settings {params.settings:q} &> {log:q}"


rule piano_matrix:
    """Join the pieces into one matrix."""
    input:
        spectrograms=piano_spectrograms,
    output:
        matrix="{tree}/piano/matrix.npz",
    log:
        "{tree}/logs/piano/matrix.log",
    wildcard_constraints:
        tree=UNALTERED_TREES,
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(200, 4)),
    params:
        settings=piano_matrix_settings,
    shell:
        "sparsenmf-job experiments.piano.spectrograms:join --spectrograms {input.spectrograms:q} "
        "--matrix {output.matrix:q} --settings {params.settings:q} &> {log:q}"


rule piano_truth:
    """The true notes, and their roll on the matrix's frames."""
    input:
        made_piano_labels,
        matrix=rules.piano_matrix.output.matrix,
    output:
        truth="{tree}/piano/truth.npz",
    log:
        "{tree}/logs/piano/truth.log",
    wildcard_constraints:
        tree=UNALTERED_TREES,
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 3)),
    params:
        labels=piano_labels,
    shell:
        "sparsenmf-job experiments.piano.truth:read_truth --matrix {input.matrix:q} "
        "--labels {params.labels:q} --truth {output.truth:q} &> {log:q}"


rule piano_isolated:
    """One atom a key, from recordings of single notes."""
    input:
        made_isolated_notes,
    output:
        isolated=f"{BASE}/piano/isolated.npz",
    log:
        f"{BASE}/logs/piano/isolated.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500 + 3 * ISOLATED_MB, 3), (10, 0.1)),
    params:
        audio=isolated_audio,
        labels=isolated_labels,
    shell:
        "sparsenmf-job experiments.piano.truth:learn_isolated --audio {params.audio:q} "
        "--labels {params.labels:q} --isolated {output.isolated:q} &> {log:q}"


rule piano_factorize:
    """One dictionary for all pieces, or one for each."""
    input:
        matrix=piano_matrix_file,
    output:
        factors=f"{{tree}}/{PIANO_CELL}/factors.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/factorize.log",
    wildcard_constraints:
        solver=PIANO_LEARNERS,
    priority: 1  # the longest jobs start first
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 12), (5, 0.1), piano_effort),
        gpu=gpus_for,
    params:
        settings=piano_fit_settings,
    shell:
        "sparsenmf-job experiments.piano.solving:learn --matrix {input.matrix:q} "
        "--factors {output.factors:q} --settings {params.settings:q} &> {log:q}"


rule piano_supervised:
    """The isolated notes' dictionary, in the place of a learnt one."""
    input:
        matrix=piano_matrix_file,
        isolated=rules.piano_isolated.output.isolated,
    output:
        factors=f"{{tree}}/{PIANO_CELL}/factors.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/factorize.log",
    wildcard_constraints:
        solver=any_of(PIANO.supervised),
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 2)),
    shell:
        "sparsenmf-job experiments.piano.truth:crop_isolated --matrix {input.matrix:q} "
        "--isolated {input.isolated:q} --factors {output.factors:q} &> {log:q}"


rule piano_problem:
    """The matrix or one piece of it, and the start, for another program."""
    input:
        matrix=rules.piano_matrix.output.matrix,
    output:
        problem=PIANO_PROBLEM,
    log:
        "{tree}/logs/piano/problems/{cell}/part-{part}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 4)),
    params:
        settings=piano_problem_settings,
    shell:
        "sparsenmf-job experiments.piano.parts:export --matrix {input.matrix:q} "
        "--problem {output.problem:q} --settings {params.settings:q} &> {log:q}"


rule piano_answers:
    """Check a program's factors for every part of one cell, and store them."""
    input:
        files=piano_answer_files,
    output:
        factors=f"{{tree}}/{PIANO_CELL}/factors.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/answers.log",
    wildcard_constraints:
        solver=RULE_METHODS,
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 5)),
    params:
        settings=piano_answer_settings,
    shell:
        "sparsenmf-job pipeline.exchange:store_answers --files {input.files:q} "
        "--factors {output.factors:q} --settings {params.settings:q} &> {log:q}"


rule piano_refit:
    """Refit the activations to the dictionary, in the same way for every solver."""
    input:
        matrix=piano_matrix_file,
        factors=earlier(PIANO, rules.piano_factorize.output.factors),
    output:
        refit=f"{{tree}}/{PIANO_CELL}/refit.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/refit.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 8), (5, 0.05), piano_effort),
        gpu=GPUS,
    params:
        settings=piano_refit_settings,
    shell:
        "sparsenmf-job experiments.piano.solving:refit --matrix {input.matrix:q} "
        "--factors {input.factors:q} --refit {output.refit:q} --settings {params.settings:q} "
        "&> {log:q}"


rule piano_label:
    """Label each atom by the comb, and by the truth for a ceiling."""
    input:
        factors=earlier(PIANO, rules.piano_factorize.output.factors),
        refit=earlier(PIANO, rules.piano_refit.output.refit),
        truth=piano_truth_file,
    output:
        pitches=f"{{tree}}/{PIANO_CELL}/pitches.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/label.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=piano_label_settings,
    shell:
        "sparsenmf-job experiments.piano.labelling:label --factors {input.factors:q} "
        "--refit {input.refit:q} --truth {input.truth:q} --pitches {output.pitches:q} "
        "--settings {params.settings:q} &> {log:q}"


rule piano_score:
    """Sweep the threshold, and count hits and errors in each piece."""
    input:
        factors=earlier(PIANO, rules.piano_factorize.output.factors),
        refit=earlier(PIANO, rules.piano_refit.output.refit),
        pitches=earlier(PIANO, rules.piano_label.output.pitches),
        truth=piano_truth_file,
    output:
        counts=f"{{tree}}/{PIANO_CELL}/counts.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/score.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=piano_score_settings,
    shell:
        "sparsenmf-job experiments.piano.scoring:score "
        "--cell {input.factors:q} {input.refit:q} {input.pitches:q} --truth {input.truth:q} "
        "--counts {output.counts:q} --settings {params.settings:q} &> {log:q}"


rule piano_time:
    """Time one solver on the first frames."""
    input:
        matrix=f"{BASE}/piano/matrix.npz",
    output:
        timings=f"{BASE}/piano/{{solver}}/timings.npz",
    log:
        f"{BASE}/logs/piano/{{solver}}/time.log",
    conda:
        ENVIRONMENT
    threads: all_cores
    resources:
        **needs((500, 3), (10, 0.05)),
    params:
        settings=piano_time_settings,
    shell:
        "sparsenmf-job experiments.piano.solving:time_runs --matrix {input.matrix:q} "
        "--timings {output.timings:q} --threads 1 --settings {params.settings:q} &> {log:q}"


rule piano_counts:
    """Every piece's counts at every threshold, for the run or for its variants."""
    input:
        counts=piano_count_files,
    output:
        table=f"{OUT}/measurements/{{name,(sensitivity_)?piano_counts}}.tsv",
    log:
        f"{OUT}/logs/collect/{{name}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((300, 40), (2, 0.1)),
    params:
        settings=piano_count_settings,
    shell:
        "sparsenmf-job experiments.piano.collect:collect_counts --counts {input.counts:q} "
        "--table {output.table:q} --settings {params.settings:q} &> {log:q}"


rule piano_timings:
    """The piano solvers' costs against time."""
    input:
        timings=expand(rules.piano_time.output.timings, solver=PIANO.timed),
    output:
        table=f"{OUT}/measurements/piano_timings.tsv",
    log:
        f"{OUT}/logs/collect/piano_timings.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=piano_timings_settings,
    shell:
        "sparsenmf-job experiments.piano.collect:collect_timings --timings {input.timings:q} "
        "--table {output.table:q} --settings {params.settings:q} &> {log:q}"


rule piano_example:
    """One cell's atoms, salience and truth, for the pictures."""
    input:
        cell=piano_example_files,
        truth=f"{BASE}/piano/truth.npz",
    output:
        example=f"{OUT}/measurements/piano_example.npz",
    log:
        f"{OUT}/logs/collect/piano_example.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=piano_example_settings,
    shell:
        "sparsenmf-job experiments.piano.scoring:show_first_piece --cell {input.cell:q} "
        "--truth {input.truth:q} --example {output.example:q} --settings {params.settings:q} "
        "&> {log:q}"


rule synthetic_recovery:
    """Recover known atoms with plain and with 1-sparse NMF."""
    output:
        table=f"{OUT}/measurements/synthetic.tsv",
        example=f"{OUT}/measurements/synthetic_example.npz",
    log:
        f"{OUT}/logs/synthetic.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((600, 0), (5 + RUN.settings["synthetic"]["seeds"] / 20, 0)),
    params:
        settings=settings(**RUN.settings["synthetic"]),
    shell:
        "sparsenmf-job experiments.piano.synthetic:recover --table {output.table:q} "
        "--example {output.example:q} --settings {params.settings:q} &> {log:q}"


include: "piano_beyond_functions.smk"
include: "piano_beyond.smk"
include: "piano_notes.smk"
include: "piano_replicate.smk"
