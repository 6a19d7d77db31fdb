# Turn images and recordings into the matrices that every solver is given.


rule digits_images:
    """Read the images and their labels."""
    input:
        **{"source": file for file in PLAN.images.files},
    output:
        images=IMAGES,
    log:
        f"{RUN}/logs/digits/images.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000, 20, files=image_files),
        runtime=minutes(10, 0.1, files=image_files),
    params:
        job=job(
            f"pipeline.stages.images_{SETTINGS['digits']['edition']}:store",
            checksum=digest_of(PLAN.images.checksums),
        ),
        launch=launch_with(**IMAGES_PLACE),
    shell:
        RUN_JOB


rule digits_split:
    """Draw each run's training and test images, once for all solvers."""
    input:
        images=IMAGES,
    output:
        splits=SPLITS,
    log:
        f"{RUN}/logs/digits/splits.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 2),
        runtime=minutes(2, 0.01),
    params:
        job=job(
            "pipeline.stages.digits_split:split",
            **{key: SETTINGS["digits"][key] for key in ("runs", "train", "test", "seed")},
        ),
        launch=launch,
    shell:
        RUN_JOB


rule piano_spectrogram:
    """The ERBT of one piece."""
    input:
        audio=lambda w: made_by_rules(piece_audio(w)),
    output:
        spectrogram=f"{RUN}/piano/pieces/{{piece}}.npz",
    log:
        f"{RUN}/logs/piano/pieces/{{piece}}.log",
    wildcard_constraints:
        piece=any_of(RECORDINGS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 3, files=piece_audio),
        runtime=minutes(3, 0.1, files=piece_audio),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_spectrogram:transform",
            checksum=own_checksum(piece_audio(w)),
            seconds=SETTINGS["piano"]["seconds"],
        ),
        launch=launch_with(audio=lambda w: Path(RECORDINGS[w.piece].audio)),
    shell:
        RUN_JOB


rule piano_matrix:
    """Join the pieces into one matrix."""
    input:
        spectrograms=lambda w: [f"{RUN}/piano/pieces/{piece}.npz" for piece in pieces_of(w)],
    output:
        matrix="{tree}/piano/matrix.npz",
    log:
        "{tree}/logs/piano/matrix.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 4),
        runtime=minutes(2, 0.01),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_matrix:join", pieces=list(map(unquote, pieces_of(w)))
        ),
        launch=launch,
    shell:
        RUN_JOB


rule piano_truth:
    """The true piano roll on the matrix's frames."""
    input:
        matrix="{tree}/piano/matrix.npz",
        labels=lambda w: made_by_rules(labels_of(recordings_of(w))),
    output:
        truth="{tree}/piano/truth.npz",
    log:
        "{tree}/logs/piano/truth.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(200, 3),
        runtime=minutes(2, 0.01),
    params:
        job=lambda w: job(
            "pipeline.stages.piano_truth:roll",
            checksum=own_checksum(labels_of(recordings_of(w))),
        ),
        launch=launch_with(labels=lambda w: labels_of(recordings_of(w))),
    shell:
        RUN_JOB


rule piano_isolated:
    """One atom a key, from recordings of single notes."""
    input:
        audio=made_by_rules(audio_of(ISOLATED.values())),
        labels=made_by_rules(labels_of(ISOLATED.values())),
    output:
        isolated=f"{RUN}/piano/isolated.npz",
    log:
        f"{RUN}/logs/piano/isolated.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500, 3, files=isolated_audio),
        runtime=minutes(5, 0.1, files=isolated_audio),
    params:
        job=job(
            "pipeline.stages.piano_isolated:learn",
            checksum=own_checksum(file for each in ISOLATED.values() for file in each),
        ),
        launch=launch_with(audio=audio_of(ISOLATED.values()), labels=labels_of(ISOLATED.values())),
    shell:
        RUN_JOB
