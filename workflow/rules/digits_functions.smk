# The files, settings and effort of the digits jobs.

from sparsenmf.experiments.digits.cells import CELL, SETTING, problem_settings

DIGITS = RUN.experiments["digits"]
DIGITS_CELL = f"digits/{{solver}}/{{cell,{CELL}}}"
DIGITS_TIMED = f"digits/{{solver}}/timed-{{setting,{SETTING}}}"


def digits_source(wildcards):
    """As a function, so that Snakemake takes no {name} in a user's path for a wildcard."""
    return DIGITS.source


def digits_fit_effort(wildcards):
    setup, cell = DIGITS.locate(wildcards)
    return DIGITS.effort(cell)


def digits_fit_settings(wildcards):
    setup, cell = DIGITS.locate(wildcards)
    return solver_settings(DIGITS, wildcards, gpus_for(wildcards), **DIGITS.fitting(setup, cell))


def digits_problem_settings(wildcards):
    rank = DIGITS.rank(wildcards.per_digit)
    return settings(run=int(wildcards.part), rank=rank, **problem_settings(RUN.base))


def digits_answer_files(wildcards):
    return cell_answers(DIGITS, wildcards)


def digits_answer_settings(wildcards):
    return settings(solver=wildcards.solver, single=False)


def digits_classify_settings(wildcards):
    return settings(**stage(DIGITS, wildcards, "errors"))


def digits_timing_effort(wildcards):
    return DIGITS.effort(DIGITS.timed[wildcards.solver, wildcards.setting][0])


def digits_timing_settings(wildcards):
    return settings(**DIGITS.timing(wildcards.solver, wildcards.setting))


def digits_timed_factors(wildcards):
    cells = DIGITS.timed[wildcards.solver, wildcards.setting]
    return [RUN.base.file(cell, "factors") for cell in cells]


def digits_error_files(wildcards):
    return files_of(measured_rows(DIGITS, wildcards.name))


def digits_error_labels(wildcards):
    return settings(cells=labels_of(measured_rows(DIGITS, wildcards.name)))


def digits_timed_files(jobs, name):
    """One file of each of these timing jobs, which are pairs of a solver and a setting."""
    return [f"{BASE}/digits/{solver}/timed-{setting}/{name}" for solver, setting in jobs]


def digits_timed_labels(jobs):
    return settings(cells=[[cell._asdict() for cell in cells] for cells in jobs.values()])
