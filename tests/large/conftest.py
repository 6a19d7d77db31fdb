import dask
import pytest


@pytest.fixture(autouse=True)
def on_one_thread():
    """A client that a test starts takes this scheduler's place."""
    with dask.config.set(scheduler="synchronous"):
        yield
