"""The digits paper's part in the report: its tables, and the evidence for its claims."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import pandas as pd

from sparsenmf.experiments.digits.claims import CLAIMS, SOLVERS
from sparsenmf.experiments.digits.names import COLUMNS, describe_setting
from sparsenmf.report.estimates import Cells
from sparsenmf.report.layouts import Layout, row_cells
from sparsenmf.report.names import counted, in_table_order, label
from sparsenmf.report.paper import Frames, Paper
from sparsenmf.report.tables import mean_cells, summarise

_ERROR = ["error_pct", "low_pct", "high_pct"]
_PROTOCOL = ("runs", "seed", "dictionary_sparseness", "activation_sparseness", "normalize")
_LATER_PROTOCOL = {"start_offset": 0, "one_step": []}  # their values where a run.json lacks them


class Report(Paper):
    authors = "Mohammadiha and Leijon"
    citation = (
        "N. Mohammadiha and A. Leijon, “Nonnegative matrix factorization using projected gradient "
        "algorithms with sparseness constraints”, IEEE International Symposium on Signal "
        "Processing and Information Technology (ISSPIT), 2009."
    )
    keys: ClassVar = ["solver", "constraint", "inner", "outer", "per_digit"]
    order: ClassVar = ["constraint", "per_digit", "inner", "outer"]
    score, score_name, lower_is_better = "error_pct", "error", True
    measured, unit = "digits_runs", "run"
    tolerance = 0.5
    claims, main_claim = CLAIMS, "1"
    credits: ClassVar = {"usps": "the US Postal Service images, in Sam Roweis's edition."}
    controls: ClassVar = {
        "raw_pixels": "raw pixels",
        "blurred_pixels": "blurred pixels",
        "pca": "PCA features",
    }

    def scores(self, measured: pd.DataFrame) -> Cells:
        return mean_cells(measured, self.keys, "run", "error_pct")

    def other_evidence(self, frames: Frames) -> dict[str, Cells]:
        if "digits_timings" not in frames:
            return {}
        return {"times": mean_cells(frames["digits_timings"], self.keys, "repeat", "seconds")}

    def tables(self, frames: Frames) -> dict[str, pd.DataFrame]:
        errors = self.scores(frames["digits_runs"])
        made = {"digits": summarise(errors, self.keys, "runs", _ERROR)}
        if "digits_controls" in frames:
            made["digits_controls"] = self._controls_table(frames["digits_controls"], errors)
        if times := self.other_evidence(frames).get("times"):
            # Apart from the errors, which a seed fixes.
            columns = ["seconds", "low_seconds", "high_seconds"]
            table = self.in_order(summarise(times, self.keys, "repeats", columns))
            made["digits_times"] = table.round(5).assign(data=self.edition)
        return made

    def _controls_table(self, controls: pd.DataFrame, cells: Cells) -> pd.DataFrame:
        """Each control's error, and its paired difference from the run's best NMF cell."""
        errors = mean_cells(controls, ["control"], "run", "error_pct")
        best = min(cells.values(), key=lambda cell: cell[0])
        gaps = Cells({key: cell - best for key, cell in errors.items()})
        table = summarise(errors, ["control"], "runs", _ERROR).merge(
            summarise(gaps, ["control"], "runs", ["above_best_nmf", "above_low", "above_high"])
        )
        return table.sort_values("error_pct", ignore_index=True).round(3).assign(data=self.edition)

    def layout(self, table: pd.DataFrame) -> Layout:
        """Constraints 0 and 2 at the paper's eight settings, or else at this run's own."""
        keys = ["inner", "outer", "per_digit"]
        shown = table[table["constraint"].isin([0, 2])]
        shown = table if shown.empty else shown
        present = set(shown[keys].itertuples(index=False, name=None))
        columns = COLUMNS
        if not present.issuperset(columns):
            columns = sorted(present, key=lambda setting: (setting[2], setting))
        rows = [
            (f"{label(solver)} {constraint}", row_cells(part, keys, "error_pct", columns))
            for solver in in_table_order(shown["solver"])
            for constraint, part in shown[shown["solver"] == solver].groupby("constraint")
        ]
        meaning = (
            f"Digit error in %, mean of {table['runs'].iloc[0]} runs. The digit after a name is "
            "the constraint (0: none, 2: sparse basis vectors); i and o are the inner and outer "
            "iterations, and J the basis vectors a digit."
        )
        headings = [(f"i:{inner}", f"o:{outer}", f"J:{j}") for inner, outer, j in columns]
        return Layout(self.caption(table, meaning), list(headings), rows)

    def describe(self, key: tuple) -> str:
        return f"{label(key[0])}, constraint {key[1]}, {describe_setting(*key[2:])}"

    def finding(self, cells: Cells) -> str:
        """Over the paper's solvers at the settings of its table, or else at this run's own."""
        pairs = [
            (solver, tuple(setting), cell[0], cells[solver, 2, *setting][0])
            for (solver, constraint, *setting), cell in cells.items()
            if solver in SOLVERS and constraint == 0 and (solver, 2, *setting) in cells
        ]
        pairs = [pair for pair in pairs if pair[1] in COLUMNS] or pairs
        table = pd.DataFrame(pairs, columns=["solver", "setting", "plain", "sparse"])
        if table.empty or table.isna().any(axis=None):
            return ""
        means = table.groupby("solver")[["plain", "sparse"]].mean()
        plain, sparse = means.mean().round(1)
        change = f"{'lowers' if sparse < plain else 'raises'} the mean error from {plain:.1f}% to"
        if sparse == plain:
            change = "leaves the mean error at"
        helped = f"{sum(means['sparse'] < means['plain'])} of {counted(len(means), 'solver')}"
        return f"A sparse basis {change} {sparse:.1f}%, and helps {helped}."

    def remarks(self, rows_of: Callable[[str], list[dict]]) -> list[str]:
        rows = rows_of("digits_controls")
        *first, last = (f"{r['error_pct']:.1f}% on {self.controls[r['control']]}" for r in rows)
        return [f"Nearest neighbour with no NMF gives {', '.join(first)} and {last}."]

    def protocol(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        section = _LATER_PROTOCOL | settings["digits"]
        return {f"digits.{name}": section[name] for name in (*_PROTOCOL, *_LATER_PROTOCOL)}

    def claim_protocol(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        parts = ("figures", "extra")
        return {f"digits.{part}.settings": settings["digits"][part]["settings"] for part in parts}

    def is_untouched(self, key: tuple, setting: str, changed: Cells) -> bool:
        return key[1] not in {cell[1] for cell in changed}  # a setting acts on whole constraints
