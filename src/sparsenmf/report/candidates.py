"""Test each candidate against the other solvers of a paper, in every cell that they share."""

import pandas as pd

from sparsenmf.report.contrasts import contrast, pairs_table
from sparsenmf.report.names import label
from sparsenmf.report.paper import Frames, Paper


def candidates_table(papers: list[Paper], frames: Frames, candidates: list[str]) -> pd.DataFrame:
    rows = []
    for paper in papers:
        measures = paper.contested(frames)
        keys = paper.in_order(pd.DataFrame(list(measures[paper.score_name]), columns=paper.keys))
        cells = list(keys.itertuples(index=False, name=None))
        meetings = (
            (ours, theirs)
            for ours in cells
            for theirs in cells
            if ours[0] in candidates and ours != theirs and ours[1:] == theirs[1:]
            if theirs[0] not in paper.given_labels
        )
        for ours, theirs in meetings:
            where = paper.describe(ours).removeprefix(f"{label(ours[0])}, ")
            rows += [
                {"paper": paper.name, "cell": where, "metric": name, "data": paper.edition}
                | {"candidate": ours[0], "rival": theirs[0]}
                | contrast(scores[ours], scores[theirs], paper.lower_is_better)
                for name, scores in measures.items()
            ]
    return pairs_table(rows, ["paper", "data", "cell", "metric"])
