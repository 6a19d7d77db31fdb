"""Set the rank that select_rank chooses beside the rank that classifies best."""

from pathlib import Path

import numpy as np
import pandas as pd

from sparsenmf.core.rank import select_rank
from sparsenmf.errors import InputError
from sparsenmf.experiments.digits.draws import Draws
from sparsenmf.files import load_arrays, write_tsv
from sparsenmf.pipeline.stamps import Output

_PROTOCOL = """\
Digits: choosing the rank

select_rank sees the first run's training images and no labels, and chooses rank {chosen}. \
heldout_error is its evidence: the squared error on hidden pixels, as a share of the mean \
square.{edge}

error_pct is the test error of the paper's best method at each rank, over the first {runs} runs. \
It is {chosen_error:.2f}% at the chosen rank, and lowest, {best_error:.2f}%, at rank {best}. \
The best rank is picked on those same tests, which flatters it.
"""
_EDGE = " That is the largest rank tried, so a larger one may predict better."


def compare_ranks(
    images: Path,
    splits: Path,
    errors: list[Path],
    table: Output,
    protocol: Output,
    ranks: list[int],
) -> None:
    """``errors`` holds those of the paper's best cell at each of ``ranks``."""
    draws = Draws(images, splits)
    data = draws.pixels[draws.train[0]].T
    if not ranks:
        raise InputError(
            f"Every rank in beyond.digits.ranks is above {min(data.shape)}, the most that "
            f"{data.shape[1]} training images of {data.shape[0]} pixels allow. List smaller ones."
        )
    selection = select_rank(
        data,
        ranks,
        seed=draws.seed,
        callback=lambda rank, error: print(f"rank {rank}: held-out error {error:.4f}"),
    )
    by_run = np.array([load_arrays(path, "error_pct")["error_pct"] for path in errors])
    means = dict(zip(ranks, by_run.mean(axis=1), strict=True))
    chosen, best = selection.rank, min(ranks, key=means.__getitem__)
    columns = {
        "rank": ranks,
        "heldout_error": selection.errors.round(4),
        "heldout_standard_error": selection.standard_errors.round(4),
        "error_pct": np.round(list(means.values()), 2),
        "chosen": selection.ranks == chosen,
        "best": selection.ranks == best,
    }
    write_tsv(pd.DataFrame(columns), table)
    text = _PROTOCOL.format(
        chosen=chosen,
        chosen_error=means[chosen],
        best=best,
        best_error=means[best],
        runs=by_run.shape[1],
        edge=_EDGE if chosen == ranks[-1] else "",
    )
    protocol.write_text(text, encoding="utf-8")
