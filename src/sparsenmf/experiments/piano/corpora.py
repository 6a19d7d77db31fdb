"""The pianos of `replicate`: the run's own, and further corpora that go through the same stages."""

from typing import TYPE_CHECKING, NamedTuple

from sparsenmf.experiments.piano.recordings import PAPERS_CORPUS, compact_corpus
from sparsenmf.pipeline.settings import Settings
from sparsenmf.pipeline.setups import Setup

if TYPE_CHECKING:
    from sparsenmf.experiments.piano.plan import Plan


class Corpus(NamedTuple):
    setup: Setup  # for the paper's table
    heard: Setup  # as `sparsenmf transcribe` hears it: each piece tuned, and scaled to a peak of 1


def find_corpora(piano: "Plan") -> dict[str, Corpus]:
    """The run's own comes first. MAPS is joined by MAPS only, and demo data by demo data."""
    base = piano.base
    name = piano.edition if piano.edition in ("demo", "own") else PAPERS_CORPUS
    corpora = {name: Corpus(base, piano.altered(base, "original"))}
    if name == "demo":
        in_a_room = piano.altered(base, "reverberated")
        corpora["demo_reverberated"] = Corpus(in_a_room, in_a_room)
    for other in piano.settings["more_corpora"] if name == PAPERS_CORPUS else []:
        recordings = compact_corpus(other, piano.settings["pieces"], piano.run.manifest)
        if recordings.pieces:
            setup = piano.add_setup(f"{base.tree}/corpora/{other}", other, recordings)
            corpora[other] = Corpus(setup, piano.altered(setup, "original"))
    return corpora


def table_rows(piano: "Plan") -> list[tuple[str, Settings]]:
    """Every corpus's cells. Only the run's own has isolated notes for a supervised dictionary."""
    return [
        (file, {"corpus": name, **labels})
        for name, corpus in piano.corpora.items()
        for file, labels in piano.rows(corpus.setup)
        if corpus.setup is piano.base or labels["solver"] not in piano.supervised
    ]
