# Reproduce both papers: `snakemake --cores 8`. docs/architecture.md follows one job through.

from snakemake.utils import min_version

min_version("9.25")


configfile: Path(workflow.basedir, "config", "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/external.smk"
include: "workflow/rules/data.smk"


for rules_file in [*EXPERIMENT_RULES, *SOLVER_RULES]:

    include: rules_file


include: "workflow/rules/report.smk"
include: "workflow/rules/records.smk"
include: "workflow/rules/targets.smk"


rule all:
    """Both papers: every table and figure, and the report."""
    default_target: True
    input:
        table_files(*PAPERS),
        figure_files(*PAPERS),
        rules.job_resources.output,


onstart:
    SUPERVISOR.start()


onsuccess:
    SUPERVISOR.succeed()


onerror:
    SUPERVISOR.fail(log)
