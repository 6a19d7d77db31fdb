# Classify digits by their NMF features: docs/methods.md.


include: "digits_functions.smk"


rule digits_images:
    """Read the images and their labels."""
    input:
        DIGITS.downloads,
    output:
        images=f"{BASE}/digits/images.npz",
    log:
        f"{BASE}/logs/digits/images.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(1000 + 20 * size_mb(DIGITS.source), 0), time=(10, 0.1)),
    params:
        source=digits_source,
        settings=settings(edition=DIGITS.edition),
    shell:
        "sparsenmf-job experiments.digits.draws:store_images --source {params.source:q} "
        "--images {output.images:q} --settings {params.settings:q} &> {log:q}"


rule digits_split:
    """Draw each run's training and test images, once for all solvers."""
    input:
        images=rules.digits_images.output.images,
    output:
        splits=f"{BASE}/digits/splits.npz",
    log:
        f"{BASE}/logs/digits/splits.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=settings(
            **{key: DIGITS.settings[key] for key in ("runs", "train", "test", "seed")}
        ),
    shell:
        "sparsenmf-job experiments.digits.draws:split --images {input.images:q} "
        "--splits {output.splits:q} --settings {params.settings:q} &> {log:q}"


rule digits_factorize:
    """Every run of one solver at one setting."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
    output:
        factors=f"{{tree}}/{DIGITS_CELL}/factors.npz",
    log:
        "{tree}/logs/digits/{solver}/{cell}/factorize.log",
    wildcard_constraints:
        solver=FILE_METHODS,
    conda:
        ENVIRONMENT
    resources:
        **needs((400, 10), (5, 0.1), digits_fit_effort),
        gpu=gpus_for,
    params:
        settings=digits_fit_settings,
    shell:
        "sparsenmf-job experiments.digits.solving:factorize_runs --images {input.images:q} "
        "--splits {input.splits:q} --factors {output.factors:q} --settings {params.settings:q} "
        "&> {log:q}"


rule digits_problem:
    """One run's training images and start, for another program."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
    output:
        problem=[
            f"{BASE}/digits/problems/j{{per_digit}}/run-{{part}}/{file}" for file in PROBLEM_FILES
        ],
    log:
        f"{BASE}/logs/digits/problems/j{{per_digit}}/run-{{part}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=digits_problem_settings,
    shell:
        "sparsenmf-job experiments.digits.draws:export --images {input.images:q} "
        "--splits {input.splits:q} --problem {output.problem:q} --settings {params.settings:q} "
        "&> {log:q}"


rule digits_answers:
    """Check a program's factors for every run of one cell, and store them."""
    input:
        files=digits_answer_files,
    output:
        factors=f"{{tree}}/{DIGITS_CELL}/factors.npz",
    log:
        "{tree}/logs/digits/{solver}/{cell}/answers.log",
    wildcard_constraints:
        solver=RULE_METHODS,
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=(300, 1)),
    params:
        settings=digits_answer_settings,
    shell:
        "sparsenmf-job pipeline.exchange:store_answers --files {input.files:q} "
        "--factors {output.factors:q} --settings {params.settings:q} &> {log:q}"


rule digits_classify:
    """The nearest-neighbour error of every run of one cell."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
        factors=earlier(DIGITS, rules.digits_factorize.output.factors),
    output:
        errors=f"{{tree}}/{DIGITS_CELL}/errors.npz",
    log:
        "{tree}/logs/digits/{solver}/{cell}/classify.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=digits_classify_settings,
    shell:
        "sparsenmf-job experiments.digits.scoring:classify --images {input.images:q} "
        "--splits {input.splits:q} --factors {input.factors:q} --errors {output.errors:q} "
        "--settings {params.settings:q} &> {log:q}"


rule digits_controls:
    """The same classifier on pixels, blurred pixels and principal components."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
    output:
        table=f"{OUT}/measurements/digits_controls.tsv",
    log:
        f"{OUT}/logs/digits/controls.log",
    conda:
        ENVIRONMENT
    resources:
        **needs((300, 12), (2, 0.2)),
    params:
        settings=settings(**DIGITS.settings["controls"]),
    shell:
        "sparsenmf-job experiments.digits.scoring:classify_controls --images {input.images:q} "
        "--splits {input.splits:q} --table {output.table:q} --settings {params.settings:q} "
        "&> {log:q}"


