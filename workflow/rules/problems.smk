# Helpers for a solver that is a rule. docs/adding-a-solver.md shows their use.
#
# One job solves one problem: a run of a digits cell, or a part of a piano cell.

PROBLEM_FILES = ("data", "start_dictionary", "start_activations")
ANSWER_FILES = {
    "dictionary": "dictionary.f32",
    "activations": "activations.f32",
    "seconds": "seconds.txt",
}
CELL_FIELDS = {
    "digits": re.compile(
        r"c(?P<constraint>\d)-i(?P<inner>\d+)-o(?P<outer>\d+)-j(?P<per_digit>\d+)"
    ),
    "piano": re.compile(r"(?P<scope>joint|piece)-(?P<atoms>\d+)/seed-(?P<seed>\d+)"),
}


def answer_files(solver):
    """The output of the solver's rule: dictionary, activations and seconds."""
    folder = f"{{tree}}/{{paper,digits|piano}}/{{solver,{solver}}}/{{cell}}/part-{{part}}"
    return {name: f"{folder}/{file}" for name, file in ANSWER_FILES.items()}


ANSWER_LOG = "{tree}/logs/{paper}/{solver}/{cell}/part-{part}.log"


def answered_cell(wildcards):
    fields = CELL_FIELDS[wildcards.paper].fullmatch(wildcards.cell).groupdict()
    return cell_of({"solver": wildcards.solver, **fields})


def problem_paths(experiment, cell, part):
    if isinstance(cell, digits_plan.DigitsCell):
        folder = f"{RUN}/digits/problems/j{cell.per_digit}/run-{part}"
    else:
        folder = (
            f"{piano_plan.folder(experiment)}/problems/{cell.size}/seed-{cell.seed}/part-{part}"
        )
    return {name: f"{folder}/{name}.f32" for name in PROBLEM_FILES}


def problem_files(wildcards):
    """The input of the solver's rule: data, start_dictionary and start_activations."""
    return problem_paths(TREES[wildcards.tree], answered_cell(wildcards), wildcards.part)


def problem_options(wildcards):
    """The solver's options from the config; for digits also inner, outer and iterations."""
    options = answered_cell(wildcards).recipes(TREES[wildcards.tree])["factors"]
    return dict(sorted(options.items()))


def cell_answers(wildcards):
    """The answers to all of a cell's problems, with the data and start that they must fit."""
    experiment, cell = TREES[wildcards.tree], cell_of(wildcards)
    if isinstance(cell, digits_plan.DigitsCell):
        parts = range(digits_plan.run_count(experiment))
    else:
        parts = range(1 if cell.scope == "joint" else len(pieces_of(wildcards)))
    problems = [problem_paths(experiment, cell, part) for part in parts]
    return {
        **{name: [files[name] for files in problems] for name in ("data", "start_dictionary")},
        **{
            name: [f"{wildcards.tree}/{cell.folder}/part-{part}/{file}" for part in parts]
            for name, file in ANSWER_FILES.items()
        },
    }
