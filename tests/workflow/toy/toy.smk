TOY = RUN.experiments["toy"]


rule toy_fit:
    output:
        factors="{tree}/toy/{solver}/{cell}/factors.npz",
    log:
        "{tree}/logs/toy/{solver}/{cell}.log",
    params:
        settings=lambda w: solver_settings(TOY, w, rank=TOY.locate(w)[1].rank),
    shell:
        "sparsenmf-job experiments.toy.jobs:fit --factors {output.factors:q} "
        "--settings {params.settings:q} &> {log:q}"


rule toy_runs:
    input:
        factors=files_of(TOY.rows(RUN.base)),
    output:
        table=TOY.measurements["toy_runs"],
    log:
        f"{OUT}/logs/toy_runs.log",
    params:
        settings=settings(cells=labels_of(TOY.rows(RUN.base))),
    shell:
        "sparsenmf-job experiments.toy.jobs:collect --factors {input.factors:q} "
        "--table {output.table:q} --settings {params.settings:q} &> {log:q}"
