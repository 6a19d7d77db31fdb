from pathlib import Path

import pytest

MIRROR = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """A mirror of the real data beside the checkout; tests that need it skip without one."""
    if not (MIRROR / "manifest.tsv").is_file():
        pytest.skip("no mirror of the real data at ../shared/data")
    return MIRROR
