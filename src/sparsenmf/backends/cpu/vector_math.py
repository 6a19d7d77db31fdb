"""float32 functions that vectorise, where a call into the C library would not."""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.objectives.maths import ONE, TWO, ZERO

_BITS_OF_ROOT_HALF = 0x3F3504F3
_INVERSE_CUBE_ROOT_GUESS = 0x54A2FA8C
_MARGIN = 128
_THIRD = np.float32(1 / 3)


@kernel
def logarithm(value: np.float32) -> np.float32:
    """Natural logarithm to float32 precision; finite at zero."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(np.int32(bits - _BITS_OF_ROOT_HALF) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    # log m = 2 atanh((m - 1) / (m + 1)), whose series is short for m within root 2 of 1.
    t = (mantissa - ONE) / (mantissa + ONE)
    u = t * t
    series = ONE + u * (_THIRD + u * (np.float32(1 / 5) + u * np.float32(1 / 7)))
    return TWO * t * series + np.float32(exponent) * np.float32(0.6931471805599453)


@kernel
def exponential(value: np.float32) -> np.float32:
    """e to the value, to float32 precision; held within float32's normal numbers."""
    value = min(max(value, np.float32(-87)), np.float32(87))
    twos = np.floor(value * np.float32(1.4426950408889634) + np.float32(0.5))
    rest = value - twos * np.float32(0.6931471805599453)
    power_of_two = np.int32(np.int32(np.int32(twos) + np.int32(127)) << 23).view(np.float32)
    return (ONE + rest * exponential_slope(rest)) * power_of_two


@kernel
def exponential_slope(t: np.float32) -> np.float32:
    """(e^t - 1) / t by its series, for t within 0.35 of zero."""
    tail = np.float32(1 / 24) + t * (np.float32(1 / 120) + t * np.float32(1 / 720))
    return ONE + t * (np.float32(1 / 2) + t * (np.float32(1 / 6) + t * tail))


@kernel
def exprel(t: np.float32) -> np.float32:
    return exponential_slope(t) if abs(t) < np.float32(0.35) else (exponential(t) - ONE) / t


@kernel
def larger(x: np.float32, y: np.float32) -> np.float32:
    return max(x, y)


@kernel
def where(condition: bool, x: np.float32, y: np.float32) -> np.float32:
    return x if condition else y


@kernel
def two_thirds_power(value: np.float32) -> np.float32:
    """``value ** (2 / 3)``, by Newton steps on the inverse cube root."""
    value = min(max(value, np.float32(1e-30)), np.float32(1e30))
    third_of_bits = np.int32(np.float32(np.float32(value).view(np.int32)) * _THIRD)
    root = np.int32(_INVERSE_CUBE_ROOT_GUESS - third_of_bits).view(np.float32)
    for _ in range(3):
        root += root * _THIRD * (ONE - value * root * root * root)
    return value * root


@kernel
def buffer_apart(size: int) -> np.ndarray:
    """A buffer with no other array close by.

    A compiled loop falls back to scalar code when its arrays lie close, and that rounds a division
    differently. A result would then depend on where the allocator had put them.
    """
    return np.empty(size + 2 * _MARGIN, np.float32)[_MARGIN : _MARGIN + size]


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    """Inner product; for vectors this short a BLAS call costs more than the work."""
    total = ZERO
    for i in range(left.size):
        total += left[i] * right[i]
    return total


@kernel
def add_scaled(total: np.ndarray, weight: np.float32, vector: np.ndarray) -> None:
    """``total += weight * vector`` with no temporary."""
    for i in range(total.size):
        total[i] += weight * vector[i]
