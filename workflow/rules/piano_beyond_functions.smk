# What the piano jobs of `beyond` and `replicate` read, and the settings that each one gets.

BEYOND_PIANO_ATOMS = PIANO.beyond.settings["atoms"]
BEYOND_PIANO_SEED = PIANO.beyond.settings["seeds"][0]  # for the tables that use only one


# beyond


def piano_version_settings(wildcards):
    return settings(
        pieces=PIANO.names(wildcards.tree),
        seconds=PIANO.settings["seconds"],
        version=PIANO.versions[wildcards.tree],
    )


def self_training_settings(wildcards):
    return settings(learner=wildcards.learner, seed=int(wildcards.seed))


def piano_detector_settings(wildcards):
    development = PIANO.corpora.development(wildcards.tree)
    return settings(detector=wildcards.detector, development=development)


def piano_comparison_scores(wildcards):
    return files_of(PIANO.beyond.comparison())


def piano_comparison_settings(wildcards):
    return settings(rows=labels_of(PIANO.beyond.comparison()), atoms=BEYOND_PIANO_ATOMS)


def piano_ablation_scores(wildcards):
    return files_of(PIANO.beyond.ablation())


def piano_ablation_settings(wildcards):
    return settings(rows=labels_of(PIANO.beyond.ablation()))


def piano_robustness_scores(wildcards):
    return files_of(PIANO.beyond.robustness())


def piano_robustness_settings(wildcards):
    return settings(rows=labels_of(PIANO.beyond.robustness()), atoms=BEYOND_PIANO_ATOMS)


# replicate


def corpus_count_files(wildcards):
    return files_of(PIANO.corpora.cells())


def corpus_count_settings(wildcards):
    return settings(cells=labels_of(PIANO.corpora.cells()))


def replication_sources(wildcards):
    return [
        *rules.replication_counts.output,
        *measured(PIANO),
        *published(PIANO),
        shipped("config/published/effects.tsv"),
    ]


def replication_settings(wildcards):
    return report_settings([PIANO])


def development_audio(wildcards):
    return PIANO.corpora.development_files(wildcards.tree, "audio")


def development_labels(wildcards):
    return PIANO.corpora.development_files(wildcards.tree, "labels")


def made_development_files(wildcards):
    return PIANO.made([*development_audio(wildcards), *development_labels(wildcards)])


def lesson_settings(wildcards):
    return settings(version=PIANO.versions[wildcards.tree], seed=BEYOND_PIANO_SEED)


def all_lessons(wildcards):
    return expand(rules.transcription_lessons.output.lessons, tree=PIANO.corpora.teachers())


def lessons_of_other_corpora(wildcards):
    trees = PIANO.corpora.teachers(held_out=wildcards.tree)
    return expand(rules.transcription_lessons.output.lessons, tree=trees)


def held_out_corpus_settings(wildcards):
    return settings(development=PIANO.corpora.development(wildcards.tree), seed=BEYOND_PIANO_SEED)


def transcription_scores(wildcards):
    return files_of(PIANO.corpora.scores())


def transcription_settings(wildcards):
    return settings(rows=labels_of(PIANO.corpora.scores()), atoms=BEYOND_PIANO_ATOMS)
