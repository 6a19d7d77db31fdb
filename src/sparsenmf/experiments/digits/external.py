"""The digits' jobs for a solver that is another program."""

from pathlib import Path

from sparsenmf.experiments.digits.draws import Draws
from sparsenmf.files import load_arrays, save_arrays
from sparsenmf.pipeline.exchange import write_problem
from sparsenmf.pipeline.stamps import Output


def export(
    images: Path, splits: Path, problem: list[Output], run: int, rank: int, start_offset: float
) -> None:
    write_problem(problem, *Draws(images, splits).problem(run, rank, start_offset))


def store_times(factors: list[Path], timings: Output, repeats: int) -> None:
    """Timings from the times that the program reported; each trace is its last point alone."""
    cells = [load_arrays(path, "dictionary", "costs", "seconds") for path in factors]
    save_arrays(
        timings,
        seconds=[cell["seconds"][:repeats] for cell in cells],
        trace_lengths=[1] * len(cells),
        trace_seconds=[cell["seconds"][0] for cell in cells],
        trace_cost=[cell["costs"][0, -1] for cell in cells],
        trace_dictionary=[cell["dictionary"][0] for cell in cells],
    )
