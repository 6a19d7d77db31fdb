"""The element-wise steps of ``beta_updates`` on the CPU. Factors come as rows."""

from typing import Any

import numpy as np

from sparsenmf.backends.cpu.blocks import aligned
from sparsenmf.backends.cpu.jit import ONE, ZERO, kernel
from sparsenmf.backends.cpu.vector_math import exponential, logarithm
from sparsenmf.backends.matrices import Matrix, is_sparse
from sparsenmf.backends.sparse.nonzeros import row_width
from sparsenmf.loops.beta_terms import DensePart, SparsePart

LEAST_SHARE = 1e-9  # of a factor's mean; entries held there can grow back in a few steps
LARGEST_LEAP, LARGEST_RATIO = np.float32(4), np.float32(1e12)
LEAST_DENOMINATOR = np.float32(1e-30)
CARRIED = np.float32(0.9)  # of an entry's speed, while it coasts

empty = aligned


def part_kind(data: Matrix, beta: float, rank: int) -> tuple[Any, int]:
    """The class that suits the data, and the width of the rows that it takes."""
    return (SparsePart, row_width(rank)) if is_sparse(data) and beta == 1 else (DensePart, rank)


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

    Zeros, which only pad the rows, stay zero.
    """
    width = rows.shape[1]
    ratios = np.empty(width, np.float32)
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
        step = np.float32(lift) * total / count
        for k in range(width):
            value = rows[n, k] * ratios[k] + step * min(max(ratios[k] - ONE, ZERO), ONE)
            rows[n, k] = max(value, least) if rows[n, k] > 0 else ZERO


@kernel
def average(
    atoms: np.ndarray,
    memory: np.ndarray,
    numerators: np.ndarray,
    denominators: np.ndarray,
    decay: float,
    lift: float,
    least: np.float32,
) -> None:
    """A = P / Q, with P <- decay P + A x numerator and Q <- decay Q + denominator.

    P is always A Q, so ``memory`` holds Q alone.
    """
    for n in range(len(atoms)):
        below = n if len(denominators) > 1 else 0
        for k in range(atoms.shape[1]):
            old = np.float32(decay) * memory[n, k]
            numerators[n, k] += old
            memory[n, k] = old + denominators[below, k]
    multiply(atoms, numerators, memory, 1.0, lift, least)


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
