# Transcribe piano by NMF: docs/methods.md.
#
# Recordings are params, since Snakemake would read a {x} in a user's file name as a wildcard.
# `made` lists them as input too where rules make them.

from sparsenmf.experiments.piano.plan import CELL

PIANO = RUN.experiments["piano"]
PIANO_CELL = f"piano/{{solver}}/{{cell,{CELL}}}"
PIECES = PIANO.recordings.pieces
NOTES = PIANO.recordings.isolated
UNALTERED = any_of(PIANO.setups.keys() - PIANO.versions.keys())
PIECE_AUDIO = lambda w: PIANO.sources[w.tree].pieces[w.piece].audio
PIANO_MATRIX = lambda w: f"{PIANO.matrix_tree(PIANO.setups[w.tree])}/piano/matrix.npz"
PIANO_TRUTH = lambda w: f"{PIANO.matrix_tree(PIANO.setups[w.tree])}/piano/truth.npz"
PIANO_EFFORT = lambda w: PIANO.effort(*PIANO.locate(w))


include: "piano_sources.smk"


rule piano_spectrogram:
    """The ERBT of one piece."""
    input:
        lambda w: PIANO.made([PIECE_AUDIO(w)]),
    output:
        spectrogram="{tree}/piano/pieces/{piece}.npz",
    log:
        "{tree}/logs/piano/pieces/{piece}.log",
    wildcard_constraints:
        piece=any_of({piece for each in PIANO.sources.values() for piece in each.pieces}),
    conda:
        ENVIRONMENT
    resources:
        **needs((500 + 3 * PIANO.largest_own_mb, 3), (3 + PIANO.largest_own_mb / 10, 0.1)),
    params:
        audio=PIECE_AUDIO,
        settings=settings(seconds=PIANO.settings["seconds"]),
    shell:
        "sparsenmf-job experiments.piano.spectrograms:transform --audio {params.audio:q} "
        "--spectrogram {output.spectrogram:q} --settings {params.settings:q} &> {log:q}"


rule piano_matrix:
    """Join the pieces into one matrix."""
    input:
        spectrograms=lambda w: expand(
            rules.piano_spectrogram.output.spectrogram,
            tree=PIANO.source_tree(w.tree),
            piece=PIANO.pieces(PIANO.setups[w.tree]),
        ),
    output:
        matrix="{tree}/piano/matrix.npz",
    log:
        "{tree}/logs/piano/matrix.log",
    wildcard_constraints:
        tree=UNALTERED,
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(200, 4)),
    params:
        settings=lambda w: settings(pieces=PIANO.names(w.tree)),
    shell:
        "sparsenmf-job experiments.piano.spectrograms:join --spectrograms {input.spectrograms:q} "
        "--matrix {output.matrix:q} --settings {params.settings:q} &> {log:q}"


rule piano_truth:
    """The true notes, and their roll on the matrix's frames."""
    input:
        lambda w: PIANO.made(PIANO.files(w.tree, "labels")),
        matrix=rules.piano_matrix.output.matrix,
    output:
        truth="{tree}/piano/truth.npz",
    log:
        "{tree}/logs/piano/truth.log",
    wildcard_constraints:
        tree=UNALTERED,
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 3)),
    params:
        labels=lambda w: PIANO.files(w.tree, "labels"),
    shell:
        "sparsenmf-job experiments.piano.truth:read_truth --matrix {input.matrix:q} "
        "--labels {params.labels:q} --truth {output.truth:q} &> {log:q}"


rule piano_isolated:
    """One atom a key, from recordings of single notes."""
    input:
        PIANO.made(file for note in NOTES.values() for file in note),
    output:
        isolated=f"{BASE}/piano/isolated.npz",
    log:
        f"{BASE}/logs/piano/isolated.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((500 + 3 * size_mb(note.audio for note in NOTES.values()), 3), (10, 0.1)),
    params:
        audio=lambda w: [note.audio for note in NOTES.values()],
        labels=lambda w: [note.labels for note in NOTES.values()],
    shell:
        "sparsenmf-job experiments.piano.truth:learn_isolated --audio {params.audio:q} "
        "--labels {params.labels:q} --isolated {output.isolated:q} &> {log:q}"


rule piano_factorize:
    """One dictionary for all pieces, or one for each."""
    input:
        matrix=PIANO_MATRIX,
    output:
        factors=f"{{tree}}/{PIANO_CELL}/factors.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/factorize.log",
    wildcard_constraints:
        solver=any_of({*RUN.methods.names(rules=False)} - {*PIANO.supervised}),
    priority: 1  # the longest jobs start first
    conda:
        ENVIRONMENT
    resources:
        **needs((500, 12), (5, 0.1), PIANO_EFFORT),
        gpu=gpus_for,
    params:
        settings=lambda w: solver_settings(PIANO, w, gpus_for(w), **PIANO.locate(w)[1].problem),
    shell:
        "sparsenmf-job experiments.piano.solving:learn --matrix {input.matrix:q} "
        "--factors {output.factors:q} --settings {params.settings:q} &> {log:q}"