rule digits_time:
    """Time one solver at one figure setting, under each constraint."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
    output:
        timings=f"{BASE}/{DIGITS_TIMED}/timings.npz",
    log:
        f"{BASE}/logs/digits/{{solver}}/timed-{{setting}}/time.log",
    wildcard_constraints:
        solver=FILE_METHODS,
    conda:
        ENVIRONMENT
    threads: all_cores
    resources:
        **needs((400, 10), (5, 0.1), digits_timing_effort),
    params:
        settings=digits_timing_settings,
    shell:
        "sparsenmf-job experiments.digits.solving:time_runs --images {input.images:q} "
        "--splits {input.splits:q} --timings {output.timings:q} --threads 1 "
        "--settings {params.settings:q} &> {log:q}"


rule digits_answer_times:
    """The times that a program reported, in the place of timed runs."""
    input:
        factors=digits_timed_factors,
    output:
        timings=f"{BASE}/{DIGITS_TIMED}/timings.npz",
    log:
        f"{BASE}/logs/digits/{{solver}}/timed-{{setting}}/time.log",
    wildcard_constraints:
        solver=RULE_METHODS,
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=settings(**DIGITS.settings["timing"]),
    shell:
        "sparsenmf-job pipeline.exchange:store_times --factors {input.factors:q} "
        "--timings {output.timings:q} --settings {params.settings:q} &> {log:q}"


rule digits_classify_trace:
    """The error after each iteration of a timed run."""
    input:
        images=rules.digits_images.output.images,
        splits=rules.digits_split.output.splits,
        timings=rules.digits_time.output.timings,
    output:
        errors=f"{BASE}/{DIGITS_TIMED}/errors.npz",
    log:
        f"{BASE}/logs/digits/{{solver}}/timed-{{setting}}/classify.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=settings(normalize=DIGITS.settings["normalize"]),
    shell:
        "sparsenmf-job experiments.digits.scoring:classify_trace --images {input.images:q} "
        "--splits {input.splits:q} --timings {input.timings:q} --errors {output.errors:q} "
        "--settings {params.settings:q} &> {log:q}"


rule digits_runs:
    """Every run's error, for the run or for its variants."""
    input:
        errors=digits_error_files,
    output:
        table=f"{OUT}/measurements/{{name,(sensitivity_)?digits_runs}}.tsv",
    log:
        f"{OUT}/logs/collect/{{name}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=digits_error_labels,
    shell:
        "sparsenmf-job experiments.digits.collect:collect_runs --errors {input.errors:q} "
        "--table {output.table:q} --settings {params.settings:q} &> {log:q}"


rule digits_timings:
    """The digit solvers' times."""
    input:
        timings=digits_timed_files(DIGITS.timed, "timings.npz"),
    output:
        table=f"{OUT}/measurements/digits_timings.tsv",
    log:
        f"{OUT}/logs/collect/digits_timings.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=digits_timed_labels(DIGITS.timed),
    shell:
        "sparsenmf-job experiments.digits.collect:collect_timings --timings {input.timings:q} "
        "--table {output.table:q} --settings {params.settings:q} &> {log:q}"


rule digits_traces:
    """Squared error and test error against time."""
    input:
        timings=digits_timed_files(DIGITS.traced, "timings.npz"),
        errors=digits_timed_files(DIGITS.traced, "errors.npz"),
    output:
        table=f"{OUT}/measurements/digits_traces.tsv",
    log:
        f"{OUT}/logs/collect/digits_traces.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=digits_timed_labels(DIGITS.traced),
    shell:
        "sparsenmf-job experiments.digits.collect:collect_traces --timings {input.timings:q} "
        "--errors {input.errors:q} --table {output.table:q} --settings {params.settings:q} "
        "&> {log:q}"


rule digits_bases:
    """The first run's atoms, as images."""
    input:
        images=rules.digits_images.output.images,
        factors=[RUN.base.file(cell, "factors") for cell in DIGITS.pictured],
    output:
        bases=f"{OUT}/measurements/digits_bases.npz",
    log:
        f"{OUT}/logs/collect/digits_bases.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(),
    params:
        settings=settings(cells=[cell._asdict() for cell in DIGITS.pictured]),
    shell:
        "sparsenmf-job experiments.digits.collect:collect_bases --images {input.images:q} "
        "--factors {input.factors:q} --bases {output.bases:q} --settings {params.settings:q} "
        "&> {log:q}"


include: "digits_beyond.smk"


if DIGITS.reading_rows:

    include: "digits_readings.smk"
