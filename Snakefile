# Reproduce both papers: `snakemake --cores 8`. docs/architecture.md follows one job through.

import sys

from snakemake.utils import min_version

min_version("9.25")

# Another workflow may take this one in as a module, from a folder of its own.
CHECKOUT = Path(str(workflow.current_basedir)).resolve()
HAS_DEFAULT_TARGET = workflow.default_target is not None
# This checkout's code, whichever copy of the package is installed.
sys.path.insert(0, str(CHECKOUT / "src"))


include: "workflow/rules/common.smk"
include: "workflow/rules/external.smk"
include: "workflow/rules/data.smk"


for rules_file in EXPERIMENT_RULES:

    include: rules_file


for rules_file in SOLVER_RULES:
    with GATE.reading_solver_rule(rules_file):

        include: rules_file


include: "workflow/rules/report.smk"
include: "workflow/rules/records.smk"
include: "workflow/rules/targets.smk"


rule all:
    """Both papers: every table and figure, and the report."""
    default_target: not HAS_DEFAULT_TARGET
    input:
        table_files(*PAPERS),
        figure_files(*PAPERS),
        rules.job_resources.output,
