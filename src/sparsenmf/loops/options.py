"""Types that give a solver's options their ranges, and the check against them."""

import inspect
import math
from numbers import Integral, Real
from typing import Annotated, get_args, get_origin

import numpy as np

from sparsenmf.errors import InputError

Count = Annotated[int, 1, math.inf]
CountOrZero = Annotated[int, 0, math.inf]
Fraction = Annotated[float, 0, 1]
NonNegative = Annotated[float, 0, math.inf]
Positive = Annotated[float, 1e-12, math.inf]


def check_option(solver: str, parameter: inspect.Parameter, value: object) -> object:
    """Return ``value`` as the option's plain type. Options of other types pass unchecked."""
    annotation = parameter.annotation
    ranged = get_origin(annotation) is Annotated and len(get_args(annotation)) == 3
    kind, low, high = get_args(annotation) if ranged else (annotation, -math.inf, math.inf)
    is_flag = isinstance(value, bool | np.bool_)
    if kind is bool:
        valid, wanted = is_flag, "true or false"
    elif kind in (int, float):
        is_number = isinstance(value, Integral if kind is int else Real) and not is_flag
        valid = is_number and math.isfinite(kind(value)) and low <= value <= high
        wanted = "a whole number" if kind is int else "a number"
        if ranged:
            wanted += f" of at least {low:g}" if high == math.inf else f" from {low:g} to {high:g}"
    else:
        return value
    if not valid:
        raise InputError(f"Option {parameter.name} of {solver} must be {wanted}, not {value!r}.")
    return kind(value)
