"""The search behind config/closest.yaml. It fits the digits paper's table, and is no reproduction.

    snakemake --cores 2 preprocess --config papers=digits
    python benchmarks/search_reading.py [--run results/papers] [--runs 2]

It scores the chosen-on half of the table, and never a held-out cell. It is the last step of the
search: it starts where some 80 wider trials on that half had ended, and gives each choice in turn
the value that lies nearest to the paper.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from sparsenmf import factorize
from sparsenmf.experiments.digits.cells import Cell
from sparsenmf.experiments.digits.classifier import error_pct
from sparsenmf.experiments.digits.draws import Draws
from sparsenmf.experiments.digits.halves import CHOSEN_ON, HALF_OF
from sparsenmf.experiments.digits.scoring import dictionary_mistakes
from sparsenmf.pipeline.methods import Methods
from sparsenmf.pipeline.setups import Setup, with_setting

CONFIG = Path(__file__).resolve().parents[1] / "config"
CELLS = [Cell(*key) for key, half in HALF_OF.items() if half == CHOSEN_ON]

# The search starts from each first value. Wider trials on the same half suggested those, and
# docs/differences.md lists what they set aside.
CHOICES: dict[str, list[Any]] = {
    "digits.start_offset": [2, 0, 1, 3, 5],
    "digits.dictionary_sparseness": [0.85, 0.8, 0.9],
    "digits.pixel_scale": [255, 1],  # only this search has it, since the default of 1 won
    "digits.one_step": [["scwa"], []],
    "options.gpsr_bb.max_step": [1e30, 1.0],
    "options.psop.regularization": [1e-12, 1e-8],
}


class Scorer:
    """Remembers each cell, so a choice costs only the cells that it changes."""

    def __init__(self, run: Path, runs: int) -> None:
        self.draws = Draws(run / "digits/images.npz", run / "digits/splits.npz")
        self.runs = runs
        self.defaults = yaml.safe_load((CONFIG / "config.yaml").read_text("utf-8"))
        table = pd.read_csv(CONFIG / "published/digits.tsv", sep="\t", index_col=list(Cell._fields))
        self.published = pd.Series([table.loc[tuple(cell), "error_pct"] for cell in CELLS])
        self.errors: dict[str, float] = {}

    def agreement(self, reading: dict[str, Any]) -> tuple[float, float]:
        """The mean distance from the published cells, and the rank correlation with them."""
        settings = self.defaults
        for setting, value in reading.items():
            settings = with_setting(settings, setting, value)
        setup = Setup("", settings, Methods(settings, []))
        scale = {"pixel_scale": reading.get("digits.pixel_scale", 1)}
        errors = pd.Series([self._error(cell, cell.stages(setup) | scale) for cell in CELLS])
        return (errors - self.published).abs().mean(), errors.corr(self.published, "spearman")

    def _error(self, cell: Cell, stages: dict[str, Any]) -> float:
        key = repr((cell, stages))
        if key not in self.errors:
            # Cells take different runs, so that the luck of a few draws averages out.
            runs = (CELLS.index(cell) * self.runs + np.arange(self.runs)) % len(self.draws.train)
            self.errors[key] = float(np.mean([self._run_error(cell, stages, run) for run in runs]))
        return self.errors[key]

    def _run_error(self, cell: Cell, stages: dict[str, Any], run: int) -> np.ndarray:
        rank = round(10 * cell.per_digit)
        data, start = self.draws.problem(run, rank, **stages["problem"])
        data *= stages["pixel_scale"]
        fit = factorize(data, rank, cell.solver, start=start, tolerance=0, **stages["factors"])
        return error_pct(dictionary_mistakes(self.draws, run, fit.dictionary, **stages["errors"]))


def search(scorer: Scorer) -> dict[str, Any]:
    reading = {setting: values[0] for setting, values in CHOICES.items()}
    print("setting\tvalue\tmean_distance\trank_correlation")
    for setting, values in CHOICES.items():
        distances = []
        for value in values:
            distance, correlation = scorer.agreement(reading | {setting: value})
            print(f"{setting}\t{value}\t{distance:.2f}\t{correlation:.2f}", flush=True)
            distances.append(distance)
        reading[setting] = values[np.argmin(distances)]
    return reading


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--run", type=Path, default=Path("results/papers"), help="a run on USPS")
    parser.add_argument("--runs", type=int, default=2, help="runs of each cell")
    arguments = parser.parse_args()
    if not (arguments.run / "digits/splits.npz").is_file():
        parser.error(f"{arguments.run} has no digit images. Run `snakemake preprocess` first.")
    print("Nearest:", search(Scorer(arguments.run, arguments.runs)))


if __name__ == "__main__":
    main()
