# Get the data. Downloads are kept in data/, and outlive every run and code change.


# A cluster's nodes often have no network.
localrules:
    fetch,


rule fetch:
    """Download one file of the manifest, or copy it from the mirror."""
    output:
        target=f"{data_plan.DOWNLOADS}/{{file}}",
    log:
        f"{data_plan.DOWNLOADS}/logs/{{file}}.log",
    wildcard_constraints:
        file=any_of(PLAN.manifest),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(300, 0),
        runtime=minutes(30, 0),
    params:
        job=lambda w: download_job("fetch:fetch_file", sha256=PLAN.manifest[w.file].sha256),
        launch=launch_with(
            file=lambda w: w.file,
            size=lambda w: PLAN.manifest[w.file].bytes,
            url=lambda w: PLAN.manifest[w.file].url,
            mirror=SETTINGS["mirror"],
        ),
    shell:
        RUN_JOB


if EDITIONS.get("piano") == "demo":

    rule demo_piano:
        """Synthesise the demo's recordings and their labels."""
        output:
            files=RECORDING_FILES,
        log:
            f"{RUN}/logs/demo_piano.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(400, 0),
            runtime=minutes(10, 0),
        params:
            job=job(
                "pipeline.stages.demo_piano:synthesise",
                pieces=data_plan.demo_count(SETTINGS["piano"]),
                seconds=SETTINGS["piano"]["seconds"] or 30.0,
            ),
            launch=launch,
        shell:
            RUN_JOB


if EDITIONS.get("piano") == "official":

    localrules:
        official_download,

    rule official_download:
        """Download the official archive (2.6 GB)."""
        output:
            archive=data_plan.ARCHIVE,
        log:
            f"{data_plan.DOWNLOADS}/logs/official.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(300, 0),
            runtime=minutes(240, 0),
        params:
            job=download_job("official:download"),
            launch=launch_with(mirror=SETTINGS["mirror"]),
        shell:
            RUN_JOB

    rule official_piece:
        """Unpack one piece and its labels."""
        input:
            **ARCHIVE_INPUT,
        output:
            audio=f"{RUN}/data/{{piece}}.wav",
            labels=f"{RUN}/data/{{piece}}.tsv",
        log:
            f"{RUN}/logs/data/{{piece}}.log",
        wildcard_constraints:
            piece=any_of(RECORDINGS),
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(300, 0),
            runtime=minutes(10, 0),
        params:
            job=lambda w: job(
                "pipeline.stages.official:unpack_piece", checksum=ARCHIVE_CHECKSUM, piece=w.piece
            ),
            launch=launch_with(**ARCHIVE_PLACE),
        shell:
            RUN_JOB

    rule official_notes:
        """Join the isolated notes into one recording."""
        input:
            **ARCHIVE_INPUT,
        output:
            audio=ISOLATED["scale"].audio,
            labels=ISOLATED["scale"].labels,
        log:
            f"{RUN}/logs/data/scale.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(400, 0),
            runtime=minutes(30, 0),
        params:
            job=job("pipeline.stages.official:unpack_notes", checksum=ARCHIVE_CHECKSUM),
            launch=launch_with(**ARCHIVE_PLACE),
        shell:
            RUN_JOB
