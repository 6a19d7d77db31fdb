"""Write this folder's files. Run it with commit 37a02ad's src on PYTHONPATH, and no other."""

import json
import pickle
import runpy
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from sparsenmf import NMF, factorize, select_rank
from sparsenmf.cli.main import main

HERE = Path(__file__).parent
EARLIER = dict(np.load(HERE.parent / "expected.npz"))
X = EARLIER["X"]
TABLE = pd.DataFrame(X.T, [f"gene {i}" for i in range(12)], [f"cell {i}" for i in range(30)])
MODELS = {
    "default": NMF(3, random_state=0),
    "restarted_kl": NMF(3, solver="mu", beta_loss="kullback-leibler", n_init=2, random_state=0),
    "penalised": NMF(3, alpha_W=0.01, l1_ratio=0.5, missing="ignore", random_state=0),
    "counted": NMF(3, solver="kl", iterations=10, random_state=0),
    "constrained": NMF(3, solver="opl", constraint=3, dictionary_sparseness=0.4, random_state=0),
    "hit": NMF(3, solver="hit", iterations=5, random_state=0),
}


def write(work):
    expected = {name: model.fit_transform(X) for name, model in MODELS.items()}
    results = {
        "default_result": factorize(TABLE, 3),
        "restarted_result": factorize(TABLE, 3, beta=1, activation_l1=0.1, restarts=2),
        "selection": select_rank(X.T, range(1, 6)),
    }
    for name, stored in (MODELS | results).items():
        (HERE / f"{name}.pickle").write_bytes(pickle.dumps(stored))
    results["restarted_result"].save(HERE / "saved.npz")

    TABLE.to_csv(work / "counts.csv")
    fit = ["--rank", "3", "--beta", "1", "--restarts", "2", "--out", str(work)]
    main(["factorize", str(work / "counts.csv"), *fit])
    shutil.copy(work / "factors.npz", HERE)
    for name in ("saved", "factors"):
        applied = work / name
        saved = ["--dictionary", str(HERE / f"{name}.npz"), "--out", str(applied)]
        main(["factorize", str(work / "counts.csv"), *saved])
        expected[name] = np.load(applied / "factors.npz")["activations"]
    np.savez(HERE / "expected.npz", **expected)

    interface = runpy.run_path(str(HERE.parent / "write_fixtures.py"))["interface"]()
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in interface.items())
    (HERE / "interface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
