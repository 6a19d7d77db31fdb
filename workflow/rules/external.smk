# Helpers for a solver that is a rule. docs/adding-a-solver.md shows their use.
#
# One job solves one problem: a part of a cell, such as one run or one piece.

from sparsenmf.pipeline.methods import Declared

PROBLEM_FILES = ("data.f32", "start_dictionary.f32", "start_activations.f32")
ANSWER_FILES = ("dictionary.f32", "activations.f32", "seconds.txt")
ANSWER_LOG = "{tree}/logs/{paper}/{solver}/{cell}/part-{part}.log"
RULE_METHODS = any_of(RUN.methods.names(rules=True))
FILE_METHODS = any_of(RUN.methods.names(rules=False))


def by_stem(folder, files):
    return {Path(file).stem: f"{folder}/{file}" for file in files}


def answer_names(solver):
    return (*ANSWER_FILES, "trace.txt") if RUN.methods.declared_by(solver).trace else ANSWER_FILES


def answer_files(solver, trace=False, sparse=False, regularised=False, side=()):
    """The output of the solver's rule, and of its presets: dictionary, activations and seconds."""
    side = (side,) if isinstance(side, str) else tuple(side)
    RUN.methods.declared[solver] = Declared(trace, sparse, regularised, side)
    names = [name for name, its in RUN.methods.solver_of.items() if its == solver]
    owner = f"{{paper,{any_of(RUN.experiments)}}}/{{solver,{any_of(names)}}}"
    return by_stem(f"{{tree}}/{owner}/{{cell}}/part-{{part}}", answer_names(solver))


def problem_files(wildcards):
    """The input of the solver's rule: data, start_dictionary, start_activations and side arrays."""
    experiment, part = RUN.experiments[wildcards.paper], int(wildcards.part)
    setup, cell = experiment.locate(wildcards)
    folder = experiment.problems(setup, cell)[part]
    return by_stem(folder, PROBLEM_FILES) | experiment.problem_inputs(cell, folder, part)


def problem_seed(wildcards):
    """A param that gives the seed of the start."""
    experiment = RUN.experiments[wildcards.paper]
    return experiment.problem_seed(experiment.locate(wildcards)[1], int(wildcards.part))


def problem_options(wildcards):
    """The solver's options from the config, under those that the cell sets."""
    return dict(sorted(stage(RUN.experiments[wildcards.paper], wildcards, "factors").items()))


def problem_option(name, default):
    """A param that gives one of those options."""

    def value(wildcards):
        return ({"seed": problem_seed(wildcards)} | problem_options(wildcards)).get(name, default)

    return value


def stamped_options(wildcards):
    """A rule may reach its options in ways that no stamp could follow, such as `config`."""
    is_solving = wildcards.get("paper") and wildcards.get("solver") in RUN.methods.names(rules=True)
    return problem_options(wildcards) if is_solving else {}


GATE.options_of = stamped_options


def answers_of(experiment, wildcards):
    """All that the solver's rule writes for each of a cell's problems."""
    setup, cell = experiment.locate(wildcards)
    files = answer_names(cell.solver)
    parts = range(len(experiment.problems(setup, cell)))
    return [f"{setup.tree}/{cell.folder}/part-{part}/{file}" for part in parts for file in files]


def cell_answers(experiment, wildcards):
    """For each of a cell's problems: its data and start dictionary, then the answer."""
    setup, cell = experiment.locate(wildcards)
    files = []
    for part, problem in enumerate(experiment.problems(setup, cell)):
        files += [f"{problem}/{file}" for file in PROBLEM_FILES[:2]]
        files += [f"{setup.tree}/{cell.folder}/part-{part}/{file}" for file in ANSWER_FILES]
    return files
