# A solver as a rule. Copy this file and r_nmf.R to workflow/solvers/.


rule r_nmf:
    input:
        unpack(problem_files),
        script=shipped("workflow/solvers/r_nmf.R"),
    output:
        **answer_files("r_nmf", trace=True),
    log:
        ANSWER_LOG,
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 12),
        runtime=minutes(5, 0.5),
    params:
        iterations=problem_option("iterations", 100),
        seconds=problem_option("seconds", "Inf"),  # only a contest sets this
    shell:
        "Rscript {input.script:q} {input.data:q} {input.start_dictionary:q} "
        "{input.start_activations:q} {output.dictionary:q} {output.activations:q} "
        "{output.seconds:q} {output.trace:q} {params.iterations:q} {params.seconds:q} > {log:q} 2>&1"
