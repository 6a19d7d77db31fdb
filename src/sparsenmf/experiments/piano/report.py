"""The piano paper's part in the report: its table, and the evidence for its claims."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from sparsenmf.experiments.piano.claims import CLAIMS
from sparsenmf.experiments.piano.names import ALONE, LARGE, SMALL, describe_column
from sparsenmf.piano.scoring import best_f, f_measure, heldout_f
from sparsenmf.report.estimates import Cells, Estimate, leave_one_out_totals
from sparsenmf.report.layouts import Layout, row_cells
from sparsenmf.report.names import in_table_order, label, listed
from sparsenmf.report.paper import Frames, Paper
from sparsenmf.report.tables import mean_cells, summarise

_KEYS = ["solver", "scope", "atoms"]
# The solvers of the main finding.
_CONTRASTED = {"hit": "HIT-NMF", "hsc": "HSC-NMF", "hellinger": "plain H-NMF"}
_CREDIT = "MAPS by V. Emiya, R. Badeau and B. David, Telecom ParisTech, under CC BY-NC-SA 2.0 FR."


def count_arrays(counts: pd.DataFrame, labels: str = "own") -> dict[tuple, np.ndarray]:
    """Each cell's counts as seeds x pieces x thresholds x (tp, fp, fn), thresholds rising."""
    axes = ["seed", "piece", "gamma_db"]
    rows = counts[counts["labels"] == labels].sort_values(axes)
    return {
        key: cell[["tp", "fp", "fn"]].to_numpy().reshape(*cell[axes].nunique(), 3)
        for key, cell in rows.groupby(_KEYS)
    }


def pooled_f(counts: np.ndarray) -> Estimate:
    """Pooled F at the best threshold, averaged over seeds; the units are pieces.

    The threshold is chosen anew whenever a piece is left out, so the interval covers that choice.
    """
    return np.mean([f_measure(leave_one_out_totals(seed)).max(axis=-1) for seed in counts], axis=0)


def _iteration_times(timings: pd.DataFrame) -> Cells:
    """Each solver's seconds an iteration. The first is left out, because it holds the warm-up."""
    ordered = timings.sort_values("iteration")
    steps = ordered.assign(seconds=ordered.groupby(["solver", "repeat"])["seconds"].diff())
    means = steps.groupby(["solver", "repeat"], as_index=False)["seconds"].mean()
    return mean_cells(means, ["solver"], "repeat", "seconds")


def _operating_point(counts: np.ndarray, gammas: np.ndarray) -> dict[str, float]:
    """One seed's scores at its best threshold. ``counts`` is pieces x thresholds x 3."""
    score, best = best_f(counts)
    hits, false_alarms, misses = counts[:, best].sum(axis=0)
    return {
        "f": score,
        "f_heldout_pct": heldout_f(counts) if len(counts) > 1 else np.nan,
        "precision_pct": 100 * hits / max(hits + false_alarms, 1),
        "recall_pct": 100 * hits / max(hits + misses, 1),
        "gamma_db": gammas[best],
    }


def _recovery(synthetic: pd.DataFrame, scatter_deg: float) -> pd.DataFrame:
    """The share of seeds whose atoms end within the points' scatter, with its exact interval."""
    is_recovered = (synthetic["angle_deg"] <= scatter_deg).groupby(synthetic["solver"])
    seeds, good = is_recovered.size(), is_recovered.sum()
    shares = {
        "recovered_pct": good / seeds,
        "low_pct": betaincinv(good, seeds - good + 1, 0.025).where(good > 0, 0),
        "high_pct": betaincinv(good + 1, seeds - good, 0.975).where(good < seeds, 1),
    }
    return (100 * pd.DataFrame(shares)).round(1).assign(seeds=seeds).reset_index()


