# Reproduce both papers: `snakemake --cores 8`. docs/workflow.md describes the stages.

from snakemake.utils import min_version

min_version("9.25")


configfile: Path(workflow.basedir, "config", "config.yaml")


rule all:
    """Both papers: every table and figure, and the report."""
    input:
        lambda _: [*table_files(), *figure_files(), *page_files(), RUN_JSON, RESOURCES],


include: "workflow/rules/common.smk"
include: "workflow/rules/cells.smk"
include: "workflow/rules/problems.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/preprocess.smk"
include: "workflow/rules/factorize.smk"
include: "workflow/rules/exchange.smk"
include: "workflow/rules/label.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/timing.smk"
include: "workflow/rules/collect.smk"


for rules_file in ADDED_RULES:

    include: rules_file


include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


onstart:
    prepare_run()


onsuccess:
    report_success()


onerror:
    report_failures(log)
