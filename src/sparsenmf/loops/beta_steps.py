"""The element-wise steps of ``beta_updates``, compiled and as array code. Factors come as rows."""

import numpy as np

from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import buffer_apart, exponential, logarithm
from sparsenmf.objectives.bound import Array
from sparsenmf.objectives.maths import ONE, ZERO

LEAST_SHARE = 1e-9  # of a factor's mean; entries held there can grow back in a few steps
LARGEST_LEAP, LARGEST_RATIO = np.float32(4), np.float32(1e12)
LEAST_DENOMINATOR = np.float32(1e-30)
CARRIED = np.float32(0.9)  # of an entry's speed, while it coasts


@kernel
def leap(now: np.ndarray, before: np.ndarray, momentum: np.float32) -> None:
    """x <- x (x / previous x) ** momentum."""
    for i in range(now.size):
        ratio = now[i] / max(before[i], LEAST_DENOMINATOR)
        before[i] = now[i]
        ratio = min(max(ratio, ONE / LARGEST_LEAP), LARGEST_LEAP)
        now[i] *= exponential(momentum * logarithm(ratio))


@kernel
def multiply(
    rows: np.ndarray,
    numerators: np.ndarray,
    denominators: np.ndarray,
    exponent: float,
    lift: float,
    least: np.float32,
) -> None:
    """Multiply by the ratio. An entry that should grow also gains ``lift`` of its row's mean for
    each unit of excess, or it would take many steps to rise from near zero (Lin, 2007).

    Zeros stay zero.
    """
    width = rows.shape[1]
    ratios = buffer_apart(width)
    for n in range(len(rows)):
        below, total, count = n if len(denominators) > 1 else 0, ZERO, ZERO
        for k in range(width):
            ratio = numerators[n, k] / max(denominators[below, k], LEAST_DENOMINATOR)
            ratios[k] = min(ratio, LARGEST_RATIO)
            total += rows[n, k]
            count += ONE if rows[n, k] > 0 else ZERO
        if exponent != 1:
            for k in range(width):
                ratios[k] = exponential(np.float32(exponent) * logarithm(ratios[k]))
        step = np.float32(lift) * total / max(count, ONE)
        for k in range(width):
            value = rows[n, k] * ratios[k] + step * min(max(ratios[k] - ONE, ZERO), ONE)
            rows[n, k] = max(value, least) if rows[n, k] > 0 else ZERO


@kernel
def remember(
    memory: np.ndarray, numerators: np.ndarray, denominators: np.ndarray, decay: np.float32
) -> None:
    """Prepare A = P / Q, with P <- decay P + A x numerator and Q <- decay Q + denominator.

    P is always A Q, so ``memory`` holds Q alone. It becomes the update's denominator.
    """
    for n in range(len(memory)):
        below = n if len(denominators) > 1 else 0
        for k in range(memory.shape[1]):
            old = decay * memory[n, k]
            numerators[n, k] += old
            memory[n, k] = old + denominators[below, k]


@kernel
def coast(
    rows: np.ndarray,
    speeds: np.ndarray,
    numerators: np.ndarray,
    denominators: np.ndarray,
    exponent: np.float32,
) -> None:
    """A multiplicative update whose logarithm gathers speed while it keeps its sign."""
    limit = logarithm(LARGEST_LEAP)
    for n in range(len(rows)):
        below = n if len(denominators) > 1 else 0
        for k in range(rows.shape[1]):
            numerators[n, k] /= max(denominators[below, k], LEAST_DENOMINATOR)
    values, kept, ratios = rows.ravel(), speeds.ravel(), numerators.ravel()
    for i in range(values.size):
        push = exponent * logarithm(min(ratios[i], LARGEST_RATIO))
        carried = CARRIED * kept[i] if push * kept[i] > 0 else ZERO
        kept[i] = min(max(push + carried, -limit), limit)
        moved = values[i] * exponential(push + carried)
        values[i] = max(moved, np.float32(LEAST_SHARE)) if values[i] > 0 else ZERO


def _ratios(numerators: Array, denominators: Array) -> Array:
    return np.minimum(numerators / np.maximum(denominators, LEAST_DENOMINATOR), LARGEST_RATIO)


def leap_arrays(now: Array, before: Array, momentum: np.float32) -> None:
    ratios = np.maximum(np.minimum(_ratios(now, before), LARGEST_LEAP), 1 / LARGEST_LEAP)
    before[:] = now
    now *= ratios**momentum


def multiply_arrays(
    rows: Array, above: Array, below: Array, exponent: float, lift: float, least: np.float32
) -> None:
    ratios, is_free = _ratios(above, below) ** exponent, rows > 0
    means = rows.sum(axis=1, keepdims=True) / np.maximum(is_free.sum(1, np.float32), 1)[:, None]
    lifts = lift * means * np.maximum(np.minimum(ratios - 1, 1), 0)
    rows[:] = np.maximum(rows * ratios + lifts, least) * is_free


def remember_arrays(memory: Array, above: Array, below: Array, decay: np.float32) -> None:
    memory *= decay
    above += memory
    memory += below


def coast_arrays(
    rows: Array, speeds: Array, numerators: Array, denominators: Array, exponent: np.float32
) -> None:
    push = exponent * np.log(np.maximum(_ratios(numerators, denominators), LEAST_DENOMINATOR))
    push += CARRIED * speeds * (push * speeds > 0)
    speeds[:] = np.maximum(np.minimum(push, np.log(LARGEST_LEAP)), -np.log(LARGEST_LEAP))
    rows[:] = np.maximum(rows * np.exp(push), np.float32(LEAST_SHARE))
