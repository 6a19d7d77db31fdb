"""The piano experiment: the paper's plan, and those of `beyond` and `replicate` on top of it."""

from sparsenmf.experiments.piano.beyond.plan import BeyondPlan
from sparsenmf.experiments.piano.paper_plan import PaperPlan
from sparsenmf.experiments.piano.replicate.plan import Corpora
from sparsenmf.pipeline.run import Run


class Plan(PaperPlan):
    def __init__(self, name: str, run: Run) -> None:
        super().__init__(name, run)
        self.beyond = BeyondPlan(self)
        self.corpora = Corpora(self, self.beyond)
        if self.cells(self.base):
            self.targets["beyond"] = self.beyond.tables
            self.targets["replicate"] = [*self.corpora.verdicts, *self.corpora.transcription]
