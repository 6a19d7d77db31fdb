"""Write this folder's files. Run it with commit 2b1aa39's src on PYTHONPATH, and no other."""

import inspect
import json
import pickle
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import sparsenmf
from sparsenmf.cli.main import build_parser, main
from sparsenmf.data.demo import RATE, compose, synthesise
from sparsenmf.solvers import find_solver, solver_names

HERE = Path(__file__).parent
METHODS = ["fit", "fit_transform", "transform", "inverse_transform", "score"]


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, repr(each.default)] for each in listed]


def interface():
    callables = {name: getattr(sparsenmf, name) for name in sparsenmf.__all__}
    del callables["InputError"]
    callables |= {f"NMF.{name}": getattr(sparsenmf.NMF, name) for name in METHODS}
    commands = build_parser()._subparsers._group_actions[0].choices
    return {
        "names": sparsenmf.__all__,
        "signatures": {name: parameters(function) for name, function in callables.items()},
        "solvers": {name: find_solver(name).options for name in solver_names()},
        "flags": {name: sorted(parser._option_string_actions) for name, parser in commands.items()},
    }


def write(work):
    rng = np.random.default_rng(0)
    atoms = rng.gamma(0.5, size=(3, 12))
    X = rng.poisson(rng.gamma(1, 9, size=(30, 3)) @ atoms).astype(float)
    models = {
        "default": sparsenmf.NMF(3, random_state=0),
        "hit": sparsenmf.NMF(3, solver="hit", iterations=5, random_state=0),
        "fixed": sparsenmf.NMF(solver="kl", dictionary=atoms),
        "constrained": sparsenmf.NMF(3, solver="opl", constraint=3, random_state=0),
    }
    expected = {name: model.fit_transform(X) for name, model in models.items()}
    np.savez(HERE / "expected.npz", X=X, **expected)
    results = {
        "factorization": sparsenmf.factorize(X.T, 3, "kl", iterations=10),
        "selection": sparsenmf.select_rank(X.T, range(1, 6)),
    }
    for name, stored in (models | results).items():
        (HERE / f"{name}.pickle").write_bytes(pickle.dumps(stored))

    table = pd.DataFrame(X.T, [f"gene {i}" for i in range(12)], [f"cell {i}" for i in range(30)])
    table.to_csv(work / "counts.csv")
    main(["factorize", str(work / "counts.csv"), "--rank", "3", "--out", str(work)])
    shutil.copy(work / "factors.npz", HERE)

    soundfile.write(HERE / "piece.flac", synthesise(compose(2, rng), 2), RATE)
    saving = ["--save-dictionary", str(HERE / "piano.npz"), "--force"]
    main(["transcribe", str(HERE / "piece.flac"), "--out", str(work), *saving])
    shutil.copy(work / "piece.tsv", HERE)
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in interface().items())
    (HERE / "interface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
