# A solver as a rule that takes sparse data and the seed. Copy it and c_hals.c to workflow/solvers/.


rule c_hals_program:
    input:
        source=shipped("workflow/solvers/c_hals.c"),
    output:
        program=f"{BASE}/programs/c_hals",
    log:
        f"{BASE}/logs/programs/c_hals.log",
    conda:
        ENVIRONMENT
    shell:
        "cc -O3 -o {output.program:q} {input.source:q} -lm > {log:q} 2>&1"


rule c_hals:
    input:
        unpack(problem_files),
        program=rules.c_hals_program.output.program,
    output:
        **answer_files("c_hals", trace=True, sparse=True),
    log:
        ANSWER_LOG,
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 4),
        runtime=minutes(5, 0.5),
    params:
        iterations=problem_option("iterations", 100),
        seconds=problem_option("seconds", "inf"),  # only a contest sets this
        seed=problem_seed,
    shell:
        "{input.program:q} {input.data:q} {input.start_dictionary:q} {input.start_activations:q} "
        "{output.dictionary:q} {output.activations:q} {output.seconds:q} {output.trace:q} "
        "{params.iterations:q} {params.seconds:q} {params.seed:q} > {log:q} 2>&1"
