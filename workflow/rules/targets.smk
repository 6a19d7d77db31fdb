# The names to give on the command line. Each target includes the stages before it.

from sparsenmf.pipeline.targets import others_of

GATE.not_its_own = others_of(
    RUN.experiments, GATE.on_request, {"replicate": ["replication", "transcription"]}
)


rule data:
    """Download the data and check its checksums."""
    input:
        target_files("data"),


rule preprocess:
    """Digit images and splits; piano spectrograms and true piano rolls."""
    input:
        recorded("preprocess"),


rule factorize:
    """Every solver's dictionaries, and the piano refits."""
    input:
        recorded("factorize"),


rule label:
    """The pitch of every piano atom."""
    input:
        recorded("label"),


rule evaluate:
    """Error rates, threshold sweeps, controls and timings, gathered in measurements/."""
    input:
        rules.run_record.output,


rule tables:
    """The tables, each result beside the published one."""
    input:
        table_files(*PAPERS),
        VERDICT_TABLES,
        CANDIDATES_TABLES,
        rules.run_record.output,


rule figures:
    """The figures, as PDF and PNG."""
    input:
        figure_files(*PAPERS),
        rules.run_record.output,


rule sensitivity:
    """Vary the settings that the papers leave unstated, and add the outcome to the report."""
    input:
        SENSITIVITY_TABLES,
        rules.job_resources.output,


rule beyond:
    """Methods that are in neither paper, added to the report."""
    input:
        target_files("beyond"),
        rules.job_resources.output,


rule replicate:
    """The claims and the transcriber on further data, added to the report."""
    input:
        target_files("replicate"),
        rules.job_resources.output,


rule readings:
    """Choices fitted to the published digits table, beside the defaults, added to the report."""
    input:
        readings_files,
        rules.job_resources.output,


for name in [*RUN.papers, *RUN.absent_papers]:

    rule:
        """One paper's tables and figures only."""
        name:
            name
        input:
            recorded(name),
