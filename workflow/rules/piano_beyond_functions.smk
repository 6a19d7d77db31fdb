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


def saliences_and_truths(trees):
    """The self-trained salience and the true notes of each corpus."""
    salience = rules.beyond_piano_self_train.output.salience
    return {
        "saliences": expand(salience, tree=trees, learner="full", seed=BEYOND_PIANO_SEED),
        "truths": expand(rules.beyond_piano_version.output.truth, tree=trees),
    }


def teaching_corpora(wildcards):
    return saliences_and_truths(PIANO.corpora.teachers())


def other_teaching_corpora(wildcards):
    return saliences_and_truths(PIANO.corpora.teachers(held_out=wildcards.tree))


def strike_weight_settings(wildcards):
    return settings(development=PIANO.corpora.all_development())


def held_out_corpus_settings(wildcards):
    return settings(development=PIANO.corpora.all_development(), seed=BEYOND_PIANO_SEED)


def transcription_scores(wildcards):
    return files_of(PIANO.corpora.scores())


def transcription_settings(wildcards):
    return settings(rows=labels_of(PIANO.corpora.scores()), atoms=BEYOND_PIANO_ATOMS)
