# The recordings that rules make: the demo's, and those unpacked from the official archive.

from sparsenmf.experiments.piano.recordings import ARCHIVE

if PIANO.edition == "demo":

    rule demo_piano:
        """Synthesise the demo's recordings and their labels."""
        output:
            files=PIANO.made(PIANO.recordings.files),
        log:
            f"{BASE}/logs/demo_piano.log",
        conda:
            ENVIRONMENT
        resources:
            **needs((400, 0), (10, 0)),
        params:
            settings=demo_piano_settings,
        shell:
            "sparsenmf-job experiments.piano.sources:synthesise --files {output.files:q} "
            "--settings {params.settings:q} &> {log:q}"


if PIANO.edition == "official" and PIANO.recordings.pieces:
    from sparsenmf.data.official import MD5

    rule official_download:
        """Download the official archive (2.6 GB)."""
        output:
            archive=ARCHIVE,
        log:
            f"{DOWNLOADS}/logs/official.log",
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **needs(time=(240, 0)),
        params:
            checksum=f"md5:{MD5}",
            settings=settings(mirror=RUN.settings["mirror"]),
        shell:
            "sparsenmf-job experiments.piano.sources:download --archive {output.archive:q} "
            "--settings {params.settings:q} &> {log:q}"

    rule official_piece:
        """Unpack one piece and its labels."""
        input:
            downloaded_archive,
        output:
            audio=f"{BASE}/data/{{piece}}.wav",
            labels=f"{BASE}/data/{{piece}}.tsv",
        log:
            f"{BASE}/logs/data/{{piece}}.log",
        wildcard_constraints:
            piece=any_of(PIANO.recordings.pieces),
        conda:
            ENVIRONMENT
        resources:
            **needs((300, 0), (10, 0)),
        params:
            archive=official_archive,
            settings=official_piece_settings,
        shell:
            "sparsenmf-job experiments.piano.sources:unpack_piece --archive {params.archive:q} "
            "--audio {output.audio:q} --labels {output.labels:q} --settings {params.settings:q} "
            "&> {log:q}"

    rule official_notes:
        """Join the isolated notes into one recording."""
        input:
            downloaded_archive,
        output:
            audio=f"{BASE}/data/scale.wav",
            labels=f"{BASE}/data/scale.tsv",
        log:
            f"{BASE}/logs/data/scale.log",
        conda:
            ENVIRONMENT
        resources:
            **needs((400, 0), (30, 0)),
        params:
            archive=official_archive,
        shell:
            "sparsenmf-job experiments.piano.sources:unpack_notes --archive {params.archive:q} "
            "--audio {output.audio:q} --labels {output.labels:q} &> {log:q}"
