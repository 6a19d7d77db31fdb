# What the rules in beyond_piano.smk compare, and where their files lie.

BEYOND_PIANO = f"{RUN}/beyond/piano"
BEYOND_SEEDS = SETTINGS["beyond"]["piano"]["seeds"]
BEYOND_ATOMS = SETTINGS["beyond"]["piano"]["atoms"]
BEYOND_SOLVERS = ["hit", *SETTINGS["beyond"]["piano"]["candidates"]]
BEYOND_VERSIONS = ["resampled", "reverberated", "detuned", "synthesised"]
BEYOND_PIECES = piano_plan.pieces(BASE) if "piano" in PAPERS else []
BEYOND_AUDIO = audio_of(RECORDINGS[piece] for piece in BEYOND_PIECES)
BEYOND_LABELS = labels_of(RECORDINGS[piece] for piece in BEYOND_PIECES)

if "piano" in PAPERS:
    BEYOND_TABLES += [
        f"{OUT}/tables/beyond_piano{name}.tsv" for name in ("", "_ablation", "_robustness")
    ]


def beyond_cell(solver, seed):
    atoms = len(piano_plan.KEYS) if PLAN.solver(solver).labelled else BEYOND_ATOMS
    return piano_plan.PianoCell(solver, "joint", atoms, int(seed))


def beyond_factors(wildcards):
    """The run's own dictionary, where it has that cell."""
    cell = beyond_cell(wildcards.method, wildcards.seed)
    if cell in PIANO_CELLS or cell.solver == piano_plan.SUPERVISED:
        return BASE.file(cell, "factors")
    return f"{BEYOND_PIANO}/{cell.solver}/seed-{cell.seed}/factors.npz"


def beyond_scores(method, seed=BEYOND_SEEDS[0]):
    return f"{BEYOND_PIANO}/{method}/seed-{seed}/scores.tsv"


def beyond_roles():
    """Each file of scores in the comparison, with its method's role."""
    roles = dict.fromkeys(["self_trained", *BEYOND_SOLVERS], "candidate") | {"hit": "paper"}
    files = {beyond_scores(name, seed): roles[name] for name in roles for seed in BEYOND_SEEDS}
    return files | ({beyond_scores(piano_plan.SUPERVISED): "control"} if ISOLATED else {})
