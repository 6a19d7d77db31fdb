"""The pianos of `replicate`: the run's own, and further corpora that go through the same stages."""

from collections.abc import Iterable
from typing import NamedTuple

from sparsenmf.errors import InputError
from sparsenmf.experiments.piano.beyond.plan import BeyondPlan
from sparsenmf.experiments.piano.cells import Rows
from sparsenmf.experiments.piano.paper_plan import PaperPlan
from sparsenmf.experiments.piano.recordings import MAPS_CORPORA, PAPERS_CORPUS, compact_corpus
from sparsenmf.pipeline.setups import Setup
from sparsenmf.pipeline.stamps import DataPath


class Corpus(NamedTuple):
    setup: Setup  # for the paper's table
    heard: Setup  # as `sparsenmf transcribe` hears it: each piece tuned, and scaled to a peak of 1


def development_pieces(corpora: Iterable[Iterable[str]]) -> set[str]:
    """In each corpus, every third new piece by name. A piece that recurs stays on its side."""
    is_development: dict[str, bool] = {}
    for names in corpora:
        new = sorted({*names} - is_development.keys())
        is_development |= {name: place % 3 == 0 for place, name in enumerate(new)}
    return {name for name, is_one in is_development.items() if is_one}


class Corpora(dict[str, Corpus]):
    """By name, the run's own first. MAPS is joined by MAPS only, and demo data by demo data."""

    def __init__(self, piano: PaperPlan, beyond: BeyondPlan) -> None:
        self._piano, self._beyond, base = piano, beyond, piano.base
        name = piano.edition if piano.edition in ("demo", "own") else PAPERS_CORPUS
        self[name] = self.own = Corpus(base, piano.altered(base, "original"))
        if name == "demo":
            in_a_room = piano.altered(base, "reverberated")
            self["demo_reverberated"] = Corpus(in_a_room, in_a_room)
        for other in piano.settings["more_corpora"] if name == PAPERS_CORPUS else []:
            recordings = compact_corpus(other, piano.settings["pieces"], piano.run.manifest)
            if recordings.pieces:
                setup = piano.add_setup(f"{base.tree}/corpora/{other}", other, recordings)
                self[other] = Corpus(setup, piano.altered(setup, "original"))
        tables = f"{piano.run.out}/tables"
        self.verdicts = [f"{tables}/replication{n}.tsv" for n in ("", "_comparisons", "_cells")]
        self.transcription = [
            f"{tables}/transcription{n}" for n in (".tsv", ".txt", "_weights.tsv")
        ]

    def development(self, tree: str) -> list[str]:
        """The development pieces of one setup. MAPS keeps the split that chose our settings."""
        piano = self._piano
        shipped = MAPS_CORPORA if PAPERS_CORPUS in self else ()
        whole = [compact_corpus(name, "all", piano.run.manifest).pieces for name in shipped]
        names = piano.names(tree)
        chosen = development_pieces([*whole, names])
        if not 0 < len(chosen.intersection(names)) < len(names):
            # A run of few pieces may have them all on one side, so they are split afresh.
            chosen = development_pieces([names])
        if len(names) < 2:
            raise InputError(
                "Transcription needs a piano piece for development and another for testing, in "
                "each corpus. Give more in piano.pieces, or leave piano out of `papers`."
            )
        return [name for name in names if name in chosen]

    def development_files(self, tree: str, kind: str) -> list[DataPath]:
        """The `audio` or `labels` of those pieces."""
        chosen = self.development(tree)
        files = zip(self._piano.names(tree), self._piano.files(tree, kind), strict=True)
        return [file for name, file in files if name in chosen]

    def cells(self) -> Rows:
        """Only the run's own corpus has isolated notes for a supervised dictionary."""
        return [
            (file, {"corpus": name, **labels})
            for name, corpus in self.items()
            for file, labels in self._piano.rows(corpus.setup)
            if corpus is self.own or labels["solver"] not in self._piano.supervised
        ]

    def teachers(self, held_out: str = "") -> list[str]:
        """The trees whose development pieces choose the settings, with one tree left out."""
        return [each.heard.tree for each in self.values() if each.heard.tree != held_out]

    def scores(self) -> Rows:
        beyond, rows = self._beyond, []
        seed = beyond.settings["seeds"][0]
        for name, (_, heard) in self.items():
            files = {"self_trained": beyond.self_trained(heard, seed, "fixed_tracker")}
            if len(self) > 1:
                files["self_trained, corpus held out"] = f"{heard.tree}/beyond/held_out.tsv"
            files["hit"] = beyond.solver(heard, "hit", seed, "threshold")
            files["hit + tracker"] = beyond.solver(heard, "hit", seed, "tracker")
            rows += [(file, {"corpus": name, "method": method}) for method, file in files.items()]
        return rows