class Report(Paper):
    authors = "O'Hanlon and Sandler"
    citation = (
        "K. O'Hanlon and M. B. Sandler, “An iterative hard thresholding approach to "
        "\N{SCRIPT SMALL L}0 sparse Hellinger NMF”, IEEE International Conference on Acoustics, "
        "Speech and Signal Processing (ICASSP), 2016."
    )
    keys, order = _KEYS, _KEYS[1:]
    score, score_name, lower_is_better = "f_pct", "frame F", False
    measured, unit = "piano_counts", "piece"
    tolerance = 1.0
    claims, main_claim = CLAIMS, "16a"
    contest_note = (
        "Note F counts each run of frames over frame F's threshold as a note, which is right if "
        "it has the pitch and starts within 50 ms."
    )
    notices: ClassVar = {"compact": "Compact edition of the paper's MAPS data."}
    credits: ClassVar = {"compact": _CREDIT, "official": _CREDIT}
    open_differences: ClassVar = {
        "Gain of HIT-NMF from 88 to 264 atoms": lambda f: f["hit", *LARGE] - f["hit", *SMALL],
        "Gain of H-NMF from 88 to 264 atoms": lambda f: (
            f["hellinger", *LARGE] - f["hellinger", *SMALL]
        ),
        "F of joint harmonic NMF": lambda f: f["harmonic", *SMALL],
    }

    def scores(self, measured: pd.DataFrame) -> Cells:
        pieces, arrays = measured["piece"].nunique(), count_arrays(measured)
        return Cells(
            {key: pooled_f(cell) for key, cell in arrays.items() if cell.shape[1] == pieces}
        )

    def contested(self, frames: Frames) -> dict[str, Cells]:
        found = super().contested(frames)
        if "piano_notes" in frames:  # each seed has a threshold of its own, and only that one
            found["note F"] = self.scores(frames["piano_notes"].assign(gamma_db=0))
        return found

    def other_evidence(self, frames: Frames) -> dict[str, Cells]:
        others = {}
        if "piano_timings" in frames:
            others["iteration_times"] = _iteration_times(frames["piano_timings"])
        if "synthetic" in frames:
            for name, column in (("angles", "angle_deg"), ("edges", "edge_deg")):
                others[name] = mean_cells(frames["synthetic"], ["solver"], "seed", column)
        return others

    def tables(self, frames: Frames) -> dict[str, pd.DataFrame]:
        """Every score is a mean over seeds. ``f_ceiling_pct`` labels the atoms from the truth."""
        counts = frames["piano_counts"]
        gammas, ceilings = np.unique(counts["gamma_db"]), count_arrays(counts, "truth")
        details = []
        for key, cell in count_arrays(counts).items():
            seeds = pd.DataFrame([_operating_point(seed, gammas) for seed in cell])
            ceiling = pooled_f(ceilings[key])[0] if key in ceilings else np.nan
            details.append(
                dict(zip(_KEYS, key, strict=True))
                | seeds.drop(columns="f").mean().to_dict()
                | {"f_ceiling_pct": ceiling, "seeds": len(seeds), "f_seed_sd": seeds["f"].std()}
            )
        table = summarise(self.scores(counts), _KEYS, "pieces", ["f_pct", "low_pct", "high_pct"])
        tables = {"piano": table.merge(pd.DataFrame(details))}
        if "synthetic" in frames:
            tables["piano_recovery"] = _recovery(frames["synthetic"], self.scope["scatter_deg"])
        return tables

    def finding(self, cells: Cells) -> str:
        """From single pieces to the joint set: at the paper's sizes, or else this run's largest."""
        columns = {key[1:] for key in cells if key[0] in _CONTRASTED}
        start, end = (
            usual
            if usual in columns
            else max((c for c in columns if c[0] == usual[0]), default=usual)
            for usual in (ALONE, LARGE)
        )
        gains = {
            name: cells[solver, *end][0] - cells[solver, *start][0]
            for solver, name in _CONTRASTED.items()
            if (solver, *start) in cells and (solver, *end) in cells
        }
        if not gains or np.isnan(list(gains.values())).any():
            return ""
        changes = [
            f"{name} {'loses' if gain < 0 else 'gains'} {abs(gain):.1f}"
            for name, gain in gains.items()
        ]
        changes[0] += " points of F"
        return f"From single pieces to all pieces with {end[1]} atoms, {listed(changes)}."

    def remarks(self, rows_of: Callable[[str], list[dict]]) -> list[str]:
        shares = {row["solver"]: row for row in rows_of("piano_recovery")}
        if not shares:
            return []
        sparse, plain = shares["nmf_l0"], shares["multiplicative"]
        return [
            f"On synthetic data, 1-sparse NMF recovers the true atoms for "
            f"{sparse['recovered_pct']:.0f}% of {sparse['seeds']} seeds "
            f"({sparse['low_pct']:.0f} to {sparse['high_pct']:.0f}), "
            f"and plain NMF for {plain['recovered_pct']:.0f}%."
        ]

    def layout(self, table: pd.DataFrame) -> Layout:
        keys = ["scope", "atoms"]
        columns = sorted(set(table[keys].itertuples(index=False, name=None)))
        rows = [
            (label(solver), row_cells(table[table["solver"] == solver], keys, "f_pct", columns))
            for solver in in_table_order(table["solver"])
        ]
        meaning = (
            f"Piano frame F in %, pooled over {table['pieces'].iloc[0]} pieces at the best "
            "threshold. A dictionary is learnt on all pieces jointly or on each piece alone."
        )
        if self.edition in self.credits:
            meaning += " A note lasts until the sustain pedal lets it go."
        headings = [
            ("Joint" if scope == "joint" else "Each piece", f"{atoms} atoms")
            for scope, atoms in columns
        ]
        return Layout(self.caption(table, meaning), list(headings), rows)

    def describe(self, key: tuple) -> str:
        return f"{label(key[0])}, {describe_column(*key[1:])}"

    def protocol(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        own = {f"piano.{name}": settings["piano"][name] for name in ("seeds", "comb", "sweep")}
        return own | {"options.supervised": settings["options"].get("supervised")}

    def claim_protocol(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {"synthetic": settings["synthetic"]}

    def is_untouched(self, key: tuple, setting: str, changed: Cells) -> bool:
        if setting == "pieces":
            return key[0] in self.given_labels or key[1] == "piece"
        return key[0] in self.scope["uncombed"]
