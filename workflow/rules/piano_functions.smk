# What the piano paper's jobs read, and the settings that each one gets.

from sparsenmf.experiments.piano.cells import CELL
from sparsenmf.experiments.piano.recordings import ARCHIVE, demo_count

PIANO = RUN.experiments["piano"]
PIANO_CELL = f"piano/{{solver}}/{{cell,{CELL}}}"
PIANO_PROBLEM = [f"{{tree}}/piano/problems/{{cell}}/part-{{part}}/{file}" for file in PROBLEM_FILES]
PIANO_LEARNERS = any_of(set(RUN.methods.names(rules=False)) - set(PIANO.supervised))
UNALTERED_TREES = any_of(PIANO.setups.keys() - PIANO.versions.keys())
ISOLATED_NOTES = PIANO.recordings.isolated.values()
ISOLATED_MB = size_mb(note.audio for note in ISOLATED_NOTES)

# The contest's plan names the candidates, so this waits until every plan is made.
if set(RUN.candidates) & set(PIANO.solvers):
    PIANO.measure("piano_notes.tsv")


# The recordings


def demo_piano_settings(wildcards):
    return settings(pieces=demo_count(PIANO.settings), seconds=PIANO.settings["seconds"] or 30.0)


def official_archive(wildcards):
    return PIANO.recordings.archive


def downloaded_archive(wildcards):
    """Nothing is downloaded if piano.path names a copy."""
    return [] if PIANO.settings["path"] else ARCHIVE


def official_piece_settings(wildcards):
    return settings(piece=wildcards.piece)


def piece_audio(wildcards):
    return PIANO.sources[wildcards.tree].pieces[wildcards.piece].audio


def made_piece_audio(wildcards):
    return PIANO.made([piece_audio(wildcards)])


def piano_audio(wildcards):
    return PIANO.files(wildcards.tree, "audio")


def made_piano_audio(wildcards):
    return PIANO.made(piano_audio(wildcards))


def piano_labels(wildcards):
    return PIANO.files(wildcards.tree, "labels")


def made_piano_labels(wildcards):
    return PIANO.made(piano_labels(wildcards))


def isolated_audio(wildcards):
    return [note.audio for note in ISOLATED_NOTES]


def isolated_labels(wildcards):
    return [note.labels for note in ISOLATED_NOTES]


def made_isolated_notes(wildcards):
    return PIANO.made(file for note in ISOLATED_NOTES for file in note)


# The matrix and its truth


def piano_spectrograms(wildcards):
    return expand(
        rules.piano_spectrogram.output.spectrogram,
        tree=PIANO.source_tree(wildcards.tree),
        piece=PIANO.pieces(PIANO.setups[wildcards.tree]),
    )


def piano_matrix_settings(wildcards):
    return settings(pieces=PIANO.names(wildcards.tree))


def piano_matrix_file(wildcards):
    return f"{PIANO.matrix_tree(PIANO.setups[wildcards.tree])}/piano/matrix.npz"


def piano_truth_file(wildcards):
    return f"{PIANO.matrix_tree(PIANO.setups[wildcards.tree])}/piano/truth.npz"


# The stages of one cell


def piano_cell(wildcards):
    return PIANO.parse_cell(wildcards.solver, wildcards.cell)


def piano_effort(wildcards):
    return PIANO.effort(*PIANO.locate(wildcards))


def piano_fit_settings(wildcards):
    return solver_settings(PIANO, wildcards, gpus_for(wildcards), **piano_cell(wildcards).problem)


def piano_problem_settings(wildcards):
    """All solvers share a problem, so its path names none."""
    cell = PIANO.parse_cell(solver="", text=wildcards.cell)
    return settings(**cell.problem, part=int(wildcards.part))


def piano_answer_files(wildcards):
    return cell_answers(PIANO, wildcards)


def piano_answer_settings(wildcards):
    return settings(solver=wildcards.solver, single=piano_cell(wildcards).scope == "joint")


def piano_refit_settings(wildcards):
    options = on_device(stage(PIANO, wildcards, "refit"), GPUS)
    return settings(options=options, scope=piano_cell(wildcards).scope)


def piano_label_settings(wildcards):
    return settings(**stage(PIANO, wildcards, "pitches"), scope=piano_cell(wildcards).scope)


def piano_score_settings(wildcards):
    return settings(**stage(PIANO, wildcards, "counts"), scope=piano_cell(wildcards).scope)


def piano_onset_settings(wildcards):
    maximum = PIANO.settings["sweep"]["maximum"]
    return settings(labels=piano_cell(wildcards)._asdict(), maximum=maximum)


# The measurements


def piano_count_files(wildcards):
    return files_of(measured_rows(PIANO, wildcards.name))


def piano_count_settings(wildcards):
    return settings(cells=labels_of(measured_rows(PIANO, wildcards.name)))


def piano_note_tables(wildcards):
    return [f"{BASE}/{cell.folder}/notes.tsv" for cell in PIANO.cells(RUN.base)]


def piano_time_settings(wildcards):
    return settings(**PIANO.timing(wildcards.solver))


def piano_timings_settings(wildcards):
    cells = [{"solver": name, "cost_name": PIANO.cost_name(name)} for name in PIANO.timed]
    return settings(cells=cells)


def piano_example_files(wildcards):
    return [RUN.base.file(PIANO.example, name) for name in ("factors", "refit", "pitches")]


def piano_example_settings(wildcards):
    cell, maximum = PIANO.example, PIANO.settings["sweep"]["maximum"]
    return settings(solver=cell.solver, scope=cell.scope, maximum=maximum)
