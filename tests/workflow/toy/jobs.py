from pathlib import Path

import numpy as np
import pandas as pd

from sparsenmf import factorize
from sparsenmf.files import load_arrays, save_arrays, write_tsv
from sparsenmf.pipeline.stamps import Output


def fit(factors: Output, solver, options, rank):
    data = np.random.default_rng(0).random((8, 30))
    fits = [factorize(data, rank, solver, seed, **options) for seed in range(4)]
    errors = [np.linalg.norm(data - each.dictionary @ each.activations) for each in fits]
    save_arrays(factors, misfit_pct=100 * np.array(errors) / np.linalg.norm(data))


def collect(factors: list[Path], table: Output, cells):
    pairs = zip(factors, cells, strict=True)
    frames = [pd.DataFrame(cell | {"seed": range(4)} | load_arrays(path)) for path, cell in pairs]
    write_tsv(pd.concat(frames), table)
