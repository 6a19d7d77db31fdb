"""Set the rank that select_rank chooses beside the rank that classifies best."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsenmf.beyond.digits_paper import paper_features
from sparsenmf.core.rank import select_rank
from sparsenmf.digits.classifier import split_error_pct
from sparsenmf.errors import InputError
from sparsenmf.files import atomic_path, write_tsv
from sparsenmf.pipeline.stages.digits_draws import Draws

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
    table: Path,
    protocol: Path,
    ranks: list[int],
    runs: int,
    paper_options: dict[str, Any],
) -> None:
    draws = Draws(images, splits)
    data = draws.pixels[draws.train[0]].T
    possible = [rank for rank in ranks if rank <= min(data.shape)]
    if not possible:
        raise InputError(
            f"Every rank in beyond.digits.ranks is above {min(data.shape)}, the most that "
            f"{data.shape[1]} training images of {data.shape[0]} pixels allow. List smaller ones."
        )
    selection = select_rank(
        data,
        possible,
        seed=draws.seed,
        callback=lambda rank, error: print(f"rank {rank}: held-out error {error:.4f}"),
    )

    def error_pct(rank: int, run: int) -> float:
        train, test = draws.train[run], draws.test[run]
        features = paper_features(draws.pixels, train, rank, draws.seed, run, paper_options)
        error = split_error_pct(features, draws.labels, train, test)
        print(f"rank {rank}, run {run + 1}: {error:.2f}%")
        return error

    runs = min(runs, len(draws.train))
    tried = selection.ranks.tolist()
    errors = {rank: np.mean([error_pct(rank, run) for run in range(runs)]) for rank in tried}
    chosen, best = selection.rank, min(tried, key=errors.__getitem__)
    columns = {
        "rank": tried,
        "heldout_error": selection.errors.round(4),
        "heldout_standard_error": selection.standard_errors.round(4),
        "error_pct": np.round(list(errors.values()), 2),
        "chosen": selection.ranks == chosen,
        "best": selection.ranks == best,
    }
    write_tsv(pd.DataFrame(columns), table)
    text = _PROTOCOL.format(
        chosen=chosen,
        chosen_error=errors[chosen],
        best=best,
        best_error=errors[best],
        runs=runs,
        edge=_EDGE if chosen == tried[-1] else "",
    )
    with atomic_path(protocol) as partial:
        partial.write_text(text, encoding="utf-8")
