# The files that the records and the targets ask for.

MEASUREMENTS = [file for paper in PAPERS for file in paper.measurements.values()]
DATA = {name: source for paper in PAPERS for name, source in paper.data.items()}
KNOWN_CHECKSUMS = {name: None if isinstance(its, DataPath) else its for name, its in DATA.items()}


def partial_target(name):
    """The files of a target that leaves some measurements as they were."""
    if name not in RUN.experiments:
        return target_files(name)
    if name not in RUN.papers:
        stop(f"This run has no {name} cell. Check `papers` and `solvers`.")
    return [*table_files(RUN.papers[name]), *figure_files(RUN.papers[name])]


def recorded(name):
    """Such a target has a record of its own, so that run.json goes on describing the tables."""
    return lambda wildcards: [*partial_target(name), f"{OUT}/records/{name}.json"]
