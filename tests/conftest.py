import os
from pathlib import Path

import pytest

from sparsenmf import InputError
from sparsenmf.backends.cuda.arrays import free_bytes

try:
    free_bytes()
except InputError:  # with no card, the device cuda is simulated; numba reads this as it loads
    os.environ["NUMBA_ENABLE_CUDASIM"] = "1"

MIRROR = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """A mirror of the real data beside the checkout; tests that need it skip without one."""
    if not (MIRROR / "manifest.tsv").is_file():
        pytest.skip("no mirror of the real data at ../shared/data")
    return MIRROR


@pytest.fixture
def without_pictures(monkeypatch):
    """The command skips factors.png, which takes longer than a small fit."""
    monkeypatch.setattr("sparsenmf.cli.factor_files.draw_factors", lambda *_, **__: None)
    monkeypatch.setattr("sparsenmf.cli.factor_files.save_figure", lambda *_: None)
