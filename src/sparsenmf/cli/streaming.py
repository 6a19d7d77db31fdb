"""Stream a file that would not fit in memory: decide on it, reach the cluster, and report."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tqdm import tqdm

from sparsenmf.core.checks import MAX_CELLS, MAX_NONZEROS
from sparsenmf.core.streamed_problem import obstacle, refuse_if_too_large, sample_cells
from sparsenmf.data.large_files import LargeFile, open_large
from sparsenmf.errors import InputError

CHECKPOINTS = ".resume"  # in the folder of the results, until they are written
_COPIES = 4  # of the data, that a fit in memory may need
_CONNECTING_SECONDS = 10


def file_to_stream(arguments: argparse.Namespace, choices: dict[str, Any]) -> LargeFile | None:
    """None if the file is to be read whole."""
    found = open_large(arguments.file, arguments.samples, **choices)
    reason = obstacle(arguments.weights, arguments.missing, arguments.device)
    reason = "--clip" if arguments.clip else reason
    if arguments.scheduler and (reason or not found):
        cause = f"{reason} runs in this process alone" if reason else f"{arguments.file} is not one"
        raise InputError(
            f"--scheduler is for streaming a matrix in .npy, .h5ad, .h5 or Zarr. {cause}. Leave "
            "out --scheduler."
        )
    if found is None:
        return None
    source = found.source
    if reason:
        refuse_if_too_large(source, reason)
        return None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    most = min(
        MAX_NONZEROS if source.is_sparse else MAX_CELLS, memory / _COPIES / source.cell_bytes
    )
    if arguments.sample_mb is not None or arguments.scheduler:
        most = min(most, sample_cells(source, arguments.sample_mb))
    if source.has_more_than(most):
        return found
    if arguments.scheduler:
        print("The data is no larger than the sample (--sample-mb), so it is fitted here.")
    return None


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(record.getMessage(), sys.stderr)


@contextmanager
def streaming_on(scheduler: str | None) -> Iterator[None]:
    """Print a line for each pass, which a job's log shows too. Dask uses the scheduler, if any."""
    logger, handler = logging.getLogger("sparsenmf"), _Lines()
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        if scheduler:
            stack.enter_context(_connected(scheduler))
        yield


@contextmanager
def _connected(address: str) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError as error:
        raise InputError(
            "--scheduler needs Dask. Run pip install '.[large]' in the sparsenmf checkout."
        ) from error
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that it printed "
            "as it started, such as tcp://node1:8786."
        ) from error
    with client:
        workers = len(client.nthreads())
        print(f"Workers at {address}: {workers or 'none yet; waiting'}.", flush=True)
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "Several workers died on one block, most likely for want of memory. Give them "
                "more, or lower --sample-mb, and run the command again."
            ) from error
