"""What ``loops/beta_steps.py`` is on the CPU. Rows need no padding here."""

from typing import Any

import numpy as np

from sparsenmf.backends.cuda.arrays import Array, to_gpu
from sparsenmf.backends.cuda.divergence import Part
from sparsenmf.backends.matrices import Matrix
from sparsenmf.loops.beta_steps import (
    CARRIED,
    LARGEST_LEAP,
    LARGEST_RATIO,
    LEAST_DENOMINATOR,
    LEAST_SHARE,
)


def part_kind(data: Matrix, beta: float, rank: int) -> tuple[Any, int]:
    return Part, rank


def empty(shape: tuple[int, ...]) -> Array:
    return np.empty_like(to_gpu(np.float32(0)), shape=shape, order="C")


def _ratios(numerators: Array, denominators: Array) -> Array:
    return np.minimum(numerators / np.maximum(denominators, LEAST_DENOMINATOR), LARGEST_RATIO)


def leap(now: Array, before: Array, momentum: np.float32) -> None:
    ratios = np.maximum(np.minimum(_ratios(now, before), LARGEST_LEAP), 1 / LARGEST_LEAP)
    before[:] = now
    now *= ratios**momentum


def multiply(
    rows: Array,
    numerators: Array,
    denominators: Array,
    exponent: float,
    lift: float,
    least: np.float32,
) -> None:
    ratios = _ratios(numerators, denominators) ** exponent
    lifts = lift * rows.mean(axis=1, keepdims=True) * np.maximum(np.minimum(ratios - 1, 1), 0)
    rows[:] = np.maximum(rows * ratios + lifts, least)


def average(
    atoms: Array,
    memory: Array,
    numerators: Array,
    denominators: Array,
    decay: float,
    lift: float,
    least: np.float32,
) -> None:
    numerators = numerators + decay * memory
    memory[:] = decay * memory + denominators
    multiply(atoms, numerators, memory, 1.0, lift, least)


def coast(
    rows: Array, speeds: Array, numerators: Array, denominators: Array, exponent: np.float32
) -> None:
    push = exponent * np.log(np.maximum(_ratios(numerators, denominators), LEAST_DENOMINATOR))
    push += CARRIED * speeds * (push * speeds > 0)
    speeds[:] = np.maximum(np.minimum(push, np.log(LARGEST_LEAP)), -np.log(LARGEST_LEAP))
    rows[:] = np.maximum(rows * np.exp(push), np.float32(LEAST_SHARE))
