# The names to give on the command line. Each target includes the stages before it.


rule data:
    """Download the data and check its checksums."""
    input:
        PLAN.images.files,
        made_by_rules(RECORDING_FILES),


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
        MEASURED.values(),
        RUN_JSON,


rule tables:
    """The tables, each result beside the published one."""
    input:
        table_files(),
        RUN_JSON,


rule figures:
    """The figures, as PDF and PNG."""
    input:
        figure_files(),
        RUN_JSON,


rule digits:
    """The digits paper's tables and figures only."""
    input:
        recorded("digits"),


rule piano:
    """The piano paper's tables and figures only."""
    input:
        recorded("piano"),


rule sensitivity:
    """Vary the settings that the papers leave unstated, and add the outcome to the report."""
    input:
        SENSITIVITY.values(),
        extra_files("sensitivity"),


rule beyond:
    """Methods that are in neither paper, added to the report."""
    input:
        BEYOND_TABLES,
        extra_files("beyond"),
