# The files that the records and the targets ask for.

from sparsenmf.pipeline.targets import STAGES

MEASUREMENTS = [file for paper in PAPERS for file in paper.measurements.values()]
DATA = {name: source for paper in PAPERS for name, source in paper.data.items()}
KNOWN_CHECKSUMS = {name: None if isinstance(its, DataPath) else its for name, its in DATA.items()}


def own_data(wildcards):
    return [source for source in DATA.values() if isinstance(source, DataPath)]


def partial_target(name):
    """The files of a target that leaves some measurements as they were."""
    if name in STAGES:
        return [file for stage in STAGES[: STAGES.index(name) + 1] for file in target_files(stage)]
    if name not in RUN.papers:
        raise InputError(f"This run has no {name} cell. Check `papers` and `solvers`.")
    return [*table_files(RUN.papers[name]), *figure_files(RUN.papers[name])]


def files_to_record(wildcards):
    return partial_target(wildcards.target)


def recorded(name):
    """Such a target has a record of its own, so that run.json goes on describing the tables."""

    def files(wildcards):
        return [*partial_target(name), f"{OUT}/records/{name}.json"]

    return files
