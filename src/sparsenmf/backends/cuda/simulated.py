"""What stands for a CuPy array under ``NUMBA_ENABLE_CUDASIM=1``.

NumPy does the work. Like CuPy's, it refuses to mix with an array on the host or to turn into one,
and its sums stay on the device. So code that would fail on a card for those reasons fails here too.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


class SimulatedArray(NDArrayOperatorsMixin):
    def __init__(self, cells: np.ndarray) -> None:
        self.cells = cells

    def get(self, order: Any = "C") -> np.ndarray:
        return self.cells.copy(order)

    def __array__(self, *_: object, **__: object) -> np.ndarray:
        raise TypeError("An array on the GPU does not turn into a NumPy array. Call its get().")

    def __array_ufunc__(self, ufunc: np.ufunc, _: str, /, *given: Any, **named: Any) -> Any:
        return _call(ufunc, *given, **named)

    def __array_function__(self, function: Callable, _: object, given: tuple, named: dict) -> Any:
        return _call(function, *given, **named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self.cells, name)
        return partial(_call, found) if callable(found) else _wrapped(found)

    def __getitem__(self, index: Any) -> Any:
        return _wrapped(self.cells[_unwrapped(index, takes_host=True)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.cells[_unwrapped(index, takes_host=True)] = _unwrapped(value)

    def __iter__(self) -> Iterator[Any]:
        return map(_wrapped, self.cells)

    def __len__(self) -> int:
        return len(self.cells)

    def __bool__(self) -> bool:
        return bool(self.cells)

    def __int__(self) -> int:
        return int(self.cells)

    def __float__(self) -> float:
        return float(self.cells)


def _call(function: Callable, /, *given: Any, **named: Any) -> Any:
    keywords = {name: _unwrapped(value) for name, value in named.items()}
    with np.errstate(all="ignore"):  # a card raises no flags
        return _wrapped(function(*_unwrapped(given), **keywords))


def _unwrapped(value: Any, takes_host: bool = False) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(_unwrapped(each, takes_host) for each in value)
    if isinstance(value, np.ndarray) and not takes_host:
        raise TypeError("An array on the GPU does not mix with a NumPy array.")
    return value.cells if isinstance(value, SimulatedArray) else value


def _wrapped(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_wrapped, value))
    return (
        SimulatedArray(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else value
    )
