import pytest
from support.checkout import Checkout


@pytest.fixture(scope="session")
def untouched(tmp_path_factory):
    return Checkout.fresh(tmp_path_factory.mktemp("untouched") / "checkout")


@pytest.fixture(scope="session")
def finished(untouched, tmp_path_factory):
    """One whole tiny run on two cores. Tests only read it."""
    checkout = untouched.copy(tmp_path_factory.mktemp("finished") / "checkout")
    checkout.output = checkout.run_afresh()
    return checkout


@pytest.fixture
def done(finished, tmp_path):
    """A copy of the finished run, moved to another place, for a test to change."""
    return finished.copy(tmp_path / "moved here")


@pytest.fixture
def fresh(untouched, tmp_path):
    return untouched.copy(tmp_path / "checkout")
