"""Vectorised NumPy versions of the digit solvers that no peer has.

They form G and C once for each sub-problem, work in place and take one product a step.
"""

from collections.abc import Callable

import numpy as np

from sparsenmf.core.starts import Factors

Step = Callable[[np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]
_TINY = np.float32(1e-36)


def alternate(step: Step, y: np.ndarray, start: Factors, inner: int, outer: int) -> Factors:
    atoms, x = start[0].T.copy(), start[1].copy()
    for _ in range(outer):
        x = step(atoms @ atoms.T, atoms @ y, x, inner)
        atoms = step(x @ x.T, x @ y.T, atoms, inner)
        sums = np.maximum(atoms.sum(axis=1, keepdims=True), _TINY)
        atoms /= sums
        x *= sums
    return atoms.T, x


def opl(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int) -> np.ndarray:
    rates = 2 / np.maximum(gram.sum(axis=1, keepdims=True), _TINY)
    gradient = np.empty_like(x)
    for _ in range(steps):
        np.matmul(gram, x, out=gradient)
        gradient -= target
        gradient *= rates
        x -= gradient
        np.maximum(x, 0, out=x)
    return x


def gpsr_bb(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int) -> np.ndarray:
    gradient = gram @ x - target
    back, curved = np.empty_like(x), np.empty_like(x)  # -d and -Gd
    alpha = np.full(x.shape[1], 0.1, np.float32)
    for _ in range(steps):
        np.minimum(x, np.multiply(gradient, alpha, out=back), out=back)
        np.matmul(gram, back, out=curved)
        curvature = np.maximum(np.einsum("jt,jt->t", back, curved), _TINY)
        eta = np.clip(np.einsum("jt,jt->t", back, gradient) / curvature, 0, 1)
        alpha = np.clip(np.einsum("jt,jt->t", back, back) / curvature, 1e-8, 1)
        x -= np.multiply(back, eta, out=back)
        gradient -= np.multiply(curved, eta, out=curved)
    return x


def psop(gram: np.ndarray, target: np.ndarray, x: np.ndarray, steps: int) -> np.ndarray:
    """In float64 like the solver itself, since lambda is below float32's rounding."""
    gram, goal, origin = (np.array(m.T, np.float64, order="C") for m in (gram, target, x))
    point = origin.copy()
    # Directions: x - x0, the blend, then a ring of four gradients. ``curved`` is G times them.
    directions, curved = np.zeros((2, 6, *point.shape))
    weights, weight = np.zeros(4), 0.0
    for step in range(steps):
        slot, known = step % 4, min(step + 3, 6)
        gradient = directions[2 + slot]
        np.subtract(point @ gram, goal, out=gradient)
        np.matmul(gradient, gram, out=curved[2 + slot])
        weights[slot] = 0
        if step:
            np.subtract(point, origin, out=directions[0])
            np.matmul(directions[0], gram, out=curved[0])
            for stack in (directions, curved):
                stack[1] = np.tensordot(weights, stack[2:], 1)
        weights[slot] = weight = 0.5 + np.sqrt(0.25 + weight**2)
        used = slice(0 if step else 2, known)
        d = directions[used].transpose(1, 0, 2)
        system = d @ curved[used].transpose(1, 2, 0)
        diagonal = np.einsum("tii->ti", system)
        diagonal += 1e-8 * diagonal.sum(axis=1, keepdims=True) + 1e-200
        eta = np.linalg.solve(system, d @ gradient[:, :, None])
        point -= (eta.transpose(0, 2, 1) @ d)[:, 0]
        np.maximum(point, 0, out=point)
    return np.array(point.T, np.float32, order="C")
