import sys

import pytest


@pytest.fixture(autouse=True)
def quick_threads():
    """The simulator's threads wait for each other by spinning, so let them swap sooner."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)
