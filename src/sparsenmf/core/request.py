"""What a user asks of a fit. ``factorize``, ``NMF`` and the command each make one of these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from sparsenmf.core.checks import checked_count
from sparsenmf.core.preprocessing import checked_recipe
from sparsenmf.core.starts import STARTS
from sparsenmf.errors import InputError, unknown_name

Callback = Callable[[int, float, np.ndarray, np.ndarray], object]


@dataclass(frozen=True, eq=False)
class Request:
    """Everything but the data and the rank. ``factorize`` documents the fields that it shares.

    What is left as None, ``plan_for`` decides.
    """

    solver: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    most_iterations: int | None = None  # a limit, whatever the solver calls its count
    tolerance: float | None = None
    search: bool = True
    start: Any = "random"  # a name, or a pair whose activations may be None
    keeps_zeros: bool = False  # the zeros of a given start stay zero
    dictionary: Any = None
    preprocess: str | None = None
    seed: int | None = 0
    restarts: int = 1
    threads: int | None = None
    callback: Callback | None = None
    progress: Callable[[], object] | None = None  # called after each step of the work
    checkpoints: Path | None = None  # the folder from which a streamed fit goes on after a kill

    def __post_init__(self) -> None:
        checked_count(self.restarts, "restarts", 1)
        for name, least in (("seed", 0), ("threads", 1)):
            if getattr(self, name) is not None:
                checked_count(getattr(self, name), name, least)
        if self.preprocess is not None:
            checked_recipe(self.preprocess)
        tolerance = self.tolerance
        if not (tolerance is None or (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1)):
            raise InputError(f"tolerance must be at least 0 and below 1, not {tolerance!r}.")
        if not isinstance(self.search, bool | np.bool_):
            raise InputError(f"search must be True or False, not {self.search!r}.")
        if self.has_named_start and self.start not in STARTS:
            raise unknown_name("start", self.start, STARTS)
        is_pair = isinstance(self.start, tuple | list) and len(self.start) == 2
        if not (self.has_named_start or is_pair):
            raise InputError(
                "start must be 'random', 'nndsvd' or a pair (dictionary, activations)."
            )

    @property
    def has_named_start(self) -> bool:
        return isinstance(self.start, str)
