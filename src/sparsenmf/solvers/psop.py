"""Projected sequential subspace optimization over recent gradients."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from sparsenmf.backends.base import Backend
from sparsenmf.backends.cpu.blocks import scratch
from sparsenmf.backends.cpu.jit import kernel
from sparsenmf.backends.cpu.vector_math import add_scaled
from sparsenmf.loops import alternating
from sparsenmf.loops.options import Positive

COST = "euclidean"
PAPER = alternating.PAPER
SHARED_LOOP = alternating.alternate
CONVERGES = True
SPARSE = "native"

# D's columns: the gradient, the P = 3 before it (newest first), x - x0, their weighted sum.
_GRADIENTS = 4
_TRAVEL = 4
_BLEND = 5
_DIRECTIONS = 6
_TILE = 128


def solve(
    backend: Backend,
    dictionary: np.ndarray,
    activations: np.ndarray,
    *,
    regularization: Positive = 1e-8,
    **schedule: Any,
) -> Iterator[float | None]:
    """``regularization`` is lambda of equation 14, as a share of the trace of D'GD."""
    method = alternating.Method(partial(_improve, regularization=regularization))
    return SHARED_LOOP(backend, dictionary, activations, method, **schedule)


def _blend_weights(steps: int) -> np.ndarray:
    """For each step, the weight w_n of each of the latest gradients in the blend."""
    weights = np.zeros((steps, _GRADIENTS))
    newest = 0.0
    for step in range(1, steps):
        newest = 0.5 + math.sqrt(0.25 + newest**2)
        weights[step, 1:] = newest, *weights[step - 1, 1:-1]
    return weights


def _improve(
    gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int, regularization: float
) -> None:
    """All in float64: D'GD is singular by construction, and lambda is below float32's rounding."""
    gram = gram.astype(np.float64)
    weights = _blend_weights(steps)
    for first in range(0, x.shape[1], _TILE):
        tile = slice(first, first + _TILE)
        rank, width = x[:, tile].shape
        point, origin, goal, first_gradient, product = scratch(
            "state", (5, rank, width), np.float64
        )
        gradients = scratch("gradients", (_GRADIENTS, rank, width), np.float64)
        system = np.zeros((_DIRECTIONS, _DIRECTIONS + 1, width))
        point[:] = origin[:] = x[:, tile]
        goal[:] = target[:, tile]
        gradients[:] = 0
        for step in range(steps):
            gradient = gradients[step % _GRADIENTS]
            np.subtract(np.matmul(gram, point, out=gradient), goal, out=gradient)
            if step == 0:
                first_gradient[:] = gradient
            np.matmul(gram, gradient, out=product)
            _extend_system(system, gradients, step, product, point, origin, first_gradient)
            _move(point, origin, gradients, step, _solve(system, weights[step], regularization))
        x[:, tile] = point


@kernel
def _by_age(gradients: np.ndarray, step: int) -> tuple[np.ndarray, ...]:
    """The ring of gradients, newest first. Those that do not exist yet are zero."""
    return (
        gradients[step % 4],
        gradients[(step + 3) % 4],
        gradients[(step + 2) % 4],
        gradients[(step + 1) % 4],
    )


@kernel
def _extend_system(
    system: np.ndarray,
    gradients: np.ndarray,
    step: int,
    gram_gradient: np.ndarray,
    point: np.ndarray,
    origin: np.ndarray,
    first_gradient: np.ndarray,
) -> None:
    """Bring the upper triangle of [D'GD | D'g] up to date, but for the blend's entries.

    Products of two earlier gradients carry over, and G (x - x0) is g - g0.
    """
    rank, width = point.shape
    for row in range(_GRADIENTS - 1, 0, -1):
        for column in range(_GRADIENTS - 1, row - 1, -1):
            for t in range(width):
                system[row, column, t] = system[row - 1, column - 1, t]
    aged = _by_age(gradients, step)
    gradient = aged[0]
    for age in range(min(step + 1, _GRADIENTS)):
        direction = aged[age]
        curved, travelled, slope = np.zeros(width), np.zeros(width), np.zeros(width)
        for j in range(rank):
            for t in range(width):
                curved[t] += direction[j, t] * gram_gradient[j, t]
                travelled[t] += direction[j, t] * (gradient[j, t] - first_gradient[j, t])
                slope[t] += direction[j, t] * gradient[j, t]
        for t in range(width):
            system[0, age, t], system[age, _TRAVEL, t] = curved[t], travelled[t]
            system[age, _DIRECTIONS, t] = slope[t]
    curved, slope = np.zeros(width), np.zeros(width)
    for j in range(rank if step else 0):
        for t in range(width):
            travel = point[j, t] - origin[j, t]
            curved[t] += travel * (gradient[j, t] - first_gradient[j, t])
            slope[t] += travel * gradient[j, t]
    for t in range(width):
        system[_TRAVEL, _TRAVEL, t], system[_TRAVEL, _DIRECTIONS, t] = curved[t], slope[t]


@kernel
def _solve(known: np.ndarray, weights: np.ndarray, regularization: float) -> np.ndarray:
    """Eta of equation 14 for every column at once, with the blend's share given to its parts."""
    system = known.copy()
    width = system.shape[2]
    for row in range(_DIRECTIONS):
        for age in range(1, _GRADIENTS):
            entry = system[min(row, age), max(row, age)]
            add_scaled(system[row, _BLEND], weights[age], entry)
    ridge = np.zeros(width)
    for age in range(1, _GRADIENTS):
        add_scaled(system[_BLEND, _DIRECTIONS], weights[age], system[age, _DIRECTIONS])
    for row in range(_DIRECTIONS):
        add_scaled(ridge, regularization, system[row, row])
    # Gaussian elimination on the upper triangle; the matrix is symmetric positive definite.
    eta, pivots = np.empty((_DIRECTIONS, width)), np.empty((_DIRECTIONS, width))
    for row in range(_DIRECTIONS):
        for t in range(width):
            pivot = system[row, row, t] + ridge[t]
            pivots[row, t] = 1 / pivot if pivot > max(ridge[t] / 2, 1e-200) else 0.0
        for below in range(row + 1, _DIRECTIONS):
            for column in range(below, _DIRECTIONS + 1):
                changed, left, right = (
                    system[below, column],
                    system[row, below],
                    system[row, column],
                )
                for t in range(width):
                    changed[t] -= left[t] * pivots[row, t] * right[t]
    for row in range(_DIRECTIONS - 1, -1, -1):
        remainder = system[row, _DIRECTIONS]
        for column in range(row + 1, _DIRECTIONS):
            for t in range(width):
                remainder[t] += system[row, column, t] * eta[column, t]
        for t in range(width):
            eta[row, t] = -remainder[t] * pivots[row, t]
    for age in range(1, _GRADIENTS):
        add_scaled(eta[age], weights[age], eta[_BLEND])
    return eta


@kernel
def _move(
    point: np.ndarray, origin: np.ndarray, gradients: np.ndarray, step: int, eta: np.ndarray
) -> None:
    """x <- max(0, x + D eta)."""
    g0, g1, g2, g3 = _by_age(gradients, step)
    for j in range(point.shape[0]):
        for t in range(point.shape[1]):
            move = eta[0, t] * g0[j, t] + eta[1, t] * g1[j, t] + eta[2, t] * g2[j, t]
            move += eta[3, t] * g3[j, t] + eta[_TRAVEL, t] * (point[j, t] - origin[j, t])
            point[j, t] = max(0.0, point[j, t] + move)
