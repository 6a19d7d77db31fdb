"""Test a candidate against its rivals: paired differences, Holm's correction, and the outcomes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from sparsenmf.report.estimates import Estimate, interval, standard_error, unit_count
from sparsenmf.report.names import label
from sparsenmf.report.templating import rows_of
from sparsenmf.report.verdicts import FEWEST_UNITS

WIN, TIE, LOSS, OPEN = OUTCOMES = ("win", "tie", "loss", "open")
LEVEL = 0.05
_FIGURES = ["difference", "low", "high", "p", "outcome", "candidate_mean", "rival_mean"]
_GROUNDS = ["p_uncorrected", "pairs", "margin", "better"]


def contrast(
    candidate: Estimate, rival: Estimate, lower_is_better: bool, margin: float = 0.0
) -> dict[str, Any]:
    """The candidate minus the rival, with a two-sided t test.

    A difference within ``margin`` is a tie however certain it is, and a margin of NaN leaves the
    outcome open.
    """
    gap = candidate - rival
    low, high = interval(gap)
    p = np.nan
    if (units := unit_count(gap)) > 1:
        error = standard_error(gap)
        p = 2 * stdtr(units - 1, -abs(gap[0]) / error) if error else float(gap[0] == 0)
    figures = {"difference": gap[0], "low": low, "high": high, "p_uncorrected": p, "pairs": units}
    figures |= {"candidate_mean": candidate[0], "rival_mean": rival[0]}
    return figures | {"margin": margin, "better": "lower" if lower_is_better else "higher"}


def holm(p: pd.Series) -> pd.Series:
    """Holm's step-down correction. A test that could not be made does not count."""
    rising = p.dropna().sort_values()
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def pairs_table(rows: list[dict[str, Any]], keys: list[str]) -> pd.DataFrame:
    """Each row has ``keys``, `candidate`, `rival` and a contrast.

    All of one candidate's rows are one family, so its chance of any false win or loss is LEVEL.
    """
    columns = [*keys, "candidate", "rival", *_FIGURES, *_GROUNDS]
    table = pd.DataFrame(rows, columns=columns).astype({"p_uncorrected": float, "margin": float})
    table["p"] = table.groupby("candidate")["p_uncorrected"].transform(holm)
    # Two candidates that meet get one outcome, from the stricter of their corrections.
    sides = np.sort(table[["candidate", "rival"]].to_numpy(str), axis=1)
    table["p"] = table.groupby([*keys, sides[:, 0], sides[:, 1]])["p"].transform("max")
    is_open = (table["pairs"] < FEWEST_UNITS) | table["margin"].isna()
    is_tie = (table["p"] >= LEVEL) | (table["difference"].abs() <= table["margin"])
    is_ahead = (table["difference"] < 0) == (table["better"] == "lower")
    return table.assign(outcome=np.select([is_open, is_tie, is_ahead], [OPEN, TIE, WIN], LOSS))


def tally(pairs: pd.DataFrame) -> dict[str, int]:
    return {outcome: int((pairs["outcome"] == outcome).sum()) for outcome in OUTCOMES}


def answer(pairs: pd.DataFrame, candidate: str) -> dict[str, Any]:
    """For templates/answers.html. The columns `where` and `measure` describe each comparison."""
    own = pairs[pairs["candidate"] == candidate]
    own = own.assign(rival_label=own["rival"].map(label))
    rivals = list(dict.fromkeys(own["rival"]))
    lines = []
    for (where, measure), line in own.groupby(["where", "measure"], sort=False):
        found = {row["rival"]: row for row in rows_of(line)}
        lines.append((where, measure, line["candidate_mean"].iloc[0], list(map(found.get, rivals))))
    measures = []
    for measure, part in own.groupby("measure", sort=False):
        lost = part.loc[part["outcome"] == LOSS, "rival_label"]
        measures.append((measure, tally(part), list(dict.fromkeys(lost))))
    return {
        "name": label(candidate),
        "tally": tally(own),
        "measures": measures,
        "rivals": list(map(label, rivals)),
        "lines": lines,
        "rows": rows_of(own),
    }
