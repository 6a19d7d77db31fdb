from sparsenmf.report.layouts import Layout, row_cells
from sparsenmf.report.names import label
from sparsenmf.report.paper import Paper
from sparsenmf.report.tables import mean_cells, summarise
from sparsenmf.report.verdicts import Claim, positive


def more_atoms_help(evidence):
    return positive("Misfit saved", evidence.scores["mine", 1] - evidence.scores["mine", 4], "%")


class Report(Paper):
    authors = "a made-up paper"
    keys, order = ["solver", "rank"], ["rank"]
    score, score_name, lower_is_better = "misfit_pct", "misfit", True
    measured, unit, tolerance = "toy_runs", "seed", 1.0
    claims = (Claim("1", "More atoms fit better.", "Rank 4 beats rank 1.", more_atoms_help),)

    def scores(self, measured):
        return mean_cells(measured, self.keys, self.unit, self.score)

    def tables(self, frames):
        columns = [self.score, "low_pct", "high_pct"]
        return {"toy": summarise(self.scores(frames["toy_runs"]), self.keys, "seeds", columns)}

    def layout(self, table):
        ranks, solvers = sorted(set(table["rank"])), table.groupby("solver")
        rows = [(label(name), row_cells(its, ["rank"], self.score, ranks)) for name, its in solvers]
        return Layout(self.caption(table, "Misfit."), [(f"rank {n}",) for n in ranks], rows)

    def describe(self, key):
        return f"{label(key[0])}, rank {key[1]}"
