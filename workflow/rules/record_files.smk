# The files that the records and the targets ask for.

from sparsenmf.pipeline.targets import stages_up_to

MEASUREMENTS = [file for paper in PAPERS for file in paper.measurements.values()]
DATA = {name: source for paper in PAPERS for name, source in paper.data.items()}
KNOWN_CHECKSUMS = {name: None if isinstance(its, DataPath) else its for name, its in DATA.items()}


def all_measurements(wildcards):
    RUN.check_papers_have_solvers()
    return MEASUREMENTS


def readings_files(wildcards):
    if not target_files("readings"):
        raise InputError(
            "The readings are set beside the published table, so they need the USPS images in the "
            "paper's numbers, and one of its solvers. Run them with the default config."
        )
    return target_files("readings")


def own_data(wildcards):
    return [source for source in DATA.values() if isinstance(source, DataPath)]


def partial_target(name):
    """The files of a target that leaves some measurements as they were."""
    RUN.check_papers_have_solvers()
    if stages := stages_up_to(name):
        return [file for stage in stages for file in target_files(stage)]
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