rule piano_supervised:
    """The isolated notes' dictionary, in the place of a learnt one."""
    input:
        matrix=PIANO_MATRIX,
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
        problem=[f"{{tree}}/piano/problems/{{cell}}/part-{{part}}/{file}" for file in PROBLEM_FILES],
    log:
        "{tree}/logs/piano/problems/{cell}/part-{part}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 4)),
    params:
        settings=lambda w: settings(**PIANO.parse_cell("", w.cell).problem, part=int(w.part)),
    shell:
        "sparsenmf-job experiments.piano.external:export --matrix {input.matrix:q} "
        "--problem {output.problem:q} --settings {params.settings:q} &> {log:q}"


rule piano_answers:
    """Check a program's factors for every part of one cell, and store them."""
    input:
        files=lambda w: cell_answers(PIANO, w),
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
        settings=lambda w: settings(solver=w.solver, single=PIANO.locate(w)[1].scope == "joint"),
    shell:
        "sparsenmf-job pipeline.exchange:store_answers --files {input.files:q} "
        "--factors {output.factors:q} --settings {params.settings:q} &> {log:q}"


rule piano_refit:
    """Refit the activations to the dictionary, in the same way for every solver."""
    input:
        matrix=PIANO_MATRIX,
        factors=earlier(PIANO, rules.piano_factorize.output.factors),
    output:
        refit=f"{{tree}}/{PIANO_CELL}/refit.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/refit.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 8), (5, 0.05), PIANO_EFFORT),
        gpu=GPUS,
    params:
        settings=lambda w: settings(
            options=on_device(stage(PIANO, w, "refit"), GPUS), scope=PIANO.locate(w)[1].scope
        ),
    shell:
        "sparsenmf-job experiments.piano.solving:refit --matrix {input.matrix:q} "
        "--factors {input.factors:q} --refit {output.refit:q} --settings {params.settings:q} "
        "&> {log:q}"


rule piano_label:
    """Label each atom by the comb, and by the truth for a ceiling."""
    input:
        factors=earlier(PIANO, rules.piano_factorize.output.factors),
        refit=earlier(PIANO, rules.piano_refit.output.refit),
        truth=PIANO_TRUTH,
    output:
        pitches=f"{{tree}}/{PIANO_CELL}/pitches.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/label.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=lambda w: settings(**stage(PIANO, w, "pitches"), scope=PIANO.locate(w)[1].scope),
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
        truth=PIANO_TRUTH,
    output:
        counts=f"{{tree}}/{PIANO_CELL}/counts.npz",
    log:
        "{tree}/logs/piano/{solver}/{cell}/score.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=lambda w: settings(**stage(PIANO, w, "counts"), scope=PIANO.locate(w)[1].scope),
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
        settings=lambda w: settings(**PIANO.timing(w.solver)),
    shell:
        "sparsenmf-job experiments.piano.solving:time_runs --matrix {input.matrix:q} "
        "--timings {output.timings:q} --threads 1 --settings {params.settings:q} &> {log:q}"


rule piano_counts:
    """Every piece's counts at every threshold, for the run or for its variants."""
    input:
        counts=lambda w: files_of(measured_rows(PIANO, w.name)),
    output:
        table=f"{OUT}/measurements/{{name,(sensitivity_)?piano_counts}}.tsv",
    log:
        f"{OUT}/logs/collect/{{name}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((300, 40), (2, 0.1)),
    params:
        settings=lambda w: settings(cells=labels_of(measured_rows(PIANO, w.name))),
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
        settings=settings(
            cells=[{"solver": name, "cost_name": PIANO.cost_name(name)} for name in PIANO.timed]
        ),
    shell:
        "sparsenmf-job experiments.piano.collect:collect_timings --timings {input.timings:q} "
        "--table {output.table:q} --settings {params.settings:q} &> {log:q}"


rule piano_example:
    """One cell's atoms, salience and truth, for the pictures."""
    input:
        cell=lambda w: [
            RUN.base.file(PIANO.example, name) for name in ("factors", "refit", "pitches")
        ],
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
        settings=lambda w: settings(
            solver=PIANO.example.solver,
            scope=PIANO.example.scope,
            maximum=PIANO.settings["sweep"]["maximum"],
        ),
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


include: "piano_beyond.smk"
include: "piano_notes.smk"
include: "piano_replicate.smk"
